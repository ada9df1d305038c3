"""Printing, looking up a score, naming classes and plotting."""

import pickle
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn import metrics

import fourfold
from fourfold.schemas.options import Options
from tests.support import assert_close

RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.integers(3, size=200)
CHANCES = special.softmax(RANDOM.normal(1.5 * np.eye(3)[TRUTH]), axis=1)
GUESS = CHANCES.argmax(axis=1)
TAGS = (RANDOM.random((200, 3)) < CHANCES).astype(int)
NAMES = ["cat", "dog", "bird"]


def test_print_has_each_row_of_the_classification_report():
    text = str(fourfold.evaluate(TRUTH, GUESS, class_names=NAMES))
    expected = metrics.classification_report(TRUTH, GUESS, target_names=NAMES, output_dict=True)
    for name in (*NAMES, "macro avg", "weighted avg"):
        numbers = [f"{expected[name][score]:.3f}" for score in ("precision", "recall", "f1-score")]
        label = name.replace("avg", "average")
        assert re.search(" +".join([label, *numbers]), text, re.IGNORECASE), text


def test_a_score_by_any_name():
    report = fourfold.evaluate(TRUTH, y_score=CHANCES, top_k=[2])
    assert report["macro.f1"] == report["f1_macro"] == report.macro.f1
    assert_close(report["auc"], metrics.roc_auc_score(TRUTH, CHANCES, multi_class="ovr"))
    assert_close(report["top_2"], metrics.top_k_accuracy_score(TRUTH, CHANCES))
    recalls = metrics.recall_score(TRUTH, GUESS, average=None)
    assert report["per_class.sensitivity"] == dict(enumerate(recalls))
    both = fourfold.compare(TRUTH, {"old": GUESS, "new": TRUTH})
    assert both["accuracy"] == {"old": (GUESS == TRUTH).mean(), "new": 1}
    late = fourfold.evaluate([1, 0, None], [1, 0, 1], missing_truth="drop")
    assert (late["alerts"], late["binary.predicted"]) == (2, 1)
    assert fourfold.evaluate([1, 0], [0, 0])["precision"] is None


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("f1", "use macro.f1"),
        ("macro.jaccard", 'scores=["jaccard"]'),
        ("roc_auc", "needs y_score"),
        ("cost", "needs the option costs"),
        ("acuracy", "Did you mean accuracy"),
    ],
)
def test_a_score_that_the_report_lacks_says_how_to_get_it(name, advice):
    with pytest.raises(fourfold.InputError, match=re.escape(advice)):
        fourfold.evaluate(TRUTH, GUESS)[name]


def test_a_wrong_attribute_says_where_the_score_is():
    report = pickle.loads(pickle.dumps(fourfold.evaluate(TRUTH, GUESS)))
    for name, place in (("accuracy", "report.overall.accuracy"), ("f1", "report.macro.f1")):
        with pytest.raises(AttributeError, match=place):
            getattr(report, name)
    with pytest.raises(TypeError):
        list(report)


def test_asking_for_what_is_there_anyway_is_harmless():
    report = fourfold.evaluate(TRUTH, GUESS)
    assert fourfold.evaluate(TRUTH, GUESS, scores=["mcc", "macro.f1"]) == report
    assert report.metrics(groups=True) == report.metrics()
    with pytest.raises(fourfold.InputError, match="roc_auc"):
        fourfold.evaluate(TRUTH, GUESS, scores=["roc_auc"])


@pytest.mark.parametrize(
    "names", [NAMES, dict(enumerate(NAMES)), {"2": "bird", 1: "dog", 0: "cat"}]
)
def test_class_names_name_labels_and_score_columns(names):
    words = np.array(NAMES)
    expected = fourfold.evaluate(words[TRUTH], words[GUESS], y_score=CHANCES, labels=NAMES)
    assert fourfold.evaluate(TRUTH, GUESS, y_score=CHANCES, class_names=names) == expected
    total = fourfold.Accumulator(class_names=names)
    total.update(TRUTH, GUESS, y_score=CHANCES)
    assert total.report() == expected
    frame = pd.DataFrame({"y_true": TRUTH, "y_pred": GUESS})
    assert fourfold.evaluate(data=frame, class_names=names).per_class == expected.per_class
    both = fourfold.compare(TRUTH, {"a": GUESS, "b": {"y_score": CHANCES}}, class_names=names)
    assert [each.per_class for each in both.reports] == [expected.per_class] * 2


def test_class_names_beside_other_options():
    named = {"class_names": ["ham", "spam"], "ignore_labels": [-100]}
    report = fourfold.evaluate([1, 0, 1, -100], [1, 0, 0, 1], **named)
    assert (report.binary.label, report.binary.recall, report.n) == ("spam", 0.5, 3)
    assert fourfold.evaluate([1, 0], [1, 0], **named, positive_label=0).binary.label == "ham"
    with pytest.raises(fourfold.InputError, match=r"^class_names leaves both 2"):
        fourfold.evaluate([1, 0, 2], [1, 0, 0], **named)
    lists = [np.flatnonzero(row).tolist() for row in TAGS]
    for tags, options in ((TAGS, {}), (lists, {"format": "sets"})):
        report = fourfold.evaluate_multilabel(tags, tags, class_names=NAMES, **options)
        assert report["per_class.support"] == dict(zip(NAMES, TAGS.sum(axis=0), strict=True))


