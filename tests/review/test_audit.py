"""The audit accepts every job that the closing rules closed, and reports any other."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import delete, update

from stillopen.model.closing import Evidence, JobState, Kind, step, unwatched_in
from stillopen.model.observations import Outcome
from stillopen.model.times import DAY, HOUR, MINUTE
from stillopen.review.findings import audit
from stillopen.review.findings.audit import lacking
from stillopen.service import repair, upkeep
from stillopen.sim.sites import CareerSite
from stillopen.sim.vendors import Greenhouse, Recruitee
from stillopen.store.checking.repair import Selection
from stillopen.store.tables import jobs, observations
from tests.review.helpers import findings, follow

STEPS = st.tuples(
    st.sampled_from([*Kind, *[Kind.ABSENT, Kind.PROBE] * 4]),
    st.sampled_from([0, MINUTE, 30 * MINUTE, 20 * HOUR, 3 * DAY]),
    st.sampled_from([*Outcome, *[Outcome.GONE] * 4]),
    st.booleans(),
    st.sampled_from([None, None, "in_incident", "own_trouble", "still_linked", "total_loss"]),
)


@settings(max_examples=200)
@given(st.lists(STEPS, min_size=4, max_size=14), st.booleans())
@pytest.mark.slow
def test_whatever_the_rules_close_passes(steps, trusted):
    at, unwatched, state, history, closed_at = 0.0, 0.0, JobState(), [], None
    for kind, gap, outcome, collapsed, flag in steps:
        at, unwatched = at + gap, unwatched + unwatched_in(gap, 18 * HOUR)
        facts = {"unwatched": unwatched} | ({flag: True} if flag else {})
        history.append(Evidence(kind, at, outcome, 30 * MINUTE, trusted, collapsed, **facts))
        state = step(state, history[-1])
        closed_at = (at if closed_at is None else closed_at) if state.closed else None
        assert not state.closed or lacking(history, closed_at) is None


def seen(kind, hours, outcome=Outcome.GONE, **flags):
    return Evidence(Kind(kind), hours * HOUR, outcome, 30 * MINUTE, **flags)


UNCLEAR = seen("probe", 1, Outcome.UNCLEAR)


@pytest.mark.parametrize(
    ("history", "lacks"),
    [
        ([], "no gone answer"),
        ([seen("omitted", 0), UNCLEAR, seen("no_listing", 2, Outcome.ERROR)], "no gone answer"),
        ([seen("absent", 0), seen("listed", 1), seen("probe", 2)], "only one"),
        ([seen("absent", 0), seen("probe", 1, Outcome.OPEN), seen("absent", 2)], "only one"),
        ([seen("absent", 0), seen("absent", 2)], "never probed"),
        ([seen("absent", 0), seen("omitted", 0.1), seen("probe", 0.4)], "30m after"),
        ([seen("probe", 0), seen("probe", 71)], "72h after"),
        ([seen("no_listing", 0), UNCLEAR, seen("no_listing", 71)], "72h after"),
        ([seen("absent", 0), UNCLEAR, seen("absent", 71, trusted_probe=True)], "72h after"),
        ([seen("absent", 0), UNCLEAR, seen("absent", 23, collapsed=True)], "24h after"),
        ([seen("absent", 0), UNCLEAR, seen("absent", 2, in_incident=True)], "incident"),
        ([seen("absent", 0), UNCLEAR, seen("absent", 2, own_trouble=True)], "own network"),
        ([seen("probe", 0), seen("omitted", 9), seen("probe", 9, still_linked=True)], "24h after"),
        ([seen("probe", 0), seen("omitted", 9), seen("probe", 9, total_loss=True)], "24h after"),
        ([seen("probe", 0), seen("probe", 96, unwatched=78 * HOUR)], "not confirmed gone"),
        ([seen("absent", 99.9), seen("probe", 100), seen("absent", 101)], "closed under 30m"),
    ],
)
def test_each_shortfall_is_named(history, lacks):
    assert lacks in lacking(history, 100 * HOUR)


@pytest.fixture
def closed(world):
    """Jobs closed by a probe, by listings, after an emptied board's hold, and on a career site."""
    greenhouse, recruitee = Greenhouse(world.web), Recruitee(world.web)
    site = CareerSite(world.web, "acme.example", "Cook", "Baker")
    follow(world, greenhouse, 1, jobs=2, prefix="probed")
    follow(world, recruitee, 1, jobs=2, prefix="listed")
    follow(world, recruitee, 1, prefix="emptied")
    world.add(site.url)
    world.sweep()
    for listed in (site.jobs, *greenhouse.boards.values(), *recruitee.boards.values()):
        listed.pop()
    world.sweep_after(5 * HOUR, 5 * HOUR, 20 * HOUR, 5 * HOUR, 5 * HOUR)
    assert len(world.jobs("closed")) == 4


def lose_probes(world):
    with world.db.exclusive() as conn:
        conn.execute(delete(observations).where(observations.c.outcome == "gone"))


@pytest.mark.engines("sqlite", "postgres")
@pytest.mark.slow
def test_lost_evidence_is_found(world, closed):
    assert not findings(world)
    lose_probes(world)

    [found] = findings(world)

    assert (found.kind, found.serious) == ("missing_evidence", True)
    ids = {job["id"] for job in found.facts["jobs"]}
    assert ids == {world.job(title)["id"] for title in ("Baker", "probed0 role 1")}


@pytest.mark.slow
def test_a_closed_job_that_its_board_lists_is_found(world, closed):
    with world.db.exclusive() as conn:
        listed = update(jobs).where(jobs.c.title == "listed0 role 0")
        conn.execute(listed.values(standing="closed", closed_at_ms=int(world.now() * 1000)))

    [found] = findings(world)

    assert [job["id"] for job in found.facts["jobs"]] == [world.job("listed0 role 0")["id"]]


@pytest.mark.slow
def test_thinning_raises_no_alarm(world, closed):
    before = len(world.rows("observations"))

    list(upkeep.thin(world.db, before=world.now()))

    assert len(world.rows("observations")) < before
    assert not findings(world)


@pytest.mark.slow
def test_nor_does_a_retraction_that_leaves_enough_later_evidence(world, closed):
    early = Selection("recruitee", outcome=Outcome.GONE, until=world.now() - 34 * HOUR)

    done = repair.retract(world.db, early, world.now, dry_run=False)

    assert done.observations
    assert "emptied0 role 0" in world.titles("closed")
    assert not findings(world, "missing_evidence")


@pytest.mark.slow
def test_old_jobs_are_audited_in_turn_and_a_fault_stays_found(world, closed, monkeypatch):
    monkeypatch.setattr(audit, "_OLDER_JOBS_AUDITED", 1)
    lose_probes(world)

    counts = [sum(each.facts["count"] for each in findings(world)) for _ in range(5)]

    assert counts == sorted(counts)
    assert counts[0] < counts[-2] == 2
