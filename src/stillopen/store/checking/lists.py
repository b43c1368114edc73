"""Why each board is followed: which lists hold it, and whether it was added by hand."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Connection, delete, func, select, update

from stillopen.store.sql import AnyRow, insert_or_ignore, upsert
from stillopen.store.tables import boards, discoveries, list_entries
from stillopen.util import batches

_SAVE = upsert(list_entries)


def save(conn: Connection, entries: Iterable[tuple[int, str, str, str | None]]) -> None:
    """Each entry is a board's id, a list, and the URL and name that the list's row gives."""
    rows = {each[:2]: dict(zip(list_entries.c.keys(), each, strict=True)) for each in entries}
    for batch in batches(sorted(rows), 5000):
        conn.execute(_SAVE, [rows[key] for key in batch])


def sizes(conn: Connection) -> dict[str, int]:
    query = select(list_entries.c.list, func.count()).group_by(list_entries.c.list)
    return dict(conn.execute(query.order_by(list_entries.c.list)).all())


def entries_of(conn: Connection, name: str) -> Sequence[AnyRow]:
    query = select(list_entries).where(list_entries.c.list == name)
    return conn.execute(query.order_by(list_entries.c.board_id)).all()


def holding(conn: Connection, board_ids: Iterable[int]) -> defaultdict[int, list[str]]:
    """The lists that hold each of these boards, in order of name."""
    found = defaultdict(list)
    query = select(list_entries.c.board_id, list_entries.c.list).order_by(list_entries.c.list)
    for batch in batches(board_ids):
        for board_id, name in conn.execute(query.where(list_entries.c.board_id.in_(batch))):
            found[board_id].append(name)
    return found


def drop(conn: Connection, board_id: int, names: Collection[str]) -> None:
    entries = (list_entries.c.board_id == board_id, list_entries.c.list.in_(names))
    conn.execute(delete(list_entries).where(*entries))


def forget(conn: Connection, name: str) -> int:
    """Deletes a list. A board that no other list holds counts as added by hand from now on."""
    of_list = list_entries.c.list == name
    elsewhere = select(list_entries.c.board_id).where(list_entries.c.board_id == boards.c.id)
    only_here = (
        boards.c.id.in_(select(list_entries.c.board_id).where(of_list)),
        ~elsewhere.where(~of_list).exists(),
    )
    conn.execute(update(boards).where(*only_here).values(by_hand=True))
    return conn.execute(delete(list_entries).where(of_list)).rowcount


def hand_over(conn: Connection, old_id: int, new_id: int) -> None:
    """Whatever asked for the old board now asks for the one that replaces it."""
    entries = conn.execute(select(list_entries).where(list_entries.c.board_id == old_id))
    if rows := [{**row._asdict(), "board_id": new_id} for row in entries]:
        conn.execute(insert_or_ignore(list_entries), rows)
    if conn.scalar(select(boards.c.by_hand).where(boards.c.id == old_id)):
        conn.execute(update(boards).where(boards.c.id == new_id).values(by_hand=True))


def leave_to_sites(conn: Connection, board_id: int) -> None:
    """From now on the board is followed only through the sites that point to it."""
    pointing = (discoveries.c.board_id == board_id, discoveries.c.is_current)
    conn.execute(update(discoveries).where(*pointing).values(is_only_reason=True))
