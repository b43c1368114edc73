"""What routes depend on: the database, the settings, and a caller who may come in."""

from dataclasses import dataclass
from ipaddress import IPv6Address, IPv6Network, ip_address
from typing import Annotated

from fastapi import BackgroundTasks, Depends, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from stillopen.model.api_limits import Limits, LimitWindow, Scope, resets_at
from stillopen.model.times import Clock
from stillopen.service.access import ONE_REQUEST, Access, Authenticator
from stillopen.service.health import HealthCheck
from stillopen.service.status import Monitor
from stillopen.settings import Settings
from stillopen.store.database import Database
from stillopen.web.errors import record_headers

_BEARER = HTTPBearer(auto_error=False, description="From `stillopen keys create NAME`.")
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]


@dataclass(frozen=True, slots=True)
class AppState:
    db: Database
    settings: Settings
    clock: Clock
    doorkeeper: Authenticator
    monitor: Monitor
    health: HealthCheck

    @property
    def fresh_since(self) -> float:
        return self.clock() - self.settings.target


@dataclass(frozen=True, slots=True)
class ApiClient:
    """Meters the jobs in one answer. A route that builds its own response adds `headers`."""

    access: Access | None
    """None for a visitor to a keyless route, whose requests are limited but not their rows."""
    response: Response

    @property
    def headers(self) -> dict[str, str]:
        if not (access := self.access):
            return {}
        reset = resets_at(LimitWindow.MONTH, access.doorkeeper.clock())
        headers = record_headers(access.key.limits.per_month, access.used[LimitWindow.MONTH], reset)
        return {**headers, "X-JOA-Records-Charged": str(access.charged)}

    def allowed(self, jobs: int) -> int:
        return self.access.allowed(jobs) if self.access else jobs

    def charge(self, jobs: int) -> None:
        if self.access:
            self.access.charge(jobs)
            self.response.headers.update(self.headers)


async def _site(request: Request) -> AppState:
    site: AppState = request.app.state.site
    return site


async def _database(request: Request) -> Database:
    return (await _site(request)).db


State = Annotated[AppState, Depends(_site)]
Db = Annotated[Database, Depends(_database)]


def require_key(
    site: State, given: Bearer, response: Response, later: BackgroundTasks
) -> ApiClient:
    return _admit(site, given, Scope.READ, response, later)


def require_admin(
    site: State, given: Bearer, response: Response, later: BackgroundTasks
) -> ApiClient:
    return _admit(site, given, Scope.ADMIN, response, later)


def allow_visitor(site: State, request: Request, response: Response) -> ApiClient:
    """An address gets the requests that one free key would."""
    limits = Limits(site.settings.free_per_minute, site.settings.free_per_day)
    site.doorkeeper.spend(f"visitor:{address_of(request)}", limits, ONE_REQUEST)
    return ApiClient(None, response)


def key_unless_public(
    site: State, given: Bearer, request: Request, response: Response, later: BackgroundTasks
) -> ApiClient:
    if site.settings.public_jobs and given is None:
        return allow_visitor(site, request, response)
    return require_key(site, given, response, later)


Reader = Annotated[ApiClient, Depends(require_key)]
Admin = Annotated[ApiClient, Depends(require_admin)]


def address_of(request: Request) -> str:
    """One IPv6 customer has a whole /64 to choose from."""
    try:
        address = ip_address(request.client.host if request.client else "")
    except ValueError:
        return "unknown"
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return str(address)


def _admit(
    site: AppState, given: Bearer, scope: Scope, response: Response, later: BackgroundTasks
) -> ApiClient:
    caller = ApiClient(site.doorkeeper.admit(given.credentials if given else None, scope), response)
    response.headers.update(caller.headers)
    later.add_task(site.doorkeeper.flush)
    return caller
