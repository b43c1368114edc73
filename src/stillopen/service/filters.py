"""The job filters: one table, from which the API, its schema, exports and MCP all read."""

from collections.abc import Callable, Mapping
from typing import Any

from stillopen.model.closing import ClosedReason
from stillopen.model.employers import plain_tag
from stillopen.model.jobs import EmploymentType, Kind, Remote
from stillopen.model.query import (
    NOT_STATED,
    UNCATEGORISED,
    Area,
    Choice,
    Circle,
    Facet,
    JobQuery,
    Order,
    Sort,
    Status,
    Where,
    simplified,
)
from stillopen.model.reposts import MOST_FILTERED
from stillopen.model.typed_words import read_words
from stillopen.service.parameters import (
    AMOUNT,
    BOOLEAN,
    TEXT,
    TIME,
    WORDS,
    BadParameterError,
    Parameter,
    ParamType,
    choices_of,
    list_of,
    one_of,
    read,
    whole_number,
)
from stillopen.service.place_filters import (
    DEFAULT_RADIUS_KM,
    centres_of_near,
    centres_of_place,
    names_of_city,
    where_of_place,
    where_of_regions,
)
from stillopen.sources.locate import OWN_PAGES
from stillopen.store.search.terms import domain_of

# The values that the API's filters accept, where the model has no enum for them.

SENIORITIES = ("Intern", "Entry", "Mid", "Senior", "Lead", "Manager", "Director", "Executive")
SOURCE_TYPE_NAMES = ("ats", "career_site", "public_agency")
REQUIRABLE_FIELDS = (
    *("description", "employment_type", "location", "posted_at"),
    *("remote", "salary", "source_type"),
)
CATEGORIES = (
    *("Construction & Trades", "Consulting & Strategy", "Customer Support", "Data & Analytics"),
    *("Design", "Education", "Engineering", "Finance", "Healthcare", "Hospitality"),
    *("HR & Recruiting", "Legal & Compliance", "Logistics & Transport", "Manufacturing"),
    *("Marketing", "Operations & Admin", "Procurement", "Product", "Retail"),
    *("Safety & Environment", "Sales", "Science & Research", "Security", "Skilled Technician"),
)

_US_STATES = """
AK AL AR AS AZ CA CO CT DC DE FL GA GU HI IA ID IL IN KS KY LA MA MD ME MI MN MO MP MS MT NC ND NE
NH NJ NM NV NY OH OK OR PA PR RI SC SD TN TX UM UT VA VI VT WA WI WV WY
"""
# ISO 3166-1, and XK for Kosovo.
_COUNTRIES = """
AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR BS BT
BV BW BY BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ EC EE EG EH
ER ES ET FI FJ FK FM FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW GY HK HM HN HR HT
HU ID IE IL IM IN IO IQ IR IS IT JE JM JO JP KE KG KH KI KM KN KP KR KW KY KZ LA LB LC LI LK LR LS
LT LU LV LY MA MC MD ME MF MG MH MK ML MM MN MO MP MQ MR MS MT MU MV MW MX MY MZ NA NC NE NF NG NI
NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY QA RE RO RS RU RW SA SB SC SD SE SG
SH SI SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF TG TH TJ TK TL TM TN TO TR TT TV TW TZ UA UG
UM US UY UZ VA VC VE VG VI VN VU WF WS XK YE YT ZA ZM ZW
"""
US_STATES = tuple(_US_STATES.split())
COUNTRY_CODES = tuple(_COUNTRIES.split())


COUNTRIES = list_of(one_of(COUNTRY_CODES, "an ISO 3166-1 country code, such as DE or GB"))
SOURCE_TYPES = list_of(one_of(SOURCE_TYPE_NAMES))
TAGS = list_of(ParamType(lambda text: plain_tag(TEXT.parse(text)).casefold(), TEXT.schema))
_NAMES = list_of(ParamType(lambda text: TEXT.parse(text).lower(), TEXT.schema))
_DOMAINS = list_of(ParamType(lambda text: domain_of(TEXT.parse(text)) or text, TEXT.schema))
_KNOWN: dict[Facet, tuple[str, ...]] = {
    Facet.COUNTRY: COUNTRY_CODES,
    Facet.REMOTE: (*Remote, NOT_STATED),
    Facet.EMPLOYMENT_TYPE: (*EmploymentType, NOT_STATED),
    Facet.SENIORITY: (*SENIORITIES, NOT_STATED),
    Facet.CATEGORY: (*CATEGORIES, UNCATEGORISED),
}


def facet_filter(
    name: str,
    facet: Facet,
    description: str,
    kind: ParamType | None = None,
    *,
    exclude: bool = False,
) -> Parameter:
    """Keeps or drops the jobs with any of a list of values: by default, the facet's known ones."""
    return Parameter(
        name,
        kind or list_of(one_of(_KNOWN[facet])),
        description,
        choices=lambda values: [Choice(facet, values, exclude)],
    )


