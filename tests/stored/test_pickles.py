"""People pickle reports, so old ones must open whole.

Commits cfa6fc2 and 2805782 wrote the samples: each report beside its JSON. Never rewrite them.
"""

import json
import pickle
from pathlib import Path

import pytest

SAMPLES = ["reports_v1.pickle", "reports_1.2.0.pickle"]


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
