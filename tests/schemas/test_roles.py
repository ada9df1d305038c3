"""What follows from a row in `ROLES`, and from an option's `TakenBy`."""

from dataclasses import replace
from typing import Annotated

import numpy as np
import pytest
import typer

from fourfold import InputError, cli
from fourfold.dataset.columns import Numbers
from fourfold.operations import EVALUATE
from fourfold.schemas.base import TakenBy, taken_by
from fourfold.schemas.options import Options
from fourfold.schemas.roles import ROLES


@pytest.mark.parametrize("name", ROLES)
def test_a_role_is_in_the_request_the_form_and_the_commands(name):
    assert name in EVALUATE.request.field_names()
    assert name in EVALUATE.form.model_fields
    commands = typer.main.get_command(cli.main).commands
    for command in ("evaluate", "compare"):
        assert name in [option.name for option in commands[command].params]


def with_latency(values):
    dataset = EVALUATE.read({"y_true": [0, 1, 1], "y_pred": [0, 1, 0]}).prepared.dataset
    model = replace(dataset.predictions[0], columns={"latency": Numbers(np.array(values))})
    return replace(dataset, predictions=(model,))


def test_an_output_with_no_field_of_its_own_follows_its_rows():
    [model] = with_latency([5.0, 6.0, 7.0]).take(np.array([2, 0])).predictions
    assert model.columns["latency"].values.tolist() == [7.0, 5.0]


def test_an_output_with_no_field_of_its_own_must_be_as_long_as_the_truth():
    with pytest.raises(InputError, match="latency has 2 rows but y_true has 3"):
        with_latency([5.0, 6.0]).checked(Options())


def test_a_marked_option_is_taken_by_its_jobs_only():
    class More(Options):
        extra: Annotated[bool, TakenBy("evaluate", "compare")] = False

    assert "extra" in taken_by("compare", More)
    assert "extra" not in taken_by("counts", More)
