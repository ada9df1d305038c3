"""What a job will take, estimated from its shape before any of the work is done."""

from dataclasses import replace

from fourfold.dataset.prepare import Prepared
from fourfold.errors import InputError
from fourfold.guard import GROUP_THE_ROWS, Cost, Guard, raise_the
from fourfold.services.costs import cost_of
from fourfold.services.shape import Shape

DENSE_AT_MOST = 5_000


def plan(prepared: Prepared, guard: Guard) -> Cost:
    """The job's cost, if the guard admits it."""
    shape, limits = Shape.of(prepared), guard.limits
    guard.check_distinct(shape.classes)
    if (groups := shape.models * sum(shape.groups.values())) > limits.max_groups:
        complaint = f"come to {groups:,} groups in all; the limit is {limits.max_groups:,}."
        remedy = f"Send fewer. {raise_the('GROUPS')}"
        raise InputError("too_many_groups", f"{complaint} {remedy}", "slices")
    most = int(DENSE_AT_MOST / shape.models**0.5)
    if prepared.options.matrix_format == "dense" and prepared.classes.listed > most:
        complaint = f'"dense" is limited to {most:,} classes, and there are {shape.classes:,}.'
        raise InputError("too_many_classes", f'{complaint} Use "sparse".', "matrix_format")
    cost = cost_of(shape)
    guard.admit(cost, "" if guard.fits(cost) else _what_to_cut(shape, guard))
    return cost


def _what_to_cut(shape: Shape, guard: Guard) -> str:
    """Only cuts that are enough, and that leave the other numbers as they are."""
    cuts = {
        "Send fewer groups or slices at a time": replace(shape, groups={}),
        "Search fewer features at a time": replace(shape, features=shape.features[:2]),
        "Send fewer checks in require": replace(shape, checks=[]),
        "Compare two models at a time": replace(
            shape,
            models=min(shape.models, 2),
            columns=min(shape.columns, 2 * shape.columns // shape.models),
            scored_models=min(shape.scored_models, 2),
        ),
    }
    if shape.models == 1 and not (shape.checks or shape.clustered):
        cuts["Leave out confidence_level"] = replace(shape, intervals=False)
    if not (shape.columns or shape.weighted or shape.features or shape.lists_rows):
        cuts[GROUP_THE_ROWS] = replace(shape, rows=min(shape.rows, shape.classes**2))
    enough = [words for words, smaller in cuts.items() if guard.fits(cost_of(smaller))]
    return f"{enough[0] if enough else 'Run it with the fourfold command or in Python'}."
