"""Every analysis. Passages on one topic, and findings with one code, come in this order."""

from fourfold.services.analyses import (
    calibration,
    curves,
    decision_curve,
    groups,
    intervals,
    matrix,
    mistakes,
    prevalence,
    ranking,
    rows,
    scores,
    threshold,
    traffic,
    trends,
    undefined,
    weak_spots,
)

ANALYSES = (
    rows.ANALYSIS,
    traffic.ANALYSIS,
    threshold.ANALYSIS,
    scores.ANALYSIS,
    prevalence.ANALYSIS,
    ranking.ANALYSIS,
    curves.ANALYSIS,
    calibration.ANALYSIS,
    decision_curve.ANALYSIS,
    matrix.ANALYSIS,
    intervals.ANALYSIS,
    groups.ANALYSIS,
    trends.ANALYSIS,
    weak_spots.ANALYSIS,
    mistakes.ANALYSIS,
    undefined.ANALYSIS,
)
