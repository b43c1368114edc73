"""Model-labelled pages in freer wording, laid out the way real site builders do it."""

from tests.verdicts.cases_layout import BOARD, ELSEWHERE, FILLED, LINKS, OTHERS, SHELL
from tests.verdicts.cases_wording import DE, ES, FR, JA, NL, PL, PT, RU, SV, banner, dead, live
from tests.verdicts.pages import APPLY, DUTIES, SITE, TITLE, answer, cases, job, markup, page

PITCH = "<p>We are a family firm of four hundred people, moving freight since 1962.</p>"

OPEN = cases(
    "open",
    {
        "one of two filled": job(banner("One position has been filled; a second is available.")),
        "first round closed": job(end="<p>Round one: applications closed. Round two is open.</p>"),
        "other site closed": job(end="<p>Leeds: position filled</p><p>York: hiring</p>"),
        "places in a table": job(
            end="<table><tr><td>Leeds</td><td>Position filled</td></tr>"
            "<tr><td>York</td><td>Apply below</td></tr></table>"
        ),
        "filled, then vacated": job(
            end="<p>This position was filled in 2021, and the holder is now retiring.</p>"
        ),
        "scam warning": job(end="<p>Fraudsters tell people that this job is closed.</p>"),
        "colon condition": job(end="<p>If the button is grey: this job has expired.</p>"),
        "condition in a span": job(
            end="<p>Once <span class=tag>this role is filled</span> we stop.</p>"
        ),
        "condition after a dash": job(end="<p>The advert is removed – but only once we hire.</p>"),
        "habitual": job(end="<p>The vacancy is closed as soon as we have enough applicants.</p>"),
        "process steps": job(
            end="<h2>Our process</h2><div class=step>Interviews</div><div class=step>Offer</div>"
            "<div class=step>Position filled</div>"
        ),
        "timeline dates": job(end="<p>Applications closed: 30 November 2099</p>"),
        "future by the server's clock": answer(
            job(end="<p>This vacancy is closed on 30 November 2031.</p>"),
            headers={"date": "Tue, 05 May 2026 10:00:00 GMT"},
        ),
        "holiday closure": job(banner("Our recruitment office is closed until 2 January.")),
        "old portal": job(banner("Our old job portal is no longer available.")),
        "email applications": job(end="<p>Email applications are no longer accepted.</p>"),
        "saved toast": job(after="<div role=status class=snackbar>Job removed</div>"),
        "widget failed": job(after="<div class=widget><p>Job not found</p></div>"),
        "employee story": job(
            end="<blockquote>I thought: this job is gone. I applied!</blockquote>"
        ),
        "past roles": job(
            after="<h2>Roles we filled this year</h2><p>Baker</p><p>Position filled</p>"
        ),
        "footer legend": job().replace("© Acme Ltd", "<p>Job expired</p>"),
        "noscript": job(f"<noscript><p>{FILLED}</p></noscript>"),
        "screen readers": job(f'<span class="visually-hidden">{FILLED}</span>'),
        "aria hidden": job(f'<div aria-hidden="true">{FILLED}</div>'),
        "id rule": job(
            f"<p id=gone>{FILLED}</p>", head="<style>p,b{margin:0}#gone{display:none}</style>"
        ),
        "bulma": job(f'<div class="notification is-hidden">{FILLED}</div>'),
        "attribute text": job(f'<div data-closed="{FILLED}" title="Job expired"></div>'),
        "struck out": job("<p><s>Applications closed</s> Deadline extended!</p>"),
        "404 in the text": job(end="<h2>404</h2><p>Fix every page not found.</p>"),
        "wall words as the title": (job(title="Security Check Officer"), "Security Check Officer"),
        "turnstile": job(
            end='<form><h2>Verify you are human</h2><div class="cf-turnstile"></div></form>'
        ),
        "menu in a class": f'<div class="has-menu"><h1>{TITLE}</h1>{DUTIES}{APPLY}</div>',
        "wrapper named featured": page(
            f'<div class="featured-job"><h1>{TITLE}</h1>{DUTIES}{APPLY}</div>'
        ),
        "title in the header": f"<header><h1>{TITLE}</h1></header><div>{DUTIES}</div>{APPLY}",
        "title links to itself": page(f'<h2><a href="/jobs/48213">{TITLE}</a></h2>{DUTIES}{APPLY}'),
        "title after the text": page(f"<div>{DUTIES}</div><aside><h1>{TITLE}</h1>{APPLY}</aside>"),
        "title with a reference": page(
            f"<h1>{TITLE} (Ref. 48213) - Leeds, West Yorkshire</h1>{DUTIES}"
        ),
        "streamed by React": page(
            f'<p>Loading…</p><div hidden id="S:0"><h1>{TITLE}</h1>{DUTIES}</div>'
        ),
        "roles in subheadings": job(
            end="<h2>Your manager</h2><p>Jo</p><h2>Meet the recruiter</h2>"
        ),
        "slug and no cues*": (
            answer(
                page(
                    "<h1>Goat Herd</h1><p>Move sixty goats between hill pastures each day and "
                    "milk them at dawn. Write to Jan.</p>"
                ),
                at=f"{SITE}/careers/goat-herd",
            ),
            "Goat Herd",
        ),
        "error flag on a live job": answer(job(), to="/jobs/48213?error=true"),
        "de as long as": live(
            DE, "Solange diese Anzeige online ist, ist die Stelle nicht besetzt."
        ),
        "de parental": live(DE, "Die Stelle ist derzeit kommissarisch besetzt."),
        "fr as soon as": live(FR, "Une fois le poste pourvu, l'offre n'est plus disponible."),
        "es in case": live(ES, "En caso de oferta cerrada, guardaremos tu CV."),
        "pt if": live(PT, "Se a vaga estiver encerrada, cadastre-se no banco de talentos."),
        "sv email": live(SV, "Vi tar inte längre emot ansökningar via e-post."),
        "ja last year": live(JA, "2024年度の募集は終了しました。"),
    },
)

