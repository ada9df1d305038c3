import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from fourfold.metrics.intervals.distributions import beta_quantile
from tests.support import (
    SEEDS,
    assert_close,
    assert_same,
    codes,
    labelled_rows,
    leaves,
    repeated,
    scored_rows,
    weights,
)

SURE = {"confidence_level": 0.95}


def intervals_of(api, counts):
    matrix = {"rows": "actual", "labels": list(range(len(counts))), "counts": counts}
    return api.report("counts", matrices=[matrix], **SURE)["intervals"]


@pytest.mark.parametrize(
    ("counts", "section", "score", "expected", "digits"),
    [
        # From the tests of the R package contingencytables.
        ([[10, 0], [3, 13]], "binary", "recall", [0.5435, 0.9595], 4),
        ([[10, 0], [3, 13]], "binary", "specificity", [0.6915, 1], 4),
    ],
)
def test_reference_values(api, counts, section, score, expected, digits):
    assert [round(end, digits) for end in intervals_of(api, counts)[section][score]] == expected


@pytest.mark.parametrize("counts", [[[7, 10], [5, 8]], [[284_000, 315], [92, 400]]])
def test_proportions_and_f1_are_exact(api, counts):
    (tn, fp), (fn, tp) = counts
    got = intervals_of(api, counts)

    def exact(hits, misses):
        return np.array(stats.binomtest(hits, hits + misses).proportion_ci())

    assert_close(got["overall"]["accuracy"], exact(tp + tn, fp + fn), 1e-10)
    assert_close(got["micro"]["recall"], exact(tp + tn, fp + fn), 1e-7)
    assert_close(got["binary"]["fpr"], exact(fp, tn), 1e-10)
    assert_close(got["binary"]["f1"], 2 / (1 + 1 / exact(tp, fp + fn)), 1e-10)


@pytest.mark.parametrize(("a", "b"), [(1000, 1e9), (1e9, 1000), (1e15, 3e15), (0.01, 5), (5, 1e15)])
def test_the_beta_quantile_is_right_where_scipys_inverse_is_not(a, b):
    chance = np.array([0.025, 0.975])
    assert_close(
        special.betainc(a, b, beta_quantile(np.array(a), np.array(b), chance)), chance, 1e-5
    )


def by_the_book(statistic, table, moves, low):
    """The padded jackknife as docs/statistics.md states it, one whole table at a time."""
    estimate, n = statistic(table), table.sum()
    cells = list(zip(*np.nonzero(table), strict=True))
    count = np.array([table[cell] for cell in cells])
    d = np.array([statistic(table - one_row(table.shape, cell)) for cell in cells]) - estimate
    mean = count @ d / n
    ends = []
    for shift, chance, bias in zip(moves, (0.025, 0.975), (max, min), strict=True):
        v = (((n - 1) / n) ** 2 * (count @ (d - mean) ** 2) + shift**2 * (1 + 1 / n)) / (
            1 + 1 / n
        ) ** 2
        x = (estimate + shift - low) / (1 - low)
        size = x * (1 - x) * (1 - low) ** 2 / v
        x = stats.beta.ppf(chance, x * size, (1 - x) * size) if 0 < x < 1 and v > 0 else x
        ends.append(np.clip(low + (1 - low) * x - bias((n - 1) * mean, 0), low, 1))
    return ends


def one_row(shape, cell):
    table = np.zeros(shape)
    table[cell] = 1
    return table


def worst_rows(statistic, table):
    """What one more row does at worst and at best, by trying every cell."""
    tables = (table + one_row(table.shape, cell) for cell in np.ndindex(table.shape))
    changes = np.array(list(map(statistic, tables))) - statistic(table)
    return changes.min(), changes.max()


def ratio(top, bottom):
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 1e-9)


def macro_f1(table):
    return ratio(2 * table.diagonal(), table.sum(0) + table.sum(1)).mean()


def weighted_npv(table):
    tn = table.sum() - table.sum(0) - table.sum(1) + table.diagonal()
    return ratio(tn, table.sum() - table.sum(0)) @ table.sum(1) / table.sum()


def mcc(table):
    n, true, predicted = table.sum(), table.sum(1), table.sum(0)
    spread = (n * n - true @ true) * (n * n - predicted @ predicted)
    return float(ratio(n * table.trace() - true @ predicted, np.sqrt(abs(spread))))


