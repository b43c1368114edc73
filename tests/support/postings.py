"""A board whose postings are described and stored by the checker's own code, with no network."""

from sqlalchemy import select

from stillopen.enrich.describe import describe
from stillopen.model.boards import Board, Listing, Probe
from stillopen.model.jobs import Posting
from stillopen.model.observations import Observation, Outcome
from stillopen.model.schedule import Timing
from stillopen.model.times import HOUR
from stillopen.store.checking import boards
from stillopen.store.checking.recording import CheckContext, record_probe, record_reading
from stillopen.store.tables import jobs


class Site:
    def __init__(self, world, source="lever", key="acme", name="Acme", host=None):
        self.world, self.postings, self.tenant = world, {}, key.partition("/")[0]
        host = host or f"{self.tenant}.example"
        self.board = Board(
            source=source, key=key, host=host, url=f"https://{host}/{key}", name=name
        )
        self.follow()

    def follow(self):
        with self.world.db.exclusive() as conn:
            boards.add_boards(conn, [(self.board, self.board.source)], self.world.now())
            self.id, self.is_followed = boards.find_board(conn, self.board), True

    def unfollow(self):
        with self.world.db.exclusive() as conn:
            boards.remove_board(conn, self.id, self.world.now())
        self.is_followed = False

    def url(self, job_id):
        return f"{self.board.url}/{job_id}"

    def post(self, job_id, title, **stated):
        stated = {"url": self.url(job_id), **stated}
        self.postings[job_id] = Posting(external_id=job_id, title=title, **stated)
        return self

    def read(self):
        now, postings = self.world.now(), tuple(self.postings.values())
        contents = {each.external_id: describe(each, self.board, now) for each in postings}
        listing = Listing(url=self.board.url, status=200, postings=postings)
        self.world.db.transact(record_reading, self._check(), listing, contents)
        return self

    def drop(self, job_id):
        """The job goes missing once, which closes nothing."""
        del self.postings[job_id]
        self.read()

    def close(self, job_id):
        if job_id in self.postings:
            self.drop(job_id)
        self.world.wait(HOUR)
        self.read()
        with self.world.db.exclusive() as conn:
            this = (jobs.c.board_id == self.id, jobs.c.external_id == job_id)
            gone = Probe(Observation(Outcome.GONE, "http_404", "404"))
            record_probe(
                conn, self._check(), conn.scalar(select(jobs.c.id).where(*this)), gone, None
            )

    def _check(self):
        return CheckContext(self.id, self.world.now(), self.world.now(), Timing(), True)
