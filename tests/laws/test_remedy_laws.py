"""A remedy suits its request: it never leads to a crash, a loop or a conflict with an option."""

import json

import numpy as np
import pytest

from tests.laws.drawing import draw, encode, is_refusal, outcome
from tests.laws.tables import as_table, saved

SEEDS = range(150)
CONFLICTS = {"conflicting_options", "unknown_field", "unknown_score"}
MOST_STEPS = 4


def unsaid_kind(request):
    kinds = ["percent", "logit"] if request.has_scores else ["log_probability"]
    encode(request, request.pick(*kinds))
    del request.options["score_kind"]


def wrong_kind(request):
    kinds = ["percent", "logit"] if request.has_scores else ["log_probability"]
    request.options["score_kind"] = request.pick(*kinds)


def one_odd_score(request):
    """If its row has no label, the labelled rows alone look like probabilities."""
    model, row = (
        request.models[-1],
        request.columns["y_true"].index(request.pick(*request.columns["y_true"])),
    )
    if "y_score" in model and np.all(model["y_score"][row]):
        model["y_score"][row] = np.multiply(model["y_score"][row], request.pick(-1, 90)).tolist()


def no_answer(request):
    model = request.models[-1]
    name = "y_pred" if "y_pred" in model else "y_score"
    model[name][3] = None


def no_truth(request):
    request.columns["y_true"][3:6] = [None] * 3


def padding(request):
    pad = "unlabelled" if isinstance(request.names[0], str) else request.pick(-100, -1)
    request.columns["y_true"][3:9] = [[pad] if request.has_tags else pad] * 6


def other_codes(request):
    model = request.models[-1]
    if "y_pred" in model and not request.has_tags:
        codes = request.pick([-1, 1, 2], [1, 2, 3])
        recoded = dict(zip(request.names, codes, strict=False))
        model["y_pred"] = [recoded.get(label, label) for label in model["y_pred"]]


def other_order(request):
    """A finding with two classes, and a doubt with three."""
    model, names = request.models[-1], request.names
    if "y_pred" in model and not request.has_tags:
        moved = dict(zip(names, [*names[1:], names[0]], strict=True))
        model["y_pred"] = [moved.get(label, names[0]) for label in request.columns["y_true"]]


def late_labels(request):
    if not request.has_tags:
        late = "pending" if isinstance(request.names[0], str) else 9
        request.columns["y_true"][::4] = [late] * len(request.columns["y_true"][::4])


def scores_as_labels(request):
    if "y_pred" in request.models[-1] and not request.has_tags:
        request.models[-1]["y_pred"] = request.chances[-1][:, 1].tolist()


def confidence_as_scores(request):
    if request.output == "score" and not request.has("threshold"):
        chances = request.chances[-1]
        labels, confidence = request.labels(chances.argmax(axis=1)), chances.max(axis=1).tolist()
        request.models[-1] = {"y_pred": labels, "y_score": confidence}


def bare_precision(request):
    request.options["require"] = [{"score": "precision", "min": 0.5}]


def unsaid_option(request):
    request.options.pop(request.pick("missing_truth", "missing_prediction", "positive_label"), None)


FAULTS = [unsaid_kind, wrong_kind, one_odd_score, no_answer, no_truth, padding, other_codes]
FAULTS += [scores_as_labels, confidence_as_scores, bare_precision, unsaid_option]
FAULTS += [other_order, late_labels]
# Each fault, with the options that its remedies are likeliest to meet.
BESIDE = {
    unsaid_kind: ["bins"],
    one_odd_score: ["missing_truth"],
    no_answer: ["ordinal"],
    padding: ["missing_truth"],
    bare_precision: ["prevalence"],
}


def remedies_of(reply):
    if is_refusal(reply):
        return reply.remedies
    findings = [finding for report in reply.models() for finding in report.findings]
    return [remedy for finding in findings for remedy in finding.remedies or ()]


def follow(job, fields, seen):
    """How many remedies were followed from here."""
    error = outcome(job, fields)
    if len(seen) == MOST_STEPS or not remedies_of(error):
        return 0
    key = json.dumps(fields, sort_keys=True, default=str)
    assert key not in seen, f"A loop at {error}"
    steps = 0
    for remedy in remedies_of(error):
        mended = {
            name: value for name, value in (fields | remedy["set"]).items() if value is not None
        }
        result = outcome(job, mended)
        assert not (is_refusal(result) and result.code in CONFLICTS), (error, remedy, result)
        steps += 1 + follow(job, mended, [*seen, key])
    return steps


def followed(seed, folder):
    fault = FAULTS[seed % len(FAULTS)]
    request = draw(seed, *BESIDE.get(fault, ()), rows=90, without=["score_kind"])
    if is_refusal(request.run()):
        return 0
    fault(request)
    table, named = as_table(request.fields())
    return follow(request.job, named | {"data": saved(folder, "rows.csv", table)}, [])


@pytest.mark.parametrize("first", SEEDS[::30])
def test_a_remedy_leads_to_no_crash_loop_or_conflict(first, tmp_path):
    assert sum(followed(seed, tmp_path) for seed in range(first, first + 30)) > 10
