"""Which boards make up each employer: a board alone, or a site with the boards found on it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from sqlalchemy import Connection, func, select

from stillopen.model.jobs import Standing
from stillopen.model.symptoms import Link
from stillopen.store.reports.freshness import BOARD_NAME, followed
from stillopen.store.reports.lanes import has_employer, has_words
from stillopen.store.tables import boards, discoveries, employers, has_standing, jobs
from stillopen.util import batches


class Families:
    """An employer goes by the id of its first board, which no followed site leads to."""

    def __init__(self, links: Sequence[Link]) -> None:
        self._from: defaultdict[int, list[Link]] = defaultdict(list)
        self._to: defaultdict[int, list[Link]] = defaultdict(list)
        for link in links:
            self._from[link.site_id].append(link)
            self._to[link.board_id].append(link)
        self.found = set(self._to)
        """The boards that are part of another's employer."""
        # Of sites that only point to each other, the oldest stands for the employer.
        for board_id in sorted(self.found & self._from.keys()):
            if not self.employers_of(board_id):
                self.found.discard(board_id)

    def employers_of(self, board_id: int) -> set[int]:
        """Two sites can point to one board."""
        seen, todo = {board_id}, [board_id]
        while todo:
            sites = {link.site_id for link in self.links_to(todo.pop())} - seen
            seen |= sites
            todo += sites
        return seen - self.found

    def links_to(self, board_id: int) -> Sequence[Link]:
        return self._to.get(board_id, ())

    def links_from(self, employer_id: int) -> Iterator[Link]:
        """One link for each of its other boards, after the link to the site that has it."""
        seen, todo = {employer_id}, [employer_id]
        while todo:
            for link in self._from.get(todo.pop(), ()):
                if link.board_id not in seen:
                    seen.add(link.board_id)
                    todo.append(link.board_id)
                    yield link

    def in_use(self, employer_id: int) -> set[int]:
        """The boards that its site points to now, and that lead to no others."""
        links = self._from.get(employer_id, ())
        return {x.board_id for x in links if x.is_current and x.board_id not in self._from}

    def is_alone(self, board_id: int) -> bool:
        return board_id not in self._from and board_id not in self._to


def families(conn: Connection) -> Families:
    removed = select(boards.c.id).where(boards.c.removed_at.is_not(None))
    query = select(*(discoveries.c[name] for name in Link._fields)).where(
        discoveries.c.site_id.not_in(removed), discoveries.c.board_id.not_in(removed)
    )
    rows = conn.execute(query.order_by(discoveries.c.site_id, discoveries.c.board_id))
    return Families([Link(*row) for row in rows])


def count_boards(conn: Connection) -> int:
    return conn.execute(select(func.count()).where(followed(None))).scalar_one()


def count_unread(conn: Connection) -> int:
    is_unread = boards.c.read_at.is_(None) & boards.c.read_due_at.is_not(None)
    return conn.execute(select(func.count()).where(followed(None), is_unread)).scalar_one()


def board_ids(conn: Connection, words: str = "") -> Sequence[int]:
    """The followed boards that have these words, in order of name."""
    query = select(boards.c.id).where(followed(None), has_words(words))
    return conn.scalars(query.order_by(func.lower(BOARD_NAME), boards.c.id)).all()


def named(conn: Connection, name: str) -> Sequence[int]:
    """The followed boards that have this name, or whose employer has."""
    wanted = func.lower(name)
    is_named = func.lower(BOARD_NAME) == wanted
    is_named |= has_employer(func.lower(employers.c.name) == wanted)
    query = select(boards.c.id).where(followed(None), is_named)
    return conn.scalars(query.order_by(boards.c.id)).all()


def is_followed(conn: Connection, board_id: int) -> bool:
    query = select(boards.c.id).where(followed(None), boards.c.id == board_id)
    return conn.scalar(query) is not None


def live_jobs(conn: Connection, board_ids: Collection[int]) -> dict[int, int]:
    query = select(jobs.c.board_id, func.count()).where(has_standing(Standing.LIVE))
    query = query.group_by(jobs.c.board_id)
    found = (conn.execute(query.where(jobs.c.board_id.in_(ids))) for ids in batches(board_ids))
    return {board_id: count for rows in found for board_id, count in rows}
