"""The only way out: every request, redirect hop and robots.txt passes through `_exchange`."""

from dataclasses import dataclass, replace

from yarl import URL

from stillopen.gate.lanes import LaneResolver, ResolvedHost
from stillopen.gate.network import Network, NetworkError, Outgoing
from stillopen.gate.pacing import PacedTurn, Pacer, TooEarlyError
from stillopen.gate.robots import RobotsCache
from stillopen.gate.traffic import TrafficCounter
from stillopen.model.errors import BadInputError
from stillopen.model.http import REDIRECT_STATUSES, Fetch, Request, Response, UnreachableError
from stillopen.model.lanes import find_endpoint
from stillopen.model.observations import Observation, Outcome
from stillopen.model.penalties import Reply
from stillopen.model.robots import MAX_ROBOTS_BYTES, Robots, parse_rules, rules_for_us
from stillopen.model.traffic import LaneLabels
from stillopen.model.urls import join_url
from stillopen.settings import Settings
from stillopen.store.database import Database
from stillopen.verdicts.walls import find_wall

MAX_REDIRECTS = 10
_ADDRESSES_TRIED = 3
_VALIDATORS = ("if-none-match", "if-modified-since")


@dataclass(frozen=True, slots=True)
class Caller:
    """On whose behalf requests are made."""

    board: str
    """Any word that tells one board from another, for counting a run of refusals."""
    host: str = ""
    hosted_by: str | None = None
    """The vendor that serves `host`, whether or not DNS shows it."""
    is_failing: bool = False
    """Its last check failed too, so another refusal is no news about the server."""
    source: str = ""


