"""Reading a job's place from the many ways in which a page without markup shows it."""

import pytest

from stillopen.verdicts.page import judge
from tests.verdicts.pages import APPLY, DUTIES, TITLE, answer, markup, page

PROSE = f"<p>{'Pay is run twice a month, and every run is checked by a second person. ' * 3}</p>"


def place(top="", end="", *, title=TITLE, tab=f"{TITLE} | Acme", head="", above=""):
    main = f"{above}<h1>{title}</h1>{top}{PROSE}{DUTIES}{end}{APPLY}"
    return judge(answer(page(main, tab=tab, head=head))).posting.location


@pytest.mark.parametrize(
    ("expected", "text"),
    [
        ("Leeds", "<p>Based in Leeds</p>"),
        ("Leeds", "<p>Full time position in Leeds</p>"),
        ("Leeds", "<p>Full-time in Leeds</p>"),
        ("Leeds", "<p>Leeds (Full-time)</p>"),
        ("Leeds", "<p>Finance/Leeds/Full-time</p>"),
        ("Leeds", "<ul><li>Full Time</li><li class=location><a href=/map>Leeds</a></li></ul>"),
        ("Leeds", "<div><span>Finance</span><span>Leeds</span><span>Permanent</span></div>"),
        ("Leeds", "<div><span>May 2031 </span> <span>Leeds </span> <span>Finance</span></div>"),
        ("Köln", "<p>in Vollzeit in Köln</p>"),
        ("Köln", "<h2>ab sofort am Standort Köln</h2>"),
        ("Köln", "<h2>Standort Köln</h2>"),
        ("Nantes", "<p>CDI - Nantes - Dès que possible</p>"),
        ("Nantes", "<p>CDI à Nantes</p>"),
        ("Utrecht", "<p>32-40 uur | Utrecht | HBO</p>"),
        ("Remote (Europe)", "<p>Remote (Europe)</p>"),
        ("Remote, worldwide", "<p>Finance · Remote, worldwide</p>"),
        ("Little Snoring", "<p><img src=/img/pin.svg alt=''> Little Snoring</p>"),
        ("Little Snoring", "<p><i class='bi bi-geo-alt'></i> Little Snoring</p>"),
        ("Little Snoring", "<p><i class=material-icons>location_on</i> Little Snoring</p>"),
        ("Little Snoring", "<div><svg class='lucide-map-pin'></svg><p>Little Snoring</p></div>"),
        ("Little Snoring", "<p>📍 Little Snoring</p>"),
        ("Berlin", "<p>Finance team in Berlin</p>"),
        ("Fully remote (EU hours)", "<p>Fully remote (EU hours)</p>"),
        ("Porto", "<div><button>Porto</button><button>Full-time</button></div>"),
        (
            "Porto",
            "<p><i class=fa-clock></i> Days <i class=fa-map-marker></i> Porto <i></i> 2 years",
        ),
        ("Porto, Portugal", f"{PROSE}<div>Porto, Portugal</div>"),
        ("Lisbon", "<p>Come and join us in Lisbon!</p>"),
        (None, "<p><b>Leeds</b> <i>Building Society</i></p>"),
        (None, "<p>Experts in Java</p>"),
        (None, "<p>Posted by Florence</p>"),
        (None, "<p>Remote sensing</p>"),
        (None, "<p class=allocation>Forty hours</p>"),
    ],
)
def test_the_place_is_read_from_the_lines_under_the_title(expected, text):
    assert place(text) == expected


