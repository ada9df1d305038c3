"""The docs' requests run as they stand, and the replies shown are true."""

import json
import math
import re
import shlex
from itertools import pairwise

import pandas as pd
import pytest
from typer.testing import CliRunner

from fourfold import cli
from fourfold.services.findings import IMPORTANCE
from fourfold.settings import Settings
from tests.files import delimited, json_lines, parquet
from tests.options_page import PAGE, options_page
from tests.server import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These two need a cluster. The deployment checks cover them.
RUNNABLE = [page for page in PAGES if page.stem not in ("deploy", "spark")]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)

# A file takes the name that the sentence before it ends with.
CSV_NAME = re.compile(r"(?:`([\w.]+)`:\n\n)?^```csv\n", re.MULTILINE)


def blocks_of(page):
    return [*BLOCK.findall(page.read_text()), ("", "")]


def assert_shows(shown, actual):
    """Docs leave out keys and trailing entries, and round to four decimals."""
    if isinstance(shown, dict):
        for key, value in shown.items():
            assert_shows(value, actual[key])
    elif isinstance(shown, list):
        for index, value in enumerate(shown):
            assert_shows(value, actual[index])
    else:
        assert shown == (round(actual, 4) if isinstance(actual, float) else actual)


def curl(client, folder, url, *arguments):
    """As much of curl as the docs use, so that the tests need only Python."""
    options = list(zip(arguments[::2], arguments[1::2], strict=True))
    assert {flag for flag, _ in options} <= {"-d", "-F", "-o"}
    parts = [
        (name, (value[1:], (folder / value[1:]).read_bytes()) if value[0] == "@" else (None, value))
        for name, value in (value.split("=", 1) for flag, value in options if flag == "-F")
    ]
    path = url.removeprefix("http://127.0.0.1:8080")
    return client.post(path, content=dict(options).get("-d"), files=parts or None)


def command(*arguments):
    result = CliRunner().invoke(cli.main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.name)
