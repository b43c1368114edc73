"""What the gate has learnt about hosts: why each is in its lane, and its robots.txt."""

from dataclasses import asdict, dataclass

from sqlalchemy import Connection, bindparam, select

from stillopen.store.statements import upsert
from stillopen.store.tables import hosts, robots

_SELECT_HOST = select(hosts).where(hosts.c.host == bindparam("host"))
_SELECT_ROBOTS = select(robots).where(robots.c.origin == bindparam("origin"))
_UPSERT_HOST = upsert(hosts)
_UPSERT_ROBOTS = upsert(robots)


@dataclass(frozen=True, slots=True)
class HostRecord:
    host: str
    lane: str
    why: str
    chain: list[str]
    addresses: list[str]
    endpoint: str | None


@dataclass(frozen=True, slots=True)
class RobotsCopy:
    rules: str
    fetched_at: float


def load_host(conn: Connection, host: str) -> HostRecord | None:
    row = conn.execute(_SELECT_HOST, {"host": host}).first()
    if row is None:
        return None
    return HostRecord(row.host, row.lane, row.why, row.chain, row.addresses, row.endpoint)


def save_host(conn: Connection, record: HostRecord, now: float) -> None:
    conn.execute(_UPSERT_HOST, {**asdict(record), "placed_at": now})


def load_robots(conn: Connection, origin: str) -> RobotsCopy | None:
    row = conn.execute(_SELECT_ROBOTS, {"origin": origin}).first()
    return None if row is None else RobotsCopy(row.rules, row.fetched_at)


def save_robots(conn: Connection, origin: str, copy: RobotsCopy) -> None:
    conn.execute(_UPSERT_ROBOTS, {"origin": origin, **asdict(copy)})
