"""Which of a board's old answers can go without any job's state or story changing.

A board's own answers are one stream, and each job's probes another. Only the inside of a run of
like answers in one stream goes, and the next answer that stays counts for it, so the counters
still add up. A run ends wherever a job's course turns, which takes a replay to find: of a hundred
like listings, one may be the one that closes a job.
"""

from bisect import bisect_right
from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field, replace

from stillopen.model.closing import Evidence, JobState, Kind, step


@dataclass(frozen=True, slots=True)
class StoredObservation:
    number: int
    group_key: Hashable
    """Equal for answers that differ only in their time and wording."""
    times: int = 1


@dataclass(frozen=True, slots=True)
class JobHistory:
    """One job's evidence, from its start or from a listing that held it."""

    start: int
    probes: Sequence[StoredObservation]
    evidence: Sequence[tuple[int, Evidence]]
    """The board's answers and its own, by number and without the void ones."""
    deadline: float | None = None


@dataclass(slots=True)
class Thinning:
    dropped: set[int] = field(default_factory=set)
    times: dict[int, int] = field(default_factory=dict)
    """The new count of each answer that takes over from dropped ones."""


@dataclass(slots=True)
class _Replay:
    turns: dict[int, JobState] = field(default_factory=dict)
    """The state after each answer that changed the job's course."""
    leans_on: dict[int, int] = field(default_factory=dict)
    """For a probe, the board's last answer before it that had any effect, such as its control."""
    end: JobState = field(default_factory=JobState)


def plan(
    reads: Sequence[StoredObservation], courses: Sequence[JobHistory], pinned: Set[int]
) -> Thinning:
    """`courses` must hold every job that `reads` can turn. The `pinned` answers stay."""
    replays = [_replay(course.evidence, course.deadline) for course in courses]
    thinning = _plan(reads, courses, replays, set(pinned))
    # Jobs close on this, so it is checked. A clock that was set back can break the reasoning.
    while upset := [
        course
        for course, before in zip(courses, replays, strict=True)
        if not _ends_alike(course, before, thinning)
    ]:
        pinned = {*pinned, *(number for course in upset for number, _ in course.evidence)}
        thinning = _plan(reads, courses, replays, pinned)
    return thinning


def _plan(
    reads: Sequence[StoredObservation],
    courses: Sequence[JobHistory],
    replays: Sequence[_Replay],
    pinned: Set[int],
) -> Thinning:
    thinning, breaks, kept = Thinning(), set(pinned), set(pinned)
    for course, replayed in zip(courses, replays, strict=True):
        _thin(course.probes, sorted(replayed.turns), pinned, thinning)
        # Answers from before a job was known must not be counted for it.
        breaks |= {course.start, *replayed.turns}
        kept |= {read for probe, read in replayed.leans_on.items() if probe not in thinning.dropped}
    _thin(reads, sorted(breaks), kept, thinning)
    return thinning


def _thin(
    stream: Sequence[StoredObservation], breaks: Sequence[int], kept: Set[int], into: Thinning
) -> None:
    """A run also ends at each of the `breaks`, whether that is in this stream or between."""
    carried = 0
    for index, answer in enumerate(stream):
        if 0 < index < len(stream) - 1 and answer.number not in kept:
            before, after = stream[index - 1], stream[index + 1]
            unbroken = bisect_right(breaks, before.number) == bisect_right(breaks, after.number)
            if unbroken and before.group_key == answer.group_key == after.group_key:
                into.dropped.add(answer.number)
                carried += answer.times
                continue
        if carried:
            into.times[answer.number], carried = answer.times + carried, 0


def _replay(evidence: Iterable[tuple[int, Evidence]], deadline: float | None) -> _Replay:
    replayed, state, last_read = _Replay(), JobState(), None
    for number, piece in evidence:
        before, state = state, step(state, piece, deadline)
        if _standing(before) != _standing(state):
            replayed.turns[number] = state
        if piece.kind is not Kind.PROBE:
            last_read = number if state != before else last_read
        elif last_read is not None:
            replayed.leans_on[number] = last_read
    replayed.end = state
    return replayed


def _standing(state: JobState) -> tuple[object, ...]:
    """All of a state but the counts and times that every repeated answer moves."""
    return (
        state.first_missed_at,
        state.doubted_since,
        state.probed_at is None,
        state.absent,
        state.unlisted,
        state.own_word,
        state.hold,
        state.released,
        state.closed_reason,
    )


def _ends_alike(course: JobHistory, before: _Replay, thinning: Thinning) -> bool:
    after = _replay(_left_of(course, thinning), course.deadline)
    return (after.turns, after.end) == (before.turns, before.end)


def _left_of(course: JobHistory, thinning: Thinning) -> Iterator[tuple[int, Evidence]]:
    for number, piece in course.evidence:
        if number in thinning.times:
            yield number, replace(piece, times=thinning.times[number])
        elif number not in thinning.dropped:
            yield number, piece
