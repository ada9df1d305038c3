"""The sections of scores that a report can hold, each declared once with its scores.

Report schemas, Swagger, the glossary, threshold rules and gates all read this.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, TypeVar

from fourfold.metrics.agreement import AGREEMENT_SCORES
from fourfold.metrics.averages import AVERAGES
from fourfold.metrics.class_scores import CLASS_SCORES, at_prevalence
from fourfold.metrics.counts import Counts
from fourfold.metrics.overall_scores import COST, MAJORITY_ACCURACY, ORDINAL_KAPPAS, OVERALL_SCORES
from fourfold.metrics.ranking_scores import (
    BIN_SCORES,
    FIT_SCORES,
    LOSSES,
    OBSERVED_EXPECTED,
    RANKING_SCORES,
    RECALL_AT_FPR,
    ROC_AUC_OVO,
    ROC_AUC_SE,
)
from fourfold.metrics.score import Score
from fourfold.metrics.tags import MULTILABEL_SCORES
from fourfold.metrics.traffic_scores import TRAFFIC_SCORES
from fourfold.record import lazy

AnyScore = TypeVar("AnyScore", bound=Score)


@dataclass(frozen=True, kw_only=True, eq=False)
class SectionSpec:
    """A model has a section if it has its `source`, the class it is `about` and what it `needs`."""

    name: str
    scores: tuple[Score, ...]
    source: Literal[
        "decisions", "class_counts", "row_counts", "ranking", "probabilities", "traffic", "ratings"
    ]
    """What the scores are computed from.

    - decisions: the confusion matrix, or the outcomes of multilabel rows
    - class_counts: each class's TP, FP, FN and TN
    - row_counts: each multilabel row's TP, FP, FN and TN, for a mean over rows
    - ranking: the order of the model's scores
    - probabilities: the model's scores or confidences, read as probabilities
    - traffic: the predictions for all rows, labelled or not
    - ratings: several raters' labels, and the predictions for the same rows
    """
    about: Literal["all_classes", "positive_class", "each_class"] = "all_classes"
    average: str | None = None
    """Which of `AVERAGES` combines the classes' counts, for a section about all classes."""
    needs: str | None = None
    """The request option without which it is left out."""
    adjust: Callable[[Counts, float], Counts] | None = None
    """What is done to the positive class's counts before they are scored, given that option."""

    @lazy
    def uses_threshold(self) -> bool:
        return self.source not in ("ranking", "probabilities")

    @lazy
    def is_of_one_class(self) -> bool:
        return self.about != "all_classes"

    @lazy
    def is_from_class_table(self) -> bool:
        """Whether its values are one class's own scores, of the counts as they are."""
        return self.is_of_one_class and self.adjust is None

    @lazy
    def score_names(self) -> frozenset[str]:
        return frozenset(score.name for score in self.scores)


def by_name(scores: Iterable[AnyScore]) -> dict[str, AnyScore]:
    """Scores under their names and their aliases."""
    return {name: score for score in scores for name in (score.name, *score.aliases)}


CLASS_SCORE = by_name(CLASS_SCORES)
AVERAGED_SCORES = tuple(score for score in CLASS_SCORES if score.bounded)

OVERALL = SectionSpec(
    name="overall",
    scores=(*OVERALL_SCORES, MAJORITY_ACCURACY, *ORDINAL_KAPPAS, COST, *MULTILABEL_SCORES),
    source="decisions",
)
BINARY = SectionSpec(
    name="binary", scores=CLASS_SCORES, source="class_counts", about="positive_class"
)
PER_CLASS = SectionSpec(
    name="per_class", scores=CLASS_SCORES, source="class_counts", about="each_class"
)
RANKING = SectionSpec(
    name="ranking",
    scores=(*RANKING_SCORES, RECALL_AT_FPR, ROC_AUC_OVO, ROC_AUC_SE),
    source="ranking",
)
CALIBRATION = SectionSpec(
    name="calibration",
    scores=(*LOSSES, OBSERVED_EXPECTED, *FIT_SCORES, *BIN_SCORES),
    source="probabilities",
)
TRAFFIC = SectionSpec(
    name="traffic", scores=TRAFFIC_SCORES, source="traffic", needs="missing_truth"
)

# In order: a score's bare name means the first section that holds it.
_SPECS = (
    OVERALL,
    BINARY,
    PER_CLASS,
    *(
        SectionSpec(name=average, scores=AVERAGED_SCORES, source="class_counts", average=average)
        for average in AVERAGES
    ),
    SectionSpec(name="samples", scores=AVERAGED_SCORES, source="row_counts"),
    SectionSpec(
        name="at_prevalence",
        scores=(CLASS_SCORE["precision"], CLASS_SCORE["npv"]),
        source="class_counts",
        about="positive_class",
        needs="prevalence",
        adjust=at_prevalence,
    ),
    RANKING,
    CALIBRATION,
    TRAFFIC,
    SectionSpec(name="agreement", scores=AGREEMENT_SCORES, source="ratings"),
)
SECTION_SPECS = {spec.name: spec for spec in _SPECS}
SECTIONS = {spec.name: spec.scores for spec in _SPECS}
