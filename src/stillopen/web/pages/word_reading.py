"""Says how the typed words were read, and spells the searches that differ by one of them."""

from collections.abc import Iterator

from msgspec.structs import replace

from stillopen.model.query import Clause, Facet, Term, Words
from stillopen.model.search_text import search_words
from stillopen.model.typed_words import spelling_of
from stillopen.web.pages.job import KINDS, WORK_MODELS


def describe_words(words: Words) -> str:
    """Such as: remote jobs, and “battery” or “wind”, but not “sales”."""
    has_choice = any(len(clause) > 1 for clause in words.wanted)
    wanted = (", and " if has_choice else " and ").join(map(_describe_clause, words.wanted))
    excluded = " or ".join(map(_describe, words.excluded))
    if excluded:
        return f"{wanted}, but not {excluded}" if wanted else f"anything but {excluded}"
    return wanted or "any job"


def notes_on(words: Words) -> Iterator[str]:
    """What the description leaves unsaid."""
    plain = [term for term in _terms(words) if not term.is_exact and not term.choices]
    if any(word.isascii() and word.isalpha() for term in plain for word in search_words(term.text)):
        yield "Other endings count too."
    if words.ignored:
        yield f"Ignored: {', '.join(words.ignored)}."


def literal_readings(words: Words) -> Iterator[tuple[str, str]]:
    """A label and a search for each word that may have been meant just as it was typed."""
    for clause in words.wanted:
        term = clause[0]
        if len(clause) == 1 and isinstance(term, Term) and term.choices:
            exact = (Term(term.text, is_exact=True),)
            wanted = tuple(exact if each == clause else each for each in words.wanted)
            yield f"Only the text “{term.text}”", spelling_of(replace(words, wanted=wanted))


def with_one_less(words: Words) -> Iterator[tuple[str, str]]:
    """A label and a search for each way to ask for a little less."""
    for clause in words.wanted:
        rest = tuple(each for each in words.wanted if each != clause)
        yield f"Without {_quoted(Words((clause,)))}", spelling_of(replace(words, wanted=rest))
        term = clause[0]
        if len(clause) == 1 and isinstance(term, Term) and term.is_exact:
            unquoted = f"{spelling_of(replace(words, wanted=rest))} {term.text}".strip()
            yield f"“{term.text}” without the quotes", unquoted
    # People list alternatives without an OR: "nurse, driver".
    parts = tuple(each for clause in words.wanted for each in clause)
    if len(words.wanted) > 1 and all(isinstance(each, Term) and not each.choices for each in parts):
        yield "Any one of the words", spelling_of(replace(words, wanted=(parts,)))
    for part in words.excluded:
        others = tuple(each for each in words.excluded if each != part)
        yield f"Allow {_quoted(part)}", spelling_of(replace(words, excluded=others))


def each_alone(words: Words) -> Iterator[tuple[str, str]]:
    for clause in words.wanted:
        yield f"Only {_quoted(Words((clause,)))}", spelling_of(Words((clause,)))


def _quoted(part: Term | Words) -> str:
    return "“{}”".format(spelling_of(part).replace('"', ""))


def _describe_clause(clause: Clause) -> str:
    return " or ".join(map(_describe, clause))


def _describe(part: Term | Words) -> str:
    if isinstance(part, Words):
        return f"({describe_words(part)})"
    if not part.choices:
        return f"exactly “{part.text}”" if part.is_exact else f"“{part.text}”"
    facet, [value] = part.choices[0].facet, part.choices[0].values
    name = (WORK_MODELS | KINDS).get(value, value)
    return f"{name.lower().replace(' ', '-')}{'-level' if facet is Facet.SENIORITY else ''} jobs"


def _terms(words: Words) -> Iterator[Term]:
    for part in (*(each for clause in words.wanted for each in clause), *words.excluded):
        yield from [part] if isinstance(part, Term) else _terms(part)
