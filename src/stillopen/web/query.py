"""Reads query strings and posted forms, and describes query parameters for OpenAPI."""

from typing import Any
from urllib.parse import parse_qs

from fastapi import Request

from stillopen.service.parameters import Parameter, read

QueryValues = dict[str, Any]


class QuerySpec:
    """A dependency that gives a route its parameters, and refuses any others."""

    def __init__(self, *parameters: Parameter) -> None:
        self._parameters = parameters

    async def __call__(self, request: Request) -> QueryValues:
        return read(self._parameters, joined_query(request))

    @property
    def openapi(self) -> dict[str, Any]:
        """For the route's `openapi_extra`."""
        return {
            "parameters": [
                {
                    "name": each.name,
                    "in": "query",
                    "required": each.required,
                    "description": each.description,
                    "schema": dict(each.kind.schema),
                    "explode": False,
                }
                for each in self._parameters
            ]
        }


NO_PARAMETERS = QuerySpec()


def joined_query(request: Request) -> dict[str, str]:
    """The query string, with repeats joined: `country=DE&country=AT` is `country=DE,AT`."""
    given: dict[str, dict[str, None]] = {}
    for name, value in request.query_params.multi_items():
        given.setdefault(name, {})[value] = None
    return {name: ",".join(values) for name, values in given.items()}


async def posted_fields(request: Request) -> dict[str, str]:
    fields = parse_qs((await request.body()).decode(errors="replace"))
    return {name: values[0] for name, values in fields.items()}
