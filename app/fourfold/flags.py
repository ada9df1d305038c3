"""The command's flags for columns and options, made from their schemas."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any, get_args

import typer

from fourfold.errors import InputError
from fourfold.readers.json_text import parse_json
from fourfold.schemas.help import OTHERWISE, TOPICS, description_of, topic_of
from fourfold.schemas.options import Options
from fourfold.schemas.roles import Role

Command = Callable[..., None]

# The command declares these itself.
DECLARED = ("positive_label", "champion", "multilabel", "format", "separator")
LISTS = ("labels", "ignore_labels", "scores", "top_k", "accept", "require")
OPTION_FLAGS = [name for name in Options.model_fields if name not in DECLARED]
KEYWORD = inspect.Parameter.KEYWORD_ONLY


def with_flags(roles: Iterable[Role], options: Iterable[str]) -> Callable[[Command], Command]:
    """Typer reads a command's flags from its signature, so they are put there in place of `**`."""

    def add_flags(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
        flags = [*map(_of_role, roles), *(p for p in own if p.kind == KEYWORD)]
        flags += [_of_option(name) for name in dict.fromkeys(options) if name in OPTION_FLAGS]
        for each in flags:
            get_args(each.annotation)[1].rich_help_panel = topic_of(each.name)
        # Help shows the topics in the order in which it meets them.
        flags.sort(key=lambda each: [*TOPICS, OTHERWISE].index(topic_of(each.name)))
        parameters = [*(p for p in own if p.kind != KEYWORD), *flags]
        command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return add_flags


def column(help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(help=help, metavar="COLUMN", show_default=False)
    return option


def _of_role(role: Role) -> inspect.Parameter:
    kind: Any = str | None if role.cardinality == "one" else list[str] | None
    annotation = Annotated[kind, column(role.command_help)]
    return inspect.Parameter(role.name, KEYWORD, default=None, annotation=annotation)


def _of_option(name: str) -> inspect.Parameter:
    flag, help = f"--{name.replace('_', '-')}", description_of(name).replace("`", "")
    if (field := Options.model_fields[name]).default is False:
        if field.annotation is not bool:
            help += " The flag means true: give any other value in --options."
        switch = Annotated[bool, typer.Option(flag, help=help)]
        return inspect.Parameter(name, KEYWORD, default=False, annotation=switch)
    kind: Any = str | None
    if name in LISTS:
        kind, help = list[str] | None, f"{help} Repeat it for each."
    annotation = Annotated[kind, typer.Option(flag, help=help, metavar="VALUE")]
    return inspect.Parameter(name, KEYWORD, default=None, annotation=annotation)


def options_in(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those that were given as flags."""
    options: dict[str, Any] = {}
    for name in OPTION_FLAGS:
        if not (given := arguments.get(name)):
            continue
        if name not in LISTS:
            options[name] = given is True or _value(name, given)
        elif name == "labels" and list(given) == ["y_true"]:
            options[name] = "y_true"
        else:
            values = [_value(name, each) for each in given]
            options[name] = [v for each in values for v in (each if type(each) is list else [each])]
    return options


def _value(name: str, text: str) -> object:
    """JSON, a number or a word. A label may also be a word such as [PAD]."""
    try:
        return parse_json(os.fsencode(text))
    except InputError as error:
        if text.startswith(("{", "[")) and not name.endswith("labels"):
            raise InputError(error.code, f"--{name.replace('_', '-')}: {error}") from None
    with suppress(ValueError):
        return float(text) if "." in text else text
    return text
