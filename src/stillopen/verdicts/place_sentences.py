"""Finds where a job is in running text, as in "You will work from our Leeds office".

An advert names many places: those of customers, of other offices and of the head office. A name
counts only if the gazetteer has all of it, and the words around it say that the job is there.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from stillopen.enrich.gazetteer import is_name_prefix, key_of, readings
from stillopen.enrich.mentions import clauses
from stillopen.enrich.place_text import read_places
from stillopen.parsing.text import any_of, fold
from stillopen.verdicts.fields import POSTAL_ADDRESS
from stillopen.verdicts.titles import is_role

_TEXT_SEARCHED = 12_000
_MOST_NAMES = 40
_CONTEXT = 160
_NEARBY = 45
_CAPITAL = "[A-ZÀ-ÞŁŚŻČŠŽ]"
_NAME_WORD = rf"(?:(?:St|Ft|Mt)\.|(?:[A-Z]\.){{2,3}}|{_CAPITAL}\w*(?:[-'’](?!based)\w+)*)"
_JOINT = r"(?:,? (?:or|and|oder|und|ou|et|am|an der|im|upon|de|del|aan den) |, | ?/ ?| )"
_NAME = re.compile(
    r" (?P<lead>(?:[Ii]n|[Aa]t|of|van|from|near|to|nach|[Oo]ur|its|an?|à|en|de|di|em|i|te|w"
    r"|Standorte?n?)"
    r"(?: (?:the|heart|centre|center|of|downtown|central|greater|beautiful|sunny|historic|growing"
    r"|new|either|Raum))*) "
    rf"(?=(?P<name>(?P<first>{_NAME_WORD})(?:{_JOINT}{_NAME_WORD}){{0,6}}))"
)
_WORD_OF_NAME = re.compile(_NAME_WORD)
_SENTENCE_END = re.compile(r"\n|[.!?;] (?=[A-ZÀ-Þ])")

_JOB = r"(role|position|job|post|vacancy|internship|opportunity)"
_PREMISES = (
    r"(offices?|studios?|headquarters|hq|team|lab|campus|site|location|facility|factory|plant"
    r"|warehouse|workshop|store|shop|branch|depot|clinic|practice|centre|center|hub|restaurant)"
)
_HOW = r"((\w+ly|full.time|part.time|on.?site|in.person|hybrid|remote|office|either|or|and),? )*"
_THERE = r"(in|at|out of|from|near)"
_OUR_PREMISES_IN = (
    rf"(our|its|the|\w+'s) ([\w-]+ ){{0,3}}{_PREMISES},? ((based|located) )?(in|at|near)"
)
# These match the words before a name, up to its preposition.
_SAYS_SO = any_of(
    rf"(\b({_JOB}|you|candidates?|applicants?|someone),?(( is| are|'ll|'re| will| would| can| must"
    rf"| should| need to| be| which| that)* {_HOW}(based|located|situated|on.?site|office.based) "
    rf"| (is|will be|sits) ){_HOW}{_THERE}"
    rf"|\b(time|permanent|temporary|contract|hybrid|on.?site|person) {_JOB} {_HOW}{_THERE}"
    rf"|\byou('ll| will)( be)? work(ing)? {_HOW}{_THERE})"
    rf"( {_OUR_PREMISES_IN}| {_PREMISES} in| our)?$",
    r"^must (be (based|located)|reside|live) in$",
    r"\b(am|an den|für (unseren|den|die)|an unsere[mn]) standorte?n?( in)?$",
    r"\b(arbeitsort|dienstort|einsatzort|arbeitsplatz) (ist|liegt|befindet sich) in$",
    r"(\b(poste|stage|cd[id]),? (\w+ ){0,3}|^)(basé|situé|localisé|à pourvoir)\S{0,3} à$",
    r"\b(tjänsten|rollen) är placerad i$",
)
_SUGGESTS_SO = any_of(
    rf"\b({_THERE}|for|join|joining) {_OUR_PREMISES_IN}$",
    r"\bjoin us in$|^work (in|from)$",
    r"\b(relocate|relocation|commute|commuting distance) (to|of)$",
    r"\b(für|in|an|verstärkung) unser\w* (\w+ ){0,2}\w*(büros?|teams?|standort|niederlassung"
    r"|zentrale|sitz|werk|filiale|praxis|kanzlei|agentur|office) (in|am standort)$",
    r"\b(wir suchen|suchen wir)( (ab|sofort|zum|nächstmöglichen|zeitpunkt|dich|sie))* in$",
    r"\b(vollzeit|teilzeit|festanstellung|[mwd]/[mwd]\)) in$",
    r"\b(pour|dans|de|rejoindre|rejoignez) (notre|nos) (\w+ )?(agence|bureaux?|locaux|site|siège"
    r"|équipes?|atelier|magasin)( (basé|situé)\w*)? (à|de)$|\b(cd[id]|[hf]/[hf]\)?) à$",
    r"\b(op|in|voor|vanuit) (ons|onze) (\w+ )?\w*(kantoor|vestiging|team|locatie|winkel) (in|te)$",
    r"\b(para|en|a) nuestr\w+ (oficinas?|sede|equipo|centro|planta|tienda) (de|en)$",
    r"\b(per|presso|nella) (la )?(nostra )?(sede|filiale) (di|a)$",
    r"\b(no|para o) nosso escritório (em|de)$|\bnasz\w+ biur\w+ w$",
    r"\b(på|till?) (vårt|vores) \w*kontor i$",
)
_EMPLOYER_IS_IN = any_of(
    r"\b(our|nos|notre|unser\w*|ons|onze|nuestr\w+|nostr\w+|noss\w+|vårt?|vores|nasz\w+)"
    rf" (\w+ ){{0,2}}(?!team)({_PREMISES}|locaux|bureaux?|agence|atelier|\w*büros?|praxis|kanzlei"
    r"|betrieb|\w*kantoor|winkel|oficinas?|sede|uffici\w?|escritório|\w*kontor|biur\w+)\b.{0,50}$",
    r"(\bwe are|\bwe\Wre|\bis)( an?( (?!with|for|clients|customers)[\w&'-]+,?){1,8})?"
    r" (based|located) in$",
    r"\bmit sitz in$|\b(basée|située|implantée?) à$|\bgevestigd in$|\bcon sede (en|a)$",
)
_ELSEWHERE_TOO = any_of(
    r"remot(?!e(ly)? (manag|sens|access|control|monitor))|distributed (team|company)|nationwide",
    r"offices|locations|branches|worldwide|headquarter|standorte",
)
_OF_OTHERS = any_of(r"\b(customers?|clients?|partners?|markets?|kunden|klanten|clientes|degree)\b")
_IN_OUR = any_of(rf"\b({_THERE}|for|join|joining) (our|its)$")
_PREMISES_NEXT = any_of(rf"([ -]based)?,? (\w+ )?{_PREMISES}\b")
_JOB_NEXT = any_of(rf"[ -]based,? ([\w-]+ )?{_JOB}\b")
_YOU_NEXT = any_of(rf", (you|(this|the) (\w+ )?{_JOB}|the successful)\b|\.?(\n|$)")
_BASED_FIRST = any_of(rf"^(based|located|working) {_HOW}{_THERE}( {_OUR_PREMISES_IN})?$")
_SOUGHT = any_of(
    r"\b(?:looking for|seeking|seeks|hiring|recruiting) an? (?:[\w/&-]+ ){0,6}?([\w-]+),?"
    r"( to (work|be based|join us)| based| located)? in$"
)
_DENIAL = any_of(r"\b(not|no|nicht|pas|niet)\b|n't")
_OTHER_BUSINESS = any_of(
    r"\b(travel\w*|trips?|visit\w*|interviews?|meetings?|onboarding|occasional\w*|reports? to"
    r"|reisen|déplacements?|who is|parent)\b"
)


class Stated(NamedTuple):
    certain: str | None
    """The place that a sentence gives as the job's own."""
    likely: str | None
    """The city of the job's office or team, or the only one that the employer seems to be in."""


