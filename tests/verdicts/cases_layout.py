"""Model-labelled pages whose verdict depends on their layout, status or redirects."""

from tests.verdicts.pages import APPLY, DUTIES, SITE, TITLE, answer, cases, job, markup, page

FILLED = "This position has been filled."
OTHERS = ("Tax Analyst", "Store Manager", "Data Engineer")
LINKS = "".join(f'<li><a href="/jobs/5100{n}">{name}</a></li>' for n, name in enumerate(OTHERS))
BOARD = f"<h1>Open positions</h1><ul>{LINKS}</ul>"
SHELL = (
    '<html><head><title>{}</title></head><body><div id="app">{}</div><script src="a.js"></script>'
)
HOME = (
    "<h1>Freight that arrives on time</h1><p>Acme moves forty thousand pallets a day for "
    "shops across the north, and has done since 1962.</p><a href='/quote'>Get a quote</a>"
)
ELSEWHERE = "https://jobs.vendor.example"


def cards(badge: str, link: bool = True) -> str:
    names = [f'<a href="/jobs/7{n}1">{name}</a>' if link else name for n, name in enumerate(OTHERS)]
    return "".join(f'<div class="box"><h4>{name}</h4><p>{badge}</p></div>' for name in names)


OPEN = cases(
    "open",
    {
        "hidden attribute": job(f"<div hidden>{FILLED}</div>"),
        "inline style": job(f'<p style="color:red; DISPLAY: none">{FILLED}</p>'),
        "own stylesheet": job(
            f'<p class="x1">{FILLED}</p>', head="<style>.x1{display:none}</style>"
        ),
        "stylesheet by state": job(
            f'<div data-s="live"><p class="m">{FILLED}</p></div>',
            head='<style>[data-s="live"] .m { display: none }</style>',
        ),
        "template and comment": job(f"<template><p>{FILLED}</p></template><!-- {FILLED} -->"),
        "closed modal": job(after=f'<div class="modal fade"><h2>{FILLED}</h2></div>'),
        "closed dialog": job(after=f"<dialog>{FILLED}</dialog>"),
        "vue branch": job(f'<div v-if="job.closed">{FILLED}</div>'),
        "webflow condition": job(f'<div class="note w-condition-invisible">{FILLED}</div>'),
        "report options": job(
            end="<form><label><input type=radio> Job is no longer available</label>"
            "<select><option>Position filled</option></select></form>"
        ),
        "report options without labels": job(
            end="<form><p>What is wrong?</p><input type=radio> This job has expired<br>"
            "<input type=radio> It is spam</form>"
        ),
        "faq": job(end=f"<h2>FAQ</h2><h3>Why did my application vanish?</h3><p>{FILLED}</p>"),
        "answer with no faq heading": job(
            end="<h3>What does a grey badge mean?</h3><p>The job has expired.</p>"
        ),
        "cards with no heading": job(after=cards("This job has expired")),
        "unlinked cards": job(end=cards("Position filled", link=False)),
        "table of other jobs": job(
            end="<table><tr><td><a href='/jobs/9'>Baker</a></td><td>Job closed</td></tr></table>"
        ),
        "filter tabs": job("<div><a href='?s=o'>Open</a> <a href='?s=c'>Closed jobs</a></div>"),
        "other jobs' markup too": job(head=markup("Tax Analyst") + markup()),
        "only another job's markup": job(head=markup("Tax Analyst", url="/jobs/51000")),
        "table layout": (
            f"<title>Vacancy</title><table><tr><td><font size=5><b>{TITLE}</b></font></td></tr>"
            f"<tr><td>{DUTIES}Send your CV to Jan.</td></tr></table>"
        ),
        "company in the h1": page(f"<h1>Acme Ltd</h1><h2>{TITLE}</h2>{DUTIES}{APPLY}"),
        "careers in the h1": page(f"<h1>Careers</h1><div class=t>{TITLE}</div>{DUTIES}{APPLY}"),
        "hiring headline": page(f"<h1>We're hiring: {TITLE}</h1>{DUTIES}{APPLY}"),
        "label before the title": page(f"<p><b>Job title:</b> {TITLE}</p>{DUTIES}{APPLY}"),
        "whole page in a form": f"<form id=aspnetForm><h2>{TITLE}</h2>{DUTIES}<input type=submit>",
        "bullets only": page(
            f"<h1>{TITLE}</h1><h2>Duties</h2><ul><li>Run monthly pay</li><li>Answer pay queries"
            f"</li><li>File tax returns on time</li><li>Keep records</li></ul>{APPLY}"
        ),
        "unusual title": (job(title="Cheesemonger"), "Cheesemonger"),
        "job numbered 404": answer(job(), at=f"{SITE}/jobs/404"),
        "moved to a vendor": answer(job(), to=f"{ELSEWHERE}/acme/payroll-specialist"),
        "moved to a vendor's number": answer(job(), to=f"{ELSEWHERE}/acme/990017"),
        "locale redirect": answer(job(), to="/en-gb/jobs/48213/"),
        "login in the slug": (
            answer(job(title="Login Engineer"), to="/jobs/48213/login-engineer"),
            "Login Engineer",
        ),
        "shell with markup": SHELL.format("Jobs", "Loading…") + markup(),
        "past validThrough": job(head=markup(validThrough="2020-01-01")),
        "consent banner": job('<div id="cookie-banner"><h2>Before you continue</h2></div>'),
        "windows-1252": (answer(job(title="Métreur").encode("cp1252")), "Métreur"),
    },
)

