"""Model-labelled pages of every kind, inside one ordinary site."""

from tests.verdicts.pages import SITE, answer, cases, markup

MENU = (
    '<div class="navbar"><a href="/">Acme</a><a href="/careers">Careers</a><a '
    'href="/x">Log in</a></div>'
)
CONSENT = (
    '<div class="cookie-notice"><p>We use cookies to run this site.</p><button>OK</button></div>'
)
TITLE = "Quality Inspector"
ABOUT = (
    "<h2>About the role</h2><p>Measure machined parts against drawings and record every result "
    "in our quality system.</p><h2>What you bring</h2><ul><li>Three years in a machine shop</li>"
    "<li>Confidence with a CMM</li></ul>"
)
OPENINGS = (
    '<ul class="jobs"><li><a href="/jobs/50011">CNC Machinist</a> Leeds</li>'
    '<li><a href="/jobs/50012">Production Planner</a> York</li></ul>'
)


def site(content: str, tab: str = "Careers | Acme", head: str = "") -> str:
    return (
        f'<!DOCTYPE html><html><head><meta charset="utf-8"><title>{tab}</title>{head}</head><body>'
        f'{CONSENT}{MENU}<div class="container"><div class="row"><div class="col">{content}</div>'
        '</div></div><div id="footer"><a href="/privacy">Privacy</a></div>'
        '<script src="/main.js"></script></body></html>'
    )


def advert(top: str = "", end: str = "", meta: str = "", head: str = "", apply: bool = True) -> str:
    button = '<a class="button" href="/apply/48213">Apply for this job</a>' if apply else ""
    content = (
        f'{top}<h1>{TITLE}</h1><p class="meta">Leeds · Permanent</p>{meta}{ABOUT}{end}{button}'
    )
    return site(content, f"{TITLE} | Acme", head)


def local(title: str, *paragraphs: str) -> tuple[str, str]:
    return site(f"<h1>{title}</h1>" + "".join(f"<p>{one}</p>" for one in paragraphs), title), title


def titled(listed: dict[str, object]) -> dict:
    return {name: one if isinstance(one, tuple) else (one, TITLE) for name, one in listed.items()}


OPEN = cases(
    "open",
    titled(
        {
            "plain advert": advert(),
            "may close early": advert(
                end="<p>We may close this vacancy early if we get many applications.</p>"
            ),
            "late applications": advert(
                end="<p>Applications received after the deadline has passed are not read.</p>"
            ),
            "closes on": advert(meta="<p>Applications close on 30 June 2099</p>"),
            "rolling": advert(
                top='<div class="alert">Applications are open and reviewed on a rolling '
                "basis.</div>"
            ),
            "interns closed": advert(
                top='<div class="banner">Internship applications are now closed.</div>'
            ),
            "sister role": advert(
                end="<p>Note: the night-shift version of this role has been filled.</p>"
            ),
            "no relocation": advert(end="<p>Relocation is not available for this position.</p>"),
            "no sponsorship": advert(
                meta="<p>Visa sponsorship is not available for this role.</p>"
            ),
            "no remote": advert(
                top='<p class="notice">Remote work is no longer available for this job.</p>'
            ),
            "phone closed": advert(
                top='<p class="alert">The phone line for this job is closed.</p>'
            ),
            "expired licence": advert(end="<p>Tell us if your forklift licence has expired.</p>"),
            "draft expired": advert(
                top='<div class="alert">Your saved application has expired.</div>'
            ),
            "related expired": advert(
                end='<div class="more"><h3>You may also like</h3><p><a href="/jobs/7">Fitter</a> '
                "(expired)</p><p>This job has expired</p></div>"
            ),
            "sidebar list": advert(
                end='<aside><ul><li><a href="/jobs/7">Fitter</a><span class="badge">Closed</span>'
                "</li></ul></aside>"
            ),
            "tailwind hidden": advert(
                top='<div class="hidden rounded p-4">This job is no longer available</div>'
            ),
            "hidden ancestor": advert(
                top='<section style="visibility:hidden"><div><h2>Position filled</h2></div>'
                "</section>"
            ),
            "next data": advert(
                end='<script id="__NEXT_DATA__" type="application/json">{"t":"Job not '
                'found"}</script>'
            ),
            "accordion help": advert(
                end="<details><summary>Help</summary><p>This job is no longer available.</p>"
                "</details>"
            ),
            "report link": advert(
                end='<p><a href="/report">Job no longer available? Tell us</a></p>'
            ),
            "aws script": advert(
                head='<script src="https://a.edge.sdk.awswaf.com/a/challenge.js"></script>'
            ),
            "datadome tag": answer(
                advert(head='<script src="https://js.datadome.co/tags.js"></script>'),
                headers={"x-datadome": "protected"},
            ),
            "perimeterx id": advert(head='<script>window._pxAppId="PX1"</script>'),
            "markup and shell": site('<div id="root"></div>', head=markup(TITLE)),
            "https and slug": answer(advert(), to="/jobs/48213-quality-inspector"),
            "de": local(
                "Industriemechaniker (m/w/d)",
                "Ihre Aufgaben: Sie warten unsere Anlagen und beheben Störungen.",
                "Die Ausschreibung endet, sobald die Stelle besetzt ist.",
            ),
            "fr": local(
                "Comptable (H/F)",
                "Vos missions : tenir la comptabilité et préparer les clôtures mensuelles.",
                "L'offre sera retirée dès que le poste sera pourvu.",
            ),
            "it": local(
                "Impiegato amministrativo",
                "Requisiti: diploma e due anni di esperienza in contabilità.",
                "La selezione resta aperta finché la posizione non è coperta.",
            ),
            "nl": local(
                "Adviseur wonen",
                "Je adviseert huurders en werkt 32 uur per week in Utrecht.",
                "Acquisitie naar aanleiding van deze vacature is niet mogelijk.",
            ),
            "zh": local(
                "产品经理",
                "岗位职责：负责产品规划、需求分析和上线后的数据跟踪。",
                "招满后职位将自动下线。",
            ),
        }
    ),
)

