"""Loosely written values made into the model's types. What cannot be read is None."""

import html
import math
import re
from datetime import UTC, datetime, timedelta, timezone

from yarl import URL

from stillopen.model.jobs import EmploymentType, Period, Salary
from stillopen.model.urls import MAX_URL_LENGTH
from stillopen.verdicts.text import any_of, fold, word_set, words

_LONGEST_TEXT = 2000
_PLACEHOLDERS = frozenset({"", "unavailable", "n/a", "null", "none", "undefined", "-", "unknown"})
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_ESCAPED_TAG = re.compile(r"&(?:amp;)?(?:lt|#0?60|#x3[cC]);/?[a-zA-Z]")
_UNSTORABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")
# `html.unescape` alone would also read the `&reg` in `?a=1&region=2`, and fails on huge numbers.
_ENTITY = re.compile(r"&(?:\w{2,32}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});", re.ASCII)


def unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def plain_text(value: object) -> str | None:
    """One line without tags or entities, even doubly escaped ones."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    text = _TAG.sub(" ", unescape(unescape(str(value)[:_LONGEST_TEXT])))
    text = " ".join(_UNSTORABLE.sub("", text).split())
    return None if text.lower() in _PLACEHOLDERS else text


def rich_text(value: object) -> str | None:
    """HTML, from HTML, escaped HTML or plain text."""
    if not isinstance(value, str):
        return None
    text = value
    for _ in range(2):
        if _ESCAPED_TAG.search(text) and not _TAG.search(text):
            text = unescape(text)
    text = _UNSTORABLE.sub("", text).replace("\\r", "").replace("\\n", "\n").strip()
    if len(text) < _LONGEST_TEXT and plain_text(text) is None:
        return None
    if _TAG.search(text):
        return text
    lines = (unescape(line).strip() for line in text.splitlines())
    return "".join(f"<p>{html.escape(line, quote=False)}</p>" for line in lines if line) or None


def web_url(value: object, base: str = "") -> str | None:
    """An absolute http or https URL."""
    if not isinstance(value, str) or len(value) > MAX_URL_LENGTH:
        return None
    written = _UNSTORABLE.sub("", value).strip()
    if written.lower() in _PLACEHOLDERS:
        return None
    try:
        url = URL(base).join(URL(written))
        return str(url) if url.scheme in ("http", "https") and url.raw_host else None
    except (ValueError, IndexError):
        return None


_MONTHS = {
    name: number
    for number, names in enumerate(
        (
            "jan january januar janvier enero janeiro gennaio januari",
            "feb february februar février febrero fevereiro febbraio februari",
            "mar march märz mars marzo março maart",
            "apr april avril abril aprile",
            "may mai mayo maio maggio mei maj",
            "jun june juni juin junio junho giugno",
            "jul july juli juillet julio julho luglio",
            "aug august août agosto augustus augusti",
            "sep sept september septembre septiembre setembro settembre",
            "oct october oktober octobre octubre outubro ottobre",
            "nov november novembre noviembre novembro",
            "dec december dezember décembre diciembre dezembro dicembre",
        ),
        1,
    )
    for name in word_set(names)
}
_ZONE_HOURS = {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8}
_ZONE_HOURS |= {"pdt": -7, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9}
_CLOCK = re.compile(
    r"(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?([ap]m)? ?([a-z]{1,4}\b)? ?(?:([+-]\d\d):?(\d\d)?)?"
)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d{1,2})[-/.月] ?(\d{1,2})|^(\d{4})(\d\d)(\d\d)$")
_YEAR_LAST = re.compile(r"(?<!\d)(\d{1,2})([-/.]) ?(\d{1,2})[-/.] ?(\d{4})")
_EPOCH = re.compile(r"(\d{10})(?:\d{3}|\.\d+)?")
_YEARS = range(1990, 2200)


def timestamp(value: object, *, end_of_day: bool = False) -> float | None:
    """Unix seconds. No zone means UTC, and a bare date its first second or its last."""
    text = fold((plain_text(value) or "")[:80])
    if epoch := _EPOCH.fullmatch(text):
        return float(epoch[1])
    clock = _CLOCK.search(text)
    date = _date(text.replace(clock[0], " ") if clock else text)
    if date is None or date[0] not in _YEARS:
        return None
    try:
        day = datetime(*date, tzinfo=UTC)
        if clock is None:
            return day.timestamp() + (86_399 if end_of_day else 0)
        hour, minute, second, half, zone, zone_hours, zone_minutes = clock.groups("")
        offset = timedelta(hours=_ZONE_HOURS.get(zone, 0))
        if zone_hours:
            offset = timedelta(
                hours=int(zone_hours), minutes=int(zone_hours[0] + (zone_minutes or "0"))
            )
        hours = int(hour) % 12 + (12 if half == "pm" else 0) if half else int(hour)
        since_midnight = timedelta(hours=hours, minutes=int(minute), seconds=int(second or 0))
        return (day.replace(tzinfo=timezone(offset)) + since_midnight).timestamp()
    except ValueError:
        return None


def _date(text: str) -> tuple[int, int, int] | None:
    if found := _YEAR_FIRST.search(text):
        year, month, day = (int(part) for part in found.groups() if part)
        return year, month, day
    if found := _YEAR_LAST.search(text):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        # Where both readings are possible, slashes are taken for American and dots for European.
        month_first = second > 12 or (found[2] == "/" and first <= 12)
        return (year, first, second) if month_first else (year, second, first)
    months = [_MONTHS[word] for word in words(text) if word in _MONTHS]
    numbers = re.findall(r"\d+", text)
    years = [int(number) for number in numbers if len(number) == 4]
    days = [int(number) for number in numbers if len(number) <= 2]
    return (years[0], months[-1], days[0]) if years and months and days else None


_EMPLOYMENT_TYPES = (
    (EmploymentType.INTERNSHIP, any_of(r"\bintern(ship)?\b|praktik|\bstage\b|prácticas|estágio")),
    (EmploymentType.FULL_TIME, any_of("full.?time|vollzeit|temps plein|tiempo completo|voltijd")),
    (EmploymentType.PART_TIME, any_of("part.?time|teilzeit|temps partiel|tiempo parcial|deeltijd")),
    (EmploymentType.TEMPORARY, any_of(r"tempora|\btemp\b|season|per.?diem|fixed.?term|\bcdd\b")),
    (EmploymentType.CONTRACT, any_of("(?<!permanent )contract|freelance")),
)


def employment_type(value: object) -> EmploymentType | None:
    text = fold(plain_text(value) or "")
    return next((kind for kind, pattern in _EMPLOYMENT_TYPES if pattern.search(text)), None)


_PERIODS = (
    (Period.HOUR, any_of(r"hour|\bhr\b|/ ?h\b|stunde|heure|\bhora|\buur")),
    (Period.YEAR, any_of(r"year|annu|\byr\b|\bp\.?a\b|jahr|jährlich|\ban\b|\baño|anual|jaar")),
    (Period.MONTH, any_of(r"month|\bmo\b|monat|mois|\bmes\b|mensual|maand")),
    (Period.WEEK, any_of(r"week|\bwk\b|woche|semaine|semana")),
    (Period.DAY, any_of(r"\bday|daily|\btag\b|\bjour\b|\bdía\b")),
)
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


def period(value: object) -> Period | None:
    text = fold(plain_text(value) or "")
    return next((unit for unit, pattern in _PERIODS if pattern.search(text)), None)


def currency(value: object) -> str | None:
    text = (plain_text(value) or "").upper()
    if re.fullmatch("[A-Z]{3}", text):
        return text
    if code := _CURRENCY_CODE.search(text):
        return code[1]
    return next((code for sign, code in _CURRENCY_SIGNS.items() if sign in text), None)


def amounts(value: object) -> tuple[float | None, float | None]:
    """The least and the most of `52000`, `"52.000,50"`, `"$40-50k"` or `"up to £30,000"`."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        number = float(value) if 0 < value < 1e12 and math.isfinite(value) else None
        return number, number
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


def salary(
    low: float | None, high: float | None, code: str | None, unit: Period | None
) -> Salary | None:
    if low is None and high is None:
        return None
    if low is not None and high is not None and low > high:
        low, high = high, low
    return Salary(low, high, code, unit)
