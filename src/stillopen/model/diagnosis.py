"""The one place that says what is wrong with a lane, a board, an employer or an overdue job.

Every command, page, metric and review shows what these functions return. They do no I/O.
"""

from collections.abc import Sequence

from stillopen.model.boards import MOST_PAGES_REFUSED, NEVER_COMPLETE, PAGES_FAILED, EmptySite
from stillopen.model.explanations import HELD_BECAUSE, OWN_TROUBLE
from stillopen.model.observations import Outcome
from stillopen.model.penalties import is_refusing, pace_of
from stillopen.model.problems import WAIT, Diagnosis, Problem, State, advice_for
from stillopen.model.symptoms import (
    BoardFacts,
    Conditions,
    FailingJobs,
    JobFacts,
    LaneFacts,
    Link,
    Look,
)
from stillopen.model.times import HOUR, FreshPeriod, format_duration, format_time, is_future
from stillopen.util import replace

SITE, TRACKED_PAGES = "site", "page"
"""The sources that read employers' own pages."""
PACES = ("paused", "on_trial", "slowed", "recovering", "ok")
"""The states of a lane, slowest first."""

# A server that worked gets this many tries before a person is called.
_PASSING_TRIES = 3
_REFUSING_FOR_LONG = HOUR
_BY_RULE = {
    "no_such_host": Problem.NO_SUCH_HOST,
    "dns_failed": Problem.DNS_FAILURE,
    "non_public_address": Problem.PRIVATE_ADDRESS,
    "tls": Problem.BAD_CERTIFICATE,
    "proxy": Problem.PROXY,
    "robots": Problem.ROBOTS_TXT,
    "bot_wall": Problem.BOT_WALL,
    "too_large": Problem.TOO_LARGE,
    "needs_javascript": Problem.NEEDS_JAVASCRIPT,
    "parked_domain": Problem.PARKED_DOMAIN,
    "unrecognised_page": Problem.UNRECOGNISED_PAGE,
    "not_read": Problem.VENDOR_NOT_READ,
    "elsewhere": Problem.POINTS_ELSEWHERE,
    "bug": Problem.BUG,
    "unknown_source": Problem.NEEDS_UPGRADE,
    "http_429": Problem.RATE_LIMITED,
    **dict.fromkeys(("sign_in", "http_401"), Problem.SIGN_IN),
    **dict.fromkeys(("timeout", "connect_timeout", "http_408"), Problem.TIMEOUT),
    **dict.fromkeys(("no_connection", "dropped", "stale_connection"), Problem.NO_CONNECTION),
    **dict.fromkeys(("redirect_loop", "bad_redirect", "bad_url"), Problem.BAD_REDIRECT),
    **dict.fromkeys(("moved_host", "other_board", "other_site"), Problem.MOVED),
    **dict.fromkeys(("malformed", "unreadable_rows", "not_html"), Problem.UNREADABLE),
    **dict.fromkeys(("redirected", "not_proof", "no_site"), Problem.BOARD_MISSING),
    **dict.fromkeys(("soft_404", "not_found_page", "not_found_route"), Problem.PAGE_MISSING),
}
_REFUSALS = (Problem.BOT_WALL, Problem.REFUSED)
# These pause a whole lane when they come from several boards in a row.
_OF_THE_SERVER = (*_REFUSALS, Problem.RATE_LIMITED, Problem.SERVER_ERROR, Problem.TIMEOUT)
_OFTEN_PASS = (*_OF_THE_SERVER[2:], Problem.DNS_FAILURE, Problem.NO_CONNECTION)
_NEVER_THE_NETWORK = (Problem.RATE_LIMITED, Problem.ROBOTS_TXT, Problem.BUG, Problem.NEEDS_UPGRADE)
_EMPTY_SITES = {
    EmptySite.NO_CAREERS_PAGE: (Problem.NO_CAREERS_PAGE, "No careers page was found on the site."),
    EmptySite.NO_JOBS_FOUND: (Problem.NO_JOBS_FOUND, "No job was found on its careers pages."),
}
_RUNNING = LaneFacts()
_URGENCY = list(State)


