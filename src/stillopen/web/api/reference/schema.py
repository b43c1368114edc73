"""Adds the groups, descriptions and examples to the schema that FastAPI made from the routes."""

import json
from urllib.parse import urlencode

from stillopen.web.api.reference.examples import ERRORS, ERRORS_UNDER, Json
from stillopen.web.api.reference.fields import FIELDS
from stillopen.web.api.reference.operations import GROUPS, Operation
from stillopen.web.errors import DOCS

_INTRODUCTION = (
    "Send your key as `Authorization: Bearer KEY`. Times are UTC, in RFC 3339. "
    "A parameter that takes a list takes its values separated by commas. "
    "Every error has the body `{error, message, docs}`."
)
# Swagger UI fills in a parameter's `example`, and sends it. Any other would match nothing here, or
# name a board that the reader did not mean to delete.
_FILLED_IN = ("limit", "since")


def explain(schema: Json) -> None:
    paths, ordered = schema["paths"], Json()
    for group in GROUPS:
        for each in group.operations:
            method, path = each.route.lower().split()
            # A setting can leave a route out.
            if operation := paths.get(path, {}).get(method):
                operation["tags"] = [group.name]
                _explain_request(operation, each)
                _explain_responses(operation["responses"], each)
                ordered[path] = paths[path]
    schema["paths"] = ordered | paths
    schema["tags"] = [{"name": each.name, "description": each.description} for each in GROUPS]
    schema["info"]["description"] = _INTRODUCTION
    for name, model in schema["components"]["schemas"].items():
        for field, text in FIELDS.get(name, {}).items():
            model["properties"][field]["description"] = text


def example_target(example: Operation) -> str:
    """The path and query of the example's request."""
    path = example.route.split()[1]
    query = {
        name: ",".join(value) if isinstance(value, list) else value
        for name, value in example.given.items()
        if f"{{{name}}}" not in path
    }
    return f"{path.format_map(example.given)}?{urlencode(query, safe=',')}".removesuffix("?")


def _explain_request(operation: Json, example: Operation) -> None:
    operation["description"] = example.description
    if example.given:
        line = f"{example.route.split()[0]} {example_target(example)}"
        operation["description"] += f"\n\nFor example: `{line}`"
    for parameter in operation.get("parameters", ()):
        if (value := example.given.get(parameter["name"])) is not None:
            parameter["schema"]["examples"] = [value]
            if parameter["name"] in _FILLED_IN:
                parameter["example"] = value
    if example.body is not None:
        operation["requestBody"]["content"]["application/json"]["example"] = example.body


def _explain_responses(responses: Json, example: Operation) -> None:
    path = example.route.split()[1]
    own = next((each for start, each in ERRORS_UNDER.items() if path.startswith(start)), {})
    for status, response in responses.items():
        content = response.get("content", {})
        if status in ERRORS:
            response["description"], body = ERRORS[status]
            content["application/json"]["example"] = body | own.get(status, {}) | {"docs": DOCS}
        elif "application/x-ndjson" in content:
            content["application/x-ndjson"]["example"] = json.dumps(example.answer) + "\n"
        elif status.startswith("2"):
            content["application/json"]["example"] = example.answer
