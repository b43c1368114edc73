"""Maps employers' words for hours, workplace and pay to our values. Unknown words give None."""

import re
from collections.abc import Sequence
from typing import TypeVar

from stillopen.model.jobs import EmploymentType, Period, Remote, Salary
from stillopen.parsing.text import any_of, fold
from stillopen.parsing.values import amount, plain_text

T = TypeVar("T")

# The word "jobs" in many languages, as part of a pattern.
JOB_NOUNS = (
    r"jobs?|roles|positions|vacancies|openings|opportunities|postings|listings|adverts|stellen\w*"
    r"|offres|postes|emplois|ofertas|empleos|vacantes|vagas|offerte|annunci|posizioni|vacatures"
    r"|oferty|ogłoszenia|jobb|tjänster|stillinger|työpaikat|nabídky|pozice|вакансии"
)
# A heading that starts a part of the page which is not about its own job, such as "Similar jobs".
OTHER_SECTION = any_of(
    r"(?!(closed|expired|archived) job$)"
    r"(our |some |see |view |browse |explore )?(similar|related|other|more|recommended|suggested"
    r"|recent|latest|featured|popular|past|previous|recently|closed|expired|archived|ähnliche"
    r"|weitere|andere|autres|d'autres|otras|otros|outras|altre|altri|vergelijkbare|podobne|inne"
    rf"|liknande|fler|andre|lignende|muut|podobné|další|похожие|другие)"
    rf" (\w+ ){{0,2}}({JOB_NOUNS})\b",
    rf"({JOB_NOUNS}) (\w+ )?(similaires|similares|relacionad|semelhantes"
    r"|simili|correlat|you m|we (\w+ )?filled)",
    rf"({JOB_NOUNS}) like this",
    r"you (may|might) (also |be )?(like|interested)",
    r"people also|also hiring|recently (viewed|filled)",
    r"faqs?\b|frequently asked|common questions|häufig\w* (gestellte )?fragen|questions fréquentes",
    r"preguntas frecuentes|report (this|a problem)|das könnte|\d* ?comments?$",
    r"関連.{0,8}求人|おすすめ(の)?求人|その他の求人|よくある質問|相似职位",
    r"相关职位|推荐职位|추천 공고",
)


def _table(*rows: tuple[str, T]) -> Sequence[tuple[re.Pattern[str], T]]:
    return [(any_of(rf"\b(?:{pattern})\b"), meaning) for pattern, meaning in rows]


# The first match wins, so a full-time internship is an internship.
_EMPLOYMENT = _table(
    (
        r"intern(?:ship)?s?|trainee(?:ship)?|\w*praktik\w*|stage|prácticas|estágio",
        EmploymentType.INTERNSHIP,
    ),
    (
        "(?<!permanent )(?<!term )contract|contractor|freelancer?|prestador de serviços",
        EmploymentType.CONTRACT,
    ),
    (r"temp|tempora\w+|seasonal|per ?diem", EmploymentType.TEMPORARY),
    ("working student", EmploymentType.PART_TIME),
    (
        r"full ?(?:or part )?time|vollzeit\w*|temps plein|tiempo completo|voltijds?"
        r"|jornada completa|período integral|tempo (?:pieno|integral)"
        r"|heltid|fuldtid|kokoaikainen|正社員|全职",
        EmploymentType.FULL_TIME,
    ),
    (
        r"part ?time|teilzeit\w*|temps partiel|tiempo parcial|deeltijds?|jornada parcial"
        r"|media jornada|medio tiempo|meio período|deltid|パート|アルバイト",
        EmploymentType.PART_TIME,
    ),
    ("fixed ?term|cdd|契約社員", EmploymentType.TEMPORARY),
)
_PERIODS = _table(
    (r"hour(?:ly)?|hr|h|stunde\w*|heure|hora|uur", Period.HOUR),
    (r"year(?:ly)?|annu\w+|yr|p ?a|jahr\w*|jährlich|an$|par an|año|anual|jaar", Period.YEAR),
    (r"month(?:ly)?|mo|monat\w*|mois|mes|mensual|maand", Period.MONTH),
    ("week(?:ly)?|wk|woche|semaine|semana", Period.WEEK),
    ("day|daily|tag|jour|día", Period.DAY),
)
_OTHER_PERIOD = re.compile(r"\b(?:bi|semi|half)\b|^(?:[2-9]|\d\d) (?:day|week|month|year)\b")
_WORKPLACES = {
    "remote": Remote.REMOTE,
    "fullyremote": Remote.REMOTE,
    "hybrid": Remote.HYBRID,
    "onsite": Remote.ON_SITE,
    "inoffice": Remote.ON_SITE,
}
_WORD = re.compile(r"[^\W_]+")
_LONGEST_TERM = 500
_CURRENCY_SIGNS = {"CA$": "CAD", "C$": "CAD", "AU$": "AUD", "A$": "AUD", "NZ$": "NZD", "R$": "BRL"}
_CURRENCY_SIGNS |= {"US$": "USD", "HK$": "HKD", "S$": "SGD", "$": "USD", "€": "EUR", "£": "GBP"}
_CURRENCY_SIGNS |= {"₹": "INR", "ZŁ": "PLN", "₽": "RUB", "円": "JPY", "₩": "KRW"}
_CURRENCY_CODE = re.compile(
    r"(?<![A-Z])(USD|EUR|GBP|CAD|AUD|NZD|CHF|SEK|NOK|DKK|PLN|CZK|HUF|INR|JPY|CNY|SGD|HKD|BRL|MXN"
    r"|ZAR|AED)(?![A-Z])"
)
_PENSION = re.compile(r"\b401 ?\(?k")
_AMOUNT = r"(\d{1,3}(?:[,.' ]\d{2,3}){0,3}[,.' ]\d{3}(?!\d)|\d{1,10})(?:[.,](\d{1,2}))? ?(k\b)?"
_RANGE = re.compile(rf"{_AMOUNT}(?:\D{{0,8}}?(?:[-–—]|\b(?:to|bis|a|and)\b)\D{{0,5}}?{_AMOUNT})?")