@pytest.mark.parametrize(
    ("expected", "text"),
    [
        ("Pune", "<table><tr><td>Location<td>:<td>Pune</table>"),
        ("Pune", "<p>Job Location :- Pune</p>"),
        ("Pune", "<p>Location- Pune</p>"),
        ("Pune", "<p>Experience: 2 years Location: Pune Salary: as agreed</p>"),
        ("Leeds", "<p>Hours: 35 a week. Location: Leeds. Closing date: soon.</p>"),
        ("Leeds", "<table><tr><td>Location<td>Hours<td>Salary<tr><td>Leeds<td>35<td>£1</table>"),
        ("Cambridge, UK", f"<p><b>Location:</b> Cambridge, UK. {PROSE[3:]}"),
        ("Ward 9", "<dl><dt>Main place of work<dd>Ward 9</dl>"),
        ("Leeds", f"<h2>Where you'll work</h2><p>We have a bright office in Leeds. {PROSE[3:]}"),
        ("Leeds", f"<h2>Location</h2><p>You would be in central Leeds, by the river. {PROSE[3:]}"),
        ("Am Tor 4, 34117 Kassel", "<h2>Arbeitsort</h2><p>Am Tor 4<br>34117 Kassel</p>"),
        ("Leeds; York", "<h3>Locations</h3><ul><li>Leeds<li>York</ul>"),
        (
            "本社; 大阪府吹田市",
            "<table><tr><th>勤務地<td>本社<br>大阪府吹田市<tr><th>休日<td>土日</table>",
        ),
        ("Leeds", "<dl><dt>Location<dd><a href=#map>Map</a> Leeds</dl>"),
        ("Leeds, UK", "<aside><p>Leeds, UK</p><p>Full-time</p></aside>"),
        (None, "<h3>Tax Analyst</h3><p>Leeds, UK</p><p>Full-time</p>"),
        ("大阪本社", "<p>■勤務地　大阪本社</p>"),
        ("大阪本社", "<table><tr><th>勤　務　地<td>大阪本社</table>"),
        ("大阪本社", "<p>＜勤務地＞</p><p>大阪本社</p>"),
        (None, "<table><tr><td>Location<td>Hours<tr><td>Leeds<td>35<tr><td>York<td>20</table>"),
    ],
)
def test_the_place_is_read_from_a_label_however_it_is_set(expected, text):
    assert place(end=text) == expected


@pytest.mark.parametrize(
    ("expected", "sentence"),
    [
        ("Leeds", "The role is in Leeds, but we help people to move."),
        ("Ft. Worth", "This is a full-time position at our office in downtown Ft. Worth."),
        ("Albany, NY", "You are happy to work on-site at our office in Albany, NY"),
        ("San Diego", "You will work from our San Diego studio three days a week."),
        ("Leeds", "We want a tidy mind to join our team in Leeds."),
        ("Leeds", "We want a tidy mind to join our growing Leeds team."),
        ("Leeds", "We are looking for a Payroll Specialist in Leeds to start in May."),
        ("Leeds", "This is a Leeds-based role with some travel."),
        ("Leeds", "Based in Leeds, you will look after three sites."),
        ("Raleigh, NC", "You must live in, or be willing to relocate to the Raleigh, NC area."),
        ("Berlin or Hamburg", "This position can be based in Berlin or Hamburg."),
        ("Remote", "This is a fully remote position."),
        ("Remote", "While this is a remote role, we meet twice a year."),
        ("Bad Homburg", "Für unser Büro in Bad Homburg suchen wir Verstärkung."),
        ("Frankfurt am Main", "Wir suchen ab sofort in Frankfurt am Main eine Fachkraft."),
        ("Kassel", "Zur Verstärkung unseres Teams in Kassel suchen wir Sie."),
        ("Nantes", "Nous recrutons pour notre agence de Nantes un comptable."),
        ("Nantes", "Basé(e) à Nantes, vous gérez la paie."),
        ("Utrecht", "Je werkt op ons kantoor in Utrecht."),
        ("Sevilla", "Buscamos una persona para nuestras oficinas de Sevilla."),
        ("Torino", "Cerchiamo una persona per la nostra sede di Torino."),
        ("Uppsala", "Du arbetar på vårt kontor i Uppsala."),
        ("Leeds", "Based in Leeds."),
        ("Boston", "Acme wants a tidy mind to join its Boston office."),
        ("Remote", "We are seeking a remote Payroll Specialist."),
        ("United States", "Must be located in the United States"),
        (None, "We are seeking a remote sensing expert."),
        ("Leeds", "Our office is at the Old Mill in Leeds."),
        ("Leeds", "We are a small design studio based in Leeds."),
        ("Nantes", "Nous travaillons depuis nos locaux à Nantes."),
        ("Kassel", "Schreiben Sie an Acme, Am Tor 4, 34117 Kassel"),
        ("Leeds", "We bake for the cafés of Leeds. Leeds has been good to us."),
        (None, "We sell to customers in Paris. Paris has been good to us."),
        (None, "We opened in Berlin. Write to Acme, Am Tor 4, 34117 Kassel"),
        (None, "We are a studio based in Leeds, with a shop in Glasgow."),
        (None, "We are based in Leeds, and most of us work remotely."),
        (None, "Based in Leeds, Acme has ten branches."),
        (None, "Part of the team based in Leeds will help you."),
        (None, "Acme is headquartered in Boston and has customers in Paris."),
        (None, "You will work with our team in Berlin."),
        (None, "You will sometimes travel for meetings at our office in Berlin."),
        (None, "Some sit in our Leeds office. The rest sit in our York office."),
        (None, "This role is not based in London."),
        (None, "This is not a remote position."),
        (None, "We are looking for someone with experience in Java."),
        (None, "We are looking for a specialist in German payroll."),
        (None, "You will join our Mobile team."),
        (None, "You will join our Phoenix project."),
        (None, "This role is central to our growth in Spain."),
        (None, "The role reports to a director who is based in Boston."),
        (None, "The final interview is held at our office in Leeds."),
        (None, "We are looking for someone to look after our customers in Paris."),
    ],
)
def test_a_sentence_gives_the_place_only_if_it_says_where_the_job_is(expected, sentence):
    assert place(end=f"<p>{sentence}</p>") == expected


