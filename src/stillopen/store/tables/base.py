"""What all tables are built from."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    text,
)

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

# SQLite numbers rows itself only in a column declared as INTEGER.
Id = BigInteger().with_variant(Integer, "sqlite")
Json = JSON(none_as_null=True)


def required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def count(name: str) -> Column[Any]:
    return Column(name, BigInteger, nullable=False, server_default=text("0"))


def flag(name: str) -> Column[Any]:
    return Column(name, Boolean, nullable=False, server_default=text("false"))


def link(name: str, table: str, **options: Any) -> Column[Any]:
    return Column(name, Id, ForeignKey(f"{table}.id"), **{"nullable": False, **options})


def where_set(name: str, *columns: str) -> Index:
    """An index of just the rows whose last column has a value.

    It is partial on PostgreSQL too, but only the migrations say so: naming that dialect loads it.
    """
    where = text(f"{columns[-1]} IS NOT NULL")
    return Index(name, *columns, sqlite_where=where)
