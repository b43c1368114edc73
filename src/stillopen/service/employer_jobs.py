"""Updates the jobs of employers that were renamed, merged or tagged."""

from collections.abc import Iterator

from stillopen.model.times import Clock
from stillopen.store.database import Database
from stillopen.store.employers import updating
from stillopen.util import batches

_EMPLOYERS_AT_ONCE = 200


def update_jobs(db: Database, clock: Clock) -> int:
    """Brings all jobs into line with their employers. Returns how many needed it."""
    return sum(updating_steps(db, clock))


def updating_steps(db: Database, clock: Clock) -> Iterator[int]:
    """Each step is one short transaction, so the checker and the API carry on meanwhile."""
    while True:
        with db.reading() as conn:
            changed = updating.pending(conn, _EMPLOYERS_AT_ONCE)
            job_ids = [job for each in changed for job in updating.outdated_jobs(conn, each)]
            others = {job for each in changed for job in updating.jobs_to_announce(conn, each)}
        if not changed:
            return
        for batch in batches(job_ids, updating.BATCH_SIZE):
            db.transact(updating.update_jobs, batch, clock())
            yield len(batch)
        for batch in batches(sorted(others), updating.BATCH_SIZE):
            db.transact(updating.announce, batch, clock())
            yield 0
        db.transact(updating.finish, changed)
