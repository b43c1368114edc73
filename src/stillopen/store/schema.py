"""Creates and migrates the schema. Alembic is slow to import, so it loads only when needed."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from sqlalchemy import Connection, inspect

from stillopen.model.errors import BadInputError
from stillopen.store import indexing

_FOLDER = Path(__file__).with_name("migrations")
REVISIONS = tuple(sorted(file.name[:4] for file in (_FOLDER / "versions").glob("[0-9]*.py")))
VERSION_TABLE = "stillopen_version"

Transaction = Callable[[], AbstractContextManager[Connection]]


def bring_up_to_date(reading: Transaction, writing: Transaction, name: str) -> None:
    with reading() as conn:
        if _revision(conn, name) == REVISIONS[-1]:
            return

    from alembic import command
    from alembic.config import Config

    # Under the write lock, so that processes starting together migrate once.
    with writing() as conn:
        config = Config(attributes={"connection": conn})
        config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
        command.upgrade(config, "head")
        indexing.catch_up(conn)


def _revision(conn: Connection, name: str) -> str | None:
    tables = inspect(conn).get_table_names()
    if not tables:
        return None
    if VERSION_TABLE not in tables:
        raise BadInputError(f"the database {name} belongs to another program")
    revision = str(conn.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar())
    if revision not in REVISIONS:
        raise BadInputError(f"the database {name} was written by a newer stillopen; upgrade it")
    return revision
