"""What is read in blocks, on several threads, gives the report or the refusal of the plain way."""

import json
import random
import subprocess
import sys

import numpy as np
import pytest

import fourfold
from fourfold.readers import label_lists, strings
from fourfold.readers.tables import table
from fourfold.readers.tables.formats import blocks, detect, dialect, uniform_lines
from tests.files import WRITERS

SEEDS = range(150)


def outcome(call, *arguments, **keywords):
    try:
        return call(*arguments, **keywords).to_dict()
    except fourfold.InputError as error:
        return error.code, error.message


@pytest.fixture
def in_small_blocks(monkeypatch):
    def run(call, *arguments, **keywords):
        with monkeypatch.context() as patch:
            patch.setattr(blocks, "BLOCK_BYTES", 60)
            patch.setattr(uniform_lines, "SAMPLE_BYTES", 400)
            return outcome(call, *arguments, **keywords)

    return run


LABELS = (
    ['"a"', '"b"', '"é"', '"\\u00e9"'],
    ["0", "1"],
    ["true", "false"],
    ["1.0", "0", "2e0"],
    ['"1"', '"0"', '"2"'],
)
ODD_VALUES = (
    *("1", '"1"', "1.0", "true", "null", "0.5", "-0", "-0.0", "1e400", "1e-400", '""', '" a"'),
    *("NaN", '"NaN"', "-NaN", "Inf", "Infinity", "-Infinity", "01", "1.", "+1", "tru", "1 2"),
    *("9007199254740993", "9223372036854775808", "9" * 5000, f'"{"x" * 5000}"', '"2026-01-02"'),
    *('"\\ud83d"', '"\\ude00"', '"\\ud83d\\ude00"', '"\\x"', '"\\u0000"', '"\t"', '"a\\"b"'),
    *("[]", "[null]", "[1,]", "[1 2]", '["a",1]', "[[1]]", "[0.5,null]", "[true,0.5]"),
    *("{}", '{"p":1,"p":1}', '{"q":1,"q":2}', '{"p":null}', '{"P":0}', '{"choices":["a"]}'),
)
JSON_REQUESTS = (
    {},
    {"y_pred": "out.p"},
    {"y_score": "s", "positive_label": 1},
    {"y_score": "both"},
    {"y_score": "both.1"},
    {"sample_weight": "s", "slices": ["g"]},
    {"slices": ["out.*"]},
    {"where": {"g": [1, "a"]}},
    {"cluster": "g", "confidence_level": 0.9},
    {"id": "id", "mistakes": 3},
    {"buckets": {"day": "month"}},
    {"buckets": {"s": 2}},
    {"features": "*"},
    {"y_true": "tags", "y_pred": "tags2"},
)


def json_lines(chance):
    labels, groups = chance.choice(LABELS), chance.choice([*LABELS, ["0.5", "1"]])
    records = []
    for row in range(16):
        score = round(chance.random(), 3)
        fields = {
            "id": row,
            "y_true": chance.choice(labels[:2]),
            "y_pred": chance.choice(labels),
            "s": score,
            "g": chance.choice(groups),
            "out": f'{{"p": {chance.choice(labels)}, "q": 1}}',
            "both": [round(1 - score, 3), score],
            "day": f'"2026-0{chance.randint(1, 3)}-02"',
            "tags": f"[{','.join(chance.sample(labels, chance.randint(0, 2)))}]",
            "tags2": f"[{chance.choice(labels)}]",
        }
        records.append(list(fields.items()))
    for _ in range(chance.choice([0, 1, 1, 2])):
        record = chance.choice(records)
        place = chance.randrange(len(record))
        key, value = record[place]
        odd = (key, chance.choice(ODD_VALUES))
        respelt = (key.upper(), value)
        record[place : place + 1] = chance.choice([[odd]] * 5 + [[], [odd, odd], [respelt]])
    lines = ["{" + ", ".join(f'"{key}":{value}' for key, value in each) + "}" for each in records]
    if chance.random() < 0.2:
        line = lines[row := chance.randrange(len(lines))]
        broken = line * 2, line[:-1], line.replace(",", ",\n", 1), line.replace(",", "", 1)
        lines[row] = chance.choice([*broken, f"{line},", "null", "[]", "{}", "", "\n" * 200])
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("seed", SEEDS)
def test_json_lines(seed, tmp_path, in_small_blocks):
    chance = random.Random(seed)
    (path := tmp_path / "rows").write_text(json_lines(chance), "utf-8")
    for request in chance.sample(JSON_REQUESTS, 3):
        call = fourfold.evaluate_multilabel if "y_true" in request else fourfold.evaluate
        expected = outcome(call, data=path, **request)
        assert in_small_blocks(call, data=path, **request) == expected, request


