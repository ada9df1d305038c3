"""Scores of the whole matrix."""

from functools import partial
from math import inf

import numpy as np

from fourfold.metrics.class_scores import recall
from fourfold.metrics.class_sums import ClassSums
from fourfold.metrics.counts import Counts, Floats, divide
from fourfold.metrics.intervals.slopes import of_cost, of_ordinal_kappa
from fourfold.metrics.matrix import Matrix
from fourfold.metrics.score import (
    Binomial,
    ByInfluence,
    CostScore,
    CountsScore,
    Jackknife,
    OverallScore,
    Score,
)


def agreement(c: Counts) -> Floats:
    """Sums to n·correct − Σ true·predicted, without that form's cancellation at large counts."""
    return c.tp * c.tn - c.fp * c.fn


def correlation(covariance: Floats, true_variance: Floats, predicted_variance: Floats) -> Floats:
    # In this order a perfect model scores exactly 1.
    return divide(covariance, true_variance) * np.sqrt(divide(true_variance, predicted_variance))


def linear_kappa(matrix: Matrix, position: Floats) -> Floats:
    order, total = np.argsort(position), matrix.weight.sum()
    true = divide(matrix.counts.support[order], total)
    predicted = divide(matrix.counts.predicted[order], total)
    # A gap between neighbours is crossed when one label lies below it and the other above.
    crossing = sum(
        np.cumsum(below)[:-1] * np.cumsum(above[::-1])[::-1][1:]
        for below, above in ((true, predicted), (predicted, true))
    )
    distance = np.abs(position[matrix.actual] - position[matrix.predicted])
    by_chance = np.sum(crossing * np.diff(position[order]))
    return 1 - divide(divide(matrix.weight, total) @ distance, by_chance)


def quadratic_kappa(matrix: Matrix, position: Floats) -> Floats:
    counts, total = matrix.counts, matrix.weight.sum()
    true, predicted = divide(counts.support, total), divide(counts.predicted, total)
    # Measured from the commonest class, so that large positions lose no digits.
    place = position - position[np.argmax(counts.support)]
    by_chance = (true + predicted) @ (place - true @ place) ** 2
    distance = position[matrix.actual] - position[matrix.predicted]
    return 1 - divide(divide(matrix.weight, total) @ distance**2, by_chance)


def majority_accuracy(c: Counts) -> Floats:
    return divide(np.maximum.reduce(c.support, -1), np.add.reduce(c.support, -1))


OVERALL_SCORES = (
    OverallScore(
        name="accuracy",
        formula="correct rows / n",
        meaning="What share of all rows is predicted rightly? It flatters when a class dominates.",
        compute=ClassSums(lambda c: (c.tp, c.support), divide),
        interval=Binomial(lambda c: (c.tp.sum(-1), c.fn.sum(-1))),
    ),
    OverallScore(
        name="balanced_accuracy",
        formula="mean recall over the classes that have true rows",
        meaning="What would accuracy be if every class were equally common?",
        compute=ClassSums(lambda c: (np.fmax(recall(c), 0), np.sign(c.support)), divide),
        interval=Jackknife(over_true_classes=True),
    ),
    OverallScore(
        name="mcc",
        aliases=("matthews_corrcoef", "matthews_correlation", "phi"),
        formula="(TP·TN − FP·FN) / √((TP + FP)(TP + FN)(TN + FP)(TN + FN)); "
        "Gorodkin's R_K for more classes",
        meaning="How strongly do predictions correlate with the truth? 0 is chance, 1 is perfect.",
        undefined="the true labels, or the predicted ones, are all the same",
        low=-1,
        compute=ClassSums(
            lambda c: (agreement(c), c.support * (c.fp + c.tn), c.predicted * (c.fn + c.tn)),
            correlation,
        ),
    ),
    OverallScore(
        name="kappa",
        aliases=("cohen_kappa", "cohens_kappa"),
        formula="(accuracy − chance agreement) / (1 − chance agreement)",
        meaning="How much of the way from chance agreement to perfect does the model get?",
        undefined="every true and predicted label is the same",
        low=-1,
        compute=ClassSums(lambda c: (agreement(c), c.support * (c.fn + c.tn)), divide),
    ),
)

MAJORITY_ACCURACY = CountsScore(
    name="majority_accuracy",
    aliases=("no_information_rate",),
    formula="rows of the commonest class / n",
    meaning="What accuracy does always predicting the commonest class get?",
    better="neither",
    compute=majority_accuracy,
)

ORDINAL_KAPPAS = tuple(
    Score(
        name=f"kappa_{kind}",
        aliases=(alias,),
        formula=f"1 − mean {distance} / the same by chance",
        meaning=f"For ordered classes: kappa where a mistake counts by its {distance}.",
        undefined="every true and predicted label is the same",
        low=-1,
        default=False,
        needs="ordinal",
        compute=compute,
        interval=ByInfluence(partial(of_ordinal_kappa, power=power)),
    )
    for kind, alias, distance, power, compute in (
        ("linear", "lwk", "distance", 1, linear_kappa),
        ("quadratic", "qwk", "squared distance", 2, quadratic_kappa),
    )
)

COST = CostScore(
    name="cost",
    formula="Σ rows in a cell · that cell's cost",
    meaning="What do the model's decisions cost in all, at the prices in `costs`?",
    low=-inf,
    high=inf,
    better="lower",
    default=False,
    needs="costs",
    interval=ByInfluence(of_cost),
    compute=lambda matrix, prices: prices.of_cells(matrix.actual, matrix.predicted) @ matrix.weight,
)
