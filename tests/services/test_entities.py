"""Sentences of tags: whole spans as seqeval scores them, or token by token."""

import json

import numpy as np
import pyarrow as pa
import pytest
from seqeval import metrics, scheme

import fourfold
from tests.files import delimited
from tests.support import assert_close, assert_same, codes, without

# seqeval appends Python integers to int32 arrays, which newer versions of NumPy warn of.
pytestmark = pytest.mark.filterwarnings("ignore:np.append converted:FutureWarning:seqeval")

PREFIXES = {"IOB2": "BI", "IOE2": "IE", "IOBES": "BIES", "BILOU": "BILU"}
TRUE = [["B-PER", "I-PER", "O", "B-LOC"], ["O", "O"], ["B-ORG", "I-ORG", "O", "B-LOC"]]
GUESS = [["B-PER", "I-PER", "O", "B-ORG"], ["O", "O"], ["B-ORG", "O", "B-PER", "B-LOC"]]
ROWS = {"y_true": TRUE, "y_pred": GUESS}


def tagged(seed, prefixes="BI", sentences=60, models=1):
    """Random tags, so that many spans are malformed."""
    random = np.random.default_rng(seed)
    tags = ["O"] * 3 + [f"{at}-{kind}" for at in prefixes for kind in ("PER", "LOC")]
    truth = [random.choice(tags, random.integers(1, 9)) for _ in range(sentences)]
    guesses = [
        [
            np.where(random.random(len(row)) < 0.2, random.choice(tags, len(row)), row)
            for row in truth
        ]
        for _ in range(models)
    ]
    return [[row.tolist() for row in rows] for rows in (truth, *guesses)]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_strict", [False, True])
@pytest.mark.parametrize("name", PREFIXES)
def test_the_values_are_seqevals(api, name, is_strict, seed):
    truth, guess = tagged(seed, PREFIXES[name])
    report = api.report(y_true=truth, y_pred=guess, entities="strict" if is_strict else True)
    how = {"mode": "strict", "scheme": getattr(scheme, name)} if is_strict else {}
    if not is_strict:
        # seqeval's default knows L and U only as E and S.
        respelt = json.dumps([truth, guess]).replace('"L-', '"E-').replace('"U-', '"S-')
        truth, guess = json.loads(respelt)
    expected = metrics.classification_report(truth, guess, output_dict=True, zero_division=0, **how)
    got = {each["label"]: each for each in report["per_class"]}
    got |= {f"{kind} avg": report[kind] for kind in ("micro", "macro", "weighted")}
    assert got.keys() == expected.keys()
    for key, scores in expected.items():
        ours = [got[key][score] or 0 for score in ("precision", "recall", "f1")]
        assert_close(ours, [scores["precision"], scores["recall"], scores["f1-score"]])
    assert ("spans_dropped" in codes(report)) == is_strict


def test_the_report_counts_sentences_and_has_no_true_negatives(api):
    report = api.report(**ROWS, entities=True, slices={"part": [*"aba"]}, mistakes=9)
    assert (report["task"], report["n"], "overall" in report) == ("entities", 3, False)
    assert report["per_class"][0].keys().isdisjoint(["tn", "specificity", "npv", "fpr"])
    matrix = report["confusion_matrix"]
    assert matrix["labels"] == ["LOC", "ORG", "PER", "O"]
    assert matrix["counts"] == [[1, 1, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0], [0, 1, 1, 0]]
    groups = report["slices"][0]["groups"]
    assert [(each["n"], each["micro"]["recall"]) for each in groups] == [(2, 0.5), (1, None)]
    assert {"id": 2, "span": [0, 2], "actual": "ORG", "predicted": "O"} in report["mistakes"]
    assert api.refusal("counts", matrices=[matrix])


def test_labels_leave_a_type_out(api):
    report = api.report(**ROWS, entities=True, labels=["PER", "LOC"])
    assert (report["micro"]["precision"], report["micro"]["recall"]) == (2 / 3, 2 / 3)
    assert report["confusion_matrix"]["labels"] == ["PER", "LOC", "O"]


def test_a_comparison_decides_by_micro_f1_with_sentences_as_clusters(api):
    truth, old, new = tagged(0, sentences=200, models=2)
    request = {"y_true": truth, "entities": True, "require": [{"score": "micro.f1", "min": 0.99}]}
    request["models"] = [{"name": "old", "y_pred": old}, {"name": "new", "y_pred": new}]
    reply = api.report("compare", **request)
    [comparison] = reply["comparisons"]
    [gain] = (each for each in comparison["differences"] if each["score"] == "micro.f1")
    assert_close(gain["difference"], metrics.f1_score(truth, new) - metrics.f1_score(truth, old))
    assert (comparison["decided_by"]["score"], reply["gate"]["status"]) == ("micro.f1", "fail")
    assert reply == api.report("compare", **request, cluster=[*range(200)])
    alone = api.report(y_true=truth, y_pred=new, entities=True)
    assert (
        without(reply["reports"][1], "name").items()
        >= without(alone, "findings", "confusion_matrix", "top_confusions").items()
    )


