"""A site that says "gone" with a 200 is learnt from a made-up address."""

import re
from itertools import count

import pytest

from stillopen.model.times import DAY, HOUR
from stillopen.sim.jobs import SimJob
from stillopen.sim.web import Reply, html_reply, redirect

TITLES = ("Data Engineer", "Payroll Clerk", "Night Porter", "Fleet Manager")
FRAME = "".join(f"<div>Oleme tegutsenud linnas {name} juba ammu.</div>" for name in "ABCDEFGH")
TEASERS = ("Uus ladu avati Tartus", "Kuidas valida talverehve", "Meie suvepäevad möödusid vahvalt")
NOTICE = "<h1>Oih</h1><p>Sellist kuulutust meil paraku pole.</p>"


def framed(content, head=""):
    return html_reply(
        f"<html><head><title>Kask</title>{head}</head><body>"
        '<nav><a href="/">Avaleht</a> <a href="/kohad">Kohad</a></nav>'
        f"{FRAME}<main>{content}</main>{FRAME}</body></html>"
    )


class Site:
    """An Estonian site, in none of whose words our rules find anything."""

    def __init__(self, world, missing):
        self.jobs = {
            f"/kohad/{4100 + n}-{t.lower().replace(' ', '-')}": t for n, t in enumerate(TITLES)
        }
        self.paths = list(self.jobs)
        self.listed, self.missing, self.robots, self.special = set(self.jobs), missing, "", {}
        self.turn = count()
        self.server = world.web.serve("kask.example", handler=self.answer)

    def url(self, number):
        return f"https://kask.example{self.paths[number]}"

    def remove(self, *numbers, unlist=True):
        for number in numbers:
            del self.jobs[self.paths[number]]
            self.listed -= {self.paths[number]} if unlist else set()

    def made_up(self):
        return [
            h
            for h in self.server.log
            if re.match(r"/kohad/\d", h.path) and h.path not in self.paths
        ]

    def teaser(self):
        turn = next(self.turn)
        token = f"<p>Päring {turn}f{turn * 7919:x}</p>"
        return f'<div class="teaser"><p>{TEASERS[turn % 3]}</p></div>{token}'

    def home(self, hit=None):
        return framed(f"<h1>Kask</h1><p>Veame kaupa üle kogu maa.</p>{self.teaser()}")

    def answer(self, hit):
        if hit.path in self.special:
            return self.special[hit.path]
        if hit.path == "/robots.txt":
            return Reply(200, self.robots.encode())
        if hit.path == "/":
            return self.home()
        if hit.path == "/kohad":
            links = [
                f'<li><a href="{p}">{t}</a></li>'
                for p, t in zip(self.paths, TITLES, strict=True)
                if p in self.listed
            ]
            return framed(f"<h1>Kohad</h1><ul>{''.join(links)}</ul>")
        if title := self.jobs.get(hit.path):
            own = SimJob(4100 + TITLES.index(title), title, "Kask").page().body.decode()
            return framed(
                own.partition("<body>")[2].partition("</body>")[0],
                own.partition("</title>")[2].partition("</head>")[0],
            )
        return self.missing(self, hit) if hit.path.startswith("/kohad/") else None


def echoing(site, hit):
    words = hit.path.rpartition("/")[2].replace("-", " ")
    return framed(
        f"<p>Täna on {next(site.turn)}. {('mai', 'detsember')[next(site.turn) % 2]}</p>"
        f"<h1>Otsing</h1><p>Otsisid: {words}</p>"
        f"<p>Aadressil {hit.url} pole midagi.</p>{site.teaser()}"
        f'<a href="{hit.path}">Eesti keeles</a>'
    )


WAYS = {
    "home page": Site.home,
    "redirect": lambda site, hit: redirect("/"),
    "notice": lambda site, hit: framed(NOTICE + site.teaser()),
    "echo": echoing,
}


def start(world, missing=WAYS["notice"], how="track"):
    site = Site(world, missing)
    if how == "track":
        world.track(*map(site.url, range(len(TITLES))))
    else:
        world.add("https://kask.example/kohad")
    world.sweep()
    assert world.titles() == sorted(TITLES)
    return site


