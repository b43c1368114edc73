"""Model-labelled pages that are a job, and pages that only look like one."""

import pytest

from stillopen.verdicts.kinds import PageKind, page_kind
from stillopen.verdicts.page import judge
from tests.verdicts.cases_layout import BOARD, FILLED, HOME, SHELL
from tests.verdicts.pages import APPLY, DUTIES, SITE, TITLE, answer, job, markup, page, verdict

PROSE = "<p>The weather on the northern coast changes quickly, and the tides change with it.</p>"
LONG = PROSE * 20
WEBSITE = "https://www.acme.example"


def bullets(*items):
    return "<ul>{}</ul>".format("".join(f"<li>{item}</li>" for item in items))


def titled(title, text):
    return page(f"<h1>{title}</h1>{text}", tab=f"{title} | Acme")


SECTIONS = (
    f"<h2>Responsibilities</h2>{bullets('Run the monthly payroll', 'Answer queries on pay')}"
    f"<h2>Requirements</h2>{bullets('Two years of payroll experience', 'A head for figures')}"
)

JOBS = {
    "captions that end in a colon": titled(
        "Cheesemonger", f"{LONG}<p>The role:</p>{PROSE}<p>About you:</p>{PROSE}"
    ),
    "under a call for staff": page(
        f"<h1>Nous recrutons !</h1><h2>Boulanger H/F</h2>{SECTIONS}", tab="Recrutement | Acme"
    ),
    "sections and no button": titled("Cheesemonger", LONG + SECTIONS),
    "playful headings": titled(
        "Head of Trust",
        f"{LONG}<p>As our Head of Trust, you'll keep us honest.</p><h2>Your superpowers</h2>"
        + bullets("You are a lawyer", "You've run a team", "Experience with regulators"),
    ),
    "a small shop's post": titled(
        "Saturday Help Wanted",
        "<p>We are looking for someone to help on the counter, part-time. You will serve "
        "customers and wrap flowers. Send your CV to Jan, or drop in.</p>",
    ),
    "a university's table": titled(
        "Research Fellow in Glaciology",
        "<dl><dt>Salary</dt><dd>£38,000</dd><dt>Contract type</dt><dd>Fixed term</dd>"
        f"<dt>Closing date</dt><dd>4 May 2031</dd></dl>{LONG}"
        "<p>Applications are invited for a three-year post.</p>",
    ),
    "German": titled(
        "Bauhofhelfer (m/w/d)",
        f"{LONG}<p><b>Ihre Aufgaben:</b></p>{bullets('Pflege der Grünanlagen')}"
        f"<p><b>Das bringen Sie mit:</b></p>{bullets('Führerschein Klasse B')}",
    ),
    "French": titled(
        "Boulanger H/F", f"{LONG}<h2>Vos missions</h2>{PROSE}<h2>Profil recherché</h2>{PROSE}"
    ),
    "Spanish": titled(
        "Mozo de almacén", f"{LONG}<h3>Funciones</h3>{PROSE}<h3>Requisitos mínimos</h3>{PROSE}"
    ),
    "Japanese": titled(
        "製造オペレーター",
        "<table><tr><th>仕事内容</th><td>工場で機械の操作と製品の検査を担当していただきます。</td></tr>"
        "<tr><th>雇用形態</th><td>正社員</td></tr><tr><th>給与</th><td>月給22万円</td></tr></table>",
    ),
    "a title linked to where one applies": page(
        f"<h1>Careers</h1><a href='https://other.example/9'><h2>{TITLE}</h2></a>{SECTIONS}",
        tab=f"{TITLE} | Acme",
    ),
    "a post tagged as featured": page(
        f"<article class='post tag-featured-jobs'><h1>{TITLE}</h1>{SECTIONS}</article>"
    ),
    "faded in by a site builder": page(
        f"<div data-w-id=7 style='opacity:0'><h1>{TITLE}</h1>{SECTIONS}</div>"
    ),
    "shown by a media query": (
        "<style>.app{display:none}@media (min-width:900px){.app{display:flex}}</style>"
        f"<div class=app><main><h1>{TITLE}</h1>{SECTIONS}</main></div>"
    ),
}

