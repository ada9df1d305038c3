"""Tensors and Hugging Face columns, through stand-ins that behave as those do."""

from collections.abc import Sequence

import numpy as np
import pytest

import fourfold
from tests.support import assert_same


class Tensor:
    """Like torch's: NumPy cannot read it as it is, and equal ones hash differently."""

    def __init__(self, values, dtype=None, ready=()):
        self.values, self.ready = np.asarray(values), set(ready)
        self.dtype, self.ndim = dtype or f"torch.{self.values.dtype}", self.values.ndim

    def __len__(self):
        return len(self.values)

    def __iter__(self):
        return (Tensor(each, self.dtype) for each in self.values)

    def __array__(self, *_, **__):
        return self.numpy()

    def is_floating_point(self):
        return "float" in self.dtype

    def detach(self):
        return Tensor(self.values, self.dtype, {*self.ready, "detached"})

    def cpu(self):
        return Tensor(self.values, self.dtype, {*self.ready, "on the CPU"})

    def float(self):
        return Tensor(self.values.astype(np.float32), None, self.ready)

    def numpy(self):
        if len(self.ready) < 2 or self.dtype == "torch.bfloat16":
            raise TypeError("Got unsupported ScalarType")
        return self.values


class Column(Sequence):
    """Like that of a Hugging Face dataset, which is a sequence and no more."""

    def __init__(self, values):
        self.values = values.tolist()

    def __len__(self):
        return len(self.values)

    def __getitem__(self, key):
        return self.values[key]


def narrow(values):
    return Tensor(values, "torch.bfloat16" if values.dtype.kind == "f" else None)


def fields_in(form):
    random = np.random.default_rng(0)
    truth, groups = random.integers(2, size=60), random.integers(12, size=60)
    # bfloat16 holds these exactly.
    scores = (random.integers(129, size=60) / 128).astype(np.float32)
    return {
        "y_true": form(truth),
        "y_score": form(scores),
        "count": form(groups + 1),
        "cluster": form(groups),
        "id": form(np.arange(60) + 100),
        "slices": {"odd": form(groups % 2), "size": form(scores)},
        "features": {"size": form(scores)},
    }


@pytest.mark.parametrize("form", [Tensor, narrow, Column, lambda each: list(narrow(each))])
def test_in_every_field(form):
    options = {"confidence_level": 0.9, "mistakes": 3, "buckets": {"size": [0.5]}}
    expected = fourfold.evaluate(**fields_in(np.asarray), **options).to_dict()
    assert_same(fourfold.evaluate(**fields_in(form), **options).to_dict(), expected)
    total = fourfold.Accumulator(**options)
    total.update(**fields_in(form))
    assert_same(total.report().to_dict(), expected)

    priced = fourfold.evaluate([1, 1, 0], [0, 1, 0], costs={"fn": form(np.array([5.0, 7, 9]))})
    assert priced.overall.cost == 5
    masks = np.arange(12).reshape(2, 6) % 3
    assert fourfold.evaluate(form(masks), form(masks), flatten=True).macro.iou == 1
