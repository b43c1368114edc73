"""Stored reviews."""

from collections.abc import Sequence
from dataclasses import asdict

from sqlalchemy import Connection, delete, insert, select

from stillopen.model.findings import Finding, Review, Topic
from stillopen.store.statements import AnyRow
from stillopen.store.tables import reviews

KEPT = 100


def save(conn: Connection, at: float, findings: Sequence[Finding]) -> Review:
    row = {"at": at, "findings": [asdict(finding) for finding in findings]}
    number = conn.execute(insert(reviews).returning(reviews.c.id), row).scalar_one()
    conn.execute(delete(reviews).where(reviews.c.id <= number - KEPT))
    return Review(number, at, tuple(findings))


def recent(conn: Connection, limit: int = KEPT) -> list[Review]:
    """The newest first."""
    query = select(reviews).order_by(reviews.c.id.desc()).limit(limit)
    return [_review(row) for row in conn.execute(query)]


def latest(conn: Connection) -> Review | None:
    return next(iter(recent(conn, 1)), None)


def _review(row: AnyRow) -> Review:
    findings = (Finding(**{**each, "kind": Topic(each["kind"])}) for each in row.findings)
    return Review(row.id, row.at, tuple(findings))
