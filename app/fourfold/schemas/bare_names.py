"""Scores named without their section, which other options give another meaning or several."""

from collections.abc import Mapping
from typing import Any

from fourfold.errors import Fix, InputError, show
from fourfold.metrics.registry import CLASS_SCORE
from fourfold.metrics.traffic_scores import ALERTS, SELECTION_RATE

# These change with the share of positives.
OF_THE_MIX = (CLASS_SCORE["precision"], CLASS_SCORE["npv"])


def with_traffic_names(fields: dict[str, Any]) -> dict[str, Any]:
    """Where some rows have no label, checks and rules count what is flagged among all rows."""
    if not fields.get("missing_truth"):
        return fields
    paths = dict.fromkeys(("alerts", "binary.alerts"), f"traffic.{ALERTS.name}")
    # Traffic counts rows, so a weighted share stays that of the labelled ones.
    if fields.get("sample_weight") is None:
        paths |= {
            name: f"traffic.{name}" for name in (SELECTION_RATE.name, *SELECTION_RATE.aliases)
        }

    def renamed(name: object) -> object:
        return paths.get(name, name) if isinstance(name, str) else name

    changed = dict(fields)
    if checks := _checks_in(fields):
        _refuse_alerts_per_class(checks)
        changed["require"] = [check | {"score": renamed(check["score"])} for check in checks]
    if isinstance(rule := fields.get("threshold"), dict):
        changed["threshold"] = rule = dict(rule)
        for goal in rule.keys() & {"maximize", "minimize"}:
            rule[goal] = renamed(rule[goal])
        if isinstance(bounds := rule.get("subject_to"), dict):
            rule["subject_to"] = {renamed(name): wanted for name, wanted in bounds.items()}
    return changed


def _checks_in(fields: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Empty if they are malformed, which the schema then says."""
    checks = fields.get("require")
    if not isinstance(checks, list):
        return []
    are_named = all(isinstance(each, dict) and type(each.get("score")) is str for each in checks)
    return checks if are_named else []


def _refuse_alerts_per_class(checks: list[dict[str, Any]]) -> None:
    for index, check in enumerate(checks):
        if check["score"] == "per_class.alerts":
            complaint = (
                "would count the labelled rows only. For all rows, check alerts with "
                "positive_label. For the labelled ones, check per_class.predicted."
            )
            raise InputError("conflicting_options", complaint, "require", index, "score")


def refuse_unclear_mix(fields: Mapping[str, Any]) -> None:
    """Beside another mix of classes, a check on precision must say which mix it means."""
    sections = {}
    if fields.get("prevalence") is not None:
        sections["at_prevalence"] = "at the prevalence given"
    elif fields.get("missing_truth") != "estimate_from_test_set":
        return
    sections["binary"] = "in the labelled rows' own mix"
    checks = _checks_in(fields)
    unclear = [at for at, each in enumerate(checks) if CLASS_SCORE.get(each["score"]) in OF_THE_MIX]
    if not unclear:
        return

    name, fixes = checks[unclear[0]]["score"], []
    for section, words in sections.items():
        mended = list(checks)
        for at in unclear:
            mended[at] = checks[at] | {"score": f"{section}.{checks[at]['score']}"}
        fixes.append(Fix(f"Check it {words}", {"require": mended}))
    complaint = (
        f"is {show(name)}, which depends on how common positives are. For the share that you "
        f"give as prevalence, check at_prevalence.{name}. For the labelled rows' own share, check "
        f"binary.{name}."
    )
    raise InputError("conflicting_options", complaint, "require", unclear[0], "score", fixes=fixes)