def _field_filter(name: str, kind: ParamType, description: str) -> Parameter:
    return Parameter(name, kind, description, is_query_field=True)


def _published(fields: Mapping[Any, str]) -> Callable[[Any], list[Choice]]:
    """For a switch. `fields` names, for each position, the field that the employer must state."""
    # A switch that is off filters nothing: no-code tools send `false` for every unticked box.
    return lambda value: _all_published((fields[value],) if value in fields else ())


def _all_published(fields: tuple[str, ...]) -> list[Choice]:
    return [Choice(Facet.PUBLISHED, (field,)) for field in fields]


def source_type_choices(source_types: tuple[str, ...]) -> list[Choice]:
    """The index has no source types, so this keeps or drops the sources that read career sites."""
    wants_ats, wants_sites = "ats" in source_types, "career_site" in source_types
    named = () if wants_ats == wants_sites else tuple(OWN_PAGES)
    return [Choice(Facet.PROVIDER, named, exclude=wants_ats)]


def _kind_choices(kinds: tuple[str, ...]) -> list[Choice]:
    """The index marks only what is not an ordinary job."""
    if Kind.JOB not in kinds:
        return [Choice(Facet.KIND, kinds)]
    others = tuple(kind for kind in Kind if kind not in kinds)
    return [Choice(Facet.KIND, others, exclude=True)] if others else []


def _city_choices(cities: tuple[str, ...]) -> list[Choice]:
    return [Choice(Facet.CITY, tuple(name for city in cities for name in names_of_city(city)))]


JOB_FILTERS = (
    _field_filter("q", WORDS, "Words that are all in the title, company name or location."),
    _field_filter(
        "search",
        ParamType(lambda text: read_words(WORDS.parse(text)), WORDS.schema),
        "Words as a person types them, such as 'remote engineers battery OR wind -sales'. Other "
        "endings count too, and words such as remote, part time and senior work as filters.",
    ),
    _field_filter("title", WORDS, "Words that are all in the title."),
    _field_filter("title_exclude", WORDS, "Drop jobs with any of these words in the title."),
    _field_filter("description_contains", WORDS, "Words that are all in the advert."),
    facet_filter(
        "country", Facet.COUNTRY, "Any of the job's places is in one of these countries.", COUNTRIES
    ),
    facet_filter(
        "exclude_country",
        Facet.COUNTRY,
        "None of the job's places is in these countries.",
        COUNTRIES,
        exclude=True,
    ),
    facet_filter(
        "state", Facet.STATE, "US states.", list_of(one_of(US_STATES, "a US state's code"))
    ),
    Parameter(
        "city",
        list_of(TEXT),
        "City names, in English or the local language.",
        choices=_city_choices,
    ),
    Parameter(
        "region",
        list_of(TEXT),
        "States, provinces or groups of countries, such as Bavaria, DE-BY, Ontario or EU.",
    ),
    Parameter(
        "place",
        WORDS,
        "Places as a person types them, such as 'Paris TX', 'UK or Ireland' or 'Berlin or Remote'.",
    ),
    Parameter("near", WORDS, "A town, or latitude,longitude. Keeps the jobs within radius_km."),
    Parameter(
        "radius_km",
        AMOUNT,
        f"How far from near, by default {DEFAULT_RADIUS_KM}, or from the towns in place.",
    ),
    facet_filter("remote", Facet.REMOTE, "Work models."),
    facet_filter("employment_type", Facet.EMPLOYMENT_TYPE, "Job types."),
    facet_filter("seniority", Facet.SENIORITY, "Levels."),
    facet_filter("category", Facet.CATEGORY, "Categories to keep."),
    facet_filter("exclude_category", Facet.CATEGORY, "Categories to drop.", exclude=True),
    facet_filter("company", Facet.COMPANY, "Company slugs or ids.", _NAMES),
    facet_filter("tag", Facet.TAG, "The employer has one of these tags.", TAGS),
    facet_filter("exclude_tag", Facet.TAG, "It has none of these tags.", TAGS, exclude=True),
    facet_filter(
        "company_domain", Facet.DOMAIN, "Domains of employers' websites to keep.", _DOMAINS
    ),
    facet_filter(
        "exclude_company_domain",
        Facet.DOMAIN,
        "Domains of employers' websites to drop.",
        _DOMAINS,
        exclude=True,
    ),
    facet_filter("provider", Facet.PROVIDER, "Sources to keep, such as greenhouse.", _NAMES),
    facet_filter("exclude_provider", Facet.PROVIDER, "Sources to drop.", _NAMES, exclude=True),
    Parameter("source_type", SOURCE_TYPES, "Kinds of source.", choices=source_type_choices),
    Parameter("kind", list_of(one_of(Kind)), "Kinds of posting.", choices=_kind_choices),
    Parameter(
        "min_reposts",
        whole_number(0, MOST_FILTERED),
        "Reposted at least this many times.",
        choices=lambda count: [Choice(Facet.REPOSTS, (str(count),))] if count else [],
    ),
    Parameter(
        "max_reposts",
        whole_number(0, MOST_FILTERED),
        "Reposted at most this many times. 0 drops all reposts.",
        choices=lambda count: [Choice(Facet.REPOSTS, (str(count + 1),), exclude=True)],
    ),
    facet_filter("repost_of", Facet.REPOST_OF, "Reposts of the jobs with these ids.", _NAMES),
    _field_filter("open_since_after", TIME, "Open since this time or later, across reposts."),
    _field_filter("open_since_before", TIME, "Open since before this time, across reposts."),
    Parameter("status", one_of(Status), "Default: live."),
    _field_filter("posted_after", TIME, "Posted at or after this time."),
    _field_filter("verified_after", TIME, "Last seen open at or after this time."),
    _field_filter("listed_after", TIME, "Joined or rejoined the live list at or after this time."),
    Parameter(
        "remote_confirmed",
        BOOLEAN,
        "Only jobs whose employer stated the work model.",
        choices=_published({True: "remote"}),
    ),
    Parameter(
        "has_salary",
        one_of(["true", "structured", "false"]),
        "true: the employer published pay. structured: as numbers. false: no filter.",
        choices=_published({"true": "salary", "structured": "salary_amount"}),
    ),
    _field_filter("min_salary", AMOUNT, "Annual EUR that the top of the pay range reaches."),
    _field_filter(
        "max_salary", AMOUNT, "Annual EUR that the bottom of the pay range does not pass."
    ),
    Parameter(
        "has_description",
        BOOLEAN,
        "Only jobs with an advert.",
        choices=_published({True: "description"}),
    ),
    Parameter(
        "require_fields",
        list_of(one_of(REQUIRABLE_FIELDS)),
        "Fields that the employer must all have published.",
        choices=_all_published,
    ),
    Parameter(
        "sort",
        one_of(Sort),
        "Newest (the default), best paid, nearest or last verified first.",
    ),
    Parameter("include_description", BOOLEAN, "Add the advert's text to each job."),
)
CLOSED_FILTERS = (
    _field_filter("closed_after", TIME, "Closed at or after this time."),
    _field_filter("closed_before", TIME, "Closed before this time."),
    facet_filter(
        "closed_reason", Facet.CLOSED_REASON, "Why the job closed.", list_of(one_of(ClosedReason))
    ),
)
FILTERS = (*JOB_FILTERS, *CLOSED_FILTERS)


