"""Budgets and penalties, which every process shares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields

from sqlalchemy import Connection, bindparam, select

from stillopen.model.budget import Budget, Charge, Paused, Slot, Wait, reserve
from stillopen.model.penalties import Penalty
from stillopen.model.times import Clock
from stillopen.store.statements import AnyRow, upsert
from stillopen.store.tables import budgets

_PACE = [field.name for field in fields(Budget) if field.name != "penalty"]
_PENALTY = [field.name for field in fields(Penalty) if field.name != "refused_boards"]
_SELECT = select(*(budgets.c[name] for name in (*_PACE, *_PENALTY, "refused_boards", "key")))
_SELECT_SOME = _SELECT.where(budgets.c.key.in_(bindparam("keys", expanding=True)))
_UPSERT = upsert(budgets)


def lane_key(lane: str) -> str:
    return f"lane:{lane}"


def endpoint_key(endpoint: str) -> str:
    return f"endpoint:{endpoint}"


def host_key(host: str) -> str:
    return f"host:{host}"


def load(conn: Connection, keys: Sequence[str]) -> dict[str, Budget]:
    stored = {row.key: _budget(row) for row in conn.execute(_SELECT_SOME, {"keys": keys})}
    return {key: stored.get(key) or Budget() for key in keys}


def load_all(conn: Connection) -> dict[str, Budget]:
    return {row.key: _budget(row) for row in conn.execute(_SELECT)}


def take_slot(conn: Connection, charges: Sequence[Charge], clock: Clock) -> Slot | Wait | Paused:
    # The clock is read under the lock, or a slot could lie in the past.
    answer = reserve(load(conn, [charge.key for charge in charges]), charges, clock())
    if isinstance(answer, Slot):
        _save(conn, answer.budgets)
    return answer


def amend(conn: Connection, keys: Sequence[str], change: Callable[[Budget], Budget]) -> None:
    _save(conn, {key: change(budget) for key, budget in load(conn, keys).items()})


def _budget(row: AnyRow) -> Budget:
    *values, refused_boards, _ = tuple(row)
    penalty = dict(zip(_PENALTY, values[len(_PACE) :], strict=True))
    return Budget(
        **dict(zip(_PACE, values, strict=False)),
        penalty=Penalty(**penalty, refused_boards=tuple(refused_boards.split())),
    )


def _save(conn: Connection, changed: Mapping[str, Budget]) -> None:
    rows = [
        {
            "key": key,
            **{name: getattr(budget, name) for name in _PACE},
            **{name: getattr(budget.penalty, name) for name in _PENALTY},
            "refused_boards": " ".join(budget.penalty.refused_boards),
        }
        for key, budget in changed.items()
    ]
    conn.execute(_UPSERT, rows)
