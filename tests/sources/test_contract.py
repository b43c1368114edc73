"""What must hold of every source."""

import copy
import json
from dataclasses import asdict, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stillopen import version
from stillopen.model.boards import Listing, Unchanged
from stillopen.model.http import MAX_LISTING_BYTES, PausedError
from stillopen.model.observations import Observation, Outcome
from stillopen.sources.registry import SOURCES
from tests.sources.fakes import WALL, Web, after, redirect, reply
from tests.sources.vendors import VENDORS

GARBAGE = {
    "empty": b"",
    "blank": b" \n",
    "null": b"null",
    "object": b"{}",
    "wrong lists": b'{"jobs": null, "offers": {}, "meta": {"total": 0}}',
    "html": b"<html><body>We will be right back</body></html>",
    "other feed": b"<jobs><job><reference>1</reference></job></jobs>",
    "binary": bytes(range(256)),
    "deep json": b"[" * 100_000 + b"]" * 100_000,
    "unknown encoding": b'<?xml version="1.0" encoding="nonesuch"?><a/>',
}
JSON_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=12)
    | st.sampled_from(["a\x00b", "javascript:x", "http://[", "9999-99-99", "1e999", 10**400]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("name"), inner),
    max_leaves=3,
)


@pytest.fixture(params=VENDORS, ids=lambda vendor: vendor.name, scope="module")
def vendor(request):
    return request.param


def both_looks(vendor, answer):
    """What a read and a probe make of a server that gives this answer to everything."""
    web = Web(otherwise=answer)
    looks = [web.read(vendor.board), web.probe(vendor.board, vendor.job_id).observation]
    for look in looks:
        assert isinstance(look, Observation)
        assert look.rule and look.detail and look.url and look.status
    return looks


def outcomes(looks):
    return {look.outcome for look in looks}


def ids(listing):
    return {posting.external_id for posting in listing.postings} | listing.also_listed


def paths_in(value, path=()):
    pairs = value.items() if isinstance(value, dict) else enumerate(value)
    for key, child in pairs:
        yield (*path, key)
        if isinstance(child, dict | list):
            yield from paths_in(child, (*path, key))


def assert_storable(listing):
    for posting in listing.postings:
        stored = json.dumps(asdict(posting), ensure_ascii=False, allow_nan=False).encode()
        assert b"\\u0000" not in stored
        assert posting.title.strip()
        assert posting.url.lower().startswith(("http://", "https://"))


def test_every_source_is_under_contract():
    assert {vendor.board.source for vendor in VENDORS} == set(SOURCES)


def test_a_healthy_board_costs_one_request_cold_and_one_warm(vendor):
    web = vendor.serving(vendor.row)
    listing = web.read(vendor.board)

    assert [posting.title for posting in listing.postings] == ["Head Cook"]
    assert listing.incomplete is None
    assert web.read(after(vendor.board, listing)) == Unchanged(vendor.list_url, 200)
    assert web.urls == [vendor.list_url] * 2
    assert web.requests[0].max_bytes == MAX_LISTING_BYTES


def test_an_empty_board_is_a_complete_listing(vendor):
    listing = vendor.serving().read(vendor.board)
    assert (listing.postings, listing.incomplete) == ((), None)


def test_a_changed_body_is_parsed_again(vendor):
    board = after(vendor.board, vendor.serving(vendor.row).read(vendor.board))
    listing = vendor.serving(vendor.row | {"id": 2}).read(board)
    assert ids(listing) == {"2"}
    assert listing.validator.digest != board.validator.digest


@pytest.mark.parametrize(
    ("headers", "sent"),
    [
        ({"etag": 'W/"1"', "last_modified": "then"}, {"If-None-Match": 'W/"1"'}),
        ({"last_modified": "then"}, {"If-Modified-Since": "then"}),
        ({"etag": "caf\udce9", "last_modified": "then"}, {"If-Modified-Since": "then"}),
    ],
)
def test_a_304_to_a_conditional_request_is_unchanged(vendor, headers, sent):
    board = after(vendor.board, vendor.serving(vendor.row, **headers).read(vendor.board))
    web = Web(otherwise=reply(status=304))
    assert web.read(board) == Unchanged(vendor.list_url, 304)
    assert [request.headers for request in web.requests] == [sent]


def test_an_upgrade_reads_and_parses_everything_again(vendor, monkeypatch):
    web = vendor.serving(vendor.row, etag='"1"')
    board = after(vendor.board, web.read(vendor.board))
    monkeypatch.setattr(version, "__version__", "99.0")
    assert isinstance(web.read(board), Listing)
    assert web.requests[-1].headers == {}


def test_the_validator_of_another_url_is_not_used(vendor):
    web = vendor.serving(vendor.row, etag='"1"')
    board = after(vendor.board, web.read(vendor.board))
    board = replace(board, validator=replace(board.validator, url="https://other.example/"))
    assert isinstance(web.read(board), Listing)
    assert web.requests[-1].headers == {}


@pytest.mark.parametrize("status", [401, 403, 406, 429, 451, 999])
def test_a_refusal_is_blocked(vendor, status):
    assert outcomes(both_looks(vendor, reply("No", status))) == {Outcome.BLOCKED}


@pytest.mark.parametrize("status", [200, 403, 404, 503])
def test_a_bot_wall_is_blocked_at_any_status(vendor, status):
    assert outcomes(both_looks(vendor, reply(WALL, status))) == {Outcome.BLOCKED}