def diagnose_lane(name: str, conditions: Conditions) -> Diagnosis:
    return _stop(name, conditions) or _slowdown(name, conditions) or _working("It is running.")


def pace_of_lane(name: str, conditions: Conditions) -> str:
    """A lane counts as paused whatever stops it, be it another's pause or trials that all fail."""
    if _stop(name, conditions):
        return "paused"
    budget = conditions.lanes.get(name, _RUNNING).budget
    is_slowed = budget.asked_until > conditions.now and not budget.penalty.on_trial
    return "slowed" if is_slowed else pace_of(budget.penalty, conditions.now)


def diagnose_employer(
    boards: Sequence[BoardFacts], links: Sequence[Link], conditions: Conditions
) -> tuple[Diagnosis, BoardFacts]:
    """Returns the most urgent diagnosis of the boards that matter, and the board that it is of."""
    by_id = {board.id: board for board in boards}
    dropped, signposts = set[int](), set[int]()
    for link in links:
        site, board = by_id[link.site_id], by_id[link.board_id]
        # A board that the operator added matters until its jobs turn up elsewhere.
        is_spent = not board.has_jobs and (link.is_only_reason or site.has_jobs)
        if site.id in dropped or (not link.is_current and (site.points_to_boards or is_spent)):
            dropped.add(board.id)
        elif not site.has_jobs:
            # A site that only leads to its boards can fail without the loss of a job.
            signposts.add(site.id)
    chosen = [board for board in boards if board.id not in dropped | signposts]
    found = [(diagnose_board(board, conditions), board) for board in chosen]
    return min(
        found,
        key=lambda each: (_URGENCY.index(each[0].state), not each[0].problem, not each[1].has_jobs),
    )


def diagnose_board(board: BoardFacts, conditions: Conditions) -> Diagnosis:
    found = _failed_read(board, conditions) or _failing_pages(board, conditions)
    if found is None or found.state is State.WAITING:
        late = _late_read(board, conditions)
        # A failure that may pass explains nothing while nothing is there to try again.
        if late and (found is None or late.problem is Problem.NO_CHECKER):
            found = late
    found = found or _after_good_read(board)
    due_at = found.next_try_at or board.read_due_at
    return replace(found, next_try_at=_next_try(board, due_at, conditions))


def diagnose_job(job: JobFacts, board: BoardFacts, conditions: Conditions) -> Diagnosis:
    """Why a job has not been verified within the target."""
    due_at = board.read_due_at if job.shares_board_state else job.probe_due_at
    is_failing = job.look is not None and job.look.outcome not in (Outcome.OPEN, Outcome.GONE)
    if job.hold:
        found = _of(board, State.WAITING, Problem.HELD, f"It is held: {HELD_BECAUSE[job.hold]}.")
    elif job.look and is_failing:
        problem = _page_problem(job.look, board)
        summary = f"Its page cannot be checked: {job.look.detail}."
        found = _blame(board, problem, summary, conditions, is_passing=False)
    elif job.gone:
        found = _of(
            board, State.WAITING, Problem.MISSED, "It seems gone, and awaits a second look."
        )
    else:
        found = _failed_read(board, conditions) or _delay(board, job.since, conditions)
    next_try_at = _next_try(board, due_at or board.read_due_at, conditions)
    is_stalled = found.state is State.WAITING and (next_try_at or 0) < conditions.now
    if is_stalled and not conditions.checkers_running and found.problem is not Problem.CLOCK:
        found = _no_checker(board, conditions)
    return replace(found, since=found.since or job.since, next_try_at=next_try_at)


