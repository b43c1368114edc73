"""Invented adverts, in the shapes that employers write them: tidy, terse, or pasted in."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Brief:
    """What an advert is written from."""

    company: str
    about: str
    title: str
    city: str
    duties: Sequence[str]
    needs: Sequence[str]
    perks: Sequence[str]
    pay: str | None
    """For an employer that states pay in the text, and not in a field."""


def write(brief: Brief, dice: random.Random) -> str:
    pay = f"<p>The salary is {brief.pay}.</p>" if brief.pay else ""
    return dice.choice(_SHAPES)(brief) + pay


def _sections(brief: Brief) -> str:
    return (
        f"{_opening(brief)}<h2>What you will do</h2>{_list(brief.duties)}"
        f"<h2>What you bring</h2>{_list(brief.needs)}<h2>What we offer</h2>{_list(brief.perks)}"
    )


def _with_stages(brief: Brief) -> str:
    stages = (
        ("A first call", "30 minutes"),
        ("A real task, together", "2 hours"),
        ("Meeting the team", "1 hour"),
    )
    rows = "".join(f"<tr><td>{stage}</td><td>{length}</td></tr>" for stage, length in stages)
    return (
        f"<h1>About the role</h1>{_sections(brief)}<h2>How we hire</h2>"
        f"<table><thead><tr><th>Stage</th><th>Takes</th></tr></thead>{rows}</table>"
        "<blockquote>If you meet most of this but not all, please apply anyway.</blockquote>"
    )


def _prose(brief: Brief) -> str:
    return f"{_opening(brief)}<p>{'. '.join(brief.duties)}.</p><p>{'. '.join(brief.perks)}.</p>"


def _pasted(brief: Brief) -> str:
    parts = {"YOUR TASKS": brief.duties, "YOUR PROFILE": brief.needs, "BENEFITS": brief.perks}
    return _opening(brief) + "".join(
        f'<p><b style="font-family: Calibri">{name}</b><br>• {"<br>• ".join(lines)}</p>'
        for name, lines in parts.items()
    )


def _opening(brief: Brief) -> str:
    return (
        f"<p>{brief.company} {brief.about}. We are looking for our next "
        f"<strong>{brief.title}</strong>, to join the team in {brief.city}.</p>"
    )


def _list(lines: Sequence[str]) -> str:
    return f"<ul>{''.join(f'<li>{line}</li>' for line in lines)}</ul>"


_SHAPES: Sequence[Callable[[Brief], str]] = (_sections, _sections, _with_stages, _prose, _pasted)
