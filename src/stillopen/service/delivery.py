"""Sends each webhook endpoint what it is owed: endpoints side by side, their messages in turn."""

import asyncio
import base64
import logging
import math
import random
import uuid
from contextlib import suppress
from dataclasses import dataclass

from yarl import URL

from stillopen.aio import stop_all
from stillopen.gate.network import Network
from stillopen.gate.webhooks import post
from stillopen.model.errors import StorageError
from stillopen.model.findings import Review
from stillopen.model.times import MINUTE, format_time
from stillopen.model.webhooks import DeliveryResult, after_failure, message_id, signed_headers
from stillopen.service.webhooks import encode_message, message_body
from stillopen.settings import Settings
from stillopen.store import events, reviews, webhooks
from stillopen.store.checking.claims import LEASE
from stillopen.store.database import Database
from stillopen.store.webhooks import Delivery
from stillopen.util import counted

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Sent:
    delivered: int = 0
    failed: int = 0

    def __str__(self) -> str:
        failed = f"; {counted(self.failed, 'attempt')} failed" if self.failed else ""
        return f"Delivered {counted(self.delivered, 'webhook message')}{failed}."


@dataclass(frozen=True, slots=True)
class _Message:
    url: str
    secret: str | None
    """Without one, the message is sent unsigned."""
    id: str
    body: bytes


class WebhookSender:
    def __init__(self, db: Database, network: Network, settings: Settings) -> None:
        self.sent = Sent()
        self._db, self._network, self._settings = db, network.timed_by(db.clock), settings
        self._clock = self._network.clock
        self._worker = uuid.uuid4().hex
        self._rounds: dict[int, asyncio.Task[None]] = {}

    async def run(self, poll: float = 1.0) -> None:
        """Until cancelled."""
        try:
            while True:
                self._reap()
                self._start_rounds()
                await asyncio.sleep(poll)
        finally:
            await stop_all(self._rounds.values())

    async def run_once(self) -> Sent:
        """What is due now. An endpoint that is paused, or becomes so, keeps the rest for later."""
        try:
            self._start_rounds()
            await asyncio.gather(*self._rounds.values())
        finally:
            await stop_all(self._rounds.values())
            self._rounds.clear()
        return self.sent

    def _reap(self) -> None:
        for webhook_id in [each for each, task in self._rounds.items() if task.done()]:
            self._rounds.pop(webhook_id).result()

    def _start_rounds(self) -> None:
        for webhook_id in self._db.read_on_loop(webhooks.due_endpoints, self._clock()):
            if webhook_id not in self._rounds:
                self._rounds[webhook_id] = asyncio.create_task(self._round(webhook_id))

    async def _round(self, webhook_id: int) -> None:
        own, clock = (webhook_id, self._worker), self._clock
        # Fixed, so that a round ends even if changes come faster than they are taken.
        horizon = self._db.read_on_loop(events.last_event)
        renewing = asyncio.create_task(self._keep_claim(webhook_id))
        try:
            if await self._db.write(webhooks.claim, *own, clock(), clock() + LEASE):
                while found := await self._db.write(webhooks.next_delivery, *own, horizon, clock()):
                    await self._record(found, await self._attempt(found))
        finally:
            await stop_all([renewing])
            await self._db.write(webhooks.release, *own)

    async def _keep_claim(self, webhook_id: int) -> None:
        while True:
            await asyncio.sleep(LEASE / 3)
            await self._db.write(webhooks.renew, webhook_id, self._worker, self._clock() + LEASE)

    async def _attempt(self, delivery: Delivery) -> DeliveryResult:
        endpoint, event, now = delivery.endpoint, delivery.event, self._clock()
        try:
            with self._db.reading() as conn:
                body = message_body(conn, event, self._settings, now)
            message = _Message(
                endpoint.url, endpoint.secret, message_id(event.number, event.at), body
            )
            return await _send(self._network, self._settings, message)
        except StorageError:
            raise
        except Exception as error:
            # Retried like any failure, so that one message cannot stop the checker beside us.
            text = "webhook %d: event %d could not be sent"
            log.exception(text, endpoint.id, event.number, extra=_about(delivery))
            return DeliveryResult(None, f"a fault in stillopen: {type(error).__name__}")

    async def _record(self, delivery: Delivery, answer: DeliveryResult) -> None:
        if answer.accepted:
            await self._db.write_on_loop(webhooks.record_success, delivery)
            self.sent.delivered += 1
            return
        now, endpoint = self._clock(), delivery.endpoint
        setback = after_failure(
            answer, delivery.attempts + 1, delivery.failures, now, random.random()
        )
        await self._db.write(webhooks.record_failure, delivery, answer.detail, setback, now)
        self.sent.failed += 1
        if setback.disables:
            then = f"disabled until `stillopen webhooks enable {endpoint.id}`"
        elif setback.retry_at is None:
            then = "given up; `stillopen webhooks replay` sends it again"
        else:
            then = "will be retried"
        # By number, since the URL may hold a token.
        log.warning("webhook %d: %s (%s)", endpoint.id, answer.detail, then, extra=_about(delivery))


def _about(delivery: Delivery) -> dict[str, object]:
    return {"event": "webhook_failed", "webhook": delivery.endpoint.id}


# Posts reviews that found something to `review_webhook`, at least once.

_LEASE = 5 * MINUTE


async def post_due_reviews(db: Database, network: Network, settings: Settings) -> None:
    """Stops at the first failure, which is retried by whoever calls this once it is due again."""
    clock = network.clock
    while (
        settings.review_webhook
        and (db.read_on_loop(reviews.first_post_due_at) or math.inf) <= clock()
    ):
        taken = await db.write(reviews.take_to_post, clock(), _LEASE)
        if taken is None:
            return
        review, attempt = taken
        message = _review_message(review, settings.review_webhook, settings.review_secret)
        answer = await _send(network, settings, message)
        setback = after_failure(answer, attempt, attempt, clock(), random.random())
        again_at = None if answer.accepted or setback.disables else setback.retry_at
        await db.write(reviews.post_again_at, review.id, again_at)
        if not answer.accepted:
            then = f"to be retried from {format_time(again_at)}" if again_at else "given up"
            # Without the URL, which may hold a token.
            log.warning("review %d was not posted: %s (%s)", review.id, answer.detail, then)
            return


async def _send(network: Network, settings: Settings, message: _Message) -> DeliveryResult:
    headers = {"webhook-id": message.id}
    if message.secret:
        headers = signed_headers(message.secret, message.id, message.body, network.clock())
    return await post(network, settings, URL(message.url, encoded=True), headers, message.body)


def _review_message(review: Review, url: str, secret: str | None) -> _Message:
    data = review.as_json()
    return _Message(
        url,
        secret and _as_whsec(secret),
        f"msg_review_{int(review.at * 1000)}_{review.id}",
        encode_message("review.completed", data["at"], data),
    )


def _as_whsec(secret: str) -> str:
    """Any text that is not in the standard's own form is itself the key."""
    with suppress(ValueError):
        if secret.startswith("whsec_") and base64.b64decode(secret[6:], validate=True):
            return secret
    return "whsec_" + base64.b64encode(secret.encode(errors="surrogateescape")).decode()