def problem_of(look: Look, *, at_vendor: bool) -> Problem:
    """What a look that did not show a board working comes down to. It knows every rule."""
    status, missing = look.status or 0, Problem.BOARD_MISSING if at_vendor else Problem.PAGE_MISSING
    if known := _BY_RULE.get(look.rule):
        return missing if known in (Problem.BOARD_MISSING, Problem.PAGE_MISSING) else known
    if look.outcome is Outcome.GONE or status in (404, 410):
        return missing
    if look.outcome is Outcome.BLOCKED:
        return Problem.RATE_LIMITED if status in (429, 503) else Problem.REFUSED
    if look.outcome is Outcome.ERROR:
        return Problem.REFUSED if 400 <= status < 500 else Problem.SERVER_ERROR
    return Problem.UNREADABLE if at_vendor else Problem.UNRECOGNISED_PAGE


# Lanes.
def _stop(name: str, conditions: Conditions, board: BoardFacts | None = None) -> Diagnosis | None:
    """What keeps a lane from being checked. With `board`, only the pauses that reach it count."""
    lane, now = conditions.lanes.get(name, _RUNNING), conditions.now
    penalty, since = lane.budget.penalty, lane.refused_since
    until = penalty.paused_until if penalty.paused_until > now else None
    if is_refusing(penalty, lane.budget.slot_at) and lane.own_trouble_since is None:
        has_lasted = lane.budget.slot_at - (since or now) >= _REFUSING_FOR_LONG
        state = State.NEEDS_YOU if has_lasted else State.WAITING
        summary = f"Lane {name} has had no good answer since it was paused for {penalty.cause}."
        trial_at = until if lane.due_at is None else max(lane.due_at, penalty.paused_until)
        return _of_lane(name, state, Problem.LANE_REFUSING, summary, since, trial_at)
    if until:
        summary = f"Lane {name} is paused until {format_time(until)}: {penalty.cause}."
        return _of_lane(name, State.WAITING, Problem.LANE_PAUSED, summary, since, until)
    pauses = lane.shared_pauses
    if reached := [each for each in pauses if board is None or each == board.endpoint]:
        endpoint = max(reached, key=lambda each: pauses[each].penalty.paused_until)
        budget = pauses[endpoint]
        until = budget.penalty.paused_until
        summary = (
            f"Lane {name} shares the server {endpoint}, which is paused until "
            f"{format_time(until)}: {budget.penalty.cause}."
        )
        return _of_lane(name, State.WAITING, Problem.SERVER_PAUSED, summary, budget.slot_at, until)
    return None


def _slowdown(name: str, conditions: Conditions) -> Diagnosis | None:
    lane = conditions.lanes.get(name, _RUNNING)
    budget, penalty = lane.budget, lane.budget.penalty
    if lane.own_trouble_since is not None:
        summary = f"Lane {name} fails, but {OWN_TROUBLE}."
        return _of_lane(name, State.NEEDS_YOU, Problem.OWN_NETWORK, summary, lane.own_trouble_since)
    if lane.incident:
        summary = (
            f"Many boards in lane {name} lost every job at once, so it closes nothing until they "
            f"recover, or until {format_time(lane.incident[1])}."
        )
        return _of_lane(name, State.NEEDS_YOU, Problem.INCIDENT, summary, lane.incident[0])
    if budget.asked_until > conditions.now:
        summary = (
            f"The RateLimit headers of lane {name} allow one request every "
            f"{format_duration(budget.asked_gap)}, until {format_time(budget.asked_until)}."
        )
        return _of_lane(name, State.WORKING, Problem.LANE_SLOWED, summary, None)
    if penalty.on_trial or penalty.slowdown > 1:
        pace = "one request at a time" if penalty.on_trial else f"{1 / penalty.slowdown:.0%} speed"
        summary = f"Lane {name} is back at {pace}, after a pause for {penalty.cause}."
        return _of_lane(name, State.WORKING, Problem.LANE_RECOVERING, summary, penalty.paused_until)
    return None