def stated_place(text: str, around: str) -> Stated:
    """`around` is what else the page says about its owner, in its tab and its footer."""
    likely: dict[str | None, str] = {}
    cities, seat = set(), None
    for before, name, after in _names_in(text):
        cities.add(city := read_places(name)[0].city)
        if _DENIAL.search(before[-_NEARBY:]) or _OTHER_BUSINESS.search(before):
            continue
        if _says_so(before, after):
            return Stated(name, None)
        if city and _suggests_so(before, after):
            likely.setdefault(city, name)
        elif city and not seat and not _OF_OTHERS.search(before[-_NEARBY:]):
            first = name.partition(",")[0]
            is_repeated = text.count(first) > 1 or first in around
            seat = name if is_repeated or _EMPLOYER_IS_IN.search(before) else None
    for name in _towns_of_addresses(text):
        cities.add(read_places(name)[0].city)
        seat = seat or name
    # An employer with one address, and no word of any other, hires for that one.
    if seat and len(cities - {None}) == 1 and not (likely or _ELSEWHERE_TOO.search(text.lower())):
        return Stated(None, seat)
    return Stated(None, next(iter(likely.values())) if len(likely) == 1 else None)


def _towns_of_addresses(text: str) -> Iterator[str]:
    for found in islice(POSTAL_ADDRESS.finditer(text, 0, _TEXT_SEARCHED), _MOST_NAMES):
        name = _place_at_start((found["after"] or found["before"]).strip())
        if name and read_places(name)[0].city:
            yield name


