"""Finds the labelled fields in a page's text, such as "Location: Leeds", in many languages."""

import re
from enum import Enum, auto

from stillopen.parsing.html.layout import Line
from stillopen.parsing.text import fold, one_line


class Field(Enum):
    PLACE = auto()
    AREA = auto()
    """A label that may or may not be followed by the job's place, such as "Office"."""
    TYPE = auto()
    WORKPLACE = auto()
    PAY = auto()
    DEPARTMENT = auto()
    POSTED = auto()
    CLOSING = auto()
    START = auto()
    POST = auto()
    """Another fact about the post, such as its number or whom it reports to."""


_LABELS = {
    Field.PLACE: "location|locations|location(s)|job location|job locations|work location"
    "|primary location|office location|position location|role location|place of work|based in"
    "|based at|duty station|city|site|sites|work site|worksite|campus|standort|standorte|arbeitsort"
    "|einsatzort|dienstort|ort|lieu|lieu de travail|localisation|localisation du poste|ville"
    "|lieu d'affectation|ubicación|lugar de trabajo|localidad|localización|lugar|ciudad|población"
    "|centro de trabajo|local|local de trabalho|localização|cidade|sede|sede di lavoro|luogo"
    "|luogo di lavoro|località|locatie|standplaats|werklocatie|plaats|lokalizacja|miejsce pracy"
    "|plats|placering|arbetsort|arbetsplats|arbejdssted|arbeidssted|sted|lokation|sijainti"
    "|paikkakunta|místo výkonu práce|místo práce|lokalita|munkavégzés helye|locație|lokasi|konum"
    "|staðsetning|город|место работы|місто|勤務地|勤務場所|就業場所|勤務予定地|工作地点|工作地點"
    "|上班地點|근무지|근무 지역|근무지역",
    Field.AREA: "office|offices|where|based|base|region|area|county|state|country|address|adresse"
    "|land|wo|pays|région|país|provincia|regio|住所|所在地|エリア|勤務エリア",
    Field.TYPE: "employment type|job type|type of employment|employment status|contract type"
    "|type of contract|contract|contractual status|position type|work type|time type|hours"
    "|working hours|working pattern|schedule|commitment|type|employment|full/part time"
    "|anstellungsart|beschäftigungsart|vertragsart|arbeitszeit|anstellung|pensum|umfang"
    "|beschäftigungsumfang|type de contrat|contrat|temps de travail|type d'emploi|tipo de contrato"
    "|contrato|jornada|tipo de jornada|jornada laboral|tipo di contratto|contratto|dienstverband"
    "|rodzaj umowy|wymiar etatu|anställningsform|omfattning|ansettelsesform|ansættelsestype"
    "|työsuhde|úvazek|тип занятости"
    "|занятость|雇用形態|勤務形態|工作性质|職務類型|고용형태|근무형태",
    Field.WORKPLACE: "workplace|workplace type|work model|work mode|work arrangement|location type"
    "|remote status|arbeitsmodell|modalidad|modalidade",
    Field.PAY: "salary|salary range|annual salary|base salary|starting salary|pay|pay range"
    "|pay rate|rate of pay|hourly rate|compensation|compensation range|wage|remuneration|gehalt"
    "|vergütung|salaire|salario|sueldo|retribución|remuneração|retribuzione|stipendio|salaris"
    "|wynagrodzenie|lön|lønn|palkka|mzda|plat"
    "|зарплата|給与|給料|年収|想定年収|月給|時給|薪资|薪資|급여",
    Field.DEPARTMENT: "department|business area|job family|job category|job function|abteilung"
    "|fachbereich|département|departamento"
    "|dipartimento|afdeling|avdelning|dział|部署|配属部署|部门",
    Field.POSTED: "posted|posted on|date posted|posted date|posting date|published|published on"
    "|date published|publication date|placed on|veröffentlicht|veröffentlicht am|online seit"
    "|date de publication|publié le|publiée le|fecha de publicación|publicado|publicada"
    "|data de publicação|data di pubblicazione|geplaatst op|publicerad|indrykket|publisert"
    "|julkaistu|data publikacji|掲載日|掲載開始日|发布时间|職務張貼日",
    Field.CLOSING: "closing date|close date|closes|closes on|application deadline|deadline|apply by"
    "|apply before|applications close|closing date for applications|application closing date"
    "|expires|expiry date|bewerbungsfrist|bewerbungsschluss|date limite|date limite de candidature"
    "|fecha límite|prazo|scadenza|sluitingsdatum|sista ansökningsdag|ansøgningsfrist|søknadsfrist"
    "|umsóknarfrestur|応募締切|応募期限|掲載終了日|截止日期|마감일",
    Field.START: "start date|starting date|eintritt|eintrittsdatum|eintrittstermin|beginn"
    "|date de début|prise de poste|fecha de incorporación|startdatum",
    Field.POST: "job id|job number|job ref|job reference|job code|requisition id|requisition number"
    "|req id|ref #|vacancy reference|reports to|reporting to|responsible to|job title"
    "|position title|flsa status|experience level|seniority|kennziffer|referenznummer|stellen-id"
    "|référence de l'offre|職種|募集職種|勤務時間|求人番号",
}
_FIELD_OF = {label: field for field, labels in _LABELS.items() for label in fold(labels).split("|")}
_LABEL_TAGS = frozenset({"b", "strong", "span"})
_LONGEST_LABEL = 40
_LONGEST_VALUE = 150
_LABEL_END = re.compile(r"\s*[:：】]\s*|\s[-–—]\s")
_AROUND_LABEL = re.compile(r"^[\W_]+|[\s:：*]+$")
_BETWEEN_FIELDS = re.compile(r"\s*[|｜•·]\s*")


