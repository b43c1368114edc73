"""Diagnoses the boards and jobs that have missed the target."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection

from stillopen.model.diagnosis import diagnose_board, diagnose_job
from stillopen.model.problems import Diagnosis
from stillopen.model.symptoms import Conditions
from stillopen.store.reports import freshness, symptoms
from stillopen.store.reports.freshness import LateBoard


def of_jobs(
    conn: Connection, job_ids: Collection[int], conditions: Conditions
) -> dict[int, Diagnosis]:
    jobs = symptoms.of_jobs(conn, job_ids)
    boards = symptoms.of_boards(conn, {job.board_id for job in jobs.values()})
    return {key: diagnose_job(job, boards[job.board_id], conditions) for key, job in jobs.items()}


def of_boards(
    conn: Connection, late: Sequence[LateBoard], conditions: Conditions
) -> list[tuple[LateBoard, Diagnosis]]:
    """A board that is not overdue itself gets the diagnosis of its most overdue job."""
    boards = symptoms.of_boards(conn, [each.id for each in late if each.is_overdue])
    job_ids = {x.id: freshness.most_overdue_job(conn, x.id) for x in late if not x.is_overdue}
    jobs = of_jobs(conn, job_ids.values(), conditions)
    return [
        (x, diagnose_board(boards[x.id], conditions) if x.is_overdue else jobs[job_ids[x.id]])
        for x in late
    ]