def only_city_in(text: str) -> str | None:
    """The city in a text that is known to be about the job's place, if it names just one."""
    names = {read_places(name)[0].city: name for _, name, _ in _names_in(text)}
    names.pop(None, None)
    return next(iter(names.values())) if len(names) == 1 else None


def _says_so(before: str, after: str) -> bool:
    if before.endswith(" our") and not _PREMISES_NEXT.match(after):
        return False
    return bool(
        _SAYS_SO.search(before)
        or _JOB_NEXT.match(after)
        or (_YOU_NEXT.match(after) and _BASED_FIRST.match(before))
    )


def _suggests_so(before: str, after: str) -> bool:
    if _IN_OUR.search(before):
        return _PREMISES_NEXT.match(after) is not None
    sought = _SOUGHT.search(before)
    return bool(sought and is_role(sought[1])) or _SUGGESTS_SO.search(before) is not None


def _names_in(text: str) -> Iterator[tuple[str, str, str]]:
    """Each place name that follows a preposition, between the folded words of its sentence."""
    left = _MOST_NAMES
    for found in _NAME.finditer(text, 0, _TEXT_SEARCHED):
        key = key_of(found["first"])
        if not (readings(key) or is_name_prefix(key) or readings(found["first"])):
            continue
        start = found.start("name")
        if name := _place_at_start(found["name"]):
            end = found.start("lead") + len(found["lead"].partition(" ")[0])
            before = _SENTENCE_END.split(text[max(end - _CONTEXT, 0) : end])[-1]
            after = text[start + len(name) :][:_NEARBY]
            yield fold(before), name, fold(after)
        if not (left := left - 1):
            return


def _place_at_start(capitalised: str) -> str | None:
    """The longest start of these words that names places and nothing else."""
    for end in reversed([word.end() for word in _WORD_OF_NAME.finditer(capitalised)]):
        name, rest = capitalised[:end], capitalised[end:]
        # "Boston Scientific" is not in Boston.
        if rest[:1] == " " and rest[1:2].isupper() and not _PREMISES_NEXT.match(fold(rest)):
            continue
        mentions = [mention for clause in clauses(name) for mention in clause.mentions]
        is_whole = mentions and mentions[0].start == 0 and mentions[-1].end >= len(name.rstrip("."))
        is_plain = is_whole and not any(mention.among_unknown_words for mention in mentions)
        if is_plain and read_places(name)[0].country:
            return name
    return None