@pytest.mark.parametrize("is_multilabel", [False, True])
def test_each_class_has_its_curves(is_multilabel):
    call = fourfold.evaluate_multilabel if is_multilabel else fourfold.evaluate
    report = call(TAGS if is_multilabel else TRUTH, y_score=CHANCES, curves=True, max_points=999)
    for code, own in enumerate(report.curves.per_class):
        belongs = TAGS[:, code] if is_multilabel else code == TRUTH
        fpr, tpr, _ = metrics.roc_curve(belongs, CHANCES[:, code], drop_intermediate=False)
        assert_close([own.roc.fpr, own.roc.tpr], [fpr, tpr])
    assert report.plot("roc").count("AUC") == 6


def test_many_classes_keep_the_curves_of_the_worst():
    truth = np.arange(900) % 30
    logits = RANDOM.normal(np.eye(30)[truth] * np.where(np.arange(30) < 10, 9, 1))
    report = fourfold.evaluate(truth, y_score=logits, score_kind="logit", curves=True)
    assert [each.label for each in report.curves.per_class] == [*range(10, 30)]


def test_a_plot_shows_in_a_notebook_and_saves(tmp_path):
    plot = fourfold.evaluate(TRUTH, GUESS).plot()
    plot.save(tmp_path / "matrix.svg")
    assert ElementTree.parse(tmp_path / "matrix.svg").getroot().tag.endswith("svg")
    assert (tmp_path / "matrix.svg").read_text("utf-8") == plot._repr_svg_()
    with pytest.raises(fourfold.InputError, match=r"\.svg"):
        plot.save(tmp_path / "matrix.png")


def test_the_server_draws_curves_unasked_and_gives_text_only_if_asked(server):
    body = {"y_true": TRUTH.tolist(), "y_score": CHANCES.tolist()}

    def post(query, **headers):
        return server.client.post(f"/v1/evaluate{query}", json=body, headers=headers)

    assert 'data-chart="roc"' in post("?format=html").text
    assert "ROC curves" in post("?format=svg&chart=roc").text
    assert post("?format=text").text == str(fourfold.evaluate(**body))
    assert "curves" not in post("", accept="text/plain, application/json, */*").json()


@pytest.mark.parametrize("rows", ["actual", "predicted"])
def test_the_matrix_as_a_table(rows):
    cells = fourfold.evaluate(TRUTH, GUESS, matrix_rows=rows).table("confusion_matrix").to_pandas()
    table = cells.pivot(index="actual", columns="predicted", values="count")
    assert table.to_numpy().tolist() == metrics.confusion_matrix(TRUTH, GUESS).tolist()


def test_the_thresholds_as_a_table():
    truth, scores = TRUTH == 1, CHANCES[:, 1]
    table = fourfold.evaluate(truth, y_score=scores, curves=True, max_points=9).table("thresholds")
    for row in table.to_pylist()[1:]:
        flagged = scores >= row["threshold"]
        expected = metrics.precision_recall_fscore_support(truth, flagged, average="binary")
        assert_close([row["precision"], row["recall"], row["f1"]], expected[:3])
        assert_close(row["selection_rate"], flagged.mean())


def test_help_explains_every_keyword_with_the_common_ones_first():
    text = fourfold.evaluate.__doc__ + fourfold.compare.__doc__
    assert [name for name in Options.model_fields if f"\n{name}\n    " not in text] == []
    assert text.index("\nthreshold\n") < text.index("\nzero_division\n")


def test_probabilities_with_text_labels_take_one_refusal():
    truth, scores = np.array(["no", "yes"])[TRUTH % 2], np.full((200, 2), 0.5)
    for sent in ({"y_pred": scores}, {"y_score": scores}):
        with pytest.raises(fourfold.InputError, match=r"labels.*classes_.*positive_label"):
            fourfold.evaluate(truth, **sent)


@pytest.mark.parametrize(
    ("fields", "advice"),
    [
        (
            {"y_true": TRUTH.reshape(2, 1, 10, 10), "y_score": CHANCES.reshape(2, 10, 10, 3)},
            "y_true",
        ),
        ({"y_true": TRUTH.reshape(2, 10, 10), "y_pred": GUESS.reshape(2, 1, 10, 10)}, "its"),
    ],
)
def test_an_axis_of_one_channel_is_told_to_be_squeezed(fields, advice):
    with pytest.raises(fourfold.InputError, match=rf"Send {advice}.squeeze\(1\)"):
        fourfold.evaluate(**fields, flatten=True)


def test_a_tuple_of_outputs_is_told_to_give_its_first():
    with pytest.raises(fourfold.InputError, match="Send its first"):
        fourfold.evaluate(TRUTH, y_score=(CHANCES, np.zeros((200, 5, 8))))


def test_class_names_follow_a_label_map_and_name_classes_in_other_options():
    truth, names = np.array([0, 1, 1, 1] * 30), {"class_names": ["ok", "bad"]}
    [finding] = [f for f in fourfold.evaluate(truth, 1 - truth, **names).findings if f.remedies]
    for mend in (finding.remedies[0]["set"], {"label_map": {"y_pred": {0: 1, 1: 0}}}):
        assert fourfold.evaluate(truth, 1 - truth, **names, **mend)["accuracy"] == 1
    report = fourfold.evaluate(
        [0, 1, 1],
        [0, 0, 1],
        costs=[{"actual": 1, "predicted": 0, "cost": 10}],
        require=[{"score": "per_class.recall", "label": 0, "min": 0.9}],
        **names,
    )
    assert (report.overall.cost, report.gate.status) == (10, "pass")
