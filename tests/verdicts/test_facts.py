"""Reading a job's title and terms from a page that has no markup."""

from datetime import UTC, datetime

import pytest

from stillopen.model.jobs import EmploymentType, Remote
from stillopen.verdicts.page import judge
from tests.verdicts.pages import APPLY, DUTIES, TITLE, answer, page


def read(top, *, end="", tab=f"{TITLE} | Acme", head="", **hints):
    return judge(answer(page(f"{top}{DUTIES}{end}{APPLY}", tab=tab, head=head)), **hints).posting


def under_title(text, **rest):
    return read(f"<h1>{TITLE}</h1>{text}", **rest)


@pytest.mark.parametrize(
    ("title", "top", "tab"),
    [
        (TITLE, f"<h1>Acme</h1><div>{TITLE}</div>", f"{TITLE} - 48213 - Acme"),
        (TITLE, f"<h1><span class=block>Acme</span><span class=block>{TITLE}</span></h1>", "Jobs"),
        (TITLE, f"<h1>Globex</h1><h2>{TITLE}</h2>", "Vacancy | Globex"),
        (TITLE, "<h1>Payroll<br>Specialist</h1>", f"{TITLE} | Acme"),
        (TITLE, "<h2>2031 PAYROLL SPECIALIST</h2>", f"Acme: {TITLE} -"),
        (TITLE, f"<h1>{TITLE} at <a href=/c/1>Globex</a></h1>", "Jobs"),
        (TITLE, f"<h1>{TITLE} at Acme</h1>", "Jobs"),
        (TITLE, f"<h1>We're hiring a {TITLE}!</h1>", "Acme"),
        (TITLE, f"<h2>Meet our Finance Director</h2><h2>{TITLE}</h2>", f"{TITLE} | Acme"),
        ("Deckhand", "<h1>Job details</h1><dl><dt>Job title<dd>Deckhand</dl>", "Acme"),
        ("Privacy Counsel", "<h1>Privacy Counsel</h1>", "Acme"),
        ("PhD positions in ecology", "<h1>PhD positions in ecology</h1>", "Acme"),
        ("2031 Summer Intern", "<h1>2031 Summer Intern</h1>", "2031 Summer Intern | Acme"),
        ("Worker, Children at Risk", "<h1>Worker, Children at Risk</h1>", "Acme"),
        ("Tax - Analyst - Asia", "<div>Tax - Analyst - Asia</div>", "Tax - Analyst - Asia - Acme"),
    ],
)
def test_the_title_is_what_the_names_of_the_page_agree_on(title, top, tab):
    assert read(top, tab=tab).title == title
    assert read(top, tab=tab, title=title).title == title


def test_the_link_or_og_title_picks_the_title_among_headings():
    top = "<h2>Fresh daily</h2><h2>Cheesemonger</h2>"
    og_title = '<meta property="og:title" content="Cheesemonger">'

    assert read(top, tab="Acme", link_text="Cheesemonger").title == "Cheesemonger"
    assert read(top, tab="Acme", head=og_title).title == "Cheesemonger"


@pytest.mark.parametrize(
    ("place", "text"),
    [
        ("Little Snoring", "<p><b>Location:</b> Little Snoring</p>"),
        ("Little Snoring", "<p><b>Location</b> Little Snoring</p>"),
        ("Little Snoring", "<dl><dt>Job location</dt><dd>Little Snoring</dd></dl>"),
        ("Little Snoring", "<div><label>Location</label><div>Little Snoring</div></div>"),
        ("Little Snoring", "<p><i class='fa fa-map-marker'></i> Little Snoring</p>"),
        ("Leeds | York", "<p>Team: Pay | Location: Leeds | York | Hours: 35</p>"),
        ("Leeds", "<table><tr><th>Location<th>Grade<tr><td>Leeds<td>7</table>"),
        ("Köln", "<p>📍 Einsatzort: Köln</p>"),
        ("Lyon (69)", "<p>Lieu de travail : Lyon (69)</p>"),
        ("大阪府吹田市", "<p>【勤務地】大阪府吹田市</p>"),
        ("Miami, FL", "<p>Finance · Miami, FL · Full time</p>"),
        ("Leeds", "<p>Full-time, Leeds</p>"),
        ("Remote", "<p>Finance | Remote</p>"),
        ("Leeds", "<p>This role is based in Leeds. It has a view of the river and the town.</p>"),
        (None, "<p>Finance · Full time</p>"),
        (None, "<p>Acme London Ltd</p>"),
        (None, "<p>Jordan Smith</p>"),
        (None, "<p>Location:</p><p>Salary:</p><p>£30,000</p>"),
        (None, "<p>Location: to suit whoever we appoint</p>"),
        (None, "<p>Office: Microsoft 365</p>"),
        (None, "<div><label>City</label><input></div><p>Required</p>"),
    ],
)
def test_the_place_is_read_where_it_is_shown_and_never_guessed(place, text):
    assert under_title(text).location == place


def test_another_jobs_place_is_not_this_ones():
    other = (
        "<p>More below.</p>" * 8 + "<h3><a href=/jobs/9>Tax Analyst</a></h3><p>Location: York</p>"
    )

    assert under_title("", end=other).location is None


def test_labelled_terms_are_read():
    posting = under_title(
        "<p>Job type: Part-time</p><p>Workplace: Hybrid</p><p>Salary: £28,000 - £31,000 a year</p>"
        "<p>Department: Finance</p><p>Posted: 3 March 2031</p><p>Closing date: 24/03/2031</p>"
    )

    assert (posting.employment_type, posting.remote) == (EmploymentType.PART_TIME, Remote.HYBRID)
    assert (posting.salary_text, posting.department) == ("£28,000 - £31,000 a year", "Finance")
    assert posting.posted_at == datetime(2031, 3, 3, tzinfo=UTC).timestamp()
    assert posting.expires_at == datetime(2031, 3, 24, 23, 59, 59, tzinfo=UTC).timestamp()


def test_the_line_under_the_title_gives_type_and_pay():
    posting = under_title("<p>Vollzeit • $20 - $24 per hour</p>")

    assert posting.employment_type is EmploymentType.FULL_TIME
    assert posting.salary_text == "$20 - $24 per hour"


def test_terms_that_could_mean_something_else_are_left_empty():
    posting = under_title(
        "<p>Contract Law</p><p>Raised $40m</p><p>Salary: Competitive</p><p>Closes: 03/04/2031</p>"
    )

    assert (posting.employment_type, posting.salary_text, posting.expires_at) == (None, None, None)
