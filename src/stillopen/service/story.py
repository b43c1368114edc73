"""Why a job stands as it does, told from its evidence."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection

from stillopen.model.closing import Evidence, JobState, Kind
from stillopen.model.errors import BadInputError
from stillopen.model.observations import Outcome
from stillopen.model.standing import Standing
from stillopen.model.times import format_time
from stillopen.service.lookup import job_id_at, job_id_of_caller
from stillopen.service.wording import CLOSED_BECAUSE, HELD_BECAUSE
from stillopen.store import evidence, incidents, job_lists, tracking
from stillopen.store.evidence import Entry
from stillopen.store.job_lists import JobRow
from stillopen.store.states import state_of


@dataclass(frozen=True, slots=True)
class Chapter:
    """One observation, or a run of like ones."""

    at: str
    last_at: str
    times: int
    kind: Kind
    outcome: Outcome | None
    rule: str
    says: str
    url: str | None
    status: int | None
    effect: str | None
    void: bool


@dataclass(frozen=True, slots=True)
class Story:
    id: str
    title: str
    company: str
    url: str
    status: str
    summary: str
    counters: dict[str, int]
    evidence: list[Chapter]


def tell(conn: Connection, job: JobRow, target: float, now: float) -> Story:
    return Story(
        id=job.public_id,
        title=job.title,
        company=job.company,
        url=job.url,
        status=job.standing,
        summary=_summary(conn, job, target, now),
        counters={name: getattr(job, name) for name in ("gone", "blocked", "error", "unclear")},
        evidence=_chapters(conn, job),
    )


def find(conn: Connection, name: str) -> JobRow:
    """By id, the start of one, slug, URL or the caller's own id."""
    row = job_lists.find_job(conn, name)
    if row is None and (job_id := job_id_of_caller(conn, name) or job_id_at(conn, name)):
        row = job_lists.find_job(conn, tracking.public_id_of(conn, job_id))
    if row is None:
        raise BadInputError(f"no job has the id, slug or URL {name!r}; see `stillopen jobs`")
    return row


def _chapters(conn: Connection, job: JobRow) -> list[Chapter]:
    told: list[Chapter] = []
    state = JobState()
    for entry, presence in evidence.history(conn, job.board_id, job.id):
        # Told as it was first understood, and then marked as retracted.
        piece = replace(entry, absences_voided_at=None).about(presence)
        void = entry.voided_at is not None or piece != entry.about(presence)
        before, state = state, entry.applied_to(state, presence, job.expires_at)
        if before.closed and state.closed and piece.kind is not Kind.PROBE:
            continue
        outcome, says = _reading_of(entry, piece, before)
        effect = _effect(before, state, piece)
        at = format_time(entry.at)
        chapter = Chapter(
            at,
            at,
            piece.times,
            piece.kind,
            outcome,
            entry.rule,
            says,
            entry.url,
            entry.status,
            effect,
            void,
        )
        last = told[-1] if told else None
        if last and not effect and not last.effect and (last.says, last.void) == (says, void):
            told[-1] = replace(last, last_at=at, times=last.times + piece.times)
        else:
            told.append(chapter)
    return told


def _summary(conn: Connection, job: JobRow, target: float, now: float) -> str:
    state = state_of(job)
    if state.closed_reason:
        when = format_time(job.closed_at_ms // 1000)
        return f"Closed at {when} ({state.closed_reason}): {CLOSED_BECAUSE[state.closed_reason]}."
    if job.standing == Standing.REMOVED:
        return "Withdrawn, not closed: it is no longer followed."
    verified = state.verified_at and f"Last seen open at {format_time(state.verified_at)}."
    sentences = ["Live.", verified or "It has not been seen open yet."]
    if job.standing == Standing.STALE:
        sentences.append("After 30 days unverified, it is off the default lists until seen again.")
    elif now - (state.verified_at or now) > target:
        sentences.append("It is unverified: that is longer ago than the target.")
    if state.hold and state.held_until:
        sentences.append(f"Held until {format_time(state.held_until)}: {HELD_BECAUSE[state.hold]}.")
    elif state.gone:
        sentences.append("It has been missed, and awaits a second look.")
    elif state.last_outcome not in (Outcome.OPEN, None):
        sentences.append("We could not check it since, which is no sign that it is gone.")
    if state.gone and (incident := incidents.current(conn, now).get(job.lane)):
        until = format_time(incident.ends_at)
        sentences.append(
            f"Lane {job.lane} is in an incident, and closes nothing until {until} at most."
        )
    return " ".join(sentences)


def _reading_of(entry: Entry, piece: Evidence, before: JobState) -> tuple[Outcome | None, str]:
    match piece.kind:
        case Kind.LISTED:
            return Outcome.OPEN, "On the board's list."
        case Kind.ABSENT if before.unlisted:
            return None, "Still not on the board's list, though its own address showed it."
        case Kind.ABSENT:
            return Outcome.GONE, "Missing from the board's complete list."
        case Kind.OMITTED:
            return None, "The board answered, without settling anything about this job."
        case Kind.NO_LISTING if piece.outcome is Outcome.GONE:
            return piece.outcome, f"The board itself is missing: {entry.detail}."
        case Kind.NO_LISTING:
            return piece.outcome, f"Could not read the board: {entry.detail}."
        case Kind.PROBE:
            return piece.outcome, f"Looked at the job's own address: {entry.detail}."
        case Kind.TRACKED | Kind.RELEASE | Kind.REPRIEVE:
            return None, entry.detail


def _effect(before: JobState, after: JobState, piece: Evidence) -> str | None:
    if after.closed_reason and not before.closed:
        return f"Closed ({after.closed_reason})."
    if before.closed and not after.closed:
        return "Reopened."
    if after.hold and after.hold is not before.hold:
        return f"Held: {HELD_BECAUSE[after.hold]}."
    if after.gone > before.gone and piece.in_incident:
        return "Not acted on: the lane was in an incident."
    if after.gone and not before.gone:
        return "One miss closes nothing."
    return None
