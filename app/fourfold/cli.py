"""The `fourfold` command."""

import os
import sys
import traceback
from glob import glob
from pathlib import Path
from typing import Annotated, Any, Literal, NoReturn, TypeVar

import typer
from pydantic import ValidationError
from typer.core import TyperCommand, TyperGroup

from fourfold.errors import InputError, show, within
from fourfold.flags import OPTION_FLAGS, column, options_in, with_flags
from fourfold.limits import Limits, LocalLimits, applied
from fourfold.operations import COMPARE, EVALUATE, MULTILABEL, Operation
from fourfold.progress import progress
from fourfold.readers.json_text import parse_json
from fourfold.report import reports
from fourfold.report.reports import Format, Reply
from fourfold.schemas.requests import TableComparison
from fourfold.schemas.roles import MULTILABEL_ROLES, ROLES, TABLE_COMPARISON_ROLES
from fourfold.schemas.upload import FILE_FIELDS, Uploaded
from fourfold.settings import Settings
from fourfold.version import __version__

GATE_NOT_PASSED, BAD_INPUT, CRASHED = 1, 2, 3
# The other arguments are fields of the route's form.
COMMAND_ONLY = ("format", "chart", "multilabel", "on_inconclusive", "options", *OPTION_FLAGS)

Configured = TypeVar("Configured", bound=Limits)


class Commands(TyperGroup):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        # On Windows, Typer would turn a pattern of columns such as p* into file names.
        kwargs["windows_expand_args"] = False
        try:
            return super().main(*args, **kwargs)
        except Exception:
            # Python would exit with 1, which here means that a gate did not pass.
            traceback.print_exc()
            sys.exit(CRASHED)


