"""Requests drawn from all options and columns together. Every law is tested on these."""

from dataclasses import dataclass, field

import numpy as np
from scipy import special

import fourfold
from fourfold.operations import OPERATIONS
from fourfold.schemas.fitting import NOT_WITH_ENTITIES, NOT_WITH_RATERS

DRAWERS = {}
"""For each option and column, the function that adds it to a request which can take it."""
EXCUSED = {
    "separator": "It only splits texts into the lists that are drawn.",
    "where": "It needs a table. The law of the ways in sends its CSV with rows to leave out.",
}
DAYS = [f"2026-01-{day:02}T23:30:00Z" for day in (4, 11, 18)]


@dataclass
class Request:
    """Its rows are numbers here, and become labels in `fields`."""

    random: np.random.Generator
    job: str
    output: str
    names: list
    truth: np.ndarray
    """Each row's class, or with several labels per row an indicator for each class."""
    chances: list[np.ndarray]
    """For each model, a probability for each row and class."""
    columns: dict = field(default_factory=dict)
    options: dict = field(default_factory=dict)
    models: list[dict] = field(default_factory=list)

    def __len__(self):
        return len(self.truth)

    @property
    def has_tags(self):
        return self.truth.ndim == 2

    @property
    def is_binary(self):
        return len(self.names) == 2

    @property
    def has_positive(self):
        return "positive_label" in self.options or self.names == [0, 1]

    @property
    def has_scores(self):
        return self.output in ("score", "columns", "named scores")

    @property
    def has_risks(self):
        return self.has_scores and not self.has_tags

    def has(self, *names):
        return any(name in self.options or name in self.columns for name in names)

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def labels(self, codes):
        return [self.names[code] for code in codes]

    def fields(self):
        if self.job != "compare":
            return self.columns | self.models[0] | self.options
        named = [
            model | {"name": name} for model, name in zip(self.models, ("old", "new"), strict=True)
        ]
        return self.columns | {"models": named} | self.options

    def run(self, **changes):
        """Its reply, or the error that refuses it."""
        return outcome(self.job, self.fields() | changes)


def outcome(job, fields, caller=fourfold):
    try:
        return getattr(caller, OPERATIONS[job].name)(**fields)
    except fourfold.InputError as error:
        return error


def is_refusal(reply):
    return isinstance(reply, fourfold.InputError)


def draw(seed, *wanted, job=None, output=None, classes=None, rows=None, without=(), nested=False):
    """About a third of the options that fit, and those `wanted` if they do.

    If it may be `nested`, its rows may become sentences.
    """
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    job = job or pick("evaluate", "evaluate", "compare", "compare", "multilabel")
    has_tags = job == "multilabel" or (job == "compare" and not classes and random.random() < 0.15)
    size = classes or (3 if has_tags else pick(2, 2, 3))
    outputs = ["labels", "columns"]
    if not has_tags:
        outputs += ["confidence", "named scores", *(["score", "score"] if size == 2 else [])]
    rows = rows or pick(12, 90, 90, 150)
    truth = random.random((rows, size)) < 0.4 if has_tags else random.permutation(rows) % size
    chances = [_chances(random, truth, size) for _ in range(2 if job == "compare" else 1)]
    names = pick([0, 1, 2], [0, 1, 2], ["cat", "dog", "eel"])[:size]
    request = Request(random, job, output or pick(*outputs), names, truth, chances)
    request.models = [{} for _ in chances]
    without = [*without, *["entities"] * (not nested)]
    for name, drawer in DRAWERS.items():
        is_drawn = random.random() < drawer.chance
        if (is_drawn or name in wanted) and name not in without:
            drawer(request)
    return request


def _chances(random, truth, size):
    if truth.ndim == 2:
        return special.expit(random.normal(2.4 * truth - 1.2))
    return special.softmax(random.normal(1.8 * np.eye(size)[truth]), axis=1)


def drawn(*names, chance=0.3):
    def register(drawer):
        drawer.chance = chance
        DRAWERS.update(dict.fromkeys(names[:1], drawer))
        ALSO_DRAWN.update(names[1:])
        return drawer

    return register


ALSO_DRAWN = set()
"""Those that only come with another."""