GONE = cases(
    "gone",
    {
        "found our person": page(
            "<h1>We've filled this role</h1><p>Thanks to all who applied.</p>"
        ),
        "just missed": job(banner("You just missed it! This opening closed last week.")),
        "closed to new applicants": job(banner("This role is now closed to new applicants")),
        "no longer being accepted": job(banner("Applications are no longer being accepted.")),
        "on this site": job(banner("This vacancy is no longer advertised on this site.")),
        "position deleted": job(banner("Position Deleted on 1/02/2021")),
        "post no longer exists": page("<p>We are sorry this job post no longer exists.</p>"),
        "either does not exist": page(
            "<p>Error: The job that you were looking for either does not exist or is no longer "
            "open.</p>"
        ),
        "description not available": page(
            "<p>The job description you are trying to view is no longer available.</p>"
        ),
        "can't view": page(
            "<p>You can't view this job because it's not available at this time.</p>"
        ),
        "stopped accepting": job(
            banner("We have stopped accepting applications for this position.")
        ),
        "company as subject": job(banner("Acme is no longer accepting applications for this job.")),
        "hiring team": job(banner("This job has been closed by the hiring team.")),
        "thanks then notice": job(
            banner("Thanks for stopping by – this position has been filled.")
        ),
        "heads up": job(banner("⚠️ Heads up: this job posting is no longer active.")),
        "deadline for role": job(banner("The deadline to apply for this role has now passed.")),
        "closed on line": job(banner("Closed on 26 Nov 2020")),
        "archived advert": job(banner("This is an archived job advert.")),
        "you can no longer": job(banner("You can no longer apply for this job.")),
        "long tail": job(banner("This position has been filled by an internal candidate.")),
        "no longer considering": job(
            banner("We are no longer considering candidates for this role.")
        ),
        "may have been": page("<h1>Job unavailable</h1><p>The job may have been filled.</p>"),
        "badge after the place": page(
            f"<h1>{TITLE}</h1><p>Leeds</p><span class='badge'>Closed</span>{DUTIES}"
        ),
        "inline spans": page(
            f"<h1>{TITLE}</h1><p><span>Leeds</span><span>Job expired</span></p>{DUTIES}"
        ),
        "link in the notice": job(banner('This job has expired. <a href="/jobs">See others</a>')),
        "link with no stop": job(banner('This job has expired <a href="/jobs">See others</a>')),
        "icon before": job(banner('<i class="material-icons">warning</i> This job has expired')),
        "try again for others": page(
            f"<h1>{FILLED}</h1><p>Please try again later for new roles.</p>"
        ),
        "sign-in box beside": page("<h1>Job not found</h1><h2>Sign in</h2><input type=password>"),
        "closed route": answer(page(PITCH), to="/careers/job-closed"),
        "404 with jobs": answer(page(f"<h1>Lost?</h1><ul>{LINKS}</ul>"), 404),
        "404 naming a maintenance job": answer(
            page("<h1>Not found</h1><h2>Try these</h2><a href='/jobs/5'>Maintenance</a>"), 404
        ),
        "next.js 404": page("<h1>404</h1><h2>This page could not be found.</h2>"),
        "we looked": page(
            "<h1>We looked everywhere</h1><p>But that page doesn't seem to exist.</p>"
        ),
        "whole list by count": answer(page(f"<p>We have 3 open positions.</p>{BOARD}"), to="/jobs"),
        "de no applications": dead(DE, "Eine Bewerbung auf diese Stelle ist nicht mehr möglich."),
        "de thanks": dead(DE, "Vielen Dank für Ihr Interesse – die Stelle ist bereits vergeben."),
        "de short": dead(DE, "Bereits besetzt"),
        "fr no longer online": dead(FR, "Oups, l'offre que vous recherchez n'est plus en ligne"),
        "fr applications": dead(FR, "Les candidatures pour ce poste sont désormais closes."),
        "es no longer accepts": dead(ES, "Ya no se aceptan solicitudes para este empleo"),
        "pt applications": dead(PT, "As inscrições para esta vaga foram encerradas."),
        "nl cannot": dead(NL, "Je kunt niet meer solliciteren op deze vacature."),
        "pl outdated": dead(PL, "Ta oferta pracy jest już nieaktualna."),
        "ru since": dead(RU, "Вакансия в архиве с 12 марта 2021"),
        "sv deadline": dead(SV, "Sista ansökningsdag har passerat."),
        "ja not recruiting": dead(JA, "このポジションは現在募集しておりません。"),
    },
)

