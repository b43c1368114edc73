"""The owner's name, colours, logo and templates, and the employers' logos."""

import random
import re

import pytest
from coloraide import Color
from selectolax.lexbor import LexborHTMLParser

from stillopen.checker.logos import LogoFetcher
from stillopen.model.errors import BadInputError
from stillopen.parsing.images import redraw
from stillopen.settings import Settings, load_settings
from stillopen.sim.web import Reply
from stillopen.web.assets import our_assets
from stillopen.web.colours import palette
from stillopen.web.site import Site
from tests.support.images import image, middle_of, svg
from tests.web.boards import Employer
from tests.web.ops_client import sign_in

on_sqlite = pytest.mark.engines("sqlite")
AS_A_BROWSER = {"Accept": "text/html"}


def page_of(client, path):
    return LexborHTMLParser(client.get(path, headers=AS_A_BROWSER).text)


def folder_of(tmp_path, files):
    for name, content in files.items():
        (path := tmp_path / "theme" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return str(tmp_path / "theme")


@on_sqlite
def test_the_owners_name_replaces_ours_everywhere(serve, world):
    acme = Employer(world).post("Baker").post("Cook")
    acme.read()
    acme.close("Cook")
    name = "Öko <b>Jobs</b> & Co"
    client = serve(site_name=name, site_tagline='"Green" <work>', sign_up=True)
    jobs = [f"/jobs/{job['slug']}" for job in world.jobs("any")]
    lists = ["/", "/?posted=x", "/closed", "/companies", "/companies/acme", "/check"]
    for path in (*lists, *jobs, "/docs", "/signup", "/nothing", "/jobs/x", "/feed.xml?kind=x"):
        page = page_of(client, path)
        assert page.css_first("title").text().endswith(f" · {name}"), path
        assert page.css_first(".brand").text(strip=True) == name
        assert "stillopen" not in page.html
    home = page_of(client, "/")
    assert home.css_first(".lead").text() == '"Green" <work>'
    assert ">Ö</text>" in client.get(home.css_first("[rel=icon]").attributes["href"]).text
    assert client.get("/openapi.json").json()["info"]["title"] == name


@pytest.mark.parametrize(
    "written",
    ["#008080", "008080", "Teal", "rgb(0, 128, 128)", "rgb(0 128 128);", "hsl(180 100% 25%)"],
)
def test_an_accent_is_any_css_colour(written):
    assert load_settings({"site_accent": written}).site_accent == "#008080"


@pytest.mark.parametrize("written", ["tael", "transparent", "#12345", "red; } body { color: red"])
def test_what_is_no_colour_is_refused(written):
    with pytest.raises(BadInputError, match=r"--site-accent: .* is not a CSS colour"):
        load_settings({"site_accent": written})


@pytest.mark.parametrize("is_dark", [False, True])
def test_any_accent_is_readable_on_every_background(is_dark):
    sheet = our_assets()["style.css"].content.decode()
    pages = [
        re.findall(f"--{name}: (#\\w+)", sheet)[is_dark] for name in ("paper", "surface", "sunken")
    ]
    rng = random.Random(1)
    hard = ["#ffffff", "#000000", "#ffff00", "#0000ff", "#777777", "#ff0000"]
    for accent in (*hard, *(f"#{rng.randrange(1 << 24):06x}" for _ in range(12))):
        colours = palette(accent, is_dark)
        text, label, edge = (
            Color(colours[each]) for each in ("accent", "on-accent", "button-edge")
        )
        assert min(map(text.contrast, [*pages, colours["accent-tint"]])) >= 4.5, accent
        assert min(map(label.contrast, [colours["button"], colours["button-hover"]])) >= 4.5
        assert min(map(edge.contrast, pages)) >= 3


def test_an_accent_is_kept_where_it_is_readable():
    assert palette("#5b21b6", is_dark=False)["accent"] == "#5b21b6"
    assert palette("#ffd400", is_dark=True)["accent"] == "#ffd400"
    assert palette("#ffd400", is_dark=False)["button"] == "#ffd400"


def test_logos_are_served_by_us_in_place_of_initials(serve, world):
    script = svg('<script>alert(1)</script><rect width="10" height="10" fill="blue"/>')
    world.web.serve("cdn.example", handler=lambda hit: Reply(200, script))
    Employer(world).post("Baker", company_logo="https://cdn.example/acme.svg").read()
    Employer(world, "hooli").post("Cook").read()
    world.configure(site_logo="https://cdn.example/site.svg")
    client = serve()
    assert not page_of(client, "/").css(".logo")
    world.run(LogoFetcher(world.db, world.network(), world.settings, redraw).run_once())

    for path in ("/", "/companies", "/companies/acme", f"/jobs/{world.job('Baker')['slug']}"):
        page = page_of(client, path)
        assert "cdn.example" not in page.html
        [logo] = page.css("main img.logo")
        assert page.css(".brand img.logo")
    assert [each.text() for each in page_of(client, "/").css("span.monogram")] == ["H"]
    answer = client.get(logo.attributes["src"])
    assert middle_of(answer.content) == (0, 0, 255, 255)
    assert answer.headers["content-type"] == "image/png"
    assert answer.headers["x-content-type-options"] == "nosniff"
    assert {client.get(f"/logos/{name}.png").status_code for name in ("abc", "%00")} == {404}


@on_sqlite
def test_the_operator_is_told_why_a_logo_is_not_shown(serve, world):
    world.web.serve("cdn.example")
    acme = Employer(world).post("Baker", company_logo="https://cdn.example/acme.png")
    acme.read()
    world.run(LogoFetcher(world.db, world.network(), world.settings).run_once())
    page = sign_in(world, serve()).open(f"/ops/employers/{acme.id}")
    assert "acme.png is not shown: its server answered 404" in page.text


@on_sqlite
def test_the_sites_logo_can_be_a_file(serve, world, tmp_path):
    (path := tmp_path / "our logo.png").write_bytes(image("lime"))
    client = serve(site_logo=str(path))
    page = page_of(client, "/nothing")
    address = page.css_first(".brand img").attributes["src"]
    assert page.css_first("[rel=icon]").attributes["href"] == address
    assert middle_of(client.get(address).content) == (0, 255, 0, 255)
    with pytest.raises(BadInputError, match=r"site_logo: cannot read .*logo.jpg: No such file"):
        Site(world.db, Settings(site_logo=str(tmp_path / "logo.jpg")))


@on_sqlite
def test_a_template_extends_the_one_that_it_replaces(serve, world, tmp_path):
    Employer(world).post("a", title="<b>Baker</b>").read()
    files = {
        "base.html": '\ufeff{% extends "base.html" %}\r\n{% block extra_footer %}'
        """<img id="own" src="{{ asset('img/our team.png') }}">{% endblock %}""",
        "job.html": '{% extends "default/job.html" %}{% block main %}'
        '{% include "bits/tip.html" %}{{ super() }}{% endblock %}',
        "bits/tip.html": '<p id="tip">{{ job.title }} on {{ site.name }}</p>',
        "static/site.css": "h1 { color: red }",
        "static/img/our team.png": image(),
        "static/.secret.css": "",
        "._base.html": b"\xff\x00",
    }
    client = serve(templates=folder_of(tmp_path, files), site_accent="#5b21b6")
    page = page_of(client, f"/jobs/{world.jobs()[0]['slug']}")
    assert page.css_first("#tip").text() == "<b>Baker</b> on stillopen"
    assert page.css("#status")
    assert client.get(page.css_first("#own").attributes["src"]).content == image()
    *_, accent, own = (client.get(each.attributes["href"]) for each in page.css("[rel=stylesheet]"))
    assert "--accent: #5b21b6" in accent.text
    assert own.text == files["static/site.css"]
    for path in ("/static/.secret.css", "/static/%2e%2e/base.html"):
        assert client.get(path).status_code == 404
    assert page_of(client, "/nothing").css("#own")
    assert not page_of(client, "/ops").css("#own")


@on_sqlite
@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("{% if %}", "Expected an expression"),
        ("{{ site.name | shout }}", "No filter named 'shout'"),
        ('{% extends "bsae.html" %}', "no template 'bsae.html'; did you mean base.html"),
        ("{{ site_name }}", "no variable 'site_name'"),
        ("{{ site.nmae }}", "did you mean name"),
        ("{{ asset('hero.png') }}", "no file in static/ called 'hero.png'"),
        ("{{ job.title }}", "'job' is undefined"),
    ],
)
def test_a_broken_template_is_named_at_the_start(world, tmp_path, text, problem):
    folder = folder_of(tmp_path, {"base.html": f"\n{text}"})
    with pytest.raises(BadInputError, match=rf"base\.html, line 2: .*{problem}"):
        Site(world.db, Settings(templates=folder))