@pytest.mark.parametrize("odd", ODD_VALUES, ids=lambda text: text[:20])
def test_an_odd_value_in_the_last_line(odd, tmp_path, in_small_blocks):
    usual = {"y_true": "1", "y_pred": "0", "y_score": "0.5", "unread": '"a"'}
    for key in ("y_pred", "y_score", "unread"):
        records = [usual] * 10 + [usual | {key: odd}]
        fields = (",".join(f'"{name}":{value}' for name, value in r.items()) for r in records)
        (path := tmp_path / key).write_text("".join(f"{{{each}}}\n" for each in fields), "utf-8")
        request = {"data": path, "y_score": "y_score"}
        expected = outcome(fourfold.evaluate, **request)
        assert in_small_blocks(fourfold.evaluate, **request) == expected, key


def test_uniform_lines_need_no_general_reader(tmp_path, in_small_blocks, monkeypatch):
    """Even if null fields are left out, and fields that nobody asked for vary in type."""
    records = [
        {"y_true": 1, "out": {"p": 1}, "log": [{"note": "a"}]},
        {"y_true": 0, "größe": 2**70, "out": {"p": 1}, "log": "none"},
    ]
    (path := tmp_path / "rows").write_text("".join(f"{json.dumps(r)}\n" for r in records * 20))
    monkeypatch.delattr(table, "read_content")
    report = in_small_blocks(fourfold.evaluate, data=path, y_pred="out.p")
    assert report["overall"]["accuracy"] == 0.5


ODD_CELLS = (
    *("", " ", '""', " a ", ' "a" ', '"a" ', '"a', 'a"', '5" disk', '"a"b', '"a""b"', '"a,b"'),
    *('"a\nb"', '"a\n \nb"', '"a\tb\nc"', f'"{"a" * 70}\n{"b" * 70}\n"', "\ufeffa", "\ufeff1"),
    *("y_true", "NA", "1.0", "0,5", "x" * 5000),
)


def delimited(chance):
    separator, quote = chance.choice(",;\t"), chance.choice(["", '"'])
    rows = [["s", "y_true", "y_pred", "note"]]
    rows += [[f"{chance.random():.2}", *chance.choices("ab", k=3)] for _ in range(30)]
    rows = [[f"{quote}{cell}{quote}" for cell in row] for row in rows]
    for _ in range(chance.randint(0, 2)):
        chance.choice(rows[1:])[chance.randrange(4)] = chance.choice(ODD_CELLS)
    if chance.random() < 0.5:
        odd_row = chance.choice(
            [[], [" "], [""] * 4, ['""'] * 4, ["\xa0", ""], ["1", "a"], rows[0]]
        )
        rows.insert(chance.randrange(len(rows)), odd_row)
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.mark.parametrize("seed", SEEDS)
def test_delimited(seed, tmp_path, in_small_blocks, monkeypatch):
    chance = random.Random(seed)
    (path := tmp_path / "rows").write_text(delimited(chance), "utf-8")
    request = chance.choice([{}, {"y_score": "s", "positive_label": "a"}, {"slices": ["note"]}])
    got = in_small_blocks(fourfold.evaluate, data=path, **request)
    # Transcoded, cleaned and checked throughout, and then parsed in one piece.
    monkeypatch.setattr(dialect.Dialect, "row_blocks", lambda *_: None)
    monkeypatch.setattr(dialect, "has_match", lambda *_: True)
    monkeypatch.setattr(detect, "_is_ready", lambda _: False)
    assert got == outcome(fourfold.evaluate, data=path, **request)


@pytest.mark.parametrize("format", WRITERS)
def test_a_mapped_file(format, tmp_path, in_small_blocks):
    columns = {"y_true": list("abba") * 20, "y_pred": list("abab") * 20}
    (path := tmp_path / "rows").write_bytes(WRITERS[format](columns))
    assert in_small_blocks(fourfold.evaluate, data=path) == outcome(fourfold.evaluate, data=path)


ODD_OBJECTS = (None, np.nan, 1, True, b"ab", "", "a\0b", "\ud83d", "e\u0301", "x" * 5000, ["ab"])


@pytest.mark.parametrize("seed", range(40))
def test_separate_strings(seed, monkeypatch):
    chance = random.Random(seed)
    values = np.array(np.array(chance.choices(["ab", "cd", "é"], k=200)).tolist(), object)
    for _ in range(chance.randint(0, 2)):
        values[chance.randrange(200)] = chance.choice(ODD_OBJECTS)

    def decoded():
        try:
            column = label_lists.encode_texts(values)
        except fourfold.InputError as error:
            return error.code, error.message
        return column.values, column.codes.tolist()

    expected = decoded()
    monkeypatch.setattr(label_lists, "CHUNK", 50)
    monkeypatch.setattr(label_lists, "MANY_STRINGS", 0)
    monkeypatch.setattr(strings, "CHUNK", 30)
    assert decoded() == expected


@pytest.mark.slow
def test_the_command_loads_only_what_a_csv_file_needs(tmp_path):
    (path := tmp_path / "rows.csv").write_text("y_true,y_pred\na,a\nb,a\n")
    command = [sys.executable, "-X", "importtime", "-m", "fourfold", "evaluate", path]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert loaded.isdisjoint({"pandas.core", "fastapi", "jinja2", "chardet", "pyarrow.parquet"})
