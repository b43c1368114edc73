"""Finds the labelled fields in a page's text, such as "Location: Leeds", in many languages."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from selectolax.lexbor import LexborNode

from stillopen.model.jobs import EmploymentType
from stillopen.parsing import job_terms
from stillopen.parsing.html.layout import Line
from stillopen.parsing.text import any_of, fold, one_line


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
    "|上班地點|근무지|근무 지역|근무지역|勤務先|就業地|勤務地域|勤務地詳細"
    "|місце роботи|локація|локация"
    "|main place of work|place of employment|work place|working location|work locations|job city"
    "|base location|main location|posting location|employment location|vacancy location"
    "|location of job|location of position|location of work|job site|located in|town|town/city"
    "|city/town|city/state|city, state|where you'll work|where you will work|where you'll be"
    "|where you'll be based|where you will be based|standort(e)|einsatzorte|arbeitsorte|dienstsitz"
    "|arbeitsstätte|beschäftigungsort|tätigkeitsort|lieu du poste|lieu d'exercice|lieux de travail"
    "|lieu de la mission|lieu du stage|localisation géographique|poste basé à|basé à|emplacement"
    "|ubicación del puesto|localidade|werkplek|vestiging|stationeringsort|placeringsort"
    "|työpaikan sijainti|toimipaikka|miejsce wykonywania pracy|pracoviště|çalışma yeri|địa điểm"
    "|địa điểm làm việc|penempatan|地点|工作城市|办公地点|근무 장소|근무장소",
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
    "|no. of positions|no of positions|number of positions|no. of openings|number of openings"
    "|experience required|years of experience|position"
    "|référence de l'offre|職種|募集職種|勤務時間|求人番号",
}
_FIELD_OF = {label: field for field, labels in _LABELS.items() for label in fold(labels).split("|")}
_LABEL_TAGS = frozenset({"b", "strong", "span"})
_LONGEST_LABEL = 40
_LONGEST_VALUE = 150
_MOST_WORDS_IN_LABEL = 3
_MOST_LINES_IN_VALUE = 5
# Japanese sets only a space after a label.
_LABEL_END = re.compile(r"\s*[:：】＞］](?:-(?!\d))?\s*|\s?[-–—]\s|(?<=[地所与態]) ")
_AROUND_LABEL = re.compile(r"^[\W_]+|[\s:：*?】>\]-]+$|(?<=[一-鿿]) (?=[一-鿿])")
_BETWEEN_FIELDS = re.compile(r"\s*[|｜•·]\s*")
_BRACKETS = re.compile(r"\([^()]*\)")
_INNER_LABEL = re.compile(r"(?<= )[A-Z][\w ]{2,25}:")
POSTAL_ADDRESS = re.compile(
    r"(?:^|[,·|•–] |\d[a-z]? )(?:[A-Z]{1,2}-)?(?:\d{4,5}|\d{4} ?[A-Z]{2}|\d\d-\d{3}|\d{3} \d\d)"
    r" (?P<after>[A-ZÀ-ÞŁŚŻČŠŽ][^\d,·|•(\n]{2,30})"
    r"|(?:^|, )(?P<before>[A-Z][a-zA-Z. ]{2,25}(?:, [A-Z]{2}(?=,? \d{5}\b)"
    r"|(?=,? [A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b)))",
    re.MULTILINE,
)
"""Matches a postcode with its town, which is in the group `after` or `before`."""
_ONLY_A_TYPE = any_of(
    r"((full|part|fixed)[ -]?(time|term)|permanent|temporary|seasonal|contract(or)?|freelance"
    r"|intern(ship)?|vollzeit|teilzeit|praktikum|temps (plein|partiel)|cdd|stage|tiempo \w+"
    r"|jornada \w+|voltijd|deeltijd|heltid|deltid|正社員|契約社員|pełny etat"
    r"|position|role|employee|[ ,/()])+"
)


def labelled_fields(lines: list[Line]) -> dict[Field, list[str]]:
    """The values of each field that a label names, on the label's line or after it."""
    found: dict[Field, list[str]] = {}
    for index, line in enumerate(lines):
        if field := field_named(line.folded):
            places = _lines_in_cell(lines, index) if field is Field.PLACE else ""
            pairs = [(field, places or _value_after(lines, index))]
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
    if cell.tag in ("th", "td") and row and _is_row_of_labels(row):
        table = row.parent if row.parent is None or row.parent.tag != "thead" else row.parent.parent
        headers = [header.mem_id for header in row.css("th, td")]
        values = table.css("th, td")[len(headers) :] if table else []
        # With more rows than one, this is a table of several jobs.
        is_single = len(values) == len(headers)
        return one_line(values[headers.index(cell.mem_id)].text()) if is_single else ""
    # The colon may have a cell to itself.
    following = (line.text.lstrip(":： ") for line in lines[index + 1 : index + 3])
    value = next(filter(None, following), "")
    return "" if _split_label(value)[0] or field_named(fold(value)) else value


