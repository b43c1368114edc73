"""The job seekers' pages."""

from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from sqlalchemy import Connection

from stillopen.enrich.places import country_name
from stillopen.model.explanations import CLOSED_BECAUSE
from stillopen.model.jobs import Standing, job_slug
from stillopen.model.query import Facet
from stillopen.model.urls import is_host
from stillopen.service.companies import (
    COMPANY_FILTERS,
    CompanyPage,
    company_query,
    find_company,
    page_of_companies,
)
from stillopen.service.filters import parse_filters
from stillopen.service.jobs import Job, JobPage, job_of, page_of_jobs
from stillopen.service.parameters import BadParameterError, read
from stillopen.store.search import counts
from stillopen.store.search.jobs import find_job, jobs_by_id
from stillopen.web import rendering
from stillopen.web.dependencies import AppState, State
from stillopen.web.pages import job as job_display
from stillopen.web.pages import sitemap
from stillopen.web.pages.job import job_posting
from stillopen.web.pages.search_form import CLOSED_FIELDS, LABELS, SEARCH_FIELDS, Form
from stillopen.web.query import joined
from stillopen.web.rendering import GET_OR_HEAD, HEADERS, TEMPLATES, notice, render

_JOBS_A_PAGE = 25
_COMPANIES_A_PAGE = 48
_OTHER_JOBS = 5

TEMPLATES.filters |= {
    "apply_link": job_display.apply_link,
    "country": country_name,
    "host": job_display.host_of,
    "hue": job_display.hue,
    "initials": job_display.initials,
    "pay": job_display.pay_of,
    "places": job_display.places_of,
    "trust": job_display.trust_of,
}
TEMPLATES.globals |= {
    "CLOSED_LABELS": job_display.CLOSED_LABELS,
    "FIELD_LABELS": LABELS,
    "WORK_MODELS": job_display.WORK_MODELS,
}

router = APIRouter(include_in_schema=False)
router.include_router(rendering.router)
router.include_router(sitemap.router)


@router.api_route("/", methods=GET_OR_HEAD)
def search(site: State, request: Request) -> HTMLResponse:
    form = Form.of("/", SEARCH_FIELDS, joined(request))
    with site.db.reading() as conn:
        found = _find_jobs(conn, site, request, form)
        countries = counts.overall(conn, Facet.COUNTRY)
    return _list("search.html", site, request, form, found, countries=countries)


@router.api_route("/closed", methods=GET_OR_HEAD)
def closed_list(site: State, request: Request) -> HTMLResponse:
    form = Form.of("/closed", CLOSED_FIELDS, joined(request))
    with site.db.reading() as conn:
        found = _find_jobs(conn, site, request, form, closed_after="1970-01-01")
    return _list("closed_list.html", site, request, form, found)


@router.api_route("/companies", methods=GET_OR_HEAD)
def company_list(site: State, request: Request) -> HTMLResponse:
    form = Form.of("/companies", ("q", "country"), joined(request))
    with site.db.reading() as conn:
        countries = counts.overall(conn, Facet.COUNTRY)
        try:
            query = company_query(read(COMPANY_FILTERS, form.typed))
            page = page_of_companies(conn, query, _cursor(request), _COMPANIES_A_PAGE)
        except BadParameterError as error:
            return _list("companies.html", site, request, form, error, countries=countries)
    return _list("companies.html", site, request, form, page, countries=countries)


@router.api_route("/companies/{slug}", methods=GET_OR_HEAD)
def company_page(site: State, request: Request, slug: str) -> HTMLResponse:
    with site.db.reading() as conn:
        if (company := find_company(conn, slug)) is None:
            return notice(404, "No such company", "We have never listed a job of theirs.")
        form = Form.of(f"/companies/{company['slug']}", ("q", "place"), joined(request))
        found = _find_jobs(conn, site, request, form, company=company["slug"])
    website = company["website"] if is_host(company["website"] or "") else None
    return _list("company.html", site, request, form, found, company=company, website=website)


@router.api_route("/jobs/{id_or_slug}", methods=GET_OR_HEAD)
def job_page(site: State, request: Request, id_or_slug: str) -> Response:
    with site.db.reading() as conn:
        if (row := find_job(conn, id_or_slug)) is None:
            return notice(404, "No such job", "We have never listed a job at this address.")
        if row.standing == Standing.REMOVED and row.twin_id:
            for twin in jobs_by_id(conn, [row.twin_id]).values():
                return RedirectResponse(
                    f"/jobs/{job_slug(twin.title, twin.public_id)}", 302, HEADERS
                )
        job = job_of(row, fresh_since=site.fresh_since)
        values = {
            "job": job,
            "company": find_company(conn, job["company_slug"]),
            "others": _other_jobs(conn, site, job),
        }
    if row.standing == Standing.CLOSED:
        return _page("gone.html", 410, site, because=CLOSED_BECAUSE[row.closed_reason], **values)
    if row.standing == Standing.REMOVED:
        return _page("gone.html", 410, site, because=None, **values)
    return _page(
        "job.html",
        200,
        site,
        advert=job_display.advert(row.description_html),
        markup=job_posting(job, row.description_html, site.settings.job_markup),
        is_listed=row.standing == Standing.LIVE,
        canonical=f"{sitemap.public_address(site, request)}/jobs/{job['slug']}",
        **values,
    )


def _find_jobs(
    conn: Connection, site: AppState, request: Request, form: Form, **fixed: str
) -> JobPage | BadParameterError:
    try:
        query, cursor = form.query(site.clock(), **fixed), _cursor(request)
        return page_of_jobs(
            conn, query, cursor, _JOBS_A_PAGE, with_total=True, fresh_since=site.fresh_since
        )
    except BadParameterError as error:
        return error


def _other_jobs(conn: Connection, site: AppState, job: Job) -> list[Job]:
    query = parse_filters({"company": job["company_slug"]})
    page = page_of_jobs(conn, query, None, _OTHER_JOBS + 1, fresh_since=site.fresh_since)
    return [other for other in page["data"] if other["id"] != job["id"]][:_OTHER_JOBS]


def _cursor(request: Request) -> str | None:
    return request.query_params.get("cursor")


def _list(
    template: str,
    site: AppState,
    request: Request,
    form: Form,
    found: JobPage | CompanyPage | BadParameterError,
    **values: Any,
) -> HTMLResponse:
    """A field that cannot be read is named above the form, which keeps what was typed."""
    problem = found if isinstance(found, BadParameterError) else None
    return _page(
        template,
        422 if problem else 200,
        site,
        form=form,
        page=None if problem else found,
        problem=problem,
        is_first_page=not _cursor(request),
        canonical=sitemap.public_address(site, request) + form.path,
        **values,
    )


def _page(template: str, status: int, site: AppState, **values: Any) -> HTMLResponse:
    return render(template, status, now=site.clock(), sign_up=site.settings.sign_up, **values)