def conll(separator=" ", header=False):
    lines = [separator.join(["word", "y_true", "y_pred"])] * header + ["-DOCSTART- O O", ""]
    for true, guess in zip(TRUE, GUESS, strict=True):
        words = ['"', "#", ",", "'s"]
        lines += [*map(separator.join, zip(words, true, guess, strict=False)), ""]
    return "\n".join(lines).encode()


@pytest.mark.parametrize("option", [{"entities": True}, {"flatten": True}])
@pytest.mark.parametrize(
    ("content", "form"),
    [
        (conll(), {"header": False, "y_true": "1", "y_pred": "2"}),
        (conll("\t", header=True).replace(b"\n", b"\r\n"), {}),
        (delimited({name: list(map(str, rows)) for name, rows in ROWS.items()}) + b"\n", {}),
        (
            delimited({name: [*map(" ".join, rows)] for name, rows in ROWS.items()}),
            {"separator": " "},
        ),
        (json.dumps(ROWS).encode(), {}),
    ],
)
def test_files_give_the_report_of_their_lists(api, content, form, option):
    assert_same(api.file_report(content, **form, options=option), api.report(**ROWS, **option))


def test_joined_tags_are_doubted_and_each_remedy_reads_them(api):
    truth, guess = tagged(1)
    rows = {"y_true": [" ".join(2 * r) for r in truth], "y_pred": [" ".join(2 * r) for r in guess]}
    lists = {name: [text.split() for text in texts] for name, texts in rows.items()}
    spans, tokens, _ = (remedy["set"] for remedy in api.refusal(**rows)["remedies"])
    assert api.report(**rows, **spans) == api.report(**lists, entities=True)
    by_token = api.report(**rows, **tokens)
    assert_close(by_token["overall"]["accuracy"], metrics.accuracy_score(*lists.values()))
    assert by_token["findings"][0]["code"] == "tags_per_token"
    mended = tokens | by_token["findings"][0]["remedies"][0]["set"]
    assert api.report(**rows, **mended)["task"] == "entities"


@pytest.mark.parametrize(
    ("change", "field", "words"),
    [
        ({"y_pred": [GUESS[0], ["O"], GUESS[2]]}, "y_pred[1]", "1 tags where y_true has 2"),
        ({"y_pred": [GUESS[0], ["O", "PER"], GUESS[2]]}, "y_pred[1][1]", "no tag"),
        ({"y_pred": [GUESS[0], ["O", None], GUESS[2]]}, "y_pred[1][1]", "no tag"),
        (
            {"y_pred": [GUESS[0], ["S-PER", "O"], GUESS[2]], "entities": "strict"},
            "y_pred[1][0]",
            "IOB2",
        ),
        ({"y_true": [["B-PER"], ["I-PER"]], "y_pred": [["B-PER"], ["O"]]}, "y_true", "per row"),
        ({"y_true": [["O", "O"]], "y_pred": [["O", "O"]]}, "y_true", "no entity"),
        ({"slices": {"part": ["a"]}}, "slices.part", "1 rows"),
        ({"sample_weight": [1, 2, 3]}, "sample_weight", "entities"),
        ({"scores": ["specificity"]}, "scores", "lacks"),
        ({"ignore_labels": ["O"]}, "ignore_labels", "padding alone"),
        ({"ignore_labels": ["ORG"]}, "ignore_labels", "list those in labels"),
        ({"labels": ["O", "B-PER"]}, "labels", "lists types"),
        ({"require": [{"score": "accuracy", "min": 0.9}]}, "require[0].score", "does not hold"),
        (
            {"require": [{"score": "per_class.fpr", "max": 0.1}]},
            "require[0].score",
            "does not hold",
        ),
        ({"require": [{"score": "f1", "min": 0.9}]}, "require[0].score", "micro.f1"),
    ],
)
def test_refusals_name_the_sentence_and_the_place(api, change, field, words):
    refusal = api.refusal(**ROWS | {"entities": True} | change)
    assert (refusal["field"], words in refusal["detail"]) == (field, True), refusal