def option(name, *values, when=lambda request: True, chance=0.3):
    """An option that takes one of these values, wherever it fits."""

    @drawn(name, chance=chance)
    def add(request):
        takes = OPERATIONS[request.job].request.takes
        if request.has_tags:
            takes = [*OPERATIONS["multilabel"].request.takes, *{"champion", "decide_by"} & {*takes}]
        if name in takes and when(request):
            request.options[name] = request.pick(*values)


# In the order in which they are drawn: one may depend on those before it.


@drawn("y_true", "format", "multilabel", chance=1)
def _(request):
    if not request.has_tags:
        request.columns["y_true"] = request.labels(request.truth)
        return
    request.columns["y_true"] = _tags(request, request.truth)
    request.options["format"] = "sets"
    if request.job == "compare":
        request.options["multilabel"] = True


def _tags(request, indicators):
    return [request.labels(np.flatnonzero(row)) for row in indicators]


@drawn("y_pred", "y_score", "y_confidence", "score_labels", chance=1)
def _(request):
    for model, chances in zip(request.models, request.chances, strict=True):
        if request.output == "score":
            model["y_score"] = chances[:, 1].tolist()
        elif request.output == "columns":
            model["y_score"] = chances.tolist()
        elif request.output == "named scores":
            order = np.argsort(-chances)
            model["y_score"] = np.take_along_axis(chances, order, axis=1).tolist()
            model["score_labels"] = list(map(request.labels, order))
        elif request.has_tags:
            model["y_pred"] = _tags(request, chances >= 0.5)
        else:
            model["y_pred"] = request.labels(chances.argmax(axis=1))
        if request.output == "confidence":
            model["y_confidence"] = chances.max(axis=1).tolist()


@drawn("labels", chance=1)
def _(request):
    if request.output == "columns":
        request.options["labels"] = request.names
    elif not request.has_scores and request.random.random() < 0.3:
        request.options["labels"] = request.names[::-1]


@drawn("positive_label", chance=1)
def _(request):
    is_needed = request.is_binary and request.names != [0, 1]
    if not request.has_tags and (is_needed or request.random.random() < 0.4):
        request.options["positive_label"] = request.names[1]


@drawn("missing_truth", chance=0.45)
def _(request):
    ways = ["drop"] if request.has_tags else ["drop", "estimate", "estimate"]
    way = request.pick(*ways, *(["estimate_from_test_set"] if request.is_binary else []))
    request.options["missing_truth"] = way
    for row in np.flatnonzero(request.random.random(len(request)) < 0.4):
        request.columns["y_true"][row] = None


def _estimates(request):
    return request.options.get("missing_truth", "drop") != "drop"


def _is_stratified(request):
    return request.options.get("missing_truth") == "estimate"


@drawn("strata", chance=0.6)
def _(request):
    if _is_stratified(request):
        request.columns["strata"] = request.random.choice(["day", "night"], len(request)).tolist()


@drawn("count")
def _(request):
    request.columns["count"] = request.random.integers(1, 6, len(request)).tolist()


@drawn("sample_weight")
def _(request):
    if not (request.has("count") or _estimates(request)):
        amounts = request.random.lognormal(size=len(request)).round(2) + 0.01
        few = request.random.choice([0.5, 2], len(request))
        request.columns["sample_weight"] = request.pick(amounts, few).tolist()


@drawn("missing_prediction", chance=0.25)
def _(request):
    if request.output == "named scores":
        return
    way = "drop" if request.has_scores else request.pick("drop", "wrong")
    request.options["missing_prediction"] = way
    name, model = "y_score" if request.has_scores else "y_pred", request.models[-1]
    for row in request.random.choice(len(request), 2, replace=False):
        model[name][row] = [None] * len(request.names) if request.output == "columns" else None


@drawn("ignore_labels", chance=0.15)
def _(request):
    if not (request.has_tags or _is_stratified(request)):
        ignored = "pad" if isinstance(request.names[0], str) else -100
        request.columns["y_true"][:2] = [ignored] * 2
        request.options["ignore_labels"] = [ignored]


@drawn("label_map", chance=0.2)
def _(request):
    if request.output in ("labels", "confidence") and not request.has_tags:
        first = request.names[0]
        other = "kitten" if isinstance(first, str) else -1
        for model in request.models:
            model["y_pred"] = [other if label == first else label for label in model["y_pred"]]
        request.options["label_map"] = {"y_pred": {str(other): first}}


