"""`/v1/companies`: reading employers and, with an admin key, editing and merging them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from stillopen.model.employers import MAX_TAGS
from stillopen.model.errors import BadInputError
from stillopen.service import companies, employers
from stillopen.service.parameters import BadParameterError, Parameter, whole_number
from stillopen.web.api.jobs import CURSOR, DEFAULT_PAGE_SIZE, LIMIT, MAX_PAGE_SIZE, Text
from stillopen.web.dependencies import Actor, Db, State, require_admin, require_key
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


class CompanyChanges(BaseModel):
    """A field that is left out stays as it is. Null tags or logo go back to the sheet's."""

    model_config = ConfigDict(extra="forbid")

    name: Text = ""
    tags: Annotated[list[Text], Field(max_length=MAX_TAGS)] | None = None
    logo: Text | None = None


class CompanyMerge(BaseModel):
    model_config = ConfigDict(extra="forbid")

    into: Text = Field(description="The slug or id of the employer whose name and slug are kept.")


class ChangedCompany(TypedDict):
    data: employers.Employer


@router.get("", summary="Employers with open roles, by name", openapi_extra=_LIST.openapi)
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


@router.patch(
    "/{slug}",
    summary="Set an employer's name, tags or logo",
    dependencies=[Depends(require_admin), Depends(NO_PARAMETERS)],
    responses=documented(400, 403, 404, 409, 413),
)
def edit_company(state: State, slug: str, body: CompanyChanges, by: Actor) -> ChangedCompany:
    changes = employers.Changes()
    if "name" in body.model_fields_set:
        changes["name"] = body.name
    if "tags" in body.model_fields_set:
        changes["tags"] = None if body.tags is None else ",".join(body.tags)
    if "logo" in body.model_fields_set:
        changes["logo"] = body.logo
    with _as_api_errors():
        return ChangedCompany(data=employers.edit(state.db, slug, changes, state.clock, by=by))


@router.post(
    "/{slug}/merge",
    summary="Make two employers one",
    dependencies=[Depends(require_admin), Depends(NO_PARAMETERS)],
    responses=documented(400, 403, 404, 409, 413),
)
def merge_company(state: State, slug: str, body: CompanyMerge, by: Actor) -> ChangedCompany:
    with _as_api_errors():
        return ChangedCompany(data=employers.merge(state.db, slug, body.into, state.clock, by=by))


@contextmanager
def _as_api_errors() -> Iterator[None]:
    try:
        yield
    except employers.EmployerNotFoundError as error:
        raise ApiError(404, "not_found", str(error)) from None
    except BadParameterError:
        raise
    except BadInputError as error:
        raise ApiError(409, "conflict", str(error)) from None