def test_requests_and_replies(server, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    csv_names = iter(CSV_NAME.findall(page.read_text()))
    for kind, text in blocks_of(page):
        if kind == "python" and ".to_parquet(" in text:
            exec(text, {})
    # Python may stand between a request and its reply.
    blocks = [block for block in blocks_of(page) if block[0] != "python"]
    for (kind, text), (next_kind, next_text) in pairwise(blocks):
        words = shlex.split(text.replace("\\\n", ""), comments=True) if kind == "sh" else [""]
        shown = json.loads(next_text) if next_kind == "json" else {}
        if kind == "csv":
            (tmp_path / (next(csv_names) or "predictions.csv")).write_text(text)
        elif words[0] == "curl":
            response = curl(server.client, tmp_path, *words[1:])
            assert response.status_code == shown.get("status", 200), response.text
            assert_shows(shown, shown and response.json())
        elif words[:2] in (["fourfold", "evaluate"], ["fourfold", "compare"]):
            printed = command(*words[1:])
            assert_shows(shown, shown and json.loads(printed))


def write_as_tools_do(folder):
    """Ten rows, of which eight are right, in the shape that each tool writes."""
    true, predicted = [1] * 5 + [0] * 5, [1, 1, 1, 1, 0, 1, 0, 0, 0, 0]
    p1 = [0.95, 0.9, 0.8, 0.7, 0.4, 0.6, 0.35, 0.25, 0.15, 0.05]
    p0 = [round(1 - p, 2) for p in p1]
    words, guesses = ([["no", "yes"][label] for label in each] for each in (true, predicted))
    pairs = enumerate(zip(words, guesses, strict=True), 1)
    r = '"","obs","pred"\n' + "".join(f'"{n}","{a}","{b}"\n' for n, (a, b) in pairs)
    pycaret = {
        "target": true,
        "prediction_label": predicted,
        "prediction_score": [*map(max, p0, p1)],
    }
    tidy = {".pred_class": guesses, ".pred_no": p0, ".pred_yes": p1, "truth": words}
    vectors = [
        {"type": 1, "size": 2, "indices": [0], "values": p} for p in zip(p0, p1, strict=True)
    ]
    spark = {"label": [*map(float, true)], "prediction": [*map(float, predicted)]}
    answers = [[guess] for guess in guesses]
    answers[4:6] = [[""], ["I cannot say"]]
    samples = {"target": words * 2, "filtered_resps": answers + [["[invalid]"]] * 10}
    samples["filter"] = ["strict-match"] * 10 + ["flexible-extract"] * 10
    choices = [[[str(math.log(p)), "False"] for p in pair] for pair in zip(p0, p1, strict=True)]
    names = [["yes", "no"] if p > 0.5 else ["no", "yes"] for p in p1]
    chances = [sorted(pair, reverse=True) for pair in zip(p0, p1, strict=True)]
    ranked = list(zip(names, chances, strict=True))
    top_k = [[{"label": a, "score": b} for a, b in zip(*row, strict=True)] for row in ranked]
    uris = [f"gs://bucket/{row}.jpg" for row in range(10)]
    vertex = {
        "instance": [{"content": uri} for uri in reversed(uris)],
        "prediction": [{"displayNames": a, "confidences": b} for a, b in reversed(ranked)],
    }
    files = {
        "r.csv": (r + '"11",NA,"no"\n').encode(),
        "frame.json": pd.DataFrame({"y_true": true, "y_pred": predicted}).to_json().encode(),
        "pycaret.csv": delimited(pycaret),
        "tidy.csv": delimited(tidy),
        "h2o.csv": delimited({"predict": predicted, "p0": p0, "p1": p1}),
        "h2o-text.csv": delimited({"predict": guesses, "no": p0, "yes": p1}),
        "test.csv": delimited({"uri": uris, "label": true, "word": words}),
        "zero-shot.jsonl": json_lines({"truth": words, "labels": names, "scores": chances}),
        "top-k.jsonl": json_lines({"truth": words, "output": top_k}),
        "vertex.jsonl": json_lines(vertex),
        "choices.jsonl": json_lines({"target": [*map(str, true)], "filtered_resps": choices}),
        "scored/part-00000.snappy.parquet": parquet(spark | {"probability": vectors}),
        "scored/_SUCCESS": b"",
        "samples.jsonl": json_lines(samples),
    }
    (folder / "scored").mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)


def test_the_command_for_each_tool(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_as_tools_do(tmp_path)
    lines = re.findall(r"`fourfold (.*)` \|$", (ROOT / "docs/files.md").read_text(), re.MULTILINE)
    lines = [line for line in lines if "FILE" not in line]
    assert len(lines) == 12
    for line in lines:
        report = json.loads(command(*shlex.split(line), "--format=json"))
        assert (report["n"], report["overall"]["accuracy"]) == (10, 0.8), line
        if "--y-score" in line or "--y-confidence" in line:
            assert report["ranking"]["roc_auc"] == pytest.approx(0.96), line


@pytest.mark.parametrize(
    "name",
    ["README.md", "docs/python.md", "docs/diagnosis.md", "docs/recipes.md", "docs/sequences.md"],
)
def test_python_blocks_print_what_is_shown(server, name, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    variables = {}
    for (kind, text), (next_kind, next_text) in pairwise(blocks_of(ROOT / name)):
        if kind == "python":
            exec(text.replace("http://127.0.0.1:8080", server.url), variables)
            assert capsys.readouterr().out == (next_text if next_kind == "text" else "")
    assert "report" in variables


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_every_setting_and_finding_is_documented():
    text = "".join(page.read_text() for page in PAGES)
    settings = [name for name, field in Settings.model_fields.items() if not field.validation_alias]
    names = [f"FOURFOLD_{name.upper()}" for name in settings] + list(IMPORTANCE)
    assert [name for name in names if f"`{name}`" not in text] == []


def test_the_table_of_options_follows_the_schemas():
    assert PAGE.read_text() == options_page(), "Run make format."