@drawn("label_matching", chance=0.8)
def _(request):
    if request.output == "labels" and not request.has_tags and isinstance(request.names[0], str):
        model = request.models[0]
        model["y_pred"] = ["DOG" if label == "dog" else label for label in model["y_pred"]]
        request.options["label_matching"] = "loose"


@drawn("slices", "reference", "cross", chance=0.5)
def _(request):
    slices = {"site": request.random.choice(["east", "west"], len(request)).tolist()}
    if request.random.random() < 0.5:
        request.options["reference"] = {"site": "east"}
    if request.random.random() < 0.25:
        slices["shop"] = request.random.integers(2, size=len(request)).tolist()
        request.options["cross"] = [["site", "shop"]]
    request.columns["slices"] = slices


@drawn("buckets", "timezone", "date_order", chance=0.2)
def _(request):
    slices = request.columns.setdefault("slices", {})
    if request.random.random() < 0.5:
        slices["age"] = request.random.integers(18, 90, len(request)).tolist()
        request.options["buckets"] = {"age": request.pick(2, [50])}
    else:
        slices["time"] = request.random.choice(DAYS, len(request)).tolist()
        request.options |= {"buckets": {"time": "week"}, "timezone": "Asia/Tokyo"}
        request.options["date_order"] = "day_first"


@drawn("features", chance=0.15)
def _(request):
    if not (request.has("sample_weight") or _is_stratified(request)):
        request.columns["features"] = {
            "length": request.random.integers(4, size=len(request)).tolist()
        }


option("confidence_level", 0.9, chance=0.5)


@drawn("cluster", chance=0.25)
def _(request):
    if request.has("confidence_level") or request.job == "compare":
        request.columns["cluster"] = request.random.integers(30, size=len(request)).tolist()


def _has_every_answer(request):
    return request.options.get("missing_prediction") != "wrong"


def _is_ranked(request):
    return request.has_risks and request.has_positive


option("scores", ["jaccard", "lr_positive"], "all")
option("beta", 0.3, 2)
option("zero_division", 0, 1, "skip", chance=0.15)
option("normalize", "true", "pred", "all", chance=0.15)
option("matrix_rows", "predicted", chance=0.15)
option("matrix_format", "sparse", chance=0.15)
option("prevalence", 0.02, when=lambda request: request.has_positive)
option("curves", True, when=lambda request: request.has_scores)
option("max_points", 4, when=lambda request: request.has("curves"), chance=0.6)
option("bins", 3, when=lambda request: request.has_risks or request.output == "confidence")
option("binning", "quantile", when=lambda request: request.has("bins"), chance=0.5)
option("top_k", [2], when=lambda request: request.has_risks and not request.is_binary, chance=0.6)
option("decision_curve", [0.2, 0.6], when=_is_ranked, chance=0.5)
option("recall_at_fpr", 0.2, when=lambda request: request.has_risks and request.is_binary)
option(
    "abstain", True, {"min_accuracy": 0.9}, when=lambda r: r.has_risks or r.output == "confidence"
)
option("mistakes", 1000, chance=0.2)
option("champion", "new", chance=0.2)
option("decide_by", "macro.recall")
option(
    "ordinal",
    True,
    when=lambda r: _has_every_answer(r) and (r.has("labels") or isinstance(r.names[0], int)),
)


@drawn("costs")
def _(request):
    first, second = request.names[:2]
    choices = [[{"actual": second, "predicted": first, "cost": 5}]] * _has_every_answer(request)
    if request.has_positive:
        amounts = request.random.integers(1, 20, len(request)).tolist()
        choices += [{"fp": 1, "fn": 5}, {"fp": 1, "fn": amounts}]
    if choices and not request.has_tags:
        request.options["costs"] = request.pick(*choices)


@drawn("threshold", chance=0.5)
def _(request):
    if not request.has_scores or not (request.is_binary or request.has_tags):
        return
    if request.job == "compare":
        request.models[0]["threshold"] = 0.4
    elif request.random.random() < 0.3 or (_is_stratified(request) and not request.has("strata")):
        request.options["threshold"] = 0.4
    else:
        request.options["threshold"] = draw_rule(request)