def _of_lane(
    name: str,
    state: State,
    problem: Problem,
    summary: str,
    since: float | None,
    until: float | None = None,
) -> Diagnosis:
    is_passing = problem is Problem.LANE_REFUSING and state is State.WAITING
    advice = WAIT if is_passing else advice_for(problem, lane=name)
    return Diagnosis(state, problem, summary, advice, since, until)


# Boards whose reads or pages fail.
def _failed_read(board: BoardFacts, conditions: Conditions) -> Diagnosis | None:
    look = board.look
    # A host of tracked pages is read only as a control, so its jobs' own pages say how it is.
    if look is None or board.read_due_at is None:
        return None
    if look.outcome is not Outcome.OPEN:
        at_vendor = board.source not in (SITE, TRACKED_PAGES) and not board.fallback
        problem, summary = problem_of(look, at_vendor=at_vendor), _sentence(look.detail)
    elif board.failures:
        problem = Problem.INCOMPLETE_LISTING
        summary = f"Its list was cut short: {board.incomplete}."
    elif look.rule == "unreadable_rows" and not board.has_jobs:
        problem, summary = Problem.UNREADABLE, "None of the rows of its list could be read."
    else:
        return None
    if board.failures > 1:
        # They need not have failed in the same way.
        summary = f"Its last {board.failures:,} reads failed. The latest: {_uncapped(summary)}"
    has_just_worked = (
        board.verified_at is not None
        and board.failures < _PASSING_TRIES
        and (board.read_at or 0) - board.verified_at <= conditions.target
    )
    is_passing = has_just_worked and problem in (*_OFTEN_PASS, Problem.INCOMPLETE_LISTING)
    # A 429 is about our pace, and not about a new board.
    is_passing |= problem is Problem.RATE_LIMITED and board.failures == 1
    found = _blame(board, problem, summary, conditions, is_passing=is_passing)
    if found.problem is Problem.INCOMPLETE_LISTING and not is_passing:
        found = replace(found, advice=_advice(board, Problem.SERVER_ERROR))
    return replace(found, since=found.since or board.failing_since or board.read_at)


def _failing_pages(board: BoardFacts, conditions: Conditions) -> Diagnosis | None:
    jobs = board.failing_jobs
    # A few such jobs are listed as overdue in time, but the employer works.
    if jobs is None or jobs.look is None or 2 * jobs.failing < jobs.total:
        return None
    problem = _page_problem(jobs.look, board)
    is_recent = jobs.were_verified and jobs.since in FreshPeriod(conditions.now, conditions.target)
    is_passing = is_recent and problem in (*_OFTEN_PASS, Problem.JOB_PAGES_UNCLEAR)
    summary = f"{_share(jobs)} cannot be checked: {jobs.look.detail}."
    found = _blame(board, problem, summary, conditions, is_passing=is_passing)
    return replace(found, since=found.since or jobs.since, next_try_at=jobs.next_try_at)


def _share(jobs: FailingJobs) -> str:
    if jobs.total == 1:
        return "The page of its one job"
    return f"The pages of {jobs.failing:,} of its {jobs.total:,} jobs"


def _page_problem(look: Look, board: BoardFacts) -> Problem:
    if look.outcome is Outcome.UNCLEAR and look.rule not in ("needs_javascript", "parked_domain"):
        return Problem.JOB_PAGES_UNCLEAR
    problem = problem_of(look, at_vendor=False)
    is_list_fine = board.look is not None and board.look.outcome is Outcome.OPEN
    return Problem.JOB_PAGES_REFUSED if problem in _REFUSALS and is_list_fine else problem