@pytest.mark.parametrize(
    ("expected", "title", "tab"),
    [
        ("Leeds", f"{TITLE}, Leeds", "Acme"),
        ("Leeds", f"{TITLE} - Leeds - Full time", "Acme"),
        ("Köln", "Buchhalter (m/w/d) in Köln", "Acme"),
        ("Remote", f"{TITLE} (Remote)", "Acme"),
        ("Leeds", TITLE, f"{TITLE} in Leeds | Acme"),
        ("Leeds", TITLE, f"{TITLE} - Leeds | Acme"),
        (None, TITLE, f"{TITLE} | Acme | Leeds"),
        (None, TITLE, f"{TITLE} | Lincoln"),
        (None, f"{TITLE} - Germany", "Acme"),
    ],
)
def test_a_city_may_follow_the_title(expected, title, tab):
    assert place(title=title, tab=tab) == expected


@pytest.mark.parametrize(
    "top",
    [
        f"<section><div><p>Finance · Porto</p></div><div><h1>{TITLE}</h1></div></section>",
        f"<div class=breadcrumb><h1>{TITLE}</h1></div><p>Porto</p>",
    ],
)
def test_the_place_is_read_beside_a_title_in_a_banner(top):
    assert judge(answer(page(top + DUTIES + APPLY, tab=TITLE))).posting.location == "Porto"


def test_the_only_city_in_the_text_counts_if_the_site_names_it_too():
    said = "<p>We run the oldest bakery in Leeds.</p>"

    assert place(end=said, tab="Acme Bakery Leeds") == "Leeds"
    assert place(end=said) is None


def test_markup_without_a_place_takes_the_one_that_is_shown():
    shown = "<p>Location: Leeds</p>"
    stated = markup(jobLocation={"address": {"addressLocality": "York"}})

    assert place(shown, head=markup()) == "Leeds"
    assert place(shown, head=stated) == "York"


@pytest.mark.parametrize(
    ("expected", "text"),
    [
        ("Leeds", "<p>Based: Leeds (we will consider other places for the right person)</p>"),
        ("Leeds", "<p>Leeds -</p>"),
        ("Gießen & Umgebung", "<p>Gießen &amp; Umgebung</p>"),
        ("EMEA", "<p>Finance · EMEA</p>"),
        (
            "Remote (zone: CET); Porto",
            "<h3>Location</h3><ul><li>Remote (zone: CET)</li><li>Porto</li></ul>",
        ),
    ],
)
def test_a_place_may_have_an_aside_or_be_a_group_of_countries(expected, text):
    assert place(text) == expected


def test_the_person_sought_may_be_placed():
    assert place(end="<p>We would like to work with someone located in Leeds.</p>") == "Leeds"


def test_a_title_that_could_be_a_town_is_not_the_place():
    assert place("<p>Full-time</p><p>Sales IT</p>", title="Sales IT", tab="Sales IT") is None
