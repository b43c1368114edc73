"""What each key, or each address without one, has used of its limits."""

from collections import Counter
from collections.abc import Mapping

from sqlalchemy import Connection, bindparam, delete, select

from stillopen.model.quotas import Meter
from stillopen.store.tables import usage
from stillopen.store.upserts import insert_or_add

Window = tuple[str, Meter, int]
"""Who, which limit, and when it resets."""

_USED = select(usage.c.meter, usage.c.used).where(
    usage.c.who == bindparam("who"), usage.c.resets_at > bindparam("now")
)
_FORGET = delete(usage).where(usage.c.resets_at <= bindparam("now"))
_ADD = insert_or_add(usage, "used")


def used_by(conn: Connection, who: str, now: float) -> Counter[Meter]:
    rows = conn.execute(_USED, {"who": who, "now": now})
    return Counter({Meter(meter): used for meter, used in rows})


def add(conn: Connection, amounts: Mapping[Window, int], now: float) -> None:
    """Locks these windows. Those that have ended are dropped, so no address outlasts its day."""
    conn.execute(_FORGET, {"now": now})
    rows = [
        {"who": who, "meter": meter, "resets_at": resets_at, "used": amount}
        for (who, meter, resets_at), amount in sorted(amounts.items())
        if resets_at > now
    ]
    if rows:
        conn.execute(_ADD, rows)
