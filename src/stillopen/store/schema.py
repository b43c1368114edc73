"""Creates and migrates the schema. Alembic is slow to import, so it loads only when needed."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from sqlalchemy import Connection, inspect

from stillopen.model.errors import BadInputError
from stillopen.store.tables import metadata

_FOLDER = Path(__file__).with_name("migrations")
REVISIONS = tuple(sorted(file.name[:4] for file in (_FOLDER / "versions").glob("[0-9]*.py")))
VERSION_TABLE = "stillopen_version"

_COLUMNS_WITH_DEFAULT_COLLATION = """
    SELECT table_name, column_name FROM information_schema.columns
    WHERE table_schema = current_schema() AND data_type = 'text' AND collation_name IS NULL
"""


def is_current(conn: Connection, name: str) -> bool:
    return _revision(conn, name) == REVISIONS[-1]


def is_blank(conn: Connection) -> bool:
    return not inspect(conn).get_table_names()


def migration(name: str) -> Callable[[Connection], None]:
    """Returns the function that migrates. Run it under a lock, as processes may start together."""
    from alembic import command
    from alembic.config import Config

    from stillopen.store import reindexing
    from stillopen.store.search import indexing

    def migrate(conn: Connection) -> None:
        if is_current(conn, name):
            return
        config = Config(attributes={"connection": conn})
        config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
        command.upgrade(config, "head")
        if conn.dialect.name == "postgresql":
            _order_text_by_bytes(conn)
        indexing.catch_up(conn)
        reindexing.plan(conn)

    return migrate


def _order_text_by_bytes(conn: Connection) -> None:
    """Makes text sort by bytes in any locale, as in SQLite. Cursors and id ranges rely on that."""
    changes = defaultdict(list)
    for table, column in conn.exec_driver_sql(_COLUMNS_WITH_DEFAULT_COLLATION):
        if table in metadata.tables:
            changes[table].append(f'ALTER "{column}" TYPE text COLLATE "C"')
    for table, columns in changes.items():
        conn.exec_driver_sql(f'ALTER TABLE "{table}" {", ".join(columns)}')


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