def parse_filters(params: Mapping[str, str]) -> JobQuery:
    """Lists are comma-joined. Raises `BadParameterError`, also for a name that is no filter."""
    return query_of(read(FILTERS, params))


def query_of(values: Mapping[str, Any], *, closed: bool = False) -> JobQuery:
    """Builds the query from parsed values. Any `closed_*` filter selects the closed list."""
    closed = closed or any(each.name in values for each in CLOSED_FILTERS)
    if closed and values.get("status") == Status.LIVE:
        raise BadParameterError("status", "live jobs are not on the closed list")
    return JobQuery(
        status=Status.CLOSED if closed else Status(values.get("status", Status.LIVE)),
        order=Order.CLOSED if closed else Order.POSTED,
        sort=Sort(values.get("sort", Sort.DATE)),
        with_description=values.get("include_description", False),
        choices=simplified(choices_of(FILTERS, values), _KNOWN),
        **_place_fields(values),
        **{
            each.name: values[each.name]
            for each in FILTERS
            if each.is_query_field and each.name in values
        },
    )


def _place_fields(values: Mapping[str, Any]) -> dict[str, Any]:
    """The radius is around `near`, or else around the towns in `place`."""
    radius, by_distance = values.get("radius_km"), values.get("sort") == Sort.DISTANCE
    where = [where_of_regions(values["region"])] if "region" in values else []
    around = None
    if "near" in values:
        km = DEFAULT_RADIUS_KM if radius is None else radius
        around, radius = Circle(centres_of_near(values["near"]), km), None
        where.append(Where((Area(circle=around),)))
    elif radius is not None or by_distance:
        if not (centres := centres_of_place(values.get("place", ""))):
            name = "sort" if by_distance else "radius_km"
            raise BadParameterError(name, "a distance needs a town, in near or in place")
        around = Circle(centres, DEFAULT_RADIUS_KM if radius is None else radius)
    if "place" in values:
        where.append(where_of_place(values["place"], radius))
    return {"where": tuple(where), "around": around}