def employment_type(*values: object) -> EmploymentType | None:
    return _first_match(_EMPLOYMENT, " ".join(map(_words, values)))


def workplace(value: object) -> Remote | None:
    return _WORKPLACES.get(_words(value).replace(" ", ""))


def period(value: object) -> Period | None:
    words = _words(value)
    return None if _OTHER_PERIOD.search(words) else _first_match(_PERIODS, words)


def salary(
    minimum: object, maximum: object, code: object, interval: object, *, per_unit: int = 1
) -> Salary | None:
    """Build a salary. `code` must be a three-letter currency code, since signs are ambiguous."""
    low, high = (amount(value, per_unit=per_unit) for value in (minimum, maximum))
    if low is None and high is None:
        return None
    if low and high and low > high:
        low, high = high, low
    return Salary(low, high, _three_letters(code), period(interval))


def currency(value: object) -> str | None:
    """The currency code in free text, or the one that its sign most often stands for."""
    if stated := _three_letters(value):
        return stated
    text = (plain_text(value) or "").upper()
    if code := _CURRENCY_CODE.search(text):
        return code[1]
    return next((code for sign, code in _CURRENCY_SIGNS.items() if sign in text), None)


def amounts(value: object) -> tuple[float | None, float | None]:
    """The minimum and maximum in `52000`, `"52.000,50"`, `"$40-50k"` or `"up to £30,000"`."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return amount(value), amount(value)
    text = _PENSION.sub("", fold(plain_text(value) or ""))
    found = _RANGE.search(text)
    if found is None or text[found.end() :].startswith("%"):
        return None, None
    low = _number(found[1], found[2], found[3])
    if found[4] is None:
        if re.match("up to|bis|max|jusqu|hasta", text):
            return None, low
        return low, None if re.match("from|ab |min|starting", text) else low
    high = _number(found[4], found[5], found[6])
    if found[6] and low and low < 1000:
        low *= 1000
    return low, high


def _number(whole: str, fraction: str | None, thousands: str | None) -> float | None:
    digits = re.sub(r"\D", "", whole)
    return float(f"{digits}.{fraction or 0}") * (1000 if thousands else 1) or None


def _three_letters(value: object) -> str | None:
    code = value.strip().upper() if isinstance(value, str) else ""
    return code if len(code) == 3 and code.isascii() and code.isalpha() else None


def _words(value: object) -> str:
    return " ".join(_WORD.findall(fold(value[:_LONGEST_TERM]))) if isinstance(value, str) else ""


def _first_match(table: Sequence[tuple[re.Pattern[str], T]], words: str) -> T | None:
    return next((meaning for pattern, meaning in table if pattern.search(words)), None)
