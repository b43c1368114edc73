"""Pages for people. They load nothing from elsewhere and run no script."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from stillopen.model.standing import Standing
from stillopen.service.filters import BadParameterError, parse_filters
from stillopen.service.jobs import Job, job_of, page_of_jobs
from stillopen.service.wording import CLOSED_BECAUSE
from stillopen.store.job_lists import find_job
from stillopen.web import rendering
from stillopen.web.access import Db, Here
from stillopen.web.rendering import TEMPLATES, notice, render

router = APIRouter(include_in_schema=False)
router.include_router(rendering.router)


@router.api_route("/", methods=["GET", "HEAD"])
def home(site: Here, q: str = "", cursor: str | None = None) -> HTMLResponse:
    try:
        with site.db.reading() as conn:
            page = page_of_jobs(conn, parse_filters({"q": q}), cursor, 25)
    except BadParameterError as error:
        if error.parameter == "q":
            return notice(422, "Too long", "Search for fewer words.")
        return notice(404, "No such page", "This link is not ours.")
    return render("home.html", page=page, q=q, sign_up=site.settings.sign_up)


@router.api_route("/jobs/{id_or_slug}", methods=["GET", "HEAD"])
def job_page(db: Db, id_or_slug: str) -> HTMLResponse:
    with db.reading() as conn:
        row = find_job(conn, id_or_slug)
    if row is None:
        return notice(404, "No such job", "We have never listed it.")
    if row.standing == Standing.REMOVED:
        text = "We no longer follow this job, so we cannot say whether it is open."
        return notice(410, row.title, text)
    job = job_of(row)
    if row.standing == Standing.CLOSED:
        return render("closed.html", 410, job=job, because=CLOSED_BECAUSE[row.closed_reason])
    # Sanitised before it was stored.
    return render("job.html", job=job, description=Markup(row.description_html or ""))


def _pay(job: Job) -> str | None:
    amounts = dict.fromkeys(each for each in (job["salary_min"], job["salary_max"]) if each)
    if not amounts:
        return job["salary_display"]
    words = ["–".join(f"{amount:,}" for amount in amounts), job["salary_currency"]]
    return " ".join(filter(None, [*words, job["salary_period"] and f"per {job['salary_period']}"]))


TEMPLATES.filters["pay"] = _pay
