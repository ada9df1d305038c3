"""`flatten`, and what is said to those who need it."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics

import fourfold
from fourfold import InputError
from tests.support import assert_close

RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.integers(3, size=(4, 5, 6))
CHANCES = RANDOM.dirichlet([1, 1, 1], TRUTH.shape)
GUESS = CHANCES.argmax(-1)


def test_iou_and_dice_lead():
    report = fourfold.evaluate(TRUTH, GUESS, flatten=True, confidence_level=0.9)
    rows = TRUTH.ravel(), GUESS.ravel()
    assert_close([c.iou for c in report.per_class], metrics.jaccard_score(*rows, average=None))
    assert_close(report.macro.dice, metrics.f1_score(*rows, average="macro"))
    assert report.intervals.macro.iou == report.intervals.macro.jaccard
    assert report.metrics()["macro.iou"] == report.macro.jaccard
    report = pickle.loads(pickle.dumps(report))
    for document in (str(report), report.to_markdown(), report.to_html()):
        assert document.index("Mean IoU") < document.index("Mean Dice") < document.index("Accuracy")
    assert not hasattr(fourfold.evaluate(*rows, scores=["iou"]).macro, "iou")


def test_columns_of_each_element_or_of_each_image():
    sites, weights = ["x", "y", "x", "z"], RANDOM.random(TRUTH.shape)
    shaped = {"y_score": CHANCES, "sample_weight": weights, "cluster": np.arange(4)}
    flat = {"y_score": CHANCES.reshape(-1, 3), "sample_weight": weights.ravel()}
    flat |= {"cluster": np.repeat(np.arange(4), 30), "slices": {"site": np.repeat(sites, 30)}}
    options = {"flatten": True, "confidence_level": 0.9}
    expected = fourfold.evaluate(TRUTH.ravel(), **flat, **options)
    assert fourfold.evaluate(TRUTH, **shaped, slices={"site": sites}, **options) == expected
    lists = {name: column.tolist() for name, column in shaped.items()}
    assert fourfold.evaluate(list(TRUTH), **lists, slices={"site": sites}, **options) == expected
    assert expected.slices[0].groups[0].macro.iou > 0


@pytest.mark.parametrize("form", [list, tuple, pd.Series, pa.array])
def test_ragged_sequences(form):
    truth, guess = [[], ["O", "PER", "O"], ["LOC"]], [[], ["O", "O", None], ["LOC"]]
    options = {"flatten": True, "missing_prediction": "wrong"}
    expected = fourfold.evaluate(["O", "PER", "O", "LOC"], ["O", "O", None, "LOC"], **options)
    assert fourfold.evaluate(form(truth), form(guess), **options) == expected


def test_masked_elements_are_missing():
    truth = np.ma.masked_equal(TRUTH, 2)
    report = fourfold.evaluate(truth, GUESS, flatten=True, missing_truth="drop")
    assert report.n == (TRUTH != 2).sum()


def test_comparisons_clients_and_raw_scores(server):
    models = {"old": GUESS, "new": {"y_pred": TRUTH}}
    result = fourfold.compare(TRUTH, models, flatten=True, decide_by="macro.iou")
    assert (result.reports[1].macro.iou, result.comparisons[0].verdict) == (1, "better")
    with fourfold.Client(server.url, trust_env=False) as remote:
        assert remote.compare(TRUTH, models, flatten=True, decide_by="macro.iou") == result
    raw = fourfold.evaluate(TRUTH == 0, y_score=CHANCES[..., 0], score_kind="raw", flatten=True)
    expected = metrics.roc_auc_score(TRUTH.ravel() == 0, CHANCES[..., 0].ravel())
    assert_close(raw.ranking.roc_auc, expected)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"y_pred": GUESS.swapaxes(1, 2)}, r"y_pred has the shape \(4, 6, 5\)"),
        ({"y_pred": GUESS.ravel()}, "y_pred has the shape"),
        ({"y_pred": [0, 1, 2, 0]}, r"y_pred\[0\] must be a list"),
        ({"y_pred": CHANCES}, "as y_score"),
        ({"y_score": np.moveaxis(CHANCES, -1, 1)}, "move that axis to the end"),
        ({"y_true": [[0, 1], [2]], "y_pred": [[0], [1, 2]]}, r"y_pred\[0\] has 1 values"),
        ({"y_true": [[0], ["0"]], "y_pred": [[0], [0]]}, "Numbers and text"),
        (
            {"data": pd.DataFrame({"a": [[1]], "p": [[0.5]]}), "y_true": "a", "y_score": "p"},
            "in a table",
        ),
    ],
)
def test_elements_must_pair_up(fields, said):
    with pytest.raises(InputError, match=said):
        fourfold.evaluate(**{"y_true": TRUTH} | fields, flatten=True)


ROWS, ROW_CHANCES = TRUTH.ravel(), CHANCES.reshape(-1, 3)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"y_true": TRUTH[0], "y_pred": GUESS[0]}, "set flatten=True"),
        ({"y_true": TRUTH.tolist(), "y_pred": GUESS.tolist()}, "set flatten=True"),
        ({"y_true": np.split(ROWS, 4), "y_pred": np.split(ROWS, 4)}, "np.concatenate"),
        ({"y_pred": np.array_split(ROWS, 7)}, "list of 7 batches"),
        ({"y_score": np.split(ROW_CHANCES, 4)}, "list of 4 batches"),
        ({"y_score": np.split(ROW_CHANCES[:, 0], 4)}, "list of 4 batches"),
        ({"y_pred": ROW_CHANCES}, "Send probabilities as y_score"),
    ],
)
def test_nesting_is_never_guessed(fields, said):
    with pytest.raises(InputError, match=said):
        fourfold.evaluate(**{"y_true": ROWS} | fields)


@pytest.mark.parametrize(
    "chances", [ROW_CHANCES, ROW_CHANCES[:, 0], np.eye(3)[ROWS], pd.DataFrame(ROW_CHANCES)]
)
def test_a_model_of_probabilities_is_told_of_y_score(chances):
    with pytest.raises(InputError, match=r'{"y_score": probabilities}'):
        fourfold.compare(ROWS, {"tree": ROWS, "lr": chances})


def test_frames_of_scores_are_not_flattened_without_their_names():
    frame = pd.DataFrame({"1": [0.9, 0.1], "0": [0.1, 0.9]})
    with pytest.raises(InputError, match="Concatenate the frames"):
        fourfold.evaluate([[0, 1]] * 3, y_score=[frame] * 3, flatten=True)


@pytest.mark.parametrize("as_column", [pa.array, pl.Series, lambda rows: [r.values for r in rows]])
def test_lists_of_float32_scores_keep_their_precision(as_column):
    scores = pa.array([[0.7, 0.2], [0.7]], pa.list_(pa.float32()))
    column = as_column(scores)
    report = fourfold.evaluate([[1, 0], [1]], y_score=column, threshold=0.7, flatten=True)
    assert report.binary.tp == 2


def test_one_id_for_each_image_names_no_pixel():
    with pytest.raises(InputError, match="has the shape"):
        fourfold.evaluate(TRUTH, TRUTH, flatten=True, id=np.arange(4), mistakes=2)


@pytest.mark.parametrize("wide", [np.array([0.7, 0.2]), [0.7, 0.2]])
def test_sequences_of_mixed_precision_are_all_flagged_at_their_threshold(wide):
    scores = [np.float32([0.7, 0.2]), wide]
    assert (
        fourfold.evaluate([[1, 0]] * 2, y_score=scores, threshold=0.7, flatten=True).binary.tp == 2
    )


def patchy_masks(random, truth):
    """A model whose accuracy differs from mask to mask."""
    is_wrong = random.random(truth.shape) < random.uniform(0, 0.4, (len(truth), 1, 1))
    return truth ^ is_wrong


def test_equal_models_seldom_get_a_verdict_on_a_few_masks():
    random, verdicts = np.random.default_rng(0), []
    for _ in range(30):
        truth = random.integers(2, size=(20, 16, 16))
        models = {name: patchy_masks(random, truth) for name in ("old", "new")}
        verdicts.append(fourfold.compare(truth, models, flatten=True).comparisons[0].verdict)
    assert verdicts.count("unclear") >= 27


@pytest.mark.parametrize("side", [8, 200])
def test_each_mask_is_a_cluster_in_a_call_and_in_batches(side):
    random = np.random.default_rng(0)
    truth = random.integers(2, size=(12, side, side))
    guess, options = patchy_masks(random, truth), {"flatten": True, "confidence_level": 0.9}
    rows = truth.ravel().tolist(), guess.ravel().tolist()
    expected = fourfold.evaluate(*rows, cluster=np.repeat(np.arange(12), side**2), **options)
    assert fourfold.evaluate(truth, guess, **options) == expected

    first, second = fourfold.Accumulator(**options), fourfold.Accumulator(**options)
    for accumulator, start in ((first, 0), (first, 4), (second, 8)):
        accumulator.update(truth[start : start + 4], guess[start : start + 4])
    assert first.merge(second).report() == expected
    assert first.report(confidence_level=None) == fourfold.evaluate(truth, guess, flatten=True)
    with pytest.raises(InputError, match="cluster must be in every batch or in none"):
        first.update(truth, guess, cluster=np.arange(12))


def test_an_accumulator_that_did_not_keep_the_masks_apart_gives_no_intervals():
    accumulator = fourfold.Accumulator(flatten=True)
    accumulator.update(TRUTH, GUESS)
    with pytest.raises(InputError, match="confidence_level must be given to Accumulator"):
        accumulator.report(confidence_level=0.9)


def test_indexes_that_differ_are_refused_at_either_depth():
    sentences, tags = pd.Series([["a", "a"], ["b", "b"]]), pd.Series(["a", "b"])
    for truth, guess in ((sentences, sentences[::-1]), ([tags], [tags[::-1]])):
        with pytest.raises(InputError, match="another index"):
            fourfold.evaluate(truth, guess, flatten=True)


@pytest.mark.parametrize("side", [6, 128])
def test_dice_per_image_is_the_mean_over_groups(side):
    random = np.random.default_rng(0)
    truth = random.random((8, side, side)) < np.linspace(0, 0.5, 8)[:, None, None]
    guess = truth & (random.random(truth.shape) < np.linspace(0.2, 0.9, 8)[:, None, None])
    names = [f"scan {index}" for index in range(8)]
    report = fourfold.evaluate(truth, guess, flatten=True, slices={"image": names})
    pairs = zip(truth, guess, strict=True)
    dice = [2 * (t & g).sum() / (t.sum() + g.sum()) for t, g in pairs if t.any()]
    [mean] = (each for each in report.slices[0].summary if each.score == "binary.f1")
    assert mean.groups == len(dice) < 8
    assert (mean.mean, mean.sd) == pytest.approx((np.mean(dice), np.std(dice, ddof=1)))
    assert f"{mean.mean:.3f} (sd {mean.sd:.3f})" in str(report)


@pytest.mark.parametrize(("zero_division", "mean"), [(None, 1 / 2), (1, 2 / 3), (0, 1 / 3)])
def test_an_empty_image_enters_the_mean_as_zero_division_says(zero_division, mean):
    masks, guesses = [[0, 0], [1, 1], [1, 0]], [[0, 0], [1, 1], [0, 1]]
    options = {"slices": {"image": [1, 2, 3]}, "zero_division": zero_division}
    summary = fourfold.evaluate(masks, guesses, flatten=True, **options).slices[0].summary
    assert [each.mean for each in summary if each.score == "binary.f1"] == [pytest.approx(mean)]
