"""The API's job filters as flags."""

import inspect
from functools import cache
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from stillopen.cli.options import Invocation


class WithFilters(TyperCommand):
    """Adds them only when the command is used, since their table is slow to import."""

    def get_params(self, ctx: Any) -> list[Any]:
        return [*super().get_params(ctx), *_flags()]


def given_filters(call: Invocation) -> dict[str, str]:
    """As `parse_filters` takes them."""
    filters: dict[str, str] = call.flags.setdefault("filters", {})
    return filters


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def _keep(context: typer.Context, flag: typer.CallbackParam, value: Any) -> None:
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
        metavar = {"array": "LIST", "number": "N"}.get(schema["type"], "TEXT")
        option = typer.Option(
            flag_of(each.name),
            help=each.description,
            metavar=None if is_switch else "TIME" if "examples" in schema else metavar,
            callback=_keep,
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

    # Typer makes options only out of a function's signature.
    def carrier() -> None: ...

    carrier.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    carrier.__annotations__ = {each.name: each.annotation for each in parameters}
    app = typer.Typer(add_completion=False)
    app.command()(carrier)
    return list(typer.main.get_command(app).params)