GONE = cases(
    "gone",
    titled(
        {
            "sorry filled": site(
                "<h1>Sorry!</h1><p>It looks like this position has already been filled.</p>"
            ),
            "ship has sailed": site(
                "<h1>This role has closed</h1><p>Take a look at what else is open.</p>" + OPENINGS
            ),
            "requisition": site("<p>Requisition R-20931 is no longer posted.</p>"),
            "not currently accepting": advert(
                top='<div class="alert">This job is not currently accepting applications.</div>'
            ),
            "advert ended": advert(
                top='<div class="notice">This advert has now ended.</div>', apply=False
            ),
            "closing date passed": advert(
                end="<p>The closing date for this vacancy has passed.</p>", apply=False
            ),
            "window closed": advert(
                meta="<p><strong>The application window has closed.</strong></p>"
            ),
            "no longer live": advert(top="<p>Heads up, this listing is no longer live.</p>"),
            "for reference": advert(
                top="<p>This vacancy is closed and is shown for reference only.</p>"
            ),
            "update prefix": advert(
                meta="<p><em>Update (4 May): this position has been filled.</em></p>"
            ),
            "withdrawn": advert(top="<p>The employer has withdrawn this vacancy.</p>"),
            "position closed": advert(end="<p>POSITION CLOSED</p>", apply=False),
            "unpublished": site("<h2>This job is no longer published</h2>"),
            "moved or deleted": site(
                "<h1>Whoops</h1><p>The page you requested was moved or does not exist.</p>"
            ),
            "no such job": site("<h1>No such job</h1>"),
            "couldn't find anything": site(
                "<h2>Sorry, we couldn't find anything here</h2><p>The job posting you're "
                "looking for might have closed, or it has been removed. (404 error).</p>"
            ),
            "404 branded": answer(site("<h1>Nothing to see</h1>" + OPENINGS), 404),
            "410 with the advert": answer(advert(), 410),
            "to not-found": answer(site("<h1>Hmm.</h1>"), to="/not-found"),
            "to 404 route": answer(site("<h1>404</h1>"), 404, to="/errors/404"),
            "board with message": answer(
                site(
                    '<div role="alert">The position you selected is no longer available.</div>'
                    "<h1>Jobs</h1>" + OPENINGS
                ),
                to="/jobs",
            ),
            "two hops": answer(site("<h1>Vacancy expired</h1>"), to="/en/vacancy-expired"),
            "de": site("<h1>Das Stellenangebot ist nicht mehr aktuell.</h1>"),
            "de search": site(
                "<p>Die gewünschte Stellenanzeige konnte leider nicht gefunden werden.</p>"
            ),
            "fr": site("<p>Désolé, cette offre d'emploi a expiré.</p>"),
            "es": site("<p>El proceso de selección para esta vacante ha finalizado.</p>"),
            "it": site("<p>Siamo spiacenti, la posizione è stata chiusa.</p>"),
            "sv": site("<p>Den här tjänsten är inte längre tillgänglig.</p>"),
            "da": site("<p>Ansøgningsfristen for denne stilling er udløbet.</p>"),
            "fi": site("<p>Tämä työpaikka ei ole enää haettavissa.</p>"),
            "cs": site("<p>Je nám líto, tato nabídka již není aktivní.</p>"),
            "ko": site("<p>이 채용공고는 마감되었습니다.</p>"),
            "zh": site("<p>很抱歉，该职位已停止招聘。</p>"),
        }
    ),
)

