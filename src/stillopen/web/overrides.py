"""Reads the owner's `templates` folder, and finds its mistakes before a visitor does."""

import difflib
import logging
import traceback
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from jinja2 import (
    ChoiceLoader,
    DictLoader,
    Environment,
    PrefixLoader,
    TemplateSyntaxError,
    meta,
    nodes,
)

from stillopen.model.errors import BadInputError
from stillopen.web.assets import Asset, is_served
from stillopen.web.rendering import DEFAULT, LOADER, TEMPLATES

log = logging.getLogger(__name__)


class _NamedLoader(DictLoader):
    def get_source(self, environment: Environment, template: str) -> tuple[str, str, None]:  # type: ignore[override]
        """Gives the template's name as its file, so that a traceback shows it."""
        return super().get_source(environment, template)[0], template, None


class Overrides:
    """The folder as it was at the start, so that a half-saved edit never reaches a visitor."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise BadInputError(f"templates: there is no folder {folder.absolute()}")
        self._folder, self._sources = folder, dict[str, str]()
        self.assets: dict[str, Asset] = {}
        for path in sorted(folder.rglob("*")):
            self._read(path)
        loaders = [_NamedLoader(self._sources), PrefixLoader({DEFAULT: LOADER}), LOADER]
        self.environment = TEMPLATES.overlay(loader=ChoiceLoader(loaders))

    def check(self, site_fields: Collection[str], assets: Collection[str]) -> None:
        """Raises `BadInputError` for bad syntax, and for a name that stands for nothing."""
        trees = {name: self._parse(name) for name in self._sources}
        templates = self.environment.list_templates()
        variables = _variables(self.environment, trees.values())
        for name, tree in trees.items():
            for line, kind, used, known in _uses(tree, templates, variables, site_fields, assets):
                if used not in known:
                    similar = difflib.get_close_matches(used, list(known), n=1)
                    hint = f"; did you mean {similar[0]}?" if similar else ""
                    raise self._error(name, line, f"there is no {kind} {used!r}{hint}")
        named = {each for tree in trees.values() for each in meta.find_referenced_templates(tree)}
        public = {name for name in LOADER.list_templates() if not name.startswith("ops/")}
        for name in sorted(trees.keys() - named - public):
            message = "templates: %s is not used, since no public page has a template of that name"
            log.warning(message, self._folder / name)

    def explain(self, error: Exception) -> BadInputError:
        """Names the owner's line at which a page failed."""
        place = None
        for frame, line in traceback.walk_tb(error.__traceback__):
            if (name := frame.f_code.co_filename) in self._sources:
                place = name, line
        why = f"{type(error).__name__}: {error}"
        return self._error(*place, why) if place else BadInputError(f"templates: {why}")

    def _read(self, path: Path) -> None:
        name = path.relative_to(self._folder).as_posix()
        if path.is_dir() or any(part.startswith((".", "__MACOSX")) for part in name.split("/")):
            return
        try:
            if name.startswith("static/") and is_served(name):
                self.assets[name.removeprefix("static/")] = Asset.of(name, path.read_bytes())
            elif name.endswith(".html") and not name.startswith("static/"):
                self._sources[name] = path.read_text(encoding="utf-8-sig")
            elif is_served(name):
                log.warning("templates: %s is not served, since it is not in static/", path)
        except OSError as error:
            raise BadInputError(f"templates: cannot read {path}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise BadInputError(f"templates: {path} must be saved as UTF-8") from None

    def _parse(self, name: str) -> nodes.Template:
        if not self._sources[name].strip() and name in LOADER.list_templates():
            raise self._error(name, 1, "the file is empty, so its pages would be blank")
        try:
            # Only compiling finds a filter that does not exist.
            self.environment.get_template(name)
            return self.environment.parse(self._sources[name])
        except TemplateSyntaxError as error:
            raise self._error(name, error.lineno, error.message or "bad syntax") from None

    def _error(self, name: str, line: int, why: str) -> BadInputError:
        return BadInputError(f"templates: {self._folder / name}, line {line}: {why}")


def _variables(environment: Environment, own: Iterable[nodes.Template]) -> set[str]:
    """The names that any of our public templates uses, and those that the owner's define."""
    names = {*environment.globals, "caller", "kwargs", "loop", "self", "super", "varargs"}
    for name in LOADER.list_templates():
        if not name.startswith("ops/"):
            tree = environment.parse(LOADER.get_source(environment, name)[0])
            names |= {each.name for each in tree.find_all(nodes.Name)}
    for tree in own:
        names |= {each.name for each in tree.find_all(nodes.Name) if each.ctx != "load"}
        names |= {each.name for each in tree.find_all(nodes.Macro)}
        names |= {each.target for each in tree.find_all(nodes.Import)}
        for imported in tree.find_all(nodes.FromImport):
            names |= {each if isinstance(each, str) else each[1] for each in imported.names}
    return names


def _uses(
    tree: nodes.Template,
    templates: Collection[str],
    variables: Collection[str],
    site_fields: Collection[str],
    assets: Collection[str],
) -> Iterator[tuple[int, str, str, Collection[str]]]:
    """Each name in a template: its line, what it names, and the names that exist of that kind."""
    for node in tree.find_all(nodes.Node):
        match node:
            case nodes.Include(ignore_missing=True):
                pass
            case nodes.Extends() | nodes.Include() | nodes.Import() | nodes.FromImport():
                if isinstance(node.template, nodes.Const):
                    yield node.lineno, "template", str(node.template.value), templates
            case nodes.Name(name=name, ctx="load"):
                yield node.lineno, "variable", name, variables
            case nodes.Getattr(node=nodes.Name(name="site"), attr=field):
                yield node.lineno, "field of site called", field, site_fields
            case nodes.Call(node=nodes.Name(name="asset"), args=[nodes.Const(value=file)]):
                yield node.lineno, "file in static/ called", str(file), assets
