"""The band of the decision curve. Risks are calibrated, and a fifth of the rows are positive."""

import numpy as np

from tests.benchmarks.clusters import uneven
from tests.benchmarks.simulation import Quality, run, show

TRIALS, THRESHOLDS = 1000, [0.05, 0.2, 0.5]


def draw(random, rows, design):
    if design == "a prevalence":
        sample = draw(random, rows, "a fifth of the negatives")
        return sample | {"sample_weight": None, "prevalence": 0.2}
    people = {"10 rows per cluster": rows // 10, "40 uneven clusters": 40}.get(design, rows)
    risk = random.beta(1, 4, people * 5 if design == "a fifth of the negatives" else people)
    truth = random.random(len(risk)) < risk
    if design == "a fifth of the negatives":
        kept = np.flatnonzero(truth | (random.random(len(risk)) < 0.2))[:rows]
        weight = np.where(truth[kept], 1, 5)
        return {"y_true": truth[kept], "y_score": risk[kept], "sample_weight": weight}
    if design == "amounts":
        return {"y_true": truth, "y_score": risk, "sample_weight": random.lognormal(0, 1, rows)}
    if people < rows:
        cluster = np.arange(rows) // 10 if people > 40 else uneven(40, rows // 40, random)
        own = random.random(len(cluster)) < risk[cluster]
        outcome = np.where(random.random(len(cluster)) < 0.5, truth[cluster], own)
        return {"y_true": outcome, "y_score": risk[cluster], "cluster": cluster}
    return {"y_true": truth, "y_score": risk}


def true_benefit(threshold):
    """The mean of (risk - threshold) / (1 - threshold) where that is positive, for Beta(1, 4)."""
    return (1 - threshold) ** 4 / 5


def benefit():
    random = np.random.default_rng(0)
    designs = ("independent", "a fifth of the negatives", "10 rows per cluster", "a prevalence")
    designs += ("amounts", "40 uneven clusters")
    for rows, design in [(100, designs[0]), *((1000, each) for each in designs)]:
        options = {"decision_curve": THRESHOLDS, "confidence_level": 0.95, "positive_label": True}
        curves = [
            run("evaluate", **draw(random, rows, design), **options)["decision_curve"]
            for _ in range(TRIALS)
        ]
        for place, threshold in enumerate(THRESHOLDS):
            draws = [(each["net_benefit"][place], *each["intervals"][place]) for each in curves]
            quality = Quality.of(true_benefit(threshold), draws)
            show(f"{rows:,} rows, {design}", f"at {threshold}", quality, 93)