def _lines_in_cell(lines: list[Line], index: int) -> str:
    """A label's value if it takes a few lines of one cell or list, as several places do."""
    following = lines[index + 1 : index + 1 + _MOST_LINES_IN_VALUE]
    address = [one.text for one in following if one.node.mem_id == following[0].node.mem_id]
    if len(address) > 1 and POSTAL_ADDRESS.search(address[-1]) and ":" not in "".join(address):
        return ", ".join(address)
    cell = _cell_of(following[0]) if following else None
    if cell is None or cell == _cell_of(lines[index]):
        return ""
    texts = [line.text for line in following if _cell_of(line) == cell]
    value = "; ".join(texts)
    has_label = ":" in _BRACKETS.sub("", value)
    return value if len(texts) > 1 and len(value) <= _LONGEST_VALUE and not has_label else ""


def _cell_of(line: Line) -> int | None:
    boxes = (line.node, line.node.parent)
    return next((box.mem_id for box in boxes if box and box.tag in ("td", "dd", "ul")), None)


def _is_row_of_labels(row: LexborNode) -> bool:
    cells = row.css("td")
    return all(field_named(fold(one_line(cell.text()))) for cell in cells)


def _fields_in(text: str) -> list[tuple[Field, str]]:
    pairs: list[tuple[Field, str]] = []
    continues = False
    for part in (one for run in _BETWEEN_FIELDS.split(text) for one in _at_inner_labels(run)):
        field, value = _split_label(part)
        if field is Field.PLACE and len(value) > _LONGEST_VALUE:
            pairs.append((field, value.partition(". ")[0]))
        elif field:
            pairs.append((field, value))
        elif continues and not _LABEL_END.search(part):
            pairs[-1] = (pairs[-1][0], f"{pairs[-1][1]} | {part}")
        continues = field is not None or (continues and not _LABEL_END.search(part))
    return pairs


def _at_inner_labels(text: str) -> Iterator[str]:
    """Split fields that follow each other with nothing between, as "Hours: 35 Location: Leeds"."""
    start = 0
    if text.count(":") > 1 or ". " in text:
        for found in _INNER_LABEL.finditer(text):
            said = found[0][:-1].split(" ")
            labels = (" ".join(said[-size:]) for size in range(_MOST_WORDS_IN_LABEL, 0, -1))
            label = next(
                (one for one in labels if one[:1].isupper() and field_named(fold(one))), ""
            )
            before = text[start : found.end() - len(label) - 1].rstrip()
            if label and (":" in before or before.endswith(".")):
                yield before.rstrip(".,;")
                start = found.end() - len(label) - 1
    yield text[start:]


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


def bare_type(text: str) -> EmploymentType | None:
    """The type that the text names, if it is no more than that. "Contract Law" is more."""
    return job_terms.employment_type(text) if _ONLY_A_TYPE.fullmatch(fold(text)) else None