def draw_rule(request):
    budget = sum(request.columns.get("count", [1] * len(request))) // 5
    rules = [
        {"maximize": "f1"},
        {"maximize": "recall", "subject_to": {"alerts": {"max": budget}}},
        {"maximize": "recall", "subject_to": {"selection_rate": {"max": 0.21}}},
        {"maximize": "recall", "subject_to": {"precision": {"min": 0.91}}},
        {"maximize": "specificity", "subject_to": {"recall": {"min": 0.6}}, "guarantee": 0.8},
        *([{"minimize": "cost"}] * 2 if request.has("costs") else []),
    ]
    return request.pick(*rules)


@drawn("require", chance=0.6)
def _(request):
    checks = [{"score": "macro.recall", "min": 0.5}, {"score": "per_class.f1", "min": 0.6}]
    if request.has_positive and not request.has_tags:
        checks += [{"score": "alerts", "max": 40}, {"score": "fn", "max": 9}]
        checks += [{"score": "binary.precision", "min": 0.7}]
    if request.has_scores:
        checks += [{"score": "roc_auc", "min": 0.8}]
    if request.job == "compare":
        checks += [{"score": "micro.recall", "max_drop": 0.1}]
    if "site" in request.columns.get("slices", ()):
        checks += [check | {"each": "site", "min_support": 5} for check in checks]
    if request.has("reference"):
        checks += [{"score": "macro.f1", "each": "site", "max_gap": 0.2}]
    # A list as long as the rows could be taken for a column.
    count = len(request) if len(request) < 20 else 2
    request.options["require"] = [request.pick(*checks) for _ in range(count)]


@drawn("score_kind", chance=0.3)
def _(request):
    kinds = ["percent", "logit"] if request.has_scores else []
    if request.output == "confidence":
        kinds = ["log_probability"]
    if kinds:
        encode(request, request.pick(*kinds))


@drawn("accept", chance=0.5)
def _(request):
    if request.output == "labels" and not request.has_tags and not request.has("labels"):
        request.columns["y_true"][-1] = "?" if isinstance(request.names[0], str) else -100
        request.options["accept"] = ["padding_label"]


@drawn("raters", chance=0.4)
def _(request):
    is_dropping = request.options.get("missing_prediction") == "drop"
    if request.has_tags or is_dropping or _estimates(request) or request.has(*NOT_WITH_RATERS):
        return
    noise = request.random.integers(len(request.names), size=(3, len(request)))
    labels = np.where(request.random.random(noise.shape) < 0.7, request.truth, noise)
    raters = {f"rater {at}": request.labels(own) for at, own in enumerate(labels)}
    raters["rater 0"][0] = None
    request.columns["raters"] = raters


@drawn("entities", "flatten", chance=0.45)
def _(request):
    """Each row becomes a sentence, and what cannot go with that is taken back."""
    if request.output not in ("labels", "confidence") or request.has_tags:
        return
    for name in (
        *NOT_WITH_ENTITIES,
        "strata",
        "labels",
        "label_map",
        "ignore_labels",
        "label_matching",
    ):
        request.options.pop(name, None)
        request.columns.pop(name, None)
    tags = np.array(["O", "B-PER", "I-PER", "B-LOC"])
    truth = request.random.integers(4, size=(len(request), 5))
    request.columns["y_true"] = tags[truth].tolist()
    for model in request.models:
        model.pop("y_confidence", None)
        model["y_pred"] = tags[truth * (request.random.random(truth.shape) < 0.85)].tolist()
    request.options |= request.pick(
        *[{"entities": True}, {"entities": "strict"}] * 2, {"flatten": True}
    )
    if request.has("scores"):
        request.options["scores"] = ["jaccard", "fdr"]
    if request.has("require"):
        request.options["require"] = [{"score": "micro.f1", "min": 0.7}]


def encode(request, kind):
    """Writes the probabilities of a request in another way."""

    def written(chances):
        chances = np.array(chances, float)
        if kind == "percent":
            return 100 * chances
        if kind == "log_probability":
            return np.log(chances)
        if chances.ndim < 2 or request.has_tags:
            return special.logit(chances)
        return np.log(chances) + request.random.normal(0, 5, (len(chances), 1))

    for part in (*request.models, request.options):
        for name in part.keys() & {"y_score", "y_confidence", "threshold"}:
            if not isinstance(part[name], dict):
                numbers = written(part[name])
                part[name] = np.where(np.isnan(numbers), None, numbers).tolist()
    request.options["score_kind"] = kind
