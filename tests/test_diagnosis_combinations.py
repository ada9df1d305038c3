"""Features, buckets, crosses, mistakes and prices per row, with each other and other options."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.files import WRITERS
from tests.support import SEEDS, assert_close

ROWS, LISTED = 300, 7
MONDAYS = ["2026-03-02", "2026-03-09", "2026-03-16"]
NEW = ["features", "buckets", "cross", "mistakes", "id", "prices"]
OLD = ["count", "sample_weight", "cluster", "confidence_level", "missing_truth", "threshold"]


def draw_table(random, used):
    """The model is nearly always wrong in the app, and nearly always right elsewhere."""
    truth, channel = random.integers(2, size=ROWS), random.choice(["app", "web", "shop"], ROWS)
    is_wrong = random.random(ROWS) < np.where(channel == "app", 0.95, 0.05)
    sureness = 0.3 + random.permutation(ROWS) / 2000
    table = {
        "y_true": truth.astype(object),
        "y_score": (0.5 + np.where(truth != is_wrong, sureness, -sureness)).round(4),
        "channel": channel,
        "site": random.choice(["a", "b"], ROWS),
        "day": (np.datetime64(MONDAYS[0]) + random.integers(21, size=ROWS).astype("m8[D]")).astype(
            str
        ),
        "id": np.array([f"t{row}" for row in range(ROWS)]),
        "amount": 10.5 + random.permutation(ROWS),
        "count": random.integers(1, 4, ROWS),
        "sample_weight": random.choice([0.5, 1, 4], ROWS),
        "cluster": random.integers(60, size=ROWS),
    }
    if "missing_truth" in used:
        table["y_true"][::10] = None
    unused = {"id", "count", "sample_weight", "cluster"} - used
    return {name: values for name, values in table.items() if name not in unused}


def send(api, form, table, used):
    """Each column is given by its name for a file, and by its values otherwise."""

    def column(name):
        return name if form in WRITERS else table[name].tolist()

    def several(names):
        return names if form in WRITERS else {name: column(name) for name in names}

    fields = {name: column(name) for name in table.keys() & {"y_true", "y_score", "id", *OLD}}
    options = {
        "buckets": {"buckets": {"day": "week"}},
        "cross": {"cross": [["site", "day"]]},
        "mistakes": {"mistakes": LISTED},
        "prices": {"costs": {"fn": column("amount"), "fp": 5}},
        "confidence_level": {"confidence_level": 0.9},
        "missing_truth": {"missing_truth": "drop"},
        "threshold": {"threshold": 0.85},
    }
    options = {key: v for name in used & options.keys() for key, v in options[name].items()}
    if used & {"buckets", "cross"}:
        fields["slices"] = several(["site", "day"])
    if "features" in used:
        fields["features"] = several(["channel"])
    if form in WRITERS:
        file = WRITERS[form]({name: values.tolist() for name, values in table.items()})
        return api.upload(file, **fields, options=options)
    request = fields | options
    if form == "compare":
        model = {key: request.pop(key) for key in ("y_score", "threshold") if key in request}
        perfect = {"name": "perfect", "y_pred": [truth or 0 for truth in table["y_true"]]}
        return api.post("compare", **request, models=[perfect, model | {"name": "ours"}])
    return api.post(**request) if form == "json" else api.client.post("/invocations", json=request)


def objections(used, form):
    rules = {
        "cluster": "cluster" in used
        and not used & {"confidence_level", "features", "buckets", "cross"}
        and form != "compare",
        "count": {"count", "sample_weight"} <= used,
        "features": {"features", "sample_weight"} <= used,
    }
    return {field for field, applies in rules.items() if applies}


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=120)
@given(
    random=SEEDS,
    new=st.sets(st.sampled_from(NEW), min_size=1),
    old=st.sets(st.sampled_from(OLD), max_size=3),
    form=st.sampled_from(["json", "compare", "platform", "csv", "jsonl", "parquet", "xlsx"]),
)
def test_none_is_wrong_or_ignored(api, random, new, old, form):
    used = new | old
    table = draw_table(random, used)
    response = send(api, form, table, used)
    if expected := objections(used, form):
        assert api.refused(response)["field"] in expected
        return
    reply = api.accepted(response, "compare" if form == "compare" else "evaluate")
    report = reply["reports"][1] if form == "compare" else reply

    labelled = np.not_equal(table["y_true"], None)
    truth, flagged = table["y_true"] == 1, table["y_score"] >= (0.85 if "threshold" in old else 0.5)
    missed, false_alarm = truth & ~flagged, labelled & ~truth & flagged
    count = table.get("count", np.ones(ROWS)) * labelled
    weight = count * table.get("sample_weight", 1)
    price = table["amount"] * missed + 5 * false_alarm
    assert_close(report["binary"]["fn"], weight[missed].sum())
    assert ("weak_spots" in report, "mistakes" in report) == ("features" in new, "mistakes" in new)

    if "prices" in new:
        assert_close(report["overall"]["cost"], (weight * price).sum())
    if "features" in new:
        in_app = table["channel"] == "app"
        spot = next(each for each in report["weak_spots"] if each["score"] == "binary.fpr")
        assert spot["where"] == [{"feature": "channel", "value": "app"}]
        assert spot["n"] == count[in_app].sum()
        assert_close(
            spot["value"], count[in_app & false_alarm].sum() / count[in_app & ~truth].sum()
        )
    if "mistakes" in new:
        wrong = np.flatnonzero(missed | false_alarm)
        badness = weight * price if "prices" in new else abs(table["y_score"] - truth)
        worst = wrong[np.argsort(-badness[wrong])[:LISTED]]
        ids = table.get("id", np.arange(ROWS))[worst].tolist()
        assert [row["id"] for row in report["mistakes"]] == ids
        if form == "compare":
            assert [row["id"] for row in reply["comparisons"][0]["regressions"]] == ids
    if new & {"buckets", "cross"}:
        days = table["day"]
        if "buckets" in new:
            days = np.array(MONDAYS)[np.searchsorted(MONDAYS, days, side="right") - 1]
        keys = {"day": days, "site × day": np.char.add(table["site"], days)}
        sliced = {each["by"]: each["groups"] for each in report["slices"]}
        assert list(sliced) == ["site", "day"] + ["site × day"] * ("cross" in new)
        for by in sliced.keys() & keys.keys():
            misses = Counter()
            for key, each in zip(keys[by][missed], weight[missed], strict=True):
                misses[key] += each
            found = {"".join(group["value"]): group["binary"]["fn"] for group in sliced[by]}
            assert +Counter(found) == misses