def test_a_files_refusal_names_its_line(api):
    content = conll(header=True).replace(b"' O", b"' X").replace(b"# I-ORG", b"# ORG")
    assert "from line 12" in api.file_refusal(content, options={"entities": True})["detail"]


def test_masks_over_json_lead_with_iou(api):
    masks = {"y_true": [[[0, 1], [1, 1]]], "y_pred": [[[0, 0], [1, 1]]], "flatten": True}
    assert api.report(**masks)["binary"]["iou"] == 2 / 3
    assert "iou" not in api.report(**ROWS, flatten=True)["macro"]


def test_every_way_from_python(server):
    expected = fourfold.evaluate(**ROWS, entities=True, mistakes=9)
    table = fourfold.evaluate(data=pa.table(ROWS), entities=True, mistakes=9)
    assert without(table.to_dict(), "source") == expected.to_dict()
    with fourfold.Client(server.url, trust_env=False) as client:
        assert client.evaluate(**ROWS, entities=True, mistakes=9) == expected
        tokens = client.evaluate(data=pa.table(ROWS), flatten=True, mistakes=9)
    assert (tokens.n, {each.id for each in tokens.mistakes}) == (10, {3, 7, 8})
    total = fourfold.Accumulator(entities=True, mistakes=9)
    for rows in (slice(0, 2), slice(2, 3)):
        total.update(TRUE[rows], GUESS[rows])
    assert total.report() == expected
    assert "Entities · 3 sentences · 3 types" in str(expected)
    assert "O stands for no span" in expected.to_html()


def test_the_trainers_padded_numbers():
    names = sorted({tag for row in TRUE + GUESS for tag in row})

    def padded(rows, pad):
        # The second piece of a word has no label, and stands inside its span.
        return [
            [names.index(row[0]), pad, *map(names.index, row[1:])] + [pad] * (4 - len(row))
            for row in rows
        ]

    compute = fourfold.for_trainer("micro.f1", entities=True, class_names=names)
    got = compute((np.eye(len(names))[padded(GUESS, 0)], np.array(padded(TRUE, -100))))
    assert_close(got["micro.f1"], metrics.f1_score(TRUE, GUESS))


def test_a_type_under_another_name_is_noticed_and_renamed(api):
    renamed = [[tag.replace("PER", "PERSON") for tag in tags] for tags in GUESS]
    request = {"y_true": TRUE * 20, "y_pred": renamed * 20, "entities": True}
    truthful = api.report(**request | {"y_pred": GUESS * 20})
    mended = api.report(**request, label_map={"y_pred": {"PERSON": "PER"}})
    assert mended["per_class"] == truthful["per_class"]
    renamed = [[tag.replace("PER", "PERSON") for tag in tags] for tags in TRUE]
    request["y_pred"] = renamed * 20
    [remedy, _] = api.refusal(**request)["remedies"]
    assert api.report(**request | remedy["set"])["micro"]["f1"] == 1


def test_the_remedy_for_scoring_tokens_undoes_what_was_about_tags(api):
    request = ROWS | {"flatten": True, "ignore_labels": ["O"], "scores": "all"}
    [finding] = [f for f in api.report(**request)["findings"] if f["code"] == "tags_per_token"]
    changed = request | finding["remedies"][0]["set"]
    report = api.report(**{name: value for name, value in changed.items() if value is not None})
    assert_close(report["micro"]["precision"], metrics.precision_score(TRUE, GUESS))


@pytest.mark.parametrize(
    "content",
    [
        "# id 1\tdomain=en\nAnn B-PER B-PER\nran O O\n\n# id 2\tdomain=en\nRome B-LOC O\n",
        "Ann\tB-PER\tB-PER\n \tO\tO\n\nRome\tB-LOC\tO\n",
    ],
)
def test_comments_and_blank_tokens(tmp_path, content):
    (path := tmp_path / "tags.txt").write_text(content)
    report = fourfold.evaluate("1", "2", data=path, header=False, entities=True)
    assert (report["micro.precision"], report["micro.recall"]) == (1, 0.5)


@pytest.mark.parametrize(
    ("content", "option", "words"),
    [
        ('{"1": [[0, 1], [1, 0]], "2": [[0, 1], [1, 1]]}\n' * 2, {"flatten": True}, "Ravel each"),
        ('Ann B-PER B-PER\n" O O\n, O O\n\nRome B-LOC O\n', {"header": False}, "entities"),
    ],
)
def test_a_file_that_needs_another_option_says_so(tmp_path, content, option, words):
    (path := tmp_path / "rows.txt").write_text(content)
    with pytest.raises(fourfold.InputError, match=words):
        fourfold.evaluate("1", "2", data=path, **option)