@pytest.mark.parametrize("status", [202, 204, 206, 302, 304, 400, 422, 500, 502, 503])
def test_any_other_status_is_an_error_even_with_a_good_body(vendor, status):
    assert outcomes(both_looks(vendor, reply(vendor.body(), status))) == {Outcome.ERROR}


@pytest.mark.parametrize("answer", [reply(status=429), reply(status=503), reply(WALL, 404)])
def test_a_server_that_refuses_or_struggles_is_not_asked_twice(vendor, answer):
    web = Web(otherwise=answer)
    web.read(vendor.board)
    assert web.urls == [vendor.list_url]


def test_a_redirect_to_sign_in_is_blocked(vendor):
    sign_in = "https://id.example/login?next=1"
    web = Web({sign_in: reply("<html>Password</html>")}, otherwise=redirect(sign_in))
    assert web.read(vendor.board).outcome is Outcome.BLOCKED


@pytest.mark.parametrize("status", [404, 410])
def test_a_board_that_is_nowhere_is_gone(vendor, status):
    assert Web(otherwise=reply(status=status)).read(vendor.board).outcome is Outcome.GONE


def test_a_404_from_another_host_does_not_make_a_job_gone(vendor):
    elsewhere = "https://elsewhere.example/"
    web = Web({elsewhere: reply(status=404)}, otherwise=redirect(elsewhere))
    assert web.probe(vendor.board, vendor.job_id).observation.outcome is Outcome.UNCLEAR


@pytest.mark.parametrize("body", GARBAGE.values(), ids=GARBAGE)
def test_garbage_is_neither_gone_nor_open(vendor, body):
    read, probed = both_looks(vendor, reply(body))
    assert read.outcome is Outcome.ERROR
    assert probed.outcome in (Outcome.ERROR, Outcome.UNCLEAR)


def test_a_listing_cut_off_anywhere_is_an_error(vendor):
    body = vendor.body(vendor.row)
    for end in (*range(1, len(body), 37), len(body) - 1):
        assert Web(otherwise=reply(body[:end])).read(vendor.board).outcome is Outcome.ERROR


def test_a_paused_lane_is_left_to_the_caller(vendor):
    web = Web(otherwise=PausedError("lane", 1.0))
    with pytest.raises(PausedError):
        web.read(vendor.board)
    with pytest.raises(PausedError):
        web.probe(vendor.board, vendor.job_id)


@pytest.mark.parametrize("title", [None, " ", {"en": "Cook"}])
def test_a_row_without_a_title_is_still_listed(vendor, title):
    broken = vendor.row | {"id": 2, vendor.title_key: title}
    listing = vendor.serving(broken, vendor.row).read(vendor.board)
    assert [posting.external_id for posting in listing.postings] == [vendor.job_id]
    assert (listing.also_listed, listing.incomplete) == ({"2"}, None)


@pytest.mark.parametrize("row", [None, "text", {"id": ""}, {"id": {"n": 1}}, {"id": ".."}])
def test_a_row_without_an_id_makes_the_listing_incomplete(vendor, row):
    listing = vendor.serving(row, vendor.row).read(vendor.board)
    assert ids(listing) == {vendor.job_id}
    assert "no usable id" in listing.incomplete


def test_a_repeated_id_gives_one_posting(vendor):
    listing = vendor.serving({"id": vendor.row["id"]}, vendor.row, vendor.row).read(vendor.board)
    assert (len(listing.postings), listing.also_listed) == (1, set())


@pytest.mark.parametrize("damage", [b"\x00", b"\x0b", b"\xff", b"\\ud800", b"&#11;"])
def test_a_stray_byte_in_one_job_does_not_lose_the_board(vendor, damage):
    body = b"\xef\xbb\xbf" + vendor.body(vendor.row).replace(b"Cook", b"Cook" + damage)
    listing = Web(otherwise=reply(body)).read(vendor.board)
    assert listing.postings[0].title.startswith("Head Cook")
    assert_storable(listing)


def test_a_job_that_quotes_a_bot_wall_is_still_a_job(vendor):
    assert "Just a moment" in vendor.posting(**{vendor.title_key: WALL}).title


@settings(max_examples=120)
@given(data=st.data())
def test_no_value_in_one_job_loses_that_job_or_its_neighbour(vendor, data):
    row = copy.deepcopy(vendor.row)
    *parents, key = data.draw(st.sampled_from([path for path in paths_in(row) if path != ("id",)]))
    holder = row
    for parent in parents:
        holder = holder[parent]
    holder[key] = data.draw(JSON_VALUES)

    listing = vendor.serving(row, vendor.row | {"id": 2}).read(vendor.board)

    assert (ids(listing), listing.incomplete) == ({vendor.job_id, "2"}, None)
    assert_storable(listing)


@settings(max_examples=80)
@given(data=st.data())
def test_no_damage_to_the_bytes_is_a_crash_or_a_gone(vendor, data):
    body = vendor.body(vendor.row)
    start = data.draw(st.integers(0, len(body)))
    end = start + data.draw(st.integers(0, 8))
    web = Web(otherwise=reply(body[:start] + data.draw(st.binary(max_size=4)) + body[end:]))

    reading = web.read(vendor.board)

    if isinstance(reading, Listing):
        assert ids(reading) or reading.incomplete
        assert_storable(reading)
    else:
        assert reading.outcome is Outcome.ERROR
    assert web.probe(vendor.board, vendor.job_id).observation.outcome is not Outcome.GONE