def draw(random, size, models, rows):
    truth = np.concatenate([np.arange(size), random.integers(size, size=rows)])
    guesses = random.integers(size, size=(models, len(truth)))
    guesses = np.where(random.random(guesses.shape) < 0.6, truth, guesses)
    guesses[:, :size] = truth[:size]
    table = np.zeros((size,) * (models + 1))
    np.add.at(table, (truth, *guesses), 1)
    return truth.tolist(), guesses.tolist(), table


@settings(max_examples=40)
@given(SEEDS, st.integers(2, 5))
def test_the_fast_jackknife_equals_the_plain_one(api, random, size):
    y_true, [y_pred], table = draw(random, size, 1, 25)
    got = api.report(y_true=y_true, y_pred=y_pred, **SURE)["intervals"]["macro"]["f1"]
    assert_close(got, by_the_book(macro_f1, table, worst_rows(macro_f1, table), 0), 1e-8)


@settings(max_examples=30)
@given(SEEDS, st.integers(2, 4))
def test_paired_differences_equal_the_plain_jackknife(api, random, size):
    y_true, guesses, table = draw(random, size, 2, 60)
    models = [{"name": name, "y_pred": guess} for name, guess in zip("ab", guesses, strict=True)]
    [comparison] = api.report("compare", y_true=y_true, models=models)["comparisons"]
    [got] = (each["interval"] for each in comparison["differences"] if each["score"] == "macro.f1")

    def gain(table):
        return macro_f1(table.sum(1)) - macro_f1(table.sum(2))

    assert_close(got, by_the_book(gain, table, worst_rows(gain, table), -1), 1e-8)


@pytest.mark.parametrize("size", [2, 5, 20])
@pytest.mark.parametrize(
    ("section", "statistic", "low"), [("overall", mcc, -1), ("weighted", weighted_npv, 0)]
)
def test_adding_up_the_classes_changes_comes_close_to_the_worst_cell(
    api, size, section, statistic, low
):
    y_true, [y_pred], table = draw(np.random.default_rng(1), size, 1, 200)
    found = api.report(y_true=y_true, y_pred=y_pred, **SURE)["intervals"][section]
    expected = by_the_book(statistic, table, worst_rows(statistic, table), low)
    got = found[statistic.__name__.removeprefix("weighted_")]
    assert np.abs(np.subtract(got, expected)).max() < 0.05 * np.ptp(expected)


def test_with_amounts_as_weights_a_difference_is_about_as_wide_as_the_textbooks(api):
    random = np.random.default_rng(0)
    amount = random.lognormal(0, 1.5, 4000)
    old, new = random.random((2, 4000)) < 0.8
    models = [
        {"name": name, "y_pred": (1 * own).tolist()} for name, own in (("a", old), ("b", new))
    ]
    rows = {"y_true": [1] * 3999 + [0], "sample_weight": amount.tolist(), "models": models}
    [comparison] = api.report("compare", **rows, decide_by="recall")["comparisons"]
    gains = 1.0 * new - old
    error = np.linalg.norm(amount * (gains - np.average(gains, weights=amount))) / amount.sum()
    assert 1 < np.ptp(comparison["decided_by"]["interval"]) / (2 * 1.96 * error) < 1.1


@pytest.mark.parametrize("scale", [10**5, 10**9, 10**13])
def test_width_shrinks_with_the_root_of_the_rows_at_any_size(api, scale):
    def width(times):
        got = intervals_of(api, [[50 * times, 10 * times], [20 * times, 20 * times]])
        return [
            np.diff(got[s][n])[0] * times**0.5 for s, n in (("overall", "mcc"), ("macro", "npv"))
        ]

    assert_close(width(scale), width(1000), 2e-3)


@given(labelled_rows() | scored_rows(), st.sampled_from([None, 0, 1, "skip"]), st.data())
def test_intervals_hold_their_estimate_and_have_width(api, rows, zero_division, data):
    rows = {"sample_weight": data.draw(st.none() | weights(len(rows["y_true"])))} | rows
    report = api.report(**rows, **SURE, zero_division=zero_division)
    values, bounds = leaves(report), leaves(report["intervals"])
    for path, low in bounds.items():
        if path.endswith(".0"):
            assert low <= values[path[:-2]] <= bounds[f"{path[:-2]}.1"]
            assert low < bounds[f"{path[:-2]}.1"], path
        elif low is None and zero_division not in (0, 1):
            assert values[path] is None


