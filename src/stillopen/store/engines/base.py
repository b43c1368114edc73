"""What `store.database` needs of either database."""

from abc import ABC, abstractmethod
from enum import Enum, auto
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from stillopen.model.errors import StorageError

LONGEST_WAIT = 60.0
"""The longest wait for a lock, in seconds."""
JSON_CODEC: dict[str, Any] = {
    "json_serializer": lambda value: msgspec.json.encode(value).decode(),
    "json_deserializer": msgspec.json.decode,
}


class Mode(Enum):
    """The kinds of transaction."""

    READ = auto()
    WRITE = auto()
    EXCLUSIVE = auto()
    EXCLUSIVE_FOR_LONG = auto()
    MIGRATE = auto()


class RetryReason(Enum):
    """Why a transaction failed that may succeed if it is run again."""

    LOCKED = auto()
    CONFLICT = auto()
    DISCONNECTED = auto()
    NO_DESCRIPTORS = auto()


class LoopConnection:
    """The event loop's own connection. It hardly waits for a lock."""

    __slots__ = ("begin", "conn", "driver")

    def __init__(self, conn: Connection, begin: str) -> None:
        self.conn = conn
        self.driver: Any = conn.connection.driver_connection
        self.begin = begin
        # SQLAlchemy's transaction stays open. Real ones run on the driver, which costs far less.
        conn.begin()


class Engine(ABC):
    name: str
    """Safe to print."""
    path: Path | None = None
    url: str | None = None
    one_writer: bool

    @abstractmethod
    def begin(self, mode: Mode, disconnections: int = 0) -> Connection:
        """A connection on which the transaction has begun. Closing it undoes what is uncommitted.

        `disconnections` counts the earlier attempts at this transaction that were cut off.
        """

    @abstractmethod
    def open_loop_connection(self) -> LoopConnection: ...

    @abstractmethod
    def retry_reason(self, error: BaseException) -> RetryReason | None: ...

    @abstractmethod
    def explain(self, error: BaseException) -> StorageError | None:
        """None for a fault of the program's own."""

    @abstractmethod
    def clock(self) -> float: ...

    def set_clock(self, conn: Connection) -> None:  # noqa: B027
        """Needed only where the database may be on another machine."""

    def adopt(self) -> None:  # noqa: B027
        """Sets up the database, once it is known to belong to stillopen."""

    @abstractmethod
    def close(self) -> None: ...


def driver_error(error: BaseException) -> BaseException:
    """Statements run through SQLAlchemy, which wraps errors, or straight on the driver."""
    return error.orig if isinstance(error, DBAPIError) and error.orig else error
