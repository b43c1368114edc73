"""`/v1/companies`: the list of employers, and single employers."""

from typing import Annotated

from fastapi import APIRouter, Depends
from typing_extensions import TypedDict

from stillopen.service import companies
from stillopen.service.parameters import Parameter, whole_number
from stillopen.web.api.jobs import CURSOR, DEFAULT_PAGE_SIZE, LIMIT, MAX_PAGE_SIZE
from stillopen.web.dependencies import Db, require_key
from stillopen.web.errors import COMMON_ERRORS, ApiError, documented
from stillopen.web.query import NO_PARAMETERS, QuerySpec, QueryValues

_OFFSET = Parameter("offset", whole_number(0), "Companies to skip. Ignored beside a cursor.")
_LIST = QuerySpec(*companies.COMPANY_FILTERS, LIMIT, CURSOR, _OFFSET)

router = APIRouter(
    prefix="/v1/companies",
    dependencies=[Depends(require_key)],
    responses=documented(*COMMON_ERRORS),
)


class CompanyDetail(TypedDict):
    data: companies.Company


@router.get("", summary="Employers with open roles, by slug", openapi_extra=_LIST.openapi)
def list_companies(db: Db, params: Annotated[QueryValues, Depends(_LIST)]) -> companies.CompanyPage:
    query, offset = companies.company_query(params), params.get("offset", 0)
    limit = min(params.get("limit", DEFAULT_PAGE_SIZE), MAX_PAGE_SIZE)
    with db.reading() as conn:
        return companies.page_of_companies(conn, query, params.get("cursor"), limit, offset)


@router.get(
    "/{slug}",
    summary="One employer",
    dependencies=[Depends(NO_PARAMETERS)],
    responses=documented(404),
)
def get_company(db: Db, slug: str) -> CompanyDetail:
    with db.reading() as conn:
        company = companies.find_company(conn, slug)
    if company is None:
        raise ApiError(404, "not_found", "no company has that slug")
    return CompanyDetail(data=company)