main = typer.Typer(
    cls=Commands,
    rich_markup_mode="markdown",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


class EveryArgument(TyperCommand):
    """Refuses what would be dropped in silence: all but the last of a repeat, or an empty value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        values, _, given = self.make_parser(ctx).parse_args(list(args))
        for option in given:
            value = values.get(option.name or "")
            if given.count(option) > 1 and not option.multiple:
                stop(f"{option.opts[0]} is given more than once, but takes one value.")
            if "" in (value if isinstance(value, list) else [value]):
                stop(f"{option.opts[0]} is empty. Give it a value, or leave it out.")
        return super().parse_args(ctx, args)


def show_version(is_wanted: bool) -> None:
    if is_wanted:
        typer.echo(f"fourfold {__version__}")
        raise typer.Exit


@main.callback()
def commands(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=show_version, is_eager=True),
    ] = False,
) -> None:
    """Evaluate classifiers. Settings come from FOURFOLD_* environment variables."""


@main.command(cls=EveryArgument)
def serve(
    host: Annotated[str | None, typer.Option(show_default="127.0.0.1")] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, show_default="8080")] = None,
    workers: Annotated[int | None, typer.Option(min=1, show_default="1")] = None,
) -> None:
    """Run the HTTP service."""
    from fourfold import server

    settings = from_environment(Settings)
    port = settings.port if port is None else port
    server.run(settings, host or settings.host, port, workers or settings.workers)


Positive = Annotated[str, typer.Option(help="The class to be detected.")]
Multilabel = Annotated[
    bool, typer.Option("--multilabel", help="Rows have lists of labels, or a 0/1 column each.")
]
Separator = Annotated[str, typer.Option(help="What joins the labels in a cell.")]
TruthFile = Annotated[str, typer.Option(help="Holds the true labels.", metavar="FILE")]
Id = Annotated[str, column("Names each row in the list of mistakes. Files are joined on it.")]
TruthId = Annotated[str, column("The truth file's id, if it has another name.")]
Header = Annotated[
    bool | None, typer.Option(help="With --no-header, the columns are named 0, 1 and so on.")
]
ByPosition = Annotated[bool, typer.Option("--by-position", help="Join the files row by row.")]
Encoding = Annotated[str, typer.Option(help="Such as cp1252, if the guess is wrong.")]
Sheet = Annotated[str, typer.Option(help="For xlsx, if several sheets fit.")]
TruthSheet = Annotated[str, typer.Option(help="The truth file's sheet, if it is not --sheet.")]
Options = Annotated[
    list[str] | None,
    typer.Option(
        help="Options as one object, or @FILE that holds it; may be repeated.", metavar="JSON"
    ),
]
Output = Annotated[
    Format | None, typer.Option(help="The default is text on a terminal, and markdown elsewhere.")
]
Chart = Annotated[str, typer.Option(help="With --format svg: matrix, roc, pr and so on.")]
OnInconclusive = Annotated[
    Literal["fail", "pass"], typer.Option(help="With pass, a gate that only lacks rows exits 0.")
]
FORMATS = "CSV, TSV, JSON, JSON Lines, Parquet, Arrow, xlsx or a folder"

# `evaluate` also does the multilabel job, in which more of its options may be repeated.
EVALUATE_ROLES = (ROLES | MULTILABEL_ROLES).values()
COMPARE_ROLES = (TABLE_COMPARISON_ROLES | {"y_true": MULTILABEL_ROLES["y_true"]}).values()


@main.command(cls=EveryArgument)
@with_flags(EVALUATE_ROLES, [*EVALUATE.request.takes, *MULTILABEL.request.takes])
def evaluate(
    context: typer.Context,
    file: Annotated[
        list[str], typer.Argument(help=f"{FORMATS}; - for standard input. Several are stacked.")
    ],
    format: Output = None,
    chart: Chart = "",
    on_inconclusive: OnInconclusive = "fail",
    options: Options = None,
    *,
    positive_label: Positive = "",
    multilabel: Multilabel = False,
    separator: Separator = "",
    truth_file: TruthFile = "",
    id: Id = "",
    truth_id: TruthId = "",
    by_position: ByPosition = False,
    header: Header = None,
    encoding: Encoding = "",
    sheet: Sheet = "",
    truth_sheet: TruthSheet = "",
    **flags: object,
) -> None:
    """Evaluate a file, with no server. Exits 1 if a gate does not pass, and 2 on bad input."""
    run(MULTILABEL if multilabel else EVALUATE, context.params)


@main.command(cls=EveryArgument)
@with_flags(COMPARE_ROLES, TableComparison.takes)
def compare(
    context: typer.Context,
    file: Annotated[list[str], typer.Argument(help=f"One table, or one per model: {FORMATS}.")],
    format: Output = None,
    chart: Chart = "",
    on_inconclusive: OnInconclusive = "fail",
    options: Options = None,
    *,
    model: Annotated[str, column("In a long table, names each row's model.")] = "",
    champion: Annotated[
        str,
        typer.Option(help="The model to match or beat. The default is the first.", metavar="NAME"),
    ] = "",
    positive_label: Positive = "",
    multilabel: Multilabel = False,
    separator: Separator = "",
    truth_file: TruthFile = "",
    id: Id = "",
    truth_id: TruthId = "",
    by_position: ByPosition = False,
    header: Header = None,
    encoding: Encoding = "",
    sheet: Sheet = "",
    truth_sheet: TruthSheet = "",
    **flags: object,
) -> None:
    """Compare models on the same rows. Exits 1 if a gate does not pass, and 2 on bad input."""
    said = ['{"multilabel": true}'] if multilabel else []
    run(COMPARE, context.params | {"options": [*(options or ()), *said]})


def run(operation: Operation[Reply], arguments: dict[str, Any]) -> None:
    usual: Format = "text" if sys.stdout.isatty() else "markdown"
    output = reports.Output(arguments["format"] or usual, arguments["chart"])
    try:
        with applied(from_environment(LocalLimits)), progress("Reading") as next_step:
            job = operation.upload_job(as_form(operation, arguments))
            next_step(f"Evaluating {len(job.prepared.dataset):,} rows")
            report = job.for_output(output).run()
        content = report.render(*output)
        sys.stdout.buffer.write(content.rstrip() + b"\n")
    except InputError as error:
        stop(error.message)
    if report.gate and not report.passed:
        is_forgiven = arguments["on_inconclusive"] == "pass" and report.gate.lacks_only_rows
        raise typer.Exit(0 if is_forgiven else GATE_NOT_PASSED)


def as_form(operation: Operation[Reply], arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments are the fields of the route's form."""
    assert operation.form
    form: dict[str, Any] = {"options": merged_options(arguments)}
    for name, given in arguments.items():
        flag = f"--{name.replace('_', '-')}"
        # --no-header gives False, which is a value. For any other flag, False is the default.
        is_given = given is not None if name == "header" else bool(given)
        if not is_given or name in COMMAND_ONLY:
            continue
        if name not in operation.form.model_fields:
            word = "with" if operation is MULTILABEL else "without"
            stop(f"{flag} does not apply {word} --multilabel.")
        values = list(given) if isinstance(given, list | tuple) else [given]
        if name in FILE_FIELDS:
            values = [file for value in values for file in files_named(value)]
        if name in operation.form.repeatable():
            form[name] = values
        elif len(values) == 1:
            form[name] = values[0]
        else:
            stop(f"{flag} is given more than once, but takes one value.")
    return form


def files_named(argument: str) -> list[object]:
    """Windows' shells leave patterns such as *.csv for the program to expand."""
    if argument == "-":
        return [Uploaded("", sys.stdin.buffer.read())]
    matches = [] if os.path.exists(argument) else sorted(glob(argument))
    return list(matches or [argument])


def merged_options(arguments: dict[str, Any]) -> dict[str, Any]:
    """The flags and each `--options` as one. The checks of their gates add up."""
    merged = options_in(arguments)
    for text in arguments["options"] or ():
        with within("--options"):
            options = parse_json(content_of(text))
        if not isinstance(options, dict):
            stop("--options must be a JSON object.")
        for name, value in options.items():
            earlier = merged.get(name)
            if name == "require" and isinstance(earlier, list) and isinstance(value, list):
                merged[name] = earlier + value
            elif earlier is None:
                merged[name] = value
            elif value not in (earlier, None):
                stop(f"The option {show(name)} is set twice, to different values. Keep one.")
    return merged


def content_of(option: str) -> bytes:
    try:
        return Path(option[1:]).read_bytes() if option.startswith("@") else os.fsencode(option)
    except OSError as error:
        stop(f"--options {option} cannot be read: {error.strerror}.")


def from_environment(kind: type[Configured]) -> Configured:
    try:
        return kind()
    except ValidationError as errors:
        error = errors.errors()[0]
        name = str(error["loc"][0])
        variable = name if name.isupper() else f"FOURFOLD_{name.upper()}"
        stop(f"{variable}: {error['msg']}.")


def stop(message: str) -> NoReturn:
    typer.echo(f"fourfold: {message}", err=True)
    raise typer.Exit(BAD_INPUT)