@given(scored_rows(), SEEDS)
def test_count_gives_the_intervals_of_repeated_rows(api, rows, random):
    count = random.integers(1, 4, len(rows["y_true"])).tolist()
    rows = {name: rows[name] for name in ("y_true", "y_score")}
    expanded = {name: repeated(values, count) for name, values in rows.items()}
    assert_same(api.report(**rows, count=count, **SURE), api.report(**expanded, **SURE))


def test_roc_auc_has_delongs_error_and_a_padded_interval(api):
    positives, negatives = np.array([0.9, 0.6, 0.6, 0.3]), np.array([0.6, 0.5, 0.2, 0.2, 0.1])

    def delong(positives):
        wins = (np.sign(positives[:, None] - negatives) + 1) / 2
        return wins.mean(), sum(
            wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1)
        )

    report = api.report(y_true=[1] * 4 + [0] * 5, y_score=[*positives, *negatives], **SURE)
    assert_close(report["ranking"]["roc_auc_se"] ** 2, delong(positives)[1])
    for end, added, chance in ((0, -1, 0.025), (1, 2, 0.975)):
        m, v = delong(np.append(positives, added))
        expected = stats.beta.ppf(chance, m * m * (1 - m) / v, m * (1 - m) ** 2 / v)
        assert_close(report["intervals"]["ranking"]["roc_auc"][end], expected, 1e-9)
    assert "few_rows" in codes(report)


def test_a_fitted_threshold_leaves_intervals_only_where_it_plays_no_part(api):
    report = api.report(
        y_true=[0, 1, 1], y_score=[0.2, 0.4, 0.9], threshold={"maximize": "f1"}, **SURE
    )
    assert list(report["intervals"]) == ["ranking", "calibration"]


def test_weighted_matrices_have_no_intervals(api):
    matrix = {"rows": "actual", "labels": [0, 1], "counts": [[1, 2], [3, 4]], "weighted": True}
    report = api.report("counts", matrices=[matrix], **SURE)
    assert "intervals" not in report
    assert "no_intervals" in codes(report)


@pytest.mark.parametrize("weight", [None, [2, 2, 2, 2, 2]])
def test_multilabel_classes_have_the_intervals_of_binary_reports(api, weight):
    y_true, y_pred = [1, 1, 1, 0, 0], [1, 1, 0, 1, 0]
    tags = {
        name: [[1] * flag for flag in flags]
        for name, flags in (("y_true", y_true), ("y_pred", y_pred))
    }
    got = api.report("multilabel", **tags, sample_weight=weight, **SURE)["intervals"]
    binary = api.report(y_true=y_true, y_pred=y_pred, sample_weight=weight, **SURE)["intervals"][
        "binary"
    ]
    assert_same(got["per_class"], [binary])


def test_weighted_average_precision_allows_for_an_unseen_heavy_negative(api):
    rows = {"y_true": [1] * 40 + [0] * 40, "y_score": [0.9] * 40 + [0.1] * 40}
    report = api.report(**rows, sample_weight=[1] * 40 + [60] * 40, **SURE)
    low, high = report["intervals"]["ranking"]["average_precision"]
    # One more negative, ranked first, would leave a precision of 40 / (40 + 60).
    assert low < 0.4
    assert high == 1


def test_rows_sampled_by_prediction_do_not_prove_recall(api):
    """50 alerts of weight 10, and 50 other rows of weight 1,990 that hold no positive."""
    rows = {"y_true": [1] * 40 + [0] * 60, "y_pred": [1] * 50 + [0] * 50}
    got = api.report(**rows, sample_weight=[10] * 50 + [1990] * 50, **SURE)["intervals"]["binary"]
    # One miss among the other rows would leave a recall of 400 / (400 + 1,990).
    assert got["recall"][0] < 400 / 2390
    assert_close(got["precision"], stats.binomtest(40, 50).proportion_ci(), 2e-3)


@pytest.mark.parametrize("controls", [[500] * 60, [300, 900] * 30])
def test_in_a_case_control_sample_recall_rests_on_the_cases_alone(api, controls):
    rows = {"y_true": [1] * 40 + [0] * 60, "y_pred": [1] * 36 + [0] * 60 + [1] * 4}
    got = api.report(**rows, sample_weight=[1] * 40 + controls, **SURE)["intervals"]["binary"]
    assert_close(got["recall"], stats.binomtest(36, 40).proportion_ci(), 2e-3)
