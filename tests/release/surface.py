"""Describes what the installed code offers its users, and compares that with a recording.

A surface is a table of facts for each route, schema, command, setting and export. A fact that is
a list may grow, `required` may only shrink, a limit may only loosen, and any other must not change.
"""

import dataclasses
import inspect
import json
import re
import tomllib
import typing
from collections import defaultdict
from enum import Enum
from pathlib import Path
from types import UnionType
from unittest.mock import patch

import typer
from fastapi.routing import iter_route_contexts
from prometheus_client.parser import text_string_to_metric_families

import stillopen
from stillopen.settings import load_settings
from tests.release.installation import HERE, command, handed_out, only_settings

UPPER_LIMITS = ("maximum", "maxLength", "maxItems")
LOWER_LIMITS = ("minimum", "minLength", "minItems")
PAGES = ("/", "/closed", "/companies", "/signup", "/ops", "/ops/lanes", "/ops/lanes/personio")
JSON_COMMANDS = (
    "jobs --status any",
    "boards",
    "lanes",
    "lanes --explain hooli.example",
    "why ours-1002",
    "plan",
    "review --target 1h",
    "keys list",
    "webhooks list",
    "webhooks deliver",
    "check mailto:nobody",
    "sweep",
    "backup copy.db",
    "retract --lane greenhouse --dry-run",
    "release personio",
    "add https://jobs.lever.co/new",
    "track https://soylent.example/careers/7",
    "remove https://jobs.lever.co/new",
)
SETTINGS = {
    "db": "other.db",
    "contact": "ops@jobs.example",
    "rate": 0.5,
    "target": "12h",
    "min_interval": "90m",
    "confirm_after": "45m",
    "first_pause": "10s",
    "allow_networks": "10.0.0.0/8,fd00::/8",
    "host": "::1",
    "port": 8080,
    "sign_up": True,
    "sign_ups_per_address": 5,
    "free_per_minute": 6,
    "free_per_day": 7,
    "free_per_month": 8,
    "public_jobs": True,
    "cors_origins": "https://board.example",
    "trusted_proxies": "10.1.0.0/16",
    "public_url": "https://jobs.example/",
    "job_markup": "acme,globex",
    "review_webhook": "https://hooks.example/review",
    "review_secret": "shared",
    "log_format": "json",
    "thin_after": "3d",
}
"""For each setting, a value other than its default."""


def breaks(released, today):
    """Returns a line for each incompatibility of `today` with `released`."""
    found = []
    for subject, facts in released.items():
        if subject not in today:
            found.append(f"{subject} is gone")
            continue
        for name, old in facts.items():
            new = today[subject].get(name)
            if not _still_holds(name, old, new):
                found.append(f"{subject}: {name} was {old!r}, and is now {new!r}")
    return found


def _still_holds(name, old, new):
    if name == "required":
        return set(new or ()) <= set(old)
    if name.endswith(UPPER_LIMITS):
        return new is None or new >= old
    if name.endswith(LOWER_LIMITS):
        return new is None or new <= old
    if name.startswith("--") and (old, new) == (["str"], ["list[str]"]):
        return True  # A flag that can now be repeated can still be given once.
    if isinstance(old, list):
        return isinstance(new, list) and set(old) <= set(new)
    return new == old


def recorded():
    tables = tomllib.loads((HERE / "surface.toml").read_text(encoding="utf-8"))
    for shared in tables.pop("shared"):
        for subject in shared.pop("by"):
            tables[subject] |= shared
    return tables


def describe(installation):
    """Changes the installation's database, since it runs the commands."""
    key = handed_out()["keys"]["admin"]
    with installation.client(key, sign_up=True, public_jobs=True) as client:
        spec = client.get("/openapi.json").json()
        http = _routes(client.app) | _openapi(spec) | _pages(client) | _mcp(client)
        http |= _metrics(client)
    return http | commands() | _printed(installation) | _settings() | _exports()


def _routes(app):
    """Lists every route, including those that /openapi.json leaves out."""
    found = {}
    for route in iter_route_contexts(app.routes):
        dependant = getattr(route, "dependant", None)
        fields = list(_query_fields(dependant)) if dependant else []
        for method in sorted(route.methods or ()):
            found[f"{method} {route.path_format}"] = {
                "query": sorted({field.alias for field in fields}),
                "required": sorted(
                    {each.alias for each in fields if each.field_info.is_required()}
                ),
            }
    return found


def _query_fields(dependant):
    yield from dependant.query_params
    for dependency in dependant.dependencies:
        yield from _query_fields(dependency)