NOT_JOBS = {
    "a heading with prose": titled("Goat Herd", PROSE),
    "a role with prose": titled(TITLE, LONG),
    "career advice": titled(
        "How to become a Payroll Specialist",
        f"<p>6 min read</p>{LONG}{SECTIONS}<p>Update your CV, then apply.</p>",
    ),
    "a template": titled(
        "Payroll Specialist job description",
        f"<p>We are looking for a Payroll Specialist to join [Company Name].</p>{LONG}{SECTIONS}",
    ),
    "a template with every part": titled(
        "Payroll Specialist job description",
        f"<p>Copy this free template.</p><p>Salary: £30,000</p>{DUTIES}{SECTIONS}{APPLY}",
    ),
    "a template with blanks": titled(
        TITLE, f"<p>[Company] is hiring in [Location].</p>{DUTIES}{SECTIONS}{APPLY}"
    ),
    "a German template": titled(
        "Stellenbeschreibung Buchhalter (m/w/d): Muster", f"{DUTIES}{SECTIONS}{APPLY}"
    ),
    "a course named after a role": titled(
        "Data Analyst",
        f"{LONG}<h2>Modules</h2><h2>Requirements</h2>{PROSE}<h2>Fees and funding</h2>{APPLY}",
    ),
    "a card to apply for": titled("Gold Credit Card", f"<h2>Requirements</h2>{PROSE}{APPLY}"),
    "how an employer hires": titled("Our recruitment process", f"{DUTIES}{SECTIONS}{APPLY}"),
    "an occupation's profile": titled(
        "Electrician",
        f"<h2>Average salary</h2>{LONG}<h2>What you'll do</h2>{PROSE}<h2>How to become one</h2>",
    ),
    "an article with a role in a section": titled(
        "Growing a finance team", f"{LONG}<h2>{TITLE}</h2>{DUTIES}{LONG}"
    ),
    "a course": titled(
        "Marine Biology BSc",
        f"<p>Location: Leeds</p><p>Start date: September</p><p>Full-time</p>{LONG}"
        f"<h2>Entry requirements</h2>{PROSE}{APPLY}",
    ),
    "a grant": titled(
        "Roof Repair Fund",
        f"<p>Closes: 4 May</p>{LONG}<h2>Requirements</h2>{PROSE}<h2>How to apply</h2>{APPLY}",
    ),
    "a product": titled(
        "Chef Knife",
        f"<p>You will love its permanent edge.</p>{PROSE}<button>Add to cart</button>",
    ),
    "a service": titled(
        "Virtual Assistant Services",
        f"<p>Remote help with 10 years of experience.</p>{LONG}<h2>Benefits</h2>{PROSE}",
    ),
    "news of an appointment": titled(
        "Acme appoints Finance Director",
        f"{LONG}<p>She has 20 years of experience, and in this role reports to the board.</p>",
    ),
    "staff benefits": titled(
        "Benefits",
        f"{LONG}<p>We offer competitive pay, a pension plan and paid time off.</p>{APPLY}",
    ),
}


@pytest.mark.parametrize("name", JOBS)
def test_an_advert_is_a_job_without_its_title_or_markup(name):
    assert page_kind(answer(JOBS[name])) is PageKind.JOB


@pytest.mark.parametrize("name", NOT_JOBS)
def test_a_page_that_looks_like_a_job_is_none_even_if_a_list_links_to_it(name):
    response = answer(NOT_JOBS[name])

    assert page_kind(response, listed=True) is PageKind.OTHER
    assert verdict(response, None) == "unknown"


ONE_JOB = f"<h1>Build bigger</h1>{PROSE}<h2>{TITLE}</h2>{SECTIONS}{APPLY}"
IN_BOLD = f"<p><b>{TITLE}</b></p>{SECTIONS}<p><b>Tax Analyst</b></p>{SECTIONS}"
TWO_JOBS = f"{ONE_JOB}<h2>Tax Analyst</h2>{SECTIONS}{APPLY}"


@pytest.mark.parametrize(
    ("kind", "response"),
    [
        (PageKind.LIST, answer(page(BOARD))),
        (
            PageKind.LIST,
            answer(
                page(f"<h1>Jobs</h1><h2>Search results, page 1</h2>{DUTIES}{APPLY}", tab="Jobs")
            ),
        ),
        (PageKind.LIST, answer(page(TWO_JOBS, tab="Careers"))),
        (PageKind.LIST, answer(page(ONE_JOB), at=f"{WEBSITE}/careers")),
        (
            PageKind.LIST,
            answer(titled("Stuttgart", BOARD + DUTIES), at=f"{WEBSITE}/jobs/stuttgart"),
        ),
        (PageKind.LIST, answer(titled("Join us", PROSE), at=f"{WEBSITE}/about/people")),
        (PageKind.LIST, answer(job(head=markup()), at=f"{WEBSITE}/careers")),
        (PageKind.LIST, answer(titled("Our Garden Centre", IN_BOLD))),
        (PageKind.JOB, answer(titled("Deckhand", SECTIONS), at=f"{SITE}/jobs/4821/deckhand/job")),
        (PageKind.HOME, answer(page(HOME), at=f"{WEBSITE}/en/")),
        (PageKind.HOME, answer(page(f"<div>Login</div>{HOME}{PROSE * 3}"), at=WEBSITE)),
        (PageKind.HOME, answer(page(f"<h1>The firewall for ships</h1>{LONG}"), at=WEBSITE)),
        (PageKind.WALL, answer(page("<div>Login</div><input type=password>"))),
        (PageKind.WALL, answer(job(), 403)),
        (PageKind.SHELL, answer(SHELL.format("Acme", ""))),
        (PageKind.ERROR, answer(page("<h1>Something went wrong</h1>"))),
        (PageKind.ERROR, answer(b"\0" * 9)),
        (PageKind.GONE, answer(job(f"<p>{FILLED}</p>"))),
        (PageKind.GONE, answer("Not Found", 404)),
        (PageKind.GONE, answer(titled("Page not found", f"<h2>{TITLE}</h2>{DUTIES}{APPLY}"))),
    ],
)
def test_a_page_is_known_for_what_it_is(kind, response):
    assert page_kind(response) is kind
    assert page_kind(response, verdict=judge(response).observation) is kind