UNKNOWN = cases(
    "unknown",
    titled(
        {
            "cloudflare block": answer(
                "<title>Attention Required! | Cloudflare</title><h1>Sorry, you have been "
                "blocked</h1>",
                403,
            ),
            "challenge with 200": (
                "<title>Just a moment...</title><script>window._cf_chl_opt={}</script>"
            ),
            "imperva interruption": (
                "<title>Pardon Our Interruption</title><p>Something about your browser made us "
                "think you were a bot.</p>"
            ),
            "anubis": (
                '<title>Making sure you&#39;re not a bot!</title><script id="anubis_challenge" '
                'type="application/json">{}</script>'
            ),
            "sucuri 404": answer(
                "<title>Sucuri WebSite Firewall - Access Denied</title><p>Block ID: BNP005</p>", 404
            ),
            "cloudfront": answer(
                "<TITLE>ERROR: The request could not be satisfied</TITLE><H1>404 ERROR</H1>", 404
            ),
            "999": answer("", 999),
            "401": answer(site("<p>This job is not available.</p>"), 401),
            "503 expired cache": answer(site("<p>This job has expired</p>"), 503),
            "upgrade": site(
                "<h1>We're upgrading our careers site</h1><p>Job pages are not available right "
                "now. Please check back soon.</p>"
            ),
            "could not fetch": site("<h1>Job details</h1><p>Unable to retrieve job details.</p>"),
            "right now": site(
                "<p>This job posting isn't available right now. We're working on it.</p>"
            ),
            "php error": (
                "<b>Fatal error</b>: Uncaught Error: Class 'Job' not found in /var/www/job.php"
            ),
            "shell": site('<div id="root"></div>'),
            "embed": site('<h1>Careers</h1><div id="grnhse_app"></div>'),
            "redirect to list": answer(
                site("<h1>Current vacancies</h1>" + OPENINGS + '<a href="?page=2">Next</a>'),
                to="/jobs",
            ),
            "acquired": answer(
                site("<h1>Acme is now part of Globex</h1>"), to="https://globex.example/acme"
            ),
            "migration 404": answer(
                site("<h1>Job not found</h1>"), 404, to="https://acme.newats.example/jobs/48213"
            ),
            "okta": answer(
                "<title>Sign In</title><div id=okta></div>",
                to="https://acme.okta.example/oauth2/v1/authorize",
            ),
            "employees only": site("<h1>This position is only available to current employees</h1>"),
            "country picker": answer(
                site("<h1>Choose your country</h1>"), to=f"{SITE}/select-region"
            ),
            "parked": (
                "<title>acme.example</title><h1>This domain is for sale!</h1><p>Make an offer.</p>"
            ),
            "hosting expired": answer(
                "<h1>Website Expired</h1><p>This account has expired.</p>", 404
            ),
        }
    ),
)

CASES = OPEN + GONE + UNKNOWN
