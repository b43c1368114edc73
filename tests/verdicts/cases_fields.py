"""Model-labelled pages whose fields, conditions and widgets use the words of a notice."""

from tests.verdicts.pages import DUTIES, TITLE, answer, cases, job, next_data, page

FILLED = "This position has been filled."
PACK = '<p><a href="/pack.pdf">Download the details</a></p>'


def dated(body):
    return answer(body, headers={"date": "Tue, 05 May 2026 10:00:00 GMT"})


def under_title(part):
    return dated(page(f"<h1>{TITLE}</h1>{part}<div>{DUTIES}</div>", tab=f"{TITLE} | Acme"))


def said(*sentences):
    return {one: under_title(f"<p>{one}</p>") for one in sentences}


def field(label, value):
    return under_title(f"<dl><dt>{label}</dt><dd>{value}</dd></dl>")


def titled(title):
    return dated(job(title=title)), title


def boxed(*attributes):
    return {one: job(f"<div {one}><div><p>{FILLED}</p></div></div>") for one in attributes}


OPEN = cases(
    "open",
    {
        **said(
            "応募締切",
            "応募締め切り：随時",
            "掲載期間終了：6月15日",
            "採用決定後、掲載終了",
            "招满后，停止招聘",
            "Closing date: Position filled",
            "Posting closed: Open until filled",
            "Job expired: Never",
            "Finalizado el plazo, se publicará la lista.",
            "Encerradas as inscrições, os candidatos serão convocados.",
            "Conclusa la selezione, i dati saranno cancellati.",
            "Passé ce délai, les candidatures ne sont plus acceptées.",
            "Upon reaching 100 applications, this posting is closed.",
            "The deadline has passed, but we read applications until the post is filled.",
            "Current employees: please do not apply to this job.",
            "This position is currently filled by an interim.",
            "Teilzeit: für diese Stelle nicht möglich",
            "Bewerbung erfolgreich abgeschlossen!",
            "This role is not available in CA, NY or WA.",
            "This position is not open to applicants in: New York",
            "This posting is not for an active role, but for future openings.",
            "The deadline has passed. We continue to accept applications.",
            "Die Bewerbungsfrist ist abgelaufen. Bewerbungen sind noch möglich.",
        ),
        "label of a coming day": field("Applications closed", "15 June 2026"),
        "badge as such a label": under_title("<div>Expired</div><div>June 15, 2026</div>"),
        "Japanese deadline": field("応募締切", "2026年6月15日"),
        "open until": field("Open until", "Position filled"),
        "coming day in the title": titled("Nurse (Closed on 15 June 2026)"),
        "one of several posts": titled("Nurse (1 position filled)"),
        "toast": job('<div class="toast-message">Job removed</div>'),
        "struck out by a style": job(f'<span style="text-decoration:line-through">{FILLED}</span>'),
    },
)

GONE = cases(
    "gone",
    {
        **said(
            "Position filled: Yes",
            "Position filled: thank you to all who applied.",
            "Applications closed on 30 April",
            "Closed 3 weeks ago",
            "You can't apply for this job any more.",
            "This job is no longer available to apply for, sorry.",
            "This vacancy is past its closing date.",
            "Although this role has been filled, we would love to hear from you.",
            "Cerrado el plazo de inscripción.",
            "Die Bewerbungsfrist ist überschritten.",
            "Il bando è scaduto.",
            "応募は締め切りました。",
        ),
        "label of a past day": field("Applications closed", "15 April 2026"),
        "Drupal's message": job(f'<div role="contentinfo" class="messages">{FILLED}</div>'),
        "after a word for screen readers": job(
            f'<p><span class="govuk-visually-hidden">Warning</span> {FILLED}</p>'
        ),
        "after a link to a map": under_title(
            '<ul><li><a href="https://maps.example/leeds">Leeds</a></li>'
            '<li class="listing-expired">Applications have closed</li></ul>'
        ),
        **boxed('class="modal fade show" role="dialog"', 'class="hidden-md hidden-lg"'),
    },
)

UNKNOWN = cases(
    "unknown",
    {
        **said(
            "Position filled: ASAP",
            "Applications closed: 30 April 2026",
            "Candidatures closes le 15 juin",
            "Stillingen besat 1. marts 2027",
            "Applications for 2026 are now closed.",
            "Closing date: 30 April 2026 (expired)",
        ),
        **boxed(
            'role="dialog"',
            'class="modal-wrapper"',
            'class="alert fade"',
            'class="elementor-countdown-expire--message"',
            'class="vc_hidden-lg vc_hidden-md vc_hidden-sm vc_hidden-xs"',
            'if.bind="job.expired"',
        ),
        "under Knockout's if": job(f"<!-- ko if: closed --> <p>{FILLED}</p> <!-- /ko -->"),
        "under Handlebars' if": job("{{#if closed}}" + f"<div><p>{FILLED}</p></div>" + "{{/if}}"),
        "label of another value": field("Position filled", "Not yet"),
        "two intakes": under_title(
            "<h3>Spring</h3><p>Status: Closed</p><h3>Autumn</h3><p>Status: Open</p>"
        ),
        "another job's long card": job(
            after="<div><h4>Sous Chef</h4><p>York</p><p>Full-time</p><p>£30,000</p>"
            "<p>Status: Closed</p></div>"
        ),
        "stages": under_title("<ol><li>Applications open</li><li>Applications closed</li></ol>"),
        "ship's deck": titled("Marinero - Cubierta"),
        "button that is not disabled": under_title("<button>Applications closed</button>"),
        "empty widget beside a file": page(f"<h1>{TITLE}</h1>{PACK}<div>Nothing found</div>"),
        "two statuses in the data": job(
            after=next_data(
                job={
                    "id": 48213,
                    "title": TITLE,
                    "employmentType": "Full-time",
                    "requisitionStatus": "Closed",
                    "postingStatus": "Active",
                }
            )
        ),
    },
)

CASES = OPEN + GONE + UNKNOWN
