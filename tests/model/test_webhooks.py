import base64

import pytest

from stillopen.model.errors import BadInputError
from stillopen.model.times import HOUR
from stillopen.model.webhooks import (
    DeliveryResult,
    after_failure,
    parse_event_types,
    signed_headers,
)


def test_the_signature_matches_a_known_one():
    secret = "whsec_" + base64.b64encode(b"a" * 24).decode()
    assert signed_headers(secret, "msg_1", b"{}", 1_700_000_000.9) == {
        "webhook-id": "msg_1",
        "webhook-timestamp": "1700000000",
        "webhook-signature": "v1,WrjUcjuGwC2DJbbLHRFX2uazxm6oA6/NPvQIQlzvGU4=",
    }


@pytest.mark.parametrize(
    ("status", "failures", "pause"),
    [
        (400, 1, 0),
        (500, 1, 0),
        (429, 1, 5),
        (502, 1, 5),
        (None, 1, 5),
        (400, 2, 10),
        (500, 9999, HOUR),
    ],
)
def test_an_endpoint_is_paused_once_the_fault_looks_like_its_own(status, failures, pause):
    assert (
        after_failure(DeliveryResult(status, ""), 1, failures, 100, 0).paused_until == 100 + pause
    )


def test_jitter_only_lengthens_a_wait():
    waits = [after_failure(DeliveryResult(500, ""), 2, 1, 0, luck).retry_at for luck in (0, 1)]
    assert waits == [300, 360]


def test_event_types_are_read_leniently_but_never_guessed():
    assert parse_event_types(["Job.Delisted, created", "created"]) == ["created", "delisted"]
    assert len(parse_event_types([])) == 4
    with pytest.raises(BadInputError, match=r"'job\.opened'; there are job\.created"):
        parse_event_types(["job.opened"])