def _openapi(spec):
    found, schemas = {}, spec["components"]["schemas"]
    operations = {
        f"{method.upper()} {path}": operation
        for path, methods in spec["paths"].items()
        for method, operation in methods.items()
    }
    for subject, operation in operations.items():
        parameters, body = operation.get("parameters", ()), operation.get("requestBody", {})
        required = [each["name"] for each in parameters if each.get("required")]
        required += ["a body"] * body.get("required", False) + ["a key"] * ("security" in operation)
        facts = found[subject] = {"required": required}
        for each in parameters:
            facts |= _accepts(f"{each['in']} {each['name']}", each["schema"])
        for media, content in body.get("content", {}).items():
            facts |= _accepts("body", content["schema"]) | {"body as": [media]}
        for status, response in operation["responses"].items():
            for media, content in response.get("content", {}).items():
                facts[f"{status} {media}"] = _type_of(content.get("schema", {}))
    sent = json.dumps([each.get("requestBody") for each in operations.values()])
    inputs = _named_in(sent, schemas)
    for name, schema in schemas.items():
        facts = found[f"schema {name}"] = {}
        if "enum" in schema:
            facts["values"] = schema["enum"]
        elif name in inputs:
            facts |= _arguments(schema)
        else:
            facts["always has"] = schema.get("required", [])
            for field, kind in schema.get("properties", {}).items():
                facts[f".{field}"] = _type_of(kind)
                if values := _values_of(kind):
                    facts[f".{field} values"] = values
    return found


def _named_in(text, schemas):
    names = set(re.findall(r"#/components/schemas/([\w-]+)", text))
    return names.union(*(_named_in(json.dumps(schemas[name]), schemas) for name in names))


def _arguments(schema):
    facts = {"required": schema.get("required", [])}
    for name, kind in schema.get("properties", {}).items():
        facts |= _accepts(f".{name}", kind)
    return facts


def _accepts(name, schema):
    choices = schema.get("anyOf", [schema])
    facts = {name: [_type_of(each) for each in choices]}
    if values := _values_of(schema):
        facts[f"{name} values"] = values
    for each in choices:
        for word in ("default", *UPPER_LIMITS, *LOWER_LIMITS):
            if each.get(word) is not None:
                facts[f"{name} {word}"] = each[word]
    return facts


def _type_of(schema):
    if "$ref" in schema:
        return schema["$ref"].rpartition("/")[2]
    if "anyOf" in schema:
        return " or ".join(sorted(map(_type_of, schema["anyOf"])))
    if isinstance(inner := schema.get("items", schema.get("additionalProperties")), dict):
        return f"{schema['type']} of ({_type_of(inner)})"
    return schema.get("type", "any")


def _values_of(schema):
    inner = [*schema.get("anyOf", ()), *filter(None, [schema.get("items")])]
    return [*schema.get("enum", ()), *(value for each in inner for value in _values_of(each))]


def _pages(client):
    found = {}
    for path in PAGES:
        page = client.get(path).raise_for_status().text
        names = re.findall(r'<(?:input|select)\b[^>]*\bname="([^"]+)"', page)
        names += re.findall(
            r"(?:\?|&amp;)(\w+)=", " ".join(re.findall(r'<a [^>]*href="/[^"]*', page))
        )
        found[f"page {path}"] = {"parameters in its forms and links": sorted(set(names))}
    for path in ("/healthz", "/readyz", "/healthz/checker"):
        found[f"answer of {path}"] = _shape([client.get(path).json()])
    return found


def _mcp(client):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    answer = client.post("/mcp", json=request, headers={"Accept": "application/json"})
    tools = answer.raise_for_status().json()["result"]["tools"]
    return {f"MCP tool {tool['name']}": _arguments(tool["inputSchema"]) for tool in tools}


def _metrics(client):
    facts = {}
    for family in text_string_to_metric_families(client.get("/metrics").raise_for_status().text):
        labels = {label for sample in family.samples for label in sample.labels}
        facts[family.name] = [family.type, *sorted(labels)]
    return {"metrics": facts}


def commands():
    with patch.object(typer.Typer, "__call__", autospec=True) as run:
        command("--help")
    return dict(_command_tree("stillopen", typer.main.get_command(run.call_args.args[0])))