def _blame(
    board: BoardFacts, problem: Problem, summary: str, conditions: Conditions, *, is_passing: bool
) -> Diagnosis:
    """A failure that the board shares with its lane, or with this machine, is not its own."""
    lane = conditions.lanes.get(board.lane, _RUNNING)
    began_at = lane.own_trouble_since
    # What failed well before the trouble began has a cause of its own.
    was_failing = (board.failing_since or conditions.now) < (began_at or 0) - HOUR
    if began_at is not None and problem not in _NEVER_THE_NETWORK and not was_failing:
        summary = f"{summary} But {OWN_TROUBLE}."
        return replace(_of(board, State.NEEDS_YOU, Problem.OWN_NETWORK, summary), since=began_at)
    if lane.incident and problem is Problem.BOARD_MISSING and board.verified_at:
        incident = _slowdown(board.lane, conditions)
        return replace(incident, state=State.WAITING) if incident else _working(summary)
    if problem in _OF_THE_SERVER and (stop := _stop(board.lane, conditions, board)):
        is_shared = len(lane.budget.penalty.refused_boards) > 1
        if is_shared and stop.state is State.NEEDS_YOU:
            return replace(stop, next_try_at=None)
        if is_passing or (is_shared and board.verified_at):
            return replace(stop, state=State.WAITING, next_try_at=None)
    advice = _advice(board, problem, is_passing=is_passing)
    return Diagnosis(State.WAITING if is_passing else State.NEEDS_YOU, problem, summary, advice)


# Boards that answer.
def _after_good_read(board: BoardFacts) -> Diagnosis:
    if board.look is None or board.read_due_at is None:
        return _working("Its tracked jobs are checked by their own pages.")
    is_crawled = board.source == SITE or board.fallback is not None
    if is_crawled and not (board.has_jobs or board.points_to_boards):
        if found := _empty_site(board, board.look):
            return replace(found, since=board.failing_since or board.added_at)
    elif board.incomplete and board.incomplete.startswith(MOST_PAGES_REFUSED):
        return _of(board, State.NEEDS_YOU, Problem.JOB_PAGES_REFUSED, _sentence(board.incomplete))
    elif board.fallback:
        return _of(board, State.WORKING, Problem.FALLBACK, _sentence(board.fallback))
    elif board.incomplete not in (None, NEVER_COMPLETE) and not board.points_to_boards:
        summary = f"Its list may lack jobs: {board.incomplete}."
        return _of(board, State.WORKING, Problem.INCOMPLETE_LISTING, summary)
    if board.points_to_boards and not board.has_jobs:
        return _working("It points to the employer's boards.")
    return _working("It is working." if board.has_jobs else "It is working, and has no openings.")


def _empty_site(board: BoardFacts, look: Look) -> Diagnosis | None:
    """Why a crawl found no job, or None if the employer has none."""
    if look.rule == EmptySite.UNFINISHED:
        return _of(board, State.WAITING, Problem.NOT_READ_YET, "Its crawl has not finished yet.")
    if look.rule.startswith(PAGES_FAILED):
        outcome, rule = look.rule.removeprefix(PAGES_FAILED).split(":")
        status = int(rule[5:]) if rule[5:].isdecimal() else None
        problem = _page_problem(Look(Outcome(outcome), rule, status, ""), board)
        return _of(board, State.NEEDS_YOU, problem, _cause_in(look))
    if look.rule == EmptySite.POINTS_ELSEWHERE:
        return _of(board, State.NEEDS_YOU, Problem.POINTS_ELSEWHERE, _cause_in(look))
    # A site whose jobs we could read, and saw close, has simply run out of them.
    if look.rule == EmptySite.NO_OPENINGS or board.had_jobs:
        return None
    if board.fallback:
        summary = f"No job was found: {board.fallback}."
        return _of(board, State.NEEDS_YOU, Problem.FALLBACK, summary)
    is_homeless = look.rule == EmptySite.NO_CAREERS_PAGE
    problem, summary = _EMPTY_SITES[
        EmptySite.NO_CAREERS_PAGE if is_homeless else EmptySite.NO_JOBS_FOUND
    ]
    if look.rule not in _EMPTY_SITES:
        summary += f" {_sentence(look.detail)}"
    elif board.incomplete not in (None, NEVER_COMPLETE):
        summary += f" {_sentence(board.incomplete or '')}"
    return _of(board, State.NEEDS_YOU, problem, summary)