GONE = cases(
    "gone",
    {
        "nginx 404": answer("<h1>404 Not Found</h1><hr><center>nginx</center>", 404),
        "empty 410": answer("", 410),
        "json 404": answer('{"error": "not found"}', 404),
        "iis 404": answer(
            "<h2>404 - File or directory not found.</h2><h3>The resource might have been removed, "
            "had its name changed, or is temporarily unavailable.</h3>",
            404,
        ),
        "apologetic 404": answer(page("<h1>Oops, something went wrong</h1><p>Error 404</p>"), 404),
        "404 with beacons": answer(
            page("<h1>Not found</h1>", head='<script src="/_Incapsula_Resource?SWJ=1"></script>'),
            404,
        ),
        "404 after a slash": answer("Not Found", 404, to="/jobs/48213/"),
        "to /404": answer(page("<p>Lost? Try the menu.</p>"), to="/404.html"),
        "error flag, no words": answer(page(BOARD), to="/jobs?error=true"),
        "flash on the board": answer(page(f"<p>That job has expired.</p>{BOARD}"), to="/jobs"),
        "notice above suggestions": page(f"<h2>{FILLED}</h2>{cards('Full-time')}"),
        "notice in a card": page(
            f'<div class="card"><h3>Sorry</h3><p>{FILLED}</p><a href="/jobs">All jobs</a></div>'
            '<div class="card"><h3>Stay in touch</h3><p>Get job alerts.</p></div>'
        ),
        "notice after similar jobs": job(
            after=f"<section><h2>Similar jobs</h2><ul>{LINKS}</ul></section><div>{FILLED}</div>"
        ),
        "shown modal": job(after=f'<div class="modal show"><p>{FILLED}</p></div>'),
        "desktop only": job(f'<div class="hidden md:block">{FILLED}</div>'),
        "hidden in print": job(
            f'<p class="n">{FILLED}</p>', head="<style>@media print{.n{display:none}}</style>"
        ),
        "job hidden, notice shown": page(
            f"<p>{FILLED}</p><div hidden><h1>{TITLE}</h1>{DUTIES}</div>"
        ),
        "badge in the heading": page(f"<h1>{TITLE} <span class=badge>Expired</span></h1>{DUTIES}"),
        "notice with other markup": page(f"<h1>{FILLED}</h1>", head=markup("Tax Analyst")),
        "notice after long boilerplate": page(
            "<h1>Careers at Acme</h1>"
            + "<p>We have moved freight since 1962 with pride.</p>" * 12
            + "<p>The job you are looking for could not be found.</p>"
        ),
        "vendor says closed": answer(page(f"<p>{FILLED}</p>"), to=f"{ELSEWHERE}/acme/48213"),
        "sent to a similar job": answer(
            job("<p>The job you wanted is no longer available.</p>", title="Tax Analyst"),
            to="/jobs/51000",
        ),
        "complete list": answer(page(f"{BOARD}<p>Showing 1-3 of 3</p>"), to="/jobs"),
    },
)

