"""Admitting callers, and counting what they use.

Whatever a limit depends on is counted in the database before the answer, so limits hold across
processes. The rest is written afterwards, so that a key without limits never waits for a writer.
"""

import math
import threading
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection

from stillopen.model.errors import StillopenError
from stillopen.model.quotas import Limits, Meter, Scope, overdrawn, resets_at
from stillopen.model.times import Clock, format_time
from stillopen.store import keys, usage
from stillopen.store.database import Database, UnavailableError

ONE_REQUEST = {Meter.MINUTE: 1, Meter.DAY: 1}
SIGNED_UP = "sign-up"
"""Begins the name of a stranger's key, so that it cannot pass for one of the operator's own."""


class InvalidKeyError(StillopenError):
    pass


class ScopeError(StillopenError):
    pass


class LimitError(StillopenError):
    def __init__(self, meter: Meter, limit: int, used: int, now: float) -> None:
        self.meter, self.limit, self.used = meter, limit, used
        self.resets_at = resets_at(meter, now)
        self.retry_after = math.ceil(self.resets_at - now)
        unit = "jobs" if meter is Meter.MONTH else "requests"
        super().__init__(
            f"the limit of {limit:,} {unit} a {meter} is reached; "
            f"it resets at {format_time(self.resets_at)}"
        )


def key_of(db: Database, secret: str | None) -> keys.ApiKey:
    """It is read every time, so revoking works at once."""
    if not secret:
        raise InvalidKeyError("send `Authorization: Bearer <key>`")
    with db.reading() as conn:
        key = keys.authenticate(conn, secret)
    if key is None:
        raise InvalidKeyError("unknown or revoked key")
    return key


class Doorkeeper:
    """One for each server. Safe to share between threads."""

    def __init__(self, db: Database, clock: Clock) -> None:
        self.db, self.clock = db, clock
        self._unwritten: Counter[usage.Window] = Counter()
        self._counting, self._flushing = threading.Lock(), threading.Lock()
        # Threads that met at the database's own lock would sleep and poll for it.
        self._writing = threading.Lock()

    def admit(self, secret: str | None, scope: Scope = Scope.READ) -> "Access":
        """Counts one request."""
        key = key_of(self.db, secret)
        if scope is Scope.ADMIN and key.scope is not Scope.ADMIN:
            raise ScopeError("this needs an admin key: `stillopen keys create NAME --scope admin`")
        access = Access(self, key, Counter())
        access.used = self.spend(access.who, key.limits, ONE_REQUEST)
        return access

    def spend(self, who: str, limits: Limits, more: Mapping[Meter, int]) -> Counter[Meter]:
        """Returns what is used of the limits by now, or raises `LimitError` and counts nothing."""
        now, used = self.clock(), Counter[Meter]()
        if limits != Limits():
            # A caller who is over a limit is turned away without taking the write lock.
            with self.db.reading() as conn:
                used = usage.used_by(conn, who, now)
            _refuse_excess(limits, used, more, now)
        if all(limits.of(meter) is None for meter in more):
            with self._counting:
                self._unwritten.update(_in_windows(who, more, now))
            return used
        with self._writing:
            return self.db.transact(_count, who, limits, more, self.clock)

    def used_by(self, who: str) -> Counter[Meter]:
        """Also of what has no limit."""
        now = self.clock()
        with self._writing, self.db.reading() as conn, self._counting:
            unwritten = {
                meter: self._unwritten[who, meter, resets_at(meter, now)] for meter in Meter
            }
            return usage.used_by(conn, who, now) + Counter(unwritten)

    def flush(self) -> None:
        """After an answer. If another thread is at it, that one writes ours too."""
        while self._unwritten and self._flushing.acquire(blocking=False):
            try:
                self._write_unwritten()
            except UnavailableError:
                return  # They are kept for the next time.
            finally:
                self._flushing.release()

    def _write_unwritten(self) -> None:
        with self._writing:
            with self._counting:
                amounts = self._unwritten.copy()
            self.db.transact(usage.add, amounts, self.clock())
            with self._counting:
                self._unwritten -= amounts


@dataclass(slots=True)
class Access:
    """One admitted request."""

    doorkeeper: Doorkeeper
    key: keys.ApiKey
    used: Counter[Meter]
    """Up to date only where the key has a limit."""
    charged: int = 0

    @property
    def who(self) -> str:
        return f"key:{self.key.id}"

    @property
    def remaining(self) -> int | None:
        """Jobs left of the month's allowance, if there is one."""
        allowance = self.key.limits.per_month
        return None if allowance is None else max(allowance - self.used[Meter.MONTH], 0)

    def allowed(self, jobs: int) -> int:
        """Cut to what is left of the allowance. Raises `LimitError` if nothing is."""
        _refuse_excess(self.key.limits, self.used, {Meter.MONTH: 1}, self.doorkeeper.clock())
        return min(jobs, self.remaining or jobs)

    def charge(self, jobs: int) -> None:
        """Before serving them. Raises `LimitError` if they do not fit into the allowance."""
        if jobs:
            self.used = self.doorkeeper.spend(self.who, self.key.limits, {Meter.MONTH: jobs})
            self.charged += jobs


def _count(
    conn: Connection, who: str, limits: Limits, more: Mapping[Meter, int], clock: Clock
) -> Counter[Meter]:
    # Counted first, so that other processes wait for these rows. A refusal undoes it.
    now = clock()
    usage.add(conn, _in_windows(who, more, now), now)
    used = usage.used_by(conn, who, now)
    _refuse_excess(limits, used - Counter(more), more, now)
    return used


def _in_windows(who: str, more: Mapping[Meter, int], now: float) -> dict[usage.Window, int]:
    return {(who, meter, resets_at(meter, now)): amount for meter, amount in more.items()}


def _refuse_excess(
    limits: Limits, used: Counter[Meter], more: Mapping[Meter, int], now: float
) -> None:
    if meter := overdrawn(limits, used, more):
        raise LimitError(meter, limits.of(meter) or 0, used[meter], now)
