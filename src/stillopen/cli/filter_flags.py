"""Offers the API's job filters as command-line flags."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from stillopen.cli.options import Invocation
from stillopen.model.errors import BadInputError


class CommandWithFilters(TyperCommand):
    """A command with the filter flags. They are built on first use, being slow to import."""

    left_out: tuple[str, ...] = ()

    def get_params(self, ctx: Any) -> list[Any]:
        flags = (flag for flag in _flags() if flag.name not in self.left_out)
        return [*super().get_params(ctx), *flags]


def given_filters(invocation: Invocation) -> dict[str, str]:
    """The filters given so far, in the form that `parse_filters` takes."""
    filters: dict[str, str] = invocation.flags.setdefault("filters", {})
    return filters


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


@contextmanager
def blaming_flags() -> Iterator[None]:
    """Rewords a bad parameter's error, so that it names the flag."""
    from stillopen.service.parameters import BadParameterError

    try:
        yield
    except BadParameterError as error:
        reason = str(error).removeprefix(error.parameter)
        raise BadInputError(flag_of(error.parameter) + reason) from None


def _store_filter(context: typer.Context, flag: typer.CallbackParam, value: Any) -> None:
    if value:
        text = "true" if value is True else ",".join(value)
        given_filters(context.ensure_object(Invocation))[str(flag.name)] = text


@cache
def _flags() -> list[Any]:
    from stillopen.service.filters import FILTERS

    parameters = []
    for each in FILTERS:
        schema = each.kind.schema
        is_switch = schema["type"] == "boolean"
        metavar = {"array": "LIST", "number": "N", "integer": "N"}.get(schema["type"], "TEXT")
        option = typer.Option(
            flag_of(each.name),
            help=each.description,
            metavar=None if is_switch else "TIME" if "examples" in schema else metavar,
            callback=_store_filter,
            expose_value=False,
            rich_help_panel="Filters",
        )
        parameters.append(
            inspect.Parameter(
                each.name,
                inspect.Parameter.KEYWORD_ONLY,
                default=False if is_switch else None,
                annotation=Annotated[bool if is_switch else list[str] | None, option],
            )
        )

    # Typer builds options only from a function's signature, so we give it a dummy function.
    def dummy() -> None: ...

    dummy.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    dummy.__annotations__ = {each.name: each.annotation for each in parameters}
    app = typer.Typer(add_completion=False)
    app.command()(dummy)
    return list(typer.main.get_command(app).params)
