"""SQL helpers for both databases: upserts, planner hints and precompiled statements."""

from collections import namedtuple
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from operator import itemgetter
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
    Text,
    bindparam,
    insert,
    literal_column,
)
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql import SyntaxExtension
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.sql.visitors import InternalTraversal

AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]
Values = Mapping[str, Any]
_Convert = Callable[[Any], Any]


def as_namespaces(rows: Sequence[Any]) -> list[Any]:
    """Copies rows into plain objects, whose attributes can be changed."""
    names = rows[0]._fields if rows else ()
    copies = [SimpleNamespace() for _ in rows]
    for copy, row in zip(copies, rows, strict=True):
        copy.__dict__.update(zip(names, row, strict=True))
    return copies


@contextmanager
def larger_cache(conn: Connection) -> Iterator[None]:
    """For a write of thousands of rows, whose index pages would not fit SQLite's usual 2 MB."""
    if conn.dialect.name != "sqlite":
        yield
        return
    usual = conn.exec_driver_sql("PRAGMA cache_size").scalar_one()
    conn.exec_driver_sql("PRAGMA cache_size = -32000")
    try:
        yield
    finally:
        conn.exec_driver_sql(f"PRAGMA cache_size = {usual}")


def unindexed_number(column: ColumnElement[Any]) -> ColumnElement[Any]:
    """`column + 0`: the same value, but the query planner cannot use an index on the column."""
    return column + 0


def unindexed_text(column: ColumnElement[str]) -> ColumnElement[str]:
    """`column || ''`: the same text, but the query planner cannot use an index on the column."""
    return column.concat("")


def insert_or_ignore(table: Table) -> Insert:
    """An insert that does nothing if the row exists."""
    return insert(table).ext(_OnConflict("DO NOTHING"))


def insert_or_add(table: Table, *names: str) -> Insert:
    """An insert that, if the primary key exists, adds to the named columns instead."""
    return _insert_or_update(
        table, {name: f'"{table.name}"."{name}" + excluded."{name}"' for name in names}
    )


def upsert(table: Table) -> Insert:
    return _insert_or_update(
        table, {c.name: f'excluded."{c.name}"' for c in table.c if not c.primary_key}
    )


def _insert_or_update(table: Table, values: dict[str, str]) -> Insert:
    key = ", ".join(f'"{column.name}"' for column in table.primary_key)
    changes = ", ".join(f'"{name}" = {value}' for name, value in values.items())
    return insert(table).ext(_OnConflict(f"({key}) DO UPDATE SET {changes}"))


class _OnConflict(SyntaxExtension, ClauseElement):
    """An ON CONFLICT clause, which both databases spell the same way.

    SQLAlchemy's own belongs to one dialect, and our statements are built before that is known.
    """

    _traverse_internals = [("action", InternalTraversal.dp_string)]  # noqa: RUF012

    def __init__(self, action: str) -> None:
        self.action = action

    def apply_to_insert(self, insert_stmt: Insert) -> None:
        insert_stmt.apply_syntax_extension_point(self.append_replacing_same_type, "post_values")


@compiles(_OnConflict)
def _compile_on_conflict(clause: _OnConflict, *_: Any, **__: Any) -> str:
    return f"ON CONFLICT {clause.action}"


class AsList(FunctionElement[list[Any]]):
    """An aggregate that gives a column's values as one list. A query's lists share one order.

    SQLite's driver gives up the interpreter's lock at every row, and beside a busy thread it can
    wait milliseconds to get it back. One long value is therefore much quicker than many rows.
    """

    name, type, inherit_cache = "as_list", JSON(), True


@compiles(AsList)
def _compile_as_list(element: AsList, compiler: SQLCompiler, **options: Any) -> str:
    column = compiler.process(element.clauses, **options)
    if compiler.dialect.name == "sqlite":
        return f"json_group_array({column})"
    return f"coalesce(json_agg({column}), '[]')"


def is_among(column: ColumnElement[Any], parameter: str) -> ColumnElement[bool]:
    """`IN`, for a list of any length. It is bound as one value, which also makes it quicker."""
    return _IsAmong(column, bindparam(parameter, type_=JSON)).as_comparison(1, 2)


class _IsAmong(FunctionElement[bool]):
    name, inherit_cache = "is_among", True


@compiles(_IsAmong)
def _compile_is_among(element: _IsAmong, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(each, **options) for each in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each({values}))"
    kind = element.clauses.clauses[0].type.compile(compiler.dialect)
    return f"{column} = ANY(CAST(ARRAY(SELECT json_array_elements_text({values})) AS {kind}[]))"


def json_text(column: ColumnElement[Any], key: str) -> ColumnElement[str]:
    """A text in a JSON object. `key` is written into the statement, so that it can be prepared."""
    return _JsonText(column, literal_column(key))


class _JsonText(FunctionElement[str]):
    name, type, inherit_cache = "json_text", Text(), True


@compiles(_JsonText)
def _compile_json_text(element: _JsonText, compiler: SQLCompiler, **options: Any) -> str:
    column, key = (compiler.process(each, **options) for each in element.clauses)
    # SQLite has `->>` only from version 3.38.
    if compiler.dialect.name == "sqlite":
        return f"json_extract({column}, '$.{key}')"
    return f"({column} ->> '{key}')"