def _cause_in(crawl: Look) -> str:
    """A crawl's summary starts with its count of jobs."""
    return f"No job was found: {crawl.detail.partition('; ')[2]}."


# Boards and jobs that have not had their turn.
def _late_read(board: BoardFacts, conditions: Conditions) -> Diagnosis | None:
    """`store.reports.symptoms.waiting` selects the same boards."""
    since = board.verified_at or board.added_at
    if board.read_due_at is None:
        is_late = board.read_at is None and board.probe_due_at is not None and not board.had_jobs
    else:
        is_late = board.look is None or since not in FreshPeriod(conditions.now, conditions.target)
    if not is_late:
        return None
    found = _delay(board, since, conditions)
    if found.problem is Problem.NOT_READ_YET and board.has_missed_jobs:
        summary = "A tracked job seems gone, and awaits a second look."
        found = _of(board, State.WAITING, Problem.MISSED, summary)
    return replace(found, since=since)


def _delay(board: BoardFacts, since: float, conditions: Conditions) -> Diagnosis:
    now = conditions.now
    if is_future(since, now):
        summary = f"It was last verified at {format_time(since)}, which is in the future."
        return _of(board, State.WAITING, Problem.CLOCK, summary)
    stop = _stop(board.lane, conditions, board)
    if stop and ((stop.next_try_at or 0) > now or conditions.checkers_running):
        return replace(stop, state=State.WAITING, next_try_at=None)
    if (board.deferred_until or 0) > now:
        until = format_time(board.deferred_until or 0)
        summary = f"It leads to another server, which is paused until {until}."
        return _of(board, State.WAITING, Problem.SERVER_PAUSED, summary)
    if not conditions.checkers_running:
        return _no_checker(board, conditions)
    slowed = _slowdown(board.lane, conditions)
    if slowed and slowed.problem is Problem.LANE_SLOWED:
        return replace(slowed, state=State.WAITING)
    if now - since <= conditions.target:
        return _of(board, State.WAITING, Problem.NOT_READ_YET, "It has not been read yet.")
    return _of(board, State.WAITING, Problem.QUEUED, "It is waiting for its turn.")


def _no_checker(board: BoardFacts, conditions: Conditions) -> Diagnosis:
    seen_at = conditions.checker_seen_at
    last = f" The last one was seen at {format_time(seen_at)}." if seen_at else ""
    return _of(board, State.WAITING, Problem.NO_CHECKER, f"No checker is running.{last}")


def _next_try(board: BoardFacts, due_at: float | None, conditions: Conditions) -> float | None:
    """When it is due, or the end of any pause that holds it up."""
    due_at = board.probe_due_at if due_at is None else due_at
    if due_at is None:
        return None
    lane = conditions.lanes.get(board.lane, _RUNNING)
    budgets = (lane.budget, lane.shared_pauses.get(board.endpoint or "", lane.budget))
    pauses = (each.penalty.paused_until for each in budgets)
    # A time of 0 stands for "at once".
    return max(due_at, board.added_at, board.deferred_until or 0, *pauses)


def _of(board: BoardFacts, state: State, problem: Problem, summary: str) -> Diagnosis:
    return Diagnosis(state, problem, summary, _advice(board, problem))


def _advice(board: BoardFacts, problem: Problem, *, is_passing: bool = False) -> str:
    if is_passing:
        return WAIT
    return advice_for(problem, board.url, board.lane, is_tracked=board.tracked_only)


def _working(summary: str) -> Diagnosis:
    return Diagnosis(State.WORKING, None, summary)


def _sentence(text: str) -> str:
    """A host name or `robots.txt` at the start keeps its case."""
    is_name = "." in text.partition(" ")[0]
    return f"{text if is_name else text[:1].upper() + text[1:]}".removesuffix(".") + "."


def _uncapped(sentence: str) -> str:
    return sentence if sentence[1:2].isupper() else sentence[:1].lower() + sentence[1:]