UNKNOWN = cases(
    "unknown",
    {
        "blog post": answer(
            page(f"<h1>A day with our warehouse manager</h1>{PITCH * 3}<a href='/jobs'>Apply</a>"),
            to="/blog/a-day",
        ),
        "team page": answer(page(f"<h1>Finance</h1>{PITCH}<ul>{LINKS}</ul>"), to="/teams/finance"),
        "search for the title": answer(
            page(f"<h1>{TITLE} jobs</h1>{PITCH}<ul>{LINKS}</ul>"), to="/search?q=payroll"
        ),
        "board with markup": answer(page(BOARD, head="".join(map(markup, OTHERS))), to="/jobs"),
        "board with one job": answer(
            page(f"<h1>Careers</h1><h2>Tax Analyst</h2>{DUTIES}{APPLY}"), to="/careers"
        ),
        "board with a closed scheme": answer(
            page(f"<h1>Careers</h1><p>Our summer internship is closed.</p><ul>{LINKS}</ul>"),
            to="/careers",
        ),
        "empty board": answer(page("<h1>Careers</h1><p>No open positions.</p>"), to="/careers"),
        "not hiring at all": answer(
            page("<h1>Careers</h1><p>We are not accepting applications at this time.</p>"), to="/"
        ),
        "list renamed the job": answer(
            page(
                f"<p>All 4 jobs</p><ul>{LINKS}<li><a href='/jobs/60001'>Lead {TITLE}</a></li></ul>"
            ),
            at=f"{SITE}/jobs/payroll-specialist",
            to="/jobs",
        ),
        "title and boilerplate over a frame": page(
            f"<h1>{TITLE}</h1>{PITCH}<iframe src='{ELSEWHERE}/embed/job_app?id=48213'></iframe>"
        ),
        "title and cookie text": page(
            f"<h1>{TITLE}</h1><p>We use cookies to improve your experience and to measure traffic "
            "on this site.</p><div id=root></div><script src=a.js></script>"
        ),
        "angular shell": SHELL.format("Jobs", "<h1>{{job.title}}</h1><p>This job has expired</p>"),
        "old browser": page("<h1>Your browser is no longer supported</h1>"),
        "site moved": page(
            "<h1>This page is no longer available</h1><p>Our careers site has moved.</p>"
        ),
        "tenant gone": answer(page("<h1>This career site is not active</h1>"), 404),
        "gateway in a 200": page("<h1>502 Bad Gateway</h1>"),
        "search backend": page("<h1>Job not found</h1><p>Our search service timed out.</p>"),
        "paused": page(f"<h1>{TITLE}</h1><p>Applications are paused while we upgrade.</p>"),
        "geo 404": answer(page("<h1>Sorry, this site is unavailable in your region</h1>"), 404),
        "bot 404": answer("<h1>Not Found</h1><p>Automated access is not permitted.</p>", 404),
        "captcha 404": answer("<h1>One last step</h1><div class='h-captcha'></div>", 404),
        "waiting room": page("<h1>You are now in line</h1>"),
        "to a generic error": answer(page("<h1>Error</h1>"), to="/error?aspxerrorpath=/jobs/48213"),
        "to session expired": answer(page("<p>Start again.</p>"), to="/session/expired"),
        "to maintenance 404": answer("Not Found", 404, to="/maintenance.html"),
        "to a cookie check": answer("Not Found", 404, to="/cookie-check?return=/jobs/48213"),
        "workday shell": SHELL.format("", "") + "<script>x={postingAvailable: false}</script>",
    },
)

CASES = OPEN + GONE + UNKNOWN
