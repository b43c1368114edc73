"""Rewrites choices into ones that match the same jobs and cost the index less.

An exclusion is paid for with every job that it drops, so one that drops most jobs is better
asked the other way round.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping

from stillopen.store.job_query import NOT_STATED, Choice, Facet

_SEVERAL_TO_A_JOB = {Facet.COUNTRY, Facet.STATE, Facet.CITY, Facet.PUBLISHED}


def simplified(
    choices: Iterable[Choice], known: Mapping[Facet, Collection[str]]
) -> tuple[Choice, ...]:
    """`known` holds, for some facets, every value that a job can have."""
    by_facet: dict[Facet, list[Choice]] = {}
    for choice in choices:
        by_facet.setdefault(choice.facet, []).append(choice)
    return tuple(
        choice
        for facet, group in by_facet.items()
        for choice in _of_one_facet(facet, group, known.get(facet))
    )


def _of_one_facet(
    facet: Facet, group: list[Choice], known: Collection[str] | None
) -> Iterator[Choice]:
    dropped = {value for each in group if each.exclude for value in each.values}
    kept = [set(each.values) for each in group if not each.exclude]
    everything = set(known or ())
    if facet in _SEVERAL_TO_A_JOB:
        if not kept and known is not None and len(dropped) > len(everything) / 2:
            kept = [everything | {NOT_STATED}]
        yield from (_choice(facet, values - dropped) for values in kept)
        if dropped:
            yield _choice(facet, dropped, exclude=True)
    elif known is not None:
        left = everything.intersection(*kept) - dropped
        if len(left) <= len(everything) * 0.75:
            yield _choice(facet, left)
        elif left != everything:
            yield _choice(facet, everything - left, exclude=True)
    elif kept:
        yield _choice(facet, set.intersection(*kept) - dropped)
    else:
        yield _choice(facet, dropped, exclude=True)


def _choice(facet: Facet, values: set[str], *, exclude: bool = False) -> Choice:
    return Choice(facet, tuple(sorted(values)), exclude)
