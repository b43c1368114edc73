"""Employers that need a person, with one finding for each problem."""

from collections import defaultdict
from collections.abc import Iterator

from stillopen.model.advice import BOARDS_NAMED, command, first_few
from stillopen.model.findings import Finding, Topic
from stillopen.model.problems import Problem
from stillopen.model.times import format_optional_time
from stillopen.review.context import ReviewContext
from stillopen.review.employers import Employer, diagnose, take_census
from stillopen.store.reports import employers
from stillopen.util import counted

# These stop many employers at once, or will. Any other is likely to be one employer's fault.
_SERIOUS = (Problem.LANE_REFUSING, Problem.PROXY, Problem.NEEDS_UPGRADE)


def find(context: ReviewContext) -> Iterator[Finding]:
    by_problem = defaultdict(list)
    with context.db.reading() as conn:
        families = employers.families(conn)
        census = take_census(conn, families, context.conditions)
        for employer_id, problem in census.needing.items():
            by_problem[problem].append(employer_id)
        named = {
            problem: list(diagnose(conn, families, ids[:BOARDS_NAMED], context.conditions))
            for problem, ids in by_problem.items()
        }
    for problem, count in census.problems:
        # Our own trouble has a finding of its own.
        if problem is not Problem.OWN_NETWORK:
            yield _finding(problem, count, named[problem])


def _finding(problem: Problem, count: int, named: list[Employer]) -> Finding:
    first, found = named[0], named[0].diagnosis
    since = format_optional_time(found.since)
    summary = f"{first.url} needs you ({problem}), since {since}. {found.summary}"
    advice = found.advice or ""
    if count > 1:
        others = first_few([each.url for each in named[1:]], total=count - 1)
        summary += f" The same problem stops {others}."
        advice += f" {command('boards', '--failing')} lists all {counted(count, 'employer')}."
    lanes = {each.at_fault.lane for each in named}
    return Finding(
        kind=Topic.FAILING_EMPLOYERS,
        serious=problem in _SERIOUS,
        summary=summary,
        advice=advice,
        lane=first.at_fault.lane if len(lanes) == 1 and count == len(named) else None,
        facts={"problem": problem, "employers": count, "boards": [each.url for each in named]},
    )
