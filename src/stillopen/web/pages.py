"""Pages for people. They load nothing from elsewhere and run no script."""

from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from stillopen.model.standing import Standing
from stillopen.service.filters import BadParameterError, parse_filters
from stillopen.service.jobs import Job, job_of, page_of_jobs
from stillopen.service.wording import CLOSED_BECAUSE
from stillopen.store.job_lists import find_job
from stillopen.web.access import Db, Here

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; "
    "form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    # A job can close or reopen at any time, and a 410 is otherwise cached for good.
    "Cache-Control": "no-cache",
}

router = APIRouter(include_in_schema=False)


@router.api_route("/", methods=["GET", "HEAD"])
def home(site: Here, q: str = "", cursor: str | None = None) -> HTMLResponse:
    try:
        with site.db.reading() as conn:
            page = page_of_jobs(conn, parse_filters({"q": q}), cursor, 25)
    except BadParameterError as error:
        if error.parameter == "q":
            return render("notice.html", 422, heading="Too long", text="Search for fewer words.")
        return render("notice.html", 404, heading="No such page", text="This link is not ours.")
    return render("home.html", page=page, q=q, sign_up=site.settings.sign_up)


@router.api_route("/jobs/{id_or_slug}", methods=["GET", "HEAD"])
def job_page(db: Db, id_or_slug: str) -> HTMLResponse:
    with db.reading() as conn:
        row = find_job(conn, id_or_slug)
    if row is None:
        return render("notice.html", 404, heading="No such job", text="We have never listed it.")
    if row.standing == Standing.REMOVED:
        text = "We no longer follow this job, so we cannot say whether it is open."
        return render("notice.html", 410, heading=row.title, text=text)
    job = job_of(row)
    if row.standing == Standing.CLOSED:
        return render("closed.html", 410, job=job, because=CLOSED_BECAUSE[row.closed_reason])
    # Sanitised before it was stored.
    return render("job.html", job=job, description=Markup(row.description_html or ""))


def render(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(template).render(values), status, _HEADERS)


def _when(instant: str) -> Markup:
    moment = datetime.fromisoformat(instant).astimezone(UTC)
    shown = f"{moment.day} {moment:%B %Y, %H:%M} UTC"
    return Markup('<time datetime="{}">{}</time>').format(instant, shown)


def _pay(job: Job) -> str | None:
    amounts = dict.fromkeys(each for each in (job["salary_min"], job["salary_max"]) if each)
    if not amounts:
        return job["salary_display"]
    words = ["–".join(f"{amount:,}" for amount in amounts), job["salary_currency"]]
    return " ".join(filter(None, [*words, job["salary_period"] and f"per {job['salary_period']}"]))


_TEMPLATES = Environment(
    loader=PackageLoader("stillopen.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"when": _when, "pay": _pay}
