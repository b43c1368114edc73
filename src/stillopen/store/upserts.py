"""Inserts that expect to meet a row with the same primary key. Both databases spell them alike."""

from typing import Any

from sqlalchemy import ClauseElement, Insert, Table, insert
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql import SyntaxExtension
from sqlalchemy.sql.visitors import InternalTraversal


def insert_unless_there(table: Table) -> Insert:
    return insert(table).ext(_OnConflict("DO NOTHING"))


def insert_or_add(table: Table, *names: str) -> Insert:
    return _or_set(table, {name: f'"{table.name}"."{name}" + excluded."{name}"' for name in names})


def upsert(table: Table) -> Insert:
    return _or_set(table, {c.name: f'excluded."{c.name}"' for c in table.c if not c.primary_key})


def _or_set(table: Table, values: dict[str, str]) -> Insert:
    key = ", ".join(f'"{column.name}"' for column in table.primary_key)
    changes = ", ".join(f'"{name}" = {value}' for name, value in values.items())
    return insert(table).ext(_OnConflict(f"({key}) DO UPDATE SET {changes}"))


class _OnConflict(SyntaxExtension, ClauseElement):
    """SQLAlchemy's own clause is bound to one dialect, and statements are built before one is."""

    _traverse_internals = [("action", InternalTraversal.dp_string)]  # noqa: RUF012

    def __init__(self, action: str) -> None:
        self.action = action

    def apply_to_insert(self, insert_stmt: Insert) -> None:
        insert_stmt.apply_syntax_extension_point(self.append_replacing_same_type, "post_values")


@compiles(_OnConflict)
def _written(clause: _OnConflict, *_: Any, **__: Any) -> str:
    return f"ON CONFLICT {clause.action}"
