"""Plain sentences on what would otherwise mislead, in their order of importance."""

from collections.abc import Iterable, Iterator
from itertools import compress

import numpy as np

from fourfold.dataset.doubts import DOUBTS
from fourfold.errors import show_some
from fourfold.evidence.slice import Evidence
from fourfold.labels import Label
from fourfold.metrics.counts import Mask
from fourfold.report.sections import Finding

Findings = Iterator[tuple[str, str]]
"""Codes and their messages."""

# Any other code comes after these.
IMPORTANCE = (
    *(doubt.code for doubt in DOUBTS),
    "no_labels",
    "stratum_unlabelled",
    "no_better_than_chance",
    "rate_clipped",
    "ignored_class",
    "rows_not_scored",
    "scores_inverted",
    "no_better_than_majority",
    "imbalanced",
    "miscalibrated",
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


def by_importance(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: [*IMPORTANCE, finding.code].index(finding.code))


def labels_where(evidence: Evidence, which: Mask) -> list[Label]:
    return list(compress(evidence.classes.labels, which))


def labels_left_out(evidence: Evidence) -> str:
    """Some of those that `labels` leaves out. One that only another model predicts is not its."""
    is_listed = np.arange(evidence.classes.size) < evidence.classes.listed
    return some_labels(evidence, evidence.counts.seen & ~is_listed)


def some_labels(evidence: Evidence, which: Mask, most: int = 5) -> str:
    return show_some(labels_where(evidence, which), most)