def test_a_link_from_a_list_settles_a_page_that_is_nearly_enough():
    text = f"{LONG}<h2>Duties</h2>{PROSE}<p>Send your CV to Jan.</p>"
    response = answer(titled(TITLE, text), at=f"{WEBSITE}/p/7")

    assert page_kind(response) is PageKind.OTHER
    assert page_kind(response, link_text=TITLE, listed=True) is PageKind.JOB


def test_a_page_with_too_little_evidence_is_not_closed_by_a_remark_in_its_text():
    text = f"<p>The page was not found.</p>{LONG}"

    assert verdict(answer(titled(TITLE, text)), None) == "unknown"


@pytest.mark.parametrize(
    ("rule", "body"),
    [
        ("needs_javascript", SHELL.format("Acme", "")),
        ("needs_javascript", SHELL.format("Acme", "Loading…")),
        ("needs_javascript", "<title>Acme</title><div><div class=wheel></div></div>"),
        ("needs_javascript", page("", after="<script src=a.js></script>")),
        ("needs_javascript", "<h1>Acme</h1><div id=root></div><script src=a.js></script>"),
        ("strange_404", "<h1>Checking the connection</h1>"),
        ("strange_404", page("<h1>Zaloguj się</h1><form><input type=password></form>")),
        ("strange_404", page("<h1>Votre vie privée</h1><button>Tout accepter</button>")),
        ("strange_404", page("<h1>Error 500</h1>")),
        ("strange_404", page("<h1>Coming soon</h1>")),
        ("maintenance", page("<p>SQLSTATE[HY000] No such file or directory</p>")),
        ("parked_domain", page("<h1>404 Unknown site</h1>")),
        ("http_404", page("<h1>Hups</h1>", after="<aside><input type=password></aside>")),
        ("error_page", page("<h1>Something went wrong</h1>")),
        ("error_page", page("<p>We have a technical problem.</p>", tab="We couldn't find that")),
        ("http_404", page("<h1>Something went wrong</h1>", tab="Page not found")),
        ("http_404", SHELL.format("404: This page could not be found", "")),
        ("http_404", page("<h1>Well, this is awkward</h1>", after="<script src=a.js></script>")),
    ],
)
@pytest.mark.parametrize("status", [404, 410])
def test_a_404_or_410_is_gone_only_if_it_is_the_sites_own_page(rule, body, status):
    assert judge(answer(body, status)).observation.rule == rule.replace("p_404", f"p_{status}")


@pytest.mark.parametrize(
    ("expected", "body"),
    [
        ("unknown", "<p>The gateway has no backend today.</p>"),
        ("unknown", "<h1>Palun kinnitage</h1><form><input name=code></form>"),
        ("gone", page("<h1>Hups, siin pole midagi</h1>")),
        ("gone", "<h1>Lehte ei leitud</h1>"),
        ("gone", "Nope"),
    ],
)
def test_a_404_in_unknown_words_is_the_sites_own_if_it_has_links(expected, body):
    assert verdict(answer(body, 404), None) == expected


@pytest.mark.parametrize(
    ("expected", "title"),
    [
        ("gone", f"{TITLE} - POSITION FILLED"),
        ("gone", f"{TITLE} (now filled)"),
        ("gone", f"{TITLE} [No longer available]"),
        ("gone", f"**FILLED** {TITLE}"),
        ("open", f"{TITLE} (Open Until Filled)"),
        ("open", "Sales Agent - Expired Listing"),
        ("open", "Engineer (Closed Loop)"),
    ],
)
def test_a_mark_in_the_title_can_be_the_closing_notice(expected, title):
    assert verdict(answer(job(title=title)), None) == expected


@pytest.mark.parametrize(
    ("expected", "end"),
    [
        ("gone", "<ul><li><a class='button disabled'>募集終了</a></li></ul>"),
        ("gone", "<button disabled>Closed</button>"),
        ("open", f"<button disabled>Closed</button>{APPLY}"),
        ("open", "<a class='button disabled:grey' href='?show=closed'>Closed</a>"),
        ("open", "<button disabled>Submit</button>"),
    ],
)
def test_a_disabled_button_can_be_the_closing_notice(expected, end):
    assert verdict(answer(titled(TITLE, SECTIONS + end), at=f"{SITE}/jobs/77001"), None) == expected


@pytest.mark.parametrize(
    "notice",
    [
        "現在この求人は募集しておりません",
        "こちらの求人は募集を停止しています",
        "この求人は現在掲載されていません",
        "Jobannoncen er ikke længere aktiv",
        "Expired job",
    ],
)
def test_a_notice_above_the_advert_closes_it(notice):
    assert verdict(answer(job(f"<div class=alert>{notice}</div>")), None) == "gone"