def _command_tree(name, node):
    facts = {"required": []}
    arguments = [each for each in node.params if each.param_type_name == "argument"]
    for parameter in node.params:
        names = [*parameter.opts, *parameter.secondary_opts]
        if parameter in arguments:
            names = [f"argument {arguments.index(parameter) + 1}"]
        facts["required"] += names[:1] * parameter.required
        for each in names:
            facts[each] = _members(parameter.type_descriptor.annotation)
            if parameter.default not in (None, False):
                facts[f"{each} default"] = str(parameter.default)
    yield f"command {name}", facts
    for word, child in getattr(node, "commands", {}).items():
        yield from _command_tree(f"{name} {word}", child)


def _members(annotation):
    """The types or values that an annotation allows, without the modules that define them."""
    if typing.get_origin(annotation) in (typing.Union, UnionType, typing.Literal):
        return [member for each in typing.get_args(annotation) for member in _members(each)]
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return [each.value for each in annotation]
    text = annotation.__name__ if isinstance(annotation, type) else str(annotation)
    return [re.sub(r"(\w+\.)+", "", text)]


def _printed(installation):
    found = {
        f"output of {line} --json": _shape(installation.printed(*line.split(), codes=(0, 1, 3)))
        for line in JSON_COMMANDS
    }
    header = installation.command("export", "--format", "csv").splitlines()[0]
    found["output of export --format csv"] = {"columns": header.split(",")}
    messages = [json.loads(hit.body) for hit in installation.employers.receiver.log]
    return found | {"webhook message": _shape(messages)}


def _shape(rows):
    """The types seen in each field. A field that was only ever null has none."""
    types = defaultdict(set)

    def visit(path, value):
        kind = "number" if type(value) in (int, float) else type(value).__name__
        types[path] |= set() if value is None else {kind}
        if isinstance(value, dict):
            for name, inner in value.items():
                visit(f"{path}.{name}", inner)
        elif isinstance(value, list):
            for inner in value:
                visit(f"{path}[]", inner)

    for row in rows:
        visit("", row)
    return {path: sorted(kinds) for path, kinds in types.items() if path}


def _settings():
    def read(name, toml="", **variables):
        with only_settings(**variables):
            Path("stillopen.toml").write_text(toml)
            Path("named.toml").write_text("port = 1")
            try:
                return getattr(load_settings({}), name)
            except (AttributeError, stillopen.BadInputError) as error:
                return error

    def shown(value):
        return ", ".join(map(str, value)) if isinstance(value, tuple | list) else str(value)

    found = {}
    for name, value in SETTINGS.items():
        facts = found[f"setting {name}"] = {"default": shown(read(name))}
        variable = f"STILLOPEN_{name.upper()}"
        facts[f"{variable}={value}"] = shown(read(name, **{variable: str(value)}))
        for key in (name, name.replace("_", "-")):
            facts[f"{key} = {value}"] = shown(read(name, f"{key} = {json.dumps(value)}"))
    found["setting config"] = {"port": shown(read("port", STILLOPEN_CONFIG="named.toml"))}
    lanes = read("lanes", '[lanes.acme.com]\nrate = 2\nin_flight = 3\nhosts = ["*.acme.example"]')
    found["setting lanes"] = {
        name: shown(getattr(lanes["acme.com"], name)) for name in ("rate", "in_flight", "hosts")
    }
    return found


def _exports():
    found = {}
    for name in stillopen.__all__:
        value = getattr(stillopen, name)
        facts = found[f"stillopen.{name}"] = {}
        if isinstance(value, type) and issubclass(value, Exception):
            facts["is a"] = [each.__name__ for each in value.__mro__]
        elif callable(value):
            facts |= _signature(value)
        else:
            facts["type"] = type(value).__name__
    return found


def _signature(function):
    hints = typing.get_type_hints(function)
    facts = {"required": [], "async": inspect.iscoroutinefunction(function)}
    for position, (name, each) in enumerate(inspect.signature(function).parameters.items(), 1):
        if each.kind is each.VAR_KEYWORD:
            [options] = typing.get_args(hints[name])
            facts["required"] += sorted(options.__required_keys__)
            facts |= {key: _members(kind) for key, kind in typing.get_type_hints(options).items()}
            continue
        facts[name] = _members(hints[name])
        if each.kind is not each.KEYWORD_ONLY:
            facts[f"{name} position"] = position
        if each.default is each.empty:
            facts["required"].append(name)
        else:
            facts[f"{name} default"] = repr(each.default)
    if dataclasses.is_dataclass(function):
        facts["fields"] = [field.name for field in dataclasses.fields(function)]
    else:
        facts["returns"] = " or ".join(_members(hints["return"]))
    return facts