@on_sqlite
def test_other_mistakes_in_the_folder_are_reported(world, tmp_path, caplog):
    with pytest.raises(BadInputError, match=r"templates: there is no folder .*theme"):
        Site(world.db, Settings(templates=str(tmp_path / "theme")))
    Site(world.db, Settings(templates=folder_of(tmp_path, {"serach.html": "", "site.css": ""})))
    assert "serach.html is not used" in caplog.text
    assert "site.css is not served" in caplog.text
    with pytest.raises(BadInputError, match=r"job\.html, line 1: the file is empty"):
        Site(world.db, Settings(templates=folder_of(tmp_path, {"job.html": "\n"})))
    with pytest.raises(BadInputError, match=r"job\.html must be saved as UTF-8"):
        Site(world.db, Settings(templates=folder_of(tmp_path, {"job.html": b"Gr\xfcn"})))


@on_sqlite
def test_a_template_that_fails_for_one_page_gives_way_to_ours(serve, world, tmp_path, caplog):
    Employer(world).post("Baker").read()
    text = '{% extends "job.html" %}\n{% block banner %}{{ job.city.upper() }}{% endblock %}'
    client = serve(templates=folder_of(tmp_path, {"job.html": text}))
    assert page_of(client, f"/jobs/{world.job('Baker')['slug']}").css_first("h1").text() == "Baker"
    assert "job.html, line 2: UndefinedError" in caplog.text
