"""Statement shapes that several queries need."""

from collections import namedtuple
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, cast

from sqlalchemy import (
    JSON,
    Boolean,
    ClauseElement,
    ColumnElement,
    Connection,
    Dialect,
    Insert,
    Row,
    Select,
    Table,
    insert,
)
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql import SyntaxExtension
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.visitors import InternalTraversal


def as_namespaces(rows: Sequence[Any]) -> list[Any]:
    """Copies rows into plain objects, whose attributes are much faster to read."""
    names = rows[0]._fields if rows else ()
    copies = [SimpleNamespace() for _ in rows]
    for copy, row in zip(copies, rows, strict=True):
        copy.__dict__.update(zip(names, row, strict=True))
    return copies


def unindexed_number(column: ColumnElement[Any]) -> ColumnElement[Any]:
    """`column + 0`: the same value, but the query planner cannot use an index on the column."""
    return column + 0


def unindexed_text(column: ColumnElement[str]) -> ColumnElement[str]:
    """`column || ''`: the same text, but the query planner cannot use an index on the column."""
    return column.concat("")


# Inserts that expect to meet a row with the same primary key. Both databases spell them alike.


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


AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]


# Statements that run for every request or check: compiled once, and run on the driver itself.
#
# Through SQLAlchemy's own execution each would cost several times what the database does.

Values = Mapping[str, Any]
_Convert = Callable[[Any], Any]


class Prepared:
    """An insert or update writes the columns that its values name. `IN` lists are not supported."""

    def __init__(self, statement: ClauseElement) -> None:
        self._statement = statement
        self._forms: dict[tuple[str, ...], _Form] = {}

    def rows(self, conn: Connection, values: Values) -> list[Any]:
        form = self._form(conn, values)
        found = form.execute(conn, form.parameters(values))
        return [form.row(each) for each in found]

    def first(self, conn: Connection, values: Values) -> Any:
        """None if there is no row."""
        rows = self.rows(conn, values)
        return rows[0] if rows else None

    def run(self, conn: Connection, values: Values) -> None:
        form = self._form(conn, values)
        form.execute(conn, form.parameters(values))

    def run_each(self, conn: Connection, rows: Sequence[Values]) -> None:
        for values in rows:
            self.run(conn, values)

    def _form(self, conn: Connection, values: Values) -> "_Form":
        key = (conn.dialect.name, *values)
        if (form := self._forms.get(key)) is None:
            form = self._forms[key] = _Form(self._statement, conn.dialect, list(values))
        return form


class _Form:
    """One statement for one dialect and one set of names."""

    def __init__(self, statement: ClauseElement, dialect: Dialect, names: list[str]) -> None:
        compiled = cast(SQLCompiler, statement.compile(dialect=dialect, column_keys=names))
        self._sql, self._order = compiled.string, compiled.positiontup
        self._error: type[Exception] = dialect.loaded_dbapi.Error
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        self._constants = {name: bind.value for name, bind in binds.items() if not bind.required}
        self._writers = [
            (name, convert)
            for name, bind in binds.items()
            if isinstance(bind.type, JSON)
            and (convert := bind.type.dialect_impl(dialect).bind_processor(dialect))
        ]
        columns = getattr(statement, "exported_columns", ())
        labels = [getattr(column, "name", "") for column in columns]
        self._has_rows = bool(labels)
        self._make: _Convert = namedtuple("Row", labels, rename=True)._make  # type: ignore[attr-defined]
        self._readers = [
            (position, convert)
            for position, column in enumerate(columns)
            if isinstance(column.type, JSON | Boolean)
            and (convert := column.type.dialect_impl(dialect).result_processor(dialect, None))
        ]

    def parameters(self, values: Values) -> Any:
        named = {**self._constants, **values}
        for name, convert in self._writers:
            named[name] = convert(named[name])
        return named if self._order is None else [named[name] for name in self._order]

    def execute(self, conn: Connection, parameters: Any) -> list[Any]:
        driver: Any = conn.connection.dbapi_connection
        try:
            cursor = driver.execute(self._sql, parameters)
            return cursor.fetchall() if self._has_rows else []
        except self._error as error:
            raise DBAPIError.instance(self._sql, None, error, self._error) from error

    def row(self, values: Any) -> Any:
        if self._readers:
            values = list(values)
            for position, convert in self._readers:
                values[position] = convert(values[position])
        return self._make(values)
