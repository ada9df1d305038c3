"""fourfold evaluates classifiers: here in Python, or through a `Client` on a server."""

from importlib import import_module
from typing import TYPE_CHECKING

from fourfold.errors import InputError
from fourfold.version import __version__

if TYPE_CHECKING:
    from fourfold.accumulator import Accumulator
    from fourfold.calls import compare, evaluate, evaluate_counts, evaluate_multilabel, glossary
    from fourfold.client import Client
    from fourfold.report.reports import ComparisonReport, Report
    from fourfold.scoring import scorer
    from fourfold.training import for_trainer

__all__ = [
    "Accumulator",
    "Client",
    "ComparisonReport",
    "InputError",
    "Report",
    "__version__",
    "compare",
    "evaluate",
    "evaluate_counts",
    "evaluate_multilabel",
    "for_trainer",
    "glossary",
    "scorer",
]

# These are imported on first use, so that the command can set itself up before they load.
_MODULES = {
    "Accumulator": "accumulator",
    "Client": "client",
    "ComparisonReport": "report.reports",
    "Report": "report.reports",
    "compare": "calls",
    "evaluate": "calls",
    "evaluate_counts": "calls",
    "evaluate_multilabel": "calls",
    "for_trainer": "training",
    "glossary": "calls",
    "scorer": "scoring",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'fourfold' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"fourfold.{_MODULES[name]}"), name)
        return globals()[name]
