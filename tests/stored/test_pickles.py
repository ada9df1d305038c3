"""People pickle reports and accumulators, so old ones must open whole.

Commits cfa6fc2, 2805782 and dc290b3 wrote the samples, each beside its JSON. Never rewrite them.
"""

import json
import pickle
from pathlib import Path

import pytest

from tests.support import assert_same, without

SAMPLES = ["reports_v1.pickle", "reports_1.2.0.pickle", "reports_v2.pickle"]


@pytest.mark.parametrize("name", ["scores", "comparison", "multiclass", "multilabel"])
@pytest.mark.parametrize("sample", SAMPLES)
def test_a_pickled_report_opens_whole_and_renders(name, sample):
    report, written = pickle.loads(Path(__file__).with_name(sample).read_bytes())[name]
    assert report.to_dict() == json.loads(written)
    assert report.metrics()
    assert "rows" in str(report)
    assert report.table("per_class").num_rows >= 2
    for document in (report.to_markdown(), report.to_html()):
        assert "Each class" in document


@pytest.mark.parametrize("name", ["labels", "scores", "masks"])
def test_a_pickled_accumulator_keeps_its_two_batches_and_takes_more(name):
    stored = Path(__file__).with_name("accumulators_v1.pickle").read_bytes()
    accumulator, batch, written = pickle.loads(stored)[name]
    report, written = accumulator.report().to_dict(), json.loads(written)
    for sliced in report.get("slices", ()):
        del sliced["summary"]  # Later releases add it.
    # The methods of intervals, and the words of findings, may change.
    assert_same(*(without(each, "intervals", "findings") for each in (report, written)))
    assert report.keys() == written.keys()
    accumulator.update(**batch)
    accumulator.merge(pickle.loads(stored)[name][0])
    assert accumulator.report().n == written["n"] * 5 / 2
