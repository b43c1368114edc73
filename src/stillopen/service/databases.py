"""Opening the database for a dry run, or for a process that runs unattended."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from stillopen.store.database import Database
from stillopen.store.engines.locations import is_missing_file
from stillopen.store.outages import open_with_retries


@contextmanager
def open_without_creating(location: str) -> Iterator[Database]:
    """If the file does not exist, an empty temporary database is opened in its place."""
    if is_missing_file(location):
        with TemporaryDirectory() as folder, Database(f"{folder}/empty.db") as db:
            yield db
    else:
        with Database(location) as db:
            yield db


def open_when_available(location: str) -> Database:
    """Waits a limited time for a database server that is starting or restarting."""
    return open_with_retries(lambda: Database(location))