UNKNOWN = cases(
    "unknown",
    {
        "home page": answer(page(HOME), to="/"),
        "home page in place": page(HOME),
        "careers pitch in place": page(
            "<h1>Do the best work of your life</h1><p>You will find hybrid working, a fair salary "
            "and kind colleagues in every one of our depots.</p><a href='/jobs'>Apply today</a>"
        ),
        "board": answer(page(BOARD), to="/jobs"),
        "board in place": page(BOARD),
        "board with badges": answer(page(f"<h1>Jobs</h1>{cards('Position filled')}"), to="/jobs"),
        "first page of a list": answer(page(f"{BOARD}<p>Showing 1-3 of 41</p>"), to="/jobs"),
        "list that has the job": answer(
            page(f"<p>All 4 jobs</p><ul>{LINKS}<li><a href='/jobs/48213'>{TITLE}</a></li></ul>"),
            to="/jobs",
        ),
        "list with teasers": page(
            "<h1>Vacancies</h1>"
            + "".join(f"<h2>{name}</h2>{DUTIES}{APPLY}" for name in (TITLE, *OTHERS))
        ),
        "different job*": job(title="Forklift Driver"),
        "sent to another job": answer(job(title="Tax Analyst"), to="/jobs/51000"),
        "404 on another host": answer(page("<h1>Not found</h1>"), 404, to=f"{ELSEWHERE}/48213"),
        "soft 404 on another host": answer(page("<h1>Page not found</h1>"), to=f"{ELSEWHERE}/x"),
        "maintenance with 404": answer(page("<h1>We're down for maintenance</h1>"), 404),
        "no such app": answer("<title>No such app</title><iframe src='//x.example'></iframe>", 404),
        "ingress 404": answer("default backend - 404", 404),
        "403 that says expired": answer(page(f"<p>{FILLED}</p>"), 403),
        "500 that says not found": answer(page("<h1>Job not found</h1>"), 500),
        "shell titled not found": SHELL.format("Page not found", ""),
        "shell titled with the job": SHELL.format(TITLE, "<noscript>Enable JavaScript</noscript>"),
        "shell with every state": SHELL.format("Jobs", f"<p>Loading...</p><p>{FILLED}</p>"),
        "frame": page(f"<h1>{TITLE}</h1><iframe src='{ELSEWHERE}/embed/48213'></iframe>"),
        "meta refresh": '<meta http-equiv="refresh" content="0; url=/new/48213"><p>Moved</p>',
        "single sign-on": answer(page("<p>Pick an account</p>"), to="https://login.idp.example/x"),
        "consent": answer(page("<p>We value your privacy</p>"), to="/consent?next=/jobs/48213"),
        "password form": page("<h1>Staff portal</h1><form><input type=password></form>"),
        "domain for sale": page("<h1>acme.example is for sale</h1><p>Page not found</p>"),
        "suspended": answer("<h1>This account has been suspended.</h1>", 404),
        "press and hold 404": answer("<div id='px-captcha'></div><p>Press & Hold</p>", 404),
        "f5": "<title>Request Rejected</title>The requested URL was rejected. Please consult us.",
        "database down": "<h1>Error establishing a database connection</h1>",
        "cut short": job(text="<p>You will tune it daily.</p><p>This role is closed-loop").split(
            "-loop"
        )[0],
        "redirect not followed": answer("", 302),
        "pdf": answer(b"%PDF-1.7\n\x00\x01", headers={"content-type": "application/pdf"}),
    },
)

CASES = OPEN + GONE + UNKNOWN
