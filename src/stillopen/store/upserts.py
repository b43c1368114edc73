"""Inserts that expect to meet a row with the same primary key."""

from sqlalchemy import Insert, Table
from sqlalchemy.dialects.sqlite import insert


def insert_unless_there(table: Table) -> Insert:
    return insert(table).on_conflict_do_nothing()


def insert_or_add(table: Table, *names: str) -> Insert:
    statement = insert(table)
    total = {name: table.c[name] + statement.excluded[name] for name in names}
    return statement.on_conflict_do_update(index_elements=table.primary_key, set_=total)