@pytest.mark.parametrize("how", ["track", "add"])
@pytest.mark.parametrize("way", WAYS)
def test_a_job_that_answers_like_a_made_up_address_closes(world, way, how):
    site = start(world, WAYS[way], how)
    world.sweep_after(DAY)
    assert not site.made_up()

    site.remove(0, 2)
    world.sweep_after(HOUR)
    assert world.titles("closed") == []
    world.sweep_after(HOUR)

    assert world.titles("closed") == ["Data Engineer", "Night Porter"]
    [asked] = site.made_up()
    assert re.fullmatch(r"/kohad/\d{4}-[a-z]+-[a-z]+", asked.path)
    last = world.why("Data Engineer").evidence[-1]
    assert last.rule == "like_made_up"
    assert str(asked.url) in last.says and "still shows its job" in last.says
    world.assert_consistent()

    world.sweep_after(2 * DAY)
    assert len(site.made_up()) == 1


@pytest.mark.parametrize("how", ["track", "add"])
def test_none_closes_when_every_page_does_so_at_once(world, how):
    site = start(world, Site.home, how)
    site.remove(0, 1, 2, 3)
    world.sweep_after(HOUR, HOUR, *[17 * HOUR] * 6)
    assert world.titles("closed") == []
    assert not site.made_up()


@pytest.mark.parametrize("how", ["track", "add"])
def test_a_job_that_is_still_linked_never_closes_this_way(world, how):
    site = start(world, how=how)
    site.remove(0, unlist=False)
    world.sweep_after(HOUR, HOUR, DAY, DAY)
    assert "still links" in world.why("Data Engineer").evidence[-1].says
    site.special["/kohad"] = Reply(503)
    world.sweep_after(HOUR, HOUR, DAY)
    assert world.job("Data Engineer")["verification"]["counters"]["gone"] == 0


@pytest.mark.parametrize(
    "content",
    [
        '<h1>Sisene</h1><p>Ainult liikmetele.</p><input type="password">',
        '<h1>Küpsised</h1><p>Kas oled nõus?</p><form method="post"><button>Jah</button></form>',
        "<h1>Hetk</h1><p>Laadimine…</p>",
        "<h1>Viga 503</h1><p>Teenus ei vasta.</p>",
        "<h1>Sorry</h1><p>We are down for maintenance.</p>",
        '<h1>Kuulutus</h1><div id="job-root"></div><script src="/a.js"></script>',
        "",
    ],
)
def test_a_wall_or_shell_in_front_of_some_jobs_proves_nothing(world, content):
    site = start(world, lambda site, hit: framed(content))
    site.remove(0)
    world.sweep_after(HOUR, HOUR)
    assert world.job("Data Engineer")["verification"]["counters"]["gone"] == 0


@pytest.mark.parametrize(
    "content",
    [
        "<h1>Oih</h1><p>Kuulutust ei õnnestunud praegu laadida.</p>",
        NOTICE + "<p>Data Engineer on siiski alles.</p>",
    ],
)
def test_shared_menus_make_no_match_and_the_site_is_asked_once_a_day(world, content):
    site = start(world)
    site.remove(0)
    site.special[site.paths[0]] = framed(content)
    world.sweep_after(HOUR, HOUR, 20 * HOUR)
    assert len(site.made_up()) == 1
    world.sweep_after(4 * HOUR)
    assert len(site.made_up()) == 2
    assert world.job("Data Engineer")["verification"]["counters"]["gone"] == 0


def test_nothing_closes_this_way_while_the_careers_page_is_down(world):
    site = start(world)
    site.special["/"] = framed('<h1>Kask</h1><a href="/careers">Careers</a>')
    site.special["/careers"] = Reply(503)
    site.remove(0)
    world.sweep_after(HOUR, HOUR)
    assert "could not be read" in world.why("Data Engineer").evidence[-1].says
    assert world.titles("closed") == []


def test_a_made_up_address_obeys_robots_txt(world):
    site = start(world)
    site.robots = "User-agent: *\nDisallow: /kohad/9"
    site.remove(0)
    world.sweep_after(2 * DAY, HOUR)
    assert not site.made_up()
    assert world.titles("closed") == []


def test_a_job_that_was_never_seen_costs_no_made_up_request(world):
    site = Site(world, Site.home)
    site.remove(0)
    world.track(site.url(0), site.url(1))
    world.sweep_after(0, HOUR)
    assert not site.made_up()


def test_a_closing_phrase_closes_a_job_that_still_shows(world):
    site = start(world)
    site.special[site.paths[0]] = framed(
        '<h1>Data Engineer</h1><p class="alert">Kahjuks on konkurss lõppenud, aitäh!</p>'
        + "<p>You will build our pipelines. Requirements: three years of experience.</p>" * 5
    )
    world.configure(closing_phrases=("konkurss lõppenud, aitäh",))
    assert [each.verdict for each in world.check(site.url(0), site.url(1))] == ["gone", "open"]
    world.sweep_after(HOUR, HOUR)
    assert world.titles("closed") == ["Data Engineer"]
