"""Opening the database for a command that must not create it, or a process that runs unattended."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory

from stillopen.store.database import Database, NoDatabaseError
from stillopen.store.outages import open_with_retries


@contextmanager
def open_without_creating(
    location: str, if_missing: Callable[[str], None] = lambda _: None
) -> Iterator[Database]:
    """If there is no database yet, an empty temporary one is opened in its place."""
    with ExitStack() as stack:
        try:
            db = Database(location, create=False)
        except NoDatabaseError as error:
            if_missing(str(error))
            db = Database(f"{stack.enter_context(TemporaryDirectory())}/empty.db")
        with db:
            yield db


def open_when_available(location: str) -> Database:
    """Waits a limited time for a database server that is starting or restarting."""
    return open_with_retries(lambda: Database(location))