def labelled_fields(lines: list[Line]) -> dict[Field, list[str]]:
    """The values of each field that a label names, on the label's line or after it."""
    found: dict[Field, list[str]] = {}
    for index, line in enumerate(lines):
        if field := field_named(line.folded):
            pairs = [(field, _value_after(lines, index))]
        elif _LABEL_END.search(line.text, 0, _LONGEST_VALUE):
            pairs = _fields_in(line.text)
        elif len(line.text) <= _LONGEST_VALUE and (label := _emphasised_start(line)):
            named = field_named(fold(label))
            pairs = [(named, line.text[len(label) :].strip())] if named else []
        else:
            continue
        for field, value in pairs:
            if 0 < len(value) <= _LONGEST_VALUE and not value.endswith(":"):
                found.setdefault(field, []).append(value)
    return found


def _value_after(lines: list[Line], index: int) -> str:
    """The value of a label that has a line to itself: the cell below it, or the next line."""
    cell = lines[index].node
    row = cell.parent
    if cell.tag == "th" and row and not row.css_first("td"):
        table = row.parent if row.parent is None or row.parent.tag != "thead" else row.parent.parent
        values = table.css("td") if table else []
        headers = [header.mem_id for header in row.css("th")]
        # With more rows than one, this is a table of several jobs.
        is_single = len(values) == len(headers)
        return one_line(values[headers.index(cell.mem_id)].text()) if is_single else ""
    value = lines[index + 1].text.lstrip(":： ") if index + 1 < len(lines) else ""
    return "" if _split_label(value)[0] or field_named(fold(value)) else value


def _fields_in(text: str) -> list[tuple[Field, str]]:
    pairs: list[tuple[Field, str]] = []
    continues = False
    for part in _BETWEEN_FIELDS.split(text):
        field, value = _split_label(part)
        if field:
            pairs.append((field, value))
        elif continues and not _LABEL_END.search(part):
            pairs[-1] = (pairs[-1][0], f"{pairs[-1][1]} | {part}")
        continues = field is not None or (continues and not _LABEL_END.search(part))
    return pairs


def _emphasised_start(line: Line) -> str:
    """The text of the element that starts the line, as a label without a colon would."""
    first = line.node.first_child
    if first is not None and first.tag == "-text" and (first.text_content or "").isspace():
        first = first.next
    label = first.text().strip() if first is not None and first.tag in _LABEL_TAGS else ""
    return label if line.text.startswith(label) else ""


def field_named(folded: str) -> Field | None:
    """The field that this text is the label of."""
    return _FIELD_OF.get(_AROUND_LABEL.sub("", folded)) if len(folded) <= _LONGEST_LABEL else None


def _split_label(text: str) -> tuple[Field | None, str]:
    end = _LABEL_END.search(text, 0, _LONGEST_LABEL + 3)
    return (field_named(fold(text[: end.start()])), text[end.end() :]) if end else (None, text)
