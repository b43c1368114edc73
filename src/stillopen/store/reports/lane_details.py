"""The penalty box, and one lane's boards and hosts a page at a time."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, literal, select

from stillopen.model.penalties import Penalty
from stillopen.model.standing import Standing
from stillopen.store.budgets import endpoint_key, lane_key
from stillopen.store.reports.freshness import BOARD_SINCE, followed, stands
from stillopen.store.statements import AnyRow
from stillopen.store.tables import boards, budgets, hosts, jobs

_PENALTY = ("strikes", "paused_until", "cause", "on_trial", "slowdown")


def penalties(conn: Connection, now: float) -> dict[str, Penalty]:
    """Of the lanes that are paused, on trial or not yet back at their full rate."""
    query = select(budgets.c.key, *(budgets.c[name] for name in _PENALTY)).where(
        (budgets.c.paused_until > now) | budgets.c.on_trial | (budgets.c.slowdown > 1)
    )
    return {
        key.removeprefix(lane_key("")): Penalty(**dict(zip(_PENALTY, values, strict=True)))
        for key, *values in conn.execute(query)
        if key.startswith(lane_key(""))
    }


def boards_of(conn: Connection, lane: str, words: str, offset: int, limit: int) -> Sequence[AnyRow]:
    """Those that are failing first, then the longest unverified. Each has its `live_jobs`."""
    order = (boards.c.failures == 0, BOARD_SINCE, boards.c.id)
    page = select(boards.c.id).where(followed(lane))
    if words:
        columns = (boards.c.url, boards.c.name, boards.c.company)
        text = sum((func.coalesce(each, "") + " " for each in columns), literal(""))
        page = page.where(text.icontains(words, autoescape=True))
    is_live = stands(Standing.LIVE)
    live = select(func.count()).where(jobs.c.board_id == boards.c.id, is_live).scalar_subquery()
    query = select(boards, live.label("live_jobs")).where(
        boards.c.id.in_(page.order_by(*order).offset(offset).limit(limit))
    )
    return conn.execute(query.order_by(*order)).all()


def hosts_of(conn: Connection, lane: str, limit: int) -> Sequence[AnyRow]:
    """Each has the `paused_until` of its endpoint, which another lane may have run into."""
    key = literal(endpoint_key("")) + hosts.c.endpoint
    query = select(hosts, budgets.c.paused_until).outerjoin_from(
        hosts, budgets, budgets.c.key == key
    )
    return conn.execute(query.where(hosts.c.lane == lane).order_by(hosts.c.host).limit(limit)).all()


def count_hosts(conn: Connection, lane: str) -> int:
    return conn.execute(select(func.count()).where(hosts.c.lane == lane)).scalar_one()


def board(conn: Connection, lane: str, url: str) -> AnyRow | None:
    query = select(boards).where(boards.c.lane == lane, boards.c.url == url)
    return conn.execute(query.order_by(boards.c.removed_at.is_not(None)).limit(1)).first()


def job_ids_of(conn: Connection, board_id: int, offset: int, limit: int) -> Sequence[int]:
    """Those in doubt first, then the other live ones, each newest first."""
    is_live = jobs.c.standing == Standing.LIVE.value
    order = (~is_live, ~(is_live & (jobs.c.gone > 0)), jobs.c.id.desc())
    query = select(jobs.c.id).where(jobs.c.board_id == board_id).order_by(*order)
    return conn.scalars(query.offset(offset).limit(limit)).all()
