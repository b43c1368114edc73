"""Every request ever sent, by lane label.

The label is chosen as requests are counted. Chosen as they are read, naming a lane in the settings
would take its past out of `other`, and a counter would go down.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import asdict, fields

from sqlalchemy import Connection, select

from stillopen.model.labels import LaneLabels
from stillopen.model.traffic import Traffic
from stillopen.store.tables import traffic_totals
from stillopen.store.traffic import Key
from stillopen.store.upserts import insert_or_add

_NAMES = tuple(field.name for field in fields(Traffic))
_ADD = insert_or_add(traffic_totals, *_NAMES)


def add(conn: Connection, counted: Mapping[Key, Traffic], labels: LaneLabels) -> None:
    sums: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (lane, _, _), counts in counted.items():
        sums[labels.of(lane)].update(asdict(counts))
    # In order, so that two workers lock their rows in the same order.
    conn.execute(_ADD, [{"label": label, **sums[label]} for label in sorted(sums)])


def load(conn: Connection) -> dict[str, Traffic]:
    return {
        row.label: Traffic(**{name: getattr(row, name) for name in _NAMES})
        for row in conn.execute(select(traffic_totals))
    }