class Gate:
    def __init__(self, db: Database, network: Network, settings: Settings) -> None:
        self._transport, self._settings = network.transport, settings
        self.meter = TrafficCounter(db, network.clock, LaneLabels(settings.lanes))
        self._placer = LaneResolver(db, network, settings)
        self._pacer = Pacer(db, network.clock, settings)
        retry_after = min(settings.first_pause, max(settings.min_interval, 1.0))
        self._robots = RobotsCache(db, network.clock, retry_after)

    def fetcher(self, caller: Caller) -> Fetch:
        return lambda request: self._follow(request, caller, for_robots=False)

    async def place(self, host: str, caller: Caller) -> ResolvedHost:
        return await self._placer.place(host, caller.hosted_by if host == caller.host else None)

    async def robots(self, url: URL, caller: Caller) -> Robots:
        return await self._rules(url, caller, await self.place(url.raw_host or "", caller))

    async def _rules(self, url: URL, caller: Caller, placement: ResolvedHost) -> Robots:
        origin = f"{url.scheme}://{url.host_port_subcomponent}"

        async def download() -> Response:
            request = Request(f"{origin}/robots.txt", max_bytes=MAX_ROBOTS_BYTES)
            response = await self._follow(request, caller, for_robots=True)
            if delay := parse_rules(rules_for_us(response.body)).crawl_delay:
                await self._pacer.start_crawl_delay(placement.lane.name, placement.host, delay)
            return response

        return await self._robots.rules(origin, download)

    async def _follow(self, request: Request, caller: Caller, *, for_robots: bool) -> Response:
        history: list[str] = []
        url = _checked(request.url, None)
        while True:
            try:
                response = await self._hop(url, request, caller, for_robots)
            except NetworkError as error:
                raise NetworkError(
                    error.rule, str(error), str(url), error.observation.status
                ) from None
            if history:
                response = replace(response, history=tuple(history))
            location = response.headers.get("location")
            if response.status not in REDIRECT_STATUSES or not location:
                return response
            target = _checked(location, url)
            if request.follow is not None and not request.follow(str(target)):
                return response
            history.append(str(url))
            # We keep no cookies, so a second visit to an address would go the same way.
            if len(history) > MAX_REDIRECTS or str(target) in history:
                detail = f"redirected {len(history)} times without arriving"
                raise NetworkError("redirect_loop", detail, request.url, response.status)
            url, request = target, _redirected(request, response.status, url, target)

    async def _hop(self, url: URL, request: Request, caller: Caller, for_robots: bool) -> Response:
        crawl_delay, placement = 0.0, await self.place(url.raw_host or "", caller)
        if not for_robots:
            robots = await self._rules(url, caller, placement)
            if url.raw_path_qs == "/robots.txt":
                return Response(str(url), 200, body=robots.rules.encode())
            if not robots.allows(str(url)):
                detail = f"robots.txt of {url.host} forbids {url.path}"
                raise UnreachableError(Observation(Outcome.BLOCKED, "robots", detail, str(url)))
            crawl_delay = robots.crawl_delay
        headers = {"Accept": "*/*", **request.headers, "User-Agent": self._settings.user_agent}
        addresses = _to_try(placement.addresses)
        retried = False
        while True:
            outgoing = Outgoing(
                url, addresses[0], headers, request.body, request.max_bytes, for_robots
            )
            endpoint = find_endpoint(placement.chain, outgoing.address)
            try:
                async with self._pacer.turn(
                    placement.lane.name,
                    endpoint,
                    placement.host,
                    crawl_delay,
                    caller.board,
                    caller.is_failing,
                ) as turn:
                    response = await self._exchange(outgoing, turn, request, caller, for_robots)
                vendor = placement.lane.vendor
                return replace(response, vendor=vendor) if vendor else response
            except TooEarlyError:
                continue
            except NetworkError as error:
                if error.rule in ("no_connection", "connect_timeout") and len(addresses) > 1:
                    del addresses[0]
                elif error.rule == "stale_connection" and not retried:
                    # The server closed an idle connection as we used it. The retry pays again.
                    retried = True
                else:
                    raise

    async def _exchange(
        self,
        outgoing: Outgoing,
        turn: PacedTurn,
        request: Request,
        caller: Caller,
        for_robots: bool,
    ) -> Response:
        try:
            response = await self._transport.send(outgoing, turn)
        except NetworkError as error:
            self._count(turn, caller, None, for_robots)
            timed_out = error.rule in ("timeout", "connect_timeout")
            await turn.report(Reply.REFUSED if timed_out else Reply.NEUTRAL, "a timeout")
            raise
        reply, cause = _reply_to(response, request, for_robots)
        self._count(turn, caller, None if response.status >= 500 else reply, for_robots)
        await turn.report(reply, cause)
        return response

    def _count(
        self, turn: PacedTurn, caller: Caller, reply: Reply | None, for_robots: bool
    ) -> None:
        if turn.sent_at is not None:
            reply = Reply.THROTTLED if turn.reply is Reply.THROTTLED else reply
            self.meter.count(turn.lane, caller.source, turn.sent_at, reply, for_robots)


def _reply_to(response: Response, request: Request, for_robots: bool) -> tuple[Reply, str]:
    status = response.status
    if status >= 500:
        return Reply.REFUSED, f"HTTP {status}"
    if for_robots or status in REDIRECT_STATUSES:
        return Reply.NEUTRAL, ""
    if wall := find_wall(response):
        return Reply.REFUSED, f"a bot wall ({wall})"
    # Some firewalls refuse with 405.
    if status in (403, 405) and not (request.is_answer and request.is_answer(response)):
        return Reply.REFUSED, f"HTTP {status}"
    return Reply.SERVED, ""


def _to_try(addresses: tuple[str, ...]) -> list[str]:
    # The last is IPv6 if any is, and this machine may have nothing else.
    return list(dict.fromkeys((*addresses[: _ADDRESSES_TRIED - 1], addresses[-1])))


def _checked(reference: str, base: URL | None) -> URL:
    try:
        return join_url(reference, base)
    except BadInputError as error:
        rule = "bad_url" if base is None else "bad_redirect"
        raise NetworkError(rule, f"cannot follow the address: {error}", str(base or "")) from None


def _redirected(request: Request, status: int, source: URL, target: URL) -> Request:
    # A validator is about one resource: elsewhere, a 304 would vouch for the wrong thing.
    same_resource = source.raw_path_qs == target.raw_path_qs
    headers = {
        name: value
        for name, value in request.headers.items()
        if same_resource or name.lower() not in _VALIDATORS
    }
    return replace(request, headers=headers, body=request.body if status in (307, 308) else None)
