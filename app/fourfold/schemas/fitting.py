"""What cannot go with sequences or with raters. A rare combination is refused, not built for."""

from collections.abc import Collection

from fourfold.errors import InputError
from fourfold.schemas.options import FOR_SCORES, Options

NOT_WITH_ENTITIES = (
    *("y_score", "y_confidence", "score_labels", "sample_weight", "count", "features", "raters"),
    *("flatten", "multilabel", "positive_label", "missing_truth", "missing_prediction", "ordinal"),
    *("costs", "prevalence", "threshold", "decision_curve", "recall_at_fpr", "abstain"),
    *FOR_SCORES,
)
NOT_WITH_RATERS = ("sample_weight", "cluster", "flatten", "ignore_labels")


def check_fit(options: Options, columns: Collection[str]) -> None:
    """`columns` holds the roles of those that were sent."""

    def refuse(names: tuple[str, ...], beside: str) -> None:
        if name := next((each for each in names if each in columns), options.first_set(names)):
            raise InputError("conflicting_options", f"cannot be combined with {beside}.", name)

    if options.entities:
        refuse(NOT_WITH_ENTITIES, "entities")
    if options.flatten:
        refuse(("multilabel",), "flatten")
    if "raters" not in columns:
        return
    refuse(NOT_WITH_RATERS, "raters")
    if options.estimates:
        raise InputError("conflicting_options", 'must be "drop" beside raters.', "missing_truth")
    if options.missing_prediction == "drop":
        complaint = 'must be "wrong" beside raters, whose rows are all scored.'
        raise InputError("conflicting_options", complaint, "missing_prediction")