class Prepared:
    """A statement that is compiled once and then run directly on the database driver.

    It is for statements that run with every request, check or job, where SQLAlchemy's execution
    would cost several times as much as the query. An insert or update writes the columns named in
    its values. For an `IN` list, use `is_among`.
    """

    def __init__(self, statement: ClauseElement) -> None:
        self._statement = statement
        self._cache: dict[tuple[str, ...], _Compiled] = {}

    def rows(self, conn: Connection, values: Values) -> list[Any]:
        compiled = self._compiled(conn, values)
        found = compiled.execute(conn, compiled.parameters(values))
        return [compiled.row(each) for each in found]

    def first(self, conn: Connection, values: Values) -> Any:
        """None if there is no row."""
        rows = self.rows(conn, values)
        return rows[0] if rows else None

    def run(self, conn: Connection, values: Values) -> None:
        compiled = self._compiled(conn, values)
        compiled.execute(conn, compiled.parameters(values))

    def run_each(self, conn: Connection, rows: Sequence[Values]) -> None:
        """The rows must all have the same names."""
        if len(rows) == 1:
            self.run(conn, rows[0])
        elif rows:
            compiled = self._compiled(conn, rows[0])
            compiled.execute_each(conn, [compiled.parameters(values) for values in rows])

    def run_columns(
        self, conn: Connection, columns: Mapping[str, Sequence[Any]], shared: Mapping[str, Any] = {}
    ) -> None:
        """Like `run_each`, but quicker. Each column has a value for every row."""
        if count := len(next(iter(columns.values()))):
            compiled = self._compiled(conn, {**shared, **columns})
            compiled.execute_each(conn, compiled.parameter_rows(columns, shared, count))

    def _compiled(self, conn: Connection, values: Values) -> "_Compiled":
        key = (conn.dialect.name, *values)
        if (compiled := self._cache.get(key)) is None:
            compiled = self._cache[key] = _Compiled(self._statement, conn.dialect, list(values))
        return compiled


class _Compiled:
    """A statement compiled for one dialect and one set of parameter names."""

    def __init__(self, statement: ClauseElement, dialect: Dialect, names: list[str]) -> None:
        compiled = cast(SQLCompiler, statement.compile(dialect=dialect, column_keys=names))
        self._sql, order = compiled.string, compiled.positiontup
        self._in_order = None if order is None else _getter_of(order)
        self._error: type[Exception] = dialect.loaded_dbapi.Error
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        self._constants = {name: bind.value for name, bind in binds.items() if not bind.required}
        self._bind_processors = [
            (name, convert)
            for name, bind in binds.items()
            if isinstance(bind.type, JSON)
            and (convert := bind.type.dialect_impl(dialect).bind_processor(dialect))
        ]
        columns = getattr(statement, "exported_columns", ())
        labels = [getattr(column, "name", "") for column in columns]
        self._has_rows = bool(labels)
        self._make_row: _Convert = namedtuple("Row", labels, rename=True)._make  # type: ignore[attr-defined]
        self._result_processors = [
            (position, convert)
            for position, column in enumerate(columns)
            if isinstance(column.type, JSON | Boolean)
            and (convert := column.type.dialect_impl(dialect).result_processor(dialect, None))
        ]

    def parameters(self, values: Values) -> Any:
        named = {**self._constants, **values}
        for name, convert in self._bind_processors:
            named[name] = convert(named[name])
        return self._in_order(named) if self._in_order else named

    def parameter_rows(
        self, columns: Mapping[str, Sequence[Any]], shared: Values, count: int
    ) -> list[Any]:
        same, each = {**self._constants, **shared}, dict(columns)
        for name, convert in self._bind_processors:
            if name in each:
                each[name] = [convert(value) for value in each[name]]
            else:
                same[name] = convert(same[name])
        named = {name: [value] * count for name, value in same.items()} | each
        if self._in_order:
            return list(zip(*self._in_order(named), strict=True))
        return [dict(zip(named, row, strict=True)) for row in zip(*named.values(), strict=True)]

    def execute(self, conn: Connection, parameters: Any) -> list[Any]:
        driver: Any = conn.connection.dbapi_connection
        try:
            cursor = driver.execute(self._sql, parameters)
            return cursor.fetchall() if self._has_rows else []
        except self._error as error:
            raise DBAPIError.instance(self._sql, None, error, self._error) from error

    def execute_each(self, conn: Connection, parameters: list[Any]) -> None:
        driver: Any = conn.connection.dbapi_connection
        try:
            driver.cursor().executemany(self._sql, parameters)
        except self._error as error:
            raise DBAPIError.instance(self._sql, None, error, self._error) from error

    def row(self, values: Any) -> Any:
        if self._result_processors:
            values = list(values)
            for position, convert in self._result_processors:
                if (value := values[position]) is not None:
                    values[position] = convert(value)
        return self._make_row(values)


def _getter_of(names: Sequence[str]) -> Callable[[Values], Sequence[Any]]:
    # Given one name, `itemgetter` would return the bare value.
    return itemgetter(*names) if len(names) > 1 else lambda values: [values[n] for n in names]
