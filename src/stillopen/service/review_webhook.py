"""Posts reviews that found something to `review_webhook`, at least once."""

import base64
import logging
import math
import random
from contextlib import suppress

import msgspec
from yarl import URL

from stillopen.gate.deliveries import post
from stillopen.gate.network import Network
from stillopen.model.findings import Review
from stillopen.model.times import MINUTE, format_time
from stillopen.model.webhooks import Answer, after_failure, signed_headers
from stillopen.settings import Settings
from stillopen.store import reviews
from stillopen.store.database import Database

log = logging.getLogger(__name__)

_LEASE = 5 * MINUTE


async def post_due(db: Database, network: Network, settings: Settings) -> None:
    """Stops at the first failure, which is retried by whoever calls this once it is due again."""
    clock = network.clock
    while settings.review_webhook and (db.peek(reviews.first_post_due_at) or math.inf) <= clock():
        taken = await db.write(reviews.take_to_post, clock(), _LEASE)
        if taken is None:
            return
        review, attempt = taken
        answer = await _post(network, settings, settings.review_webhook, review)
        setback = after_failure(answer, attempt, attempt, clock(), random.random())
        again_at = None if answer.accepted or setback.disables else setback.retry_at
        await db.write(reviews.post_again_at, review.id, again_at)
        if not answer.accepted:
            then = f"to be retried from {format_time(again_at)}" if again_at else "given up"
            # Without the URL, which may hold a token.
            log.warning("review %d was not posted: %s (%s)", review.id, answer.detail, then)
            return


async def _post(network: Network, settings: Settings, url: str, review: Review) -> Answer:
    message = f"msg_review_{int(review.at * 1000)}_{review.id}"
    data = review.as_json()
    body = msgspec.json.encode({"type": "review.completed", "timestamp": data["at"], "data": data})
    headers = {"webhook-id": message}
    if settings.review_secret:
        headers = signed_headers(_as_whsec(settings.review_secret), message, body, network.clock())
    return await post(network, settings, URL(url, encoded=True), headers, body)


def _as_whsec(secret: str) -> str:
    """Any text that is not in the standard's own form is itself the key."""
    with suppress(ValueError):
        if secret.startswith("whsec_") and base64.b64decode(secret[6:], validate=True):
            return secret
    return "whsec_" + base64.b64encode(secret.encode(errors="surrogateescape")).decode()
