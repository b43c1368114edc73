"""Runs a tool on a model's arguments. A refusal is an answer, in the API's own error shape."""

from collections.abc import Mapping
from typing import Any

import msgspec

from stillopen.service.access import LimitError
from stillopen.service.parameters import BadParameterError, read
from stillopen.store.database import StorageError
from stillopen.web.access import Caller, Site
from stillopen.web.errors import ApiError
from stillopen.web.mcp.tools import Needs, Tool


def input_schema(tool: Tool) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {
            each.name: {**each.kind.schema, "description": each.description}
            for each in tool.parameters
        },
        "required": [each.name for each in tool.parameters if each.required],
        "additionalProperties": False,
    }


def call(tool: Tool, site: Site, caller: Caller, arguments: Mapping[str, Any]) -> dict[str, Any]:
    public = tool.needs is Needs.KEY_UNLESS_PUBLIC and site.settings.public_jobs
    if not (caller.access or public or tool.needs is Needs.NOTHING):
        return _refusal("invalid_key", "this tool needs the header `Authorization: Bearer <key>`")
    try:
        asked = read(tool.parameters, {name: _text(name, each) for name, each in arguments.items()})
        for each in tool.parameters:
            if each.required and each.name not in asked:
                raise BadParameterError(each.name, "it is required")
        return dict(tool.answer(site, caller, asked))
    except BadParameterError as error:
        return _refusal(error.code, str(error))
    except ApiError as error:
        return msgspec.json.decode(error.response.body, type=dict[str, Any])
    except LimitError as error:
        return _refusal("record_quota_exhausted", str(error))
    except StorageError:
        return _refusal("unavailable", "the database is not answering")


def _text(name: str, value: object) -> str:
    """As it would stand in a query string, so that both are read by one set of rules."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float() if value.is_integer():
            return str(int(value))
        case str() | int() | float():
            return str(value).encode(errors="replace").decode()
        case list() if not any(isinstance(each, list) for each in value):
            return ",".join(_text(name, each) for each in value)
    raise BadParameterError(name[:50], "give text, a number, true or false, or a list of those")


def _refusal(code: str, message: str) -> dict[str, Any]:
    return {"error": code, "message": message}
