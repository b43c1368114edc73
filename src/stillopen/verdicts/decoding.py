"""Bytes to text, for pages that declare their encoding rightly, wrongly or not at all."""

import codecs
import re
from collections.abc import Iterator

_BOMS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CHARSET = re.compile(r"charset\s{0,9}=[\s\"']{0,9}([\w:.-]{1,40})", re.IGNORECASE)
_DECLARATION = re.compile(
    rb"<(?:meta|\?xml)[^<>]{0,200}?(?:charset|encoding)\s{0,9}=[\s\"']{0,9}([\w:.-]{1,40})",
    re.IGNORECASE,
)
_LANGUAGE = re.compile(rb"<html[^<>]{0,300}?lang=[\"']?([a-z]{2}(?:-tw|-hk)?)", re.IGNORECASE)
_HEAD = 8192
_SAMPLE = 200_000

_LABELS = {
    "x-sjis": "cp932",
    "windows-31j": "cp932",
    "windows-874": "cp874",
    "x-gbk": "gbk",
    "iso-8859-8-i": "iso8859-8",
}
# Browsers read these labels as the supersets that pages really use.
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "shift_jis": "cp932",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "euc_kr": "cp949",
    "big5": "big5hkscs",
    "tis-620": "cp874",
}
# Python also knows codecs that are no page's encoding, such as `rot13` and `unicode_escape`.
_WEB_CODEC = re.compile(
    r"utf-8|utf-16.*|iso8859-\d+|cp(125\d|866|874|932|949)|koi8-[ru]|gb18030|big5hkscs|euc_jp"
    r"|iso2022_jp|mac-roman"
)
_LEGACY = {
    language: codec
    for codec, languages in {
        "cp1250": "pl cs sk hu ro hr sl",
        "cp1251": "ru uk bg be sr mk",
        "cp1253": "el",
        "cp1254": "tr",
        "cp1255": "he",
        "cp1256": "ar fa",
        "cp1257": "lt lv et",
        "cp874": "th",
        "cp932": "ja",
        "cp949": "ko",
        "gb18030": "zh",
        "big5hkscs": "zh-tw zh-hk",
    }.items()
    for language in languages.split()
}
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")
# For a page that names no language: a codec, and what text rightly read with it is full of.
_TELLTALES = (
    ("cp932", re.compile("[ぁ-ん]")),
    ("euc_jp", re.compile("[ぁ-ん]")),
    ("cp949", re.compile("[이다는을를에의하고니습합]")),
    ("gb18030", re.compile("[的和工作有在人位职们]")),
    ("cp1251", re.compile("[оеаи][нтсрвл]")),
)


def decode(body: bytes, content_type: str = "") -> str:
    for mark, codec in _BOMS:
        if body.startswith(mark):
            return body.decode(codec, "replace")
    declared = list(_declared(body, content_type))
    # Text that is valid UTF-8 beyond ASCII is never so by chance, whatever the page declares.
    # ASCII bytes prove nothing: ISO-2022-JP and UTF-16 can consist of them.
    for codec in [*declared, "utf-8"] if body.isascii() else ["utf-8", *declared]:
        try:
            return body.decode(codec)
        except UnicodeError:
            continue
    damaged = body.decode("utf-8", "replace")
    broken = damaged.count("\ufffd")
    if len(damaged) - len(damaged.encode("ascii", "ignore")) > 3 * broken:
        return damaged
    legacy = next((codec for codec in declared if codec != "utf-8"), None)
    return body.decode(legacy or _guess(body), "replace")


def _declared(body: bytes, content_type: str) -> Iterator[str]:
    in_header = _CHARSET.search(content_type)
    in_page = _DECLARATION.search(body, 0, _HEAD)
    for label in (in_header and in_header[1], in_page and in_page[1].decode()):
        if not label:
            continue
        try:
            codec = codecs.lookup(_LABELS.get(label.lower(), label)).name
        except (LookupError, ValueError):
            continue
        codec = _SUPERSETS.get(codec, codec)
        if _WEB_CODEC.fullmatch(codec) and ("utf-16" not in codec or b"\0" in body[:8]):
            yield codec


def _guess(body: bytes) -> str:
    sample = body[:_SAMPLE]
    runs = _HIGH_RUN.findall(sample)
    high = sum(map(len, runs))
    # Accents in Latin text stand alone; other scripts come in runs.
    if high > 1.5 * len(runs):
        for codec, telltale in _TELLTALES:
            text = sample.decode(codec, "replace")
            if text.count("\ufffd") <= high // 100 + 1 and len(telltale.findall(text)) > high / 40:
                return codec
    language = _LANGUAGE.search(body, 0, _HEAD)
    return _LEGACY.get(language[1].decode().lower() if language else "", "cp1252")
