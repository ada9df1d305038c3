"""Plain sentences on what would otherwise mislead, in their order of importance."""

from collections.abc import Iterable, Iterator
from itertools import compress

import numpy as np

from fourfold.dataset.doubts import DOUBTS
from fourfold.errors import Fix, Remedy, show_some
from fourfold.evidence.slice import Evidence
from fourfold.labels import Label
from fourfold.metrics.counts import Mask
from fourfold.remedies import is_short_json
from fourfold.report.sections import Finding

Noticed = tuple[str, str] | Finding
"""A code and its message, or a finding that has remedies too."""
Findings = Iterator[Noticed]

# The numbers may be wrong, or else hide bad news. Documents say so first, even beside a gate.
URGENT = (
    *(doubt.code for doubt in DOUBTS),
    "tags_per_token",
    "spans_dropped",
    "hard_scores",
    "looks_unpaired",
    "no_labels",
    "stratum_unlabelled",
    "no_better_than_chance",
    "rate_clipped",
    "ignored_class",
    "scores_inverted",
    "changed",
    "worse_in_group",
    "weak_spot",
)
# Any other code comes after these.
IMPORTANCE = (
    *URGENT,
    "rows_not_scored",
    "no_better_than_majority",
    "imbalanced",
    "miscalibrated",
    "risks_rounded",
    "threshold_needed",
    "threshold_fitted",
    "positive_label_needed",
    "predicted_only",
    "absent_classes",
    "one_class",
    "no_reference",
    "rows_outside_labels",
    "empty_rows",
    "no_intervals",
    "few_rows",
    "few_clusters",
    "undefined_score",
    "features_skipped",
    "searched_as_text",
    "features_constant",
    "rare_values",
    "encoding_guessed",
)


def with_remedies(code: str, message: str, fixes: Iterable[Fix]) -> Finding:
    remedies = [Remedy(label=fix.label, set=dict(fix.set)) for fix in fixes]
    remedies = [remedy for remedy in remedies if is_short_json(remedy["set"])]
    return Finding(code=code, message=message, remedies=remedies or None)


def by_importance(noticed: Iterable[Noticed]) -> list[Finding]:
    findings = [
        each if isinstance(each, Finding) else Finding(code=each[0], message=each[1])
        for each in noticed
    ]
    return sorted(findings, key=lambda finding: [*IMPORTANCE, finding.code].index(finding.code))


def labels_where(evidence: Evidence, which: Mask) -> list[Label]:
    return list(compress(evidence.classes.labels, which))


def labels_left_out(evidence: Evidence) -> str:
    """Some of those that `labels` leaves out. One that only another model predicts is not its."""
    is_listed = np.arange(evidence.classes.size) < evidence.classes.listed
    return some_labels(evidence, evidence.counts.seen & ~is_listed)


def some_labels(evidence: Evidence, which: Mask, most: int = 5) -> str:
    return show_some(labels_where(evidence, which), most)
