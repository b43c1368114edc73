"""What people call the columns of a list, and which cells hold an address."""

import re

from stillopen.service.importing.cells import Cells
from stillopen.service.importing.images import is_image_url, names_images

URL_START = re.compile(r"[<\"']?(?:https?://\S|(?:[\w-]+\.)+[^\W\d_]{2,}(?:[/:?#]|[>\"']?$))", re.I)
WEBSITE = (
    r"(?:company|employer)?(?:web(?:site|seite|address)?|domain|homepage|site(?:web)?)(?:url)?"
    r"|(?:company|employer)(?:url|link)"
)
# The best names come first, since a sheet may have both the job's link and the company's website.
URL_NAMES = (
    r"(?:job|posting|vacancy|stellen?|careers?|board|ats|karriere)s?(?:page|site|board)?(?:url|link)s?",
    r"(?:url|uri|link|href|lien|enlace)s?",
    r"(?:apply|application|bewerbungs?)(?:url|link)",
    r"(?:(?:link|url)\w*)?(?:job|career|karriere)s?(?:page|site|board|seite)|careers",
    r"(?!.*(?:logo|image|linkedin|twitter|facebook|instagram|github|glassdoor|crunchbase|profile"
    r"|nameurl|website|homepage)).*(?:url|link)s?",
    WEBSITE,
)
COMPANY_NAMES = (
    r"(?:company|employer|organi[sz]ation|business|firm|firmen)(?:name)?|org",
    r"name|firma|unternehmen|arbeitgeber|entreprise|société|nom|empresa|nombre|azienda|bedrijf",
)
TITLE_NAMES = (
    r"(?:job|position|role|stellen)?(?:title|titel)|titre|t[ií]tulo",
    r"position|role|job",
)
ID_NAMES = (
    r"(?:caller|external|our|my)?id",
    r"(?:job|posting|listing|req|requisition|record|row|post)(?:id|ref|no|number)|ref(?:erence)?|uu?id",
)
TAG_NAMES = (
    r"(?:company|employer)?tags?|taglist",
    r"labels?|schlagw(?:orte|örter)|[eé]tiquettes|etiquetas",
)
LOGO_NAMES = (
    r"(?:company|employer|firmen)?logo(?:tipo|s)?(?:image)?(?:url|link|src)?|(?:url|link)\w{0,3}logo",
    r"(?:company|employer)?(?:icon|favicon|avatar|image|img|bild)(?:url|link|src)?",
)
DATE_NAMES = (
    r"(?:job|first)?(?:date)?(?:post(?:ed|ing)?|publi(?:sh(?:ed)?|cation))(?:at|on|date|time)?"
    r"|veröffentlicht(?:am)?|datedepublication|fechadepublicación",
    r"(?:date)?(?:created|listed|opened)(?:at|on|date)?|date|datum|fecha",
)
# In a sheet of jobs, a column with such a name may as well hold their titles.
ANY_NAME = ("name|nom|nombre",)


def is_url(cell: str) -> bool:
    return URL_START.match(cell) is not None and not is_image_url(cell)


def find_column(header: Cells, patterns: tuple[str, ...], *, of_images: bool = False) -> int | None:
    """The first column whose name matches, trying the patterns in order."""
    plain = [re.sub(r"\(.*\)", "", cell[:60]).casefold() for cell in header]
    # A sheet's title is alone in its row and may end in "links", so a lone cell must be shorter to
    # count as a column name.
    most_words = 5 if sum(map(bool, header)) > 1 else 3
    names = ["" if len(cell.split()) > most_words else re.sub(r"[\W_]", "", cell) for cell in plain]
    matches = (n for each in patterns for n, name in enumerate(names) if re.fullmatch(each, name))
    allowed = (n for n in matches if of_images or not names_images(header[n]))
    return next((n for n in allowed if not URL_START.match(header[n])), None)
