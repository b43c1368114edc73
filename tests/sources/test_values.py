import pytest

from stillopen.model.jobs import EmploymentType, Period, Salary
from stillopen.parsing import job_terms
from stillopen.parsing.documents import MalformedError, parse_json, xml_rows
from stillopen.sources.kit import fields
from tests.sources.vendors import JAN_2


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["FullTime"], EmploymentType.FULL_TIME),
        (["fulltime_fixed_term"], EmploymentType.FULL_TIME),
        (["Permanent contract, full-time"], EmploymentType.FULL_TIME),
        (["International, Full Time"], EmploymentType.FULL_TIME),
        (["permanent", "full-or-part-time"], EmploymentType.FULL_TIME),
        (["intern", "full-time"], EmploymentType.INTERNSHIP),
        (["working_student", "full-time"], EmploymentType.PART_TIME),
        (["freelance", "part-time"], EmploymentType.CONTRACT),
        (["Fixed-term contract"], EmploymentType.TEMPORARY),
        (["Regular", None, 3], None),
    ],
)
def test_employment_types_are_read_from_vendors_words(words, expected):
    assert job_terms.employment_type(*words) is expected


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Annual Salary:", Period.YEAR),
        ("1 HOUR", Period.HOUR),
        ("per-month-salary", Period.MONTH),
        ("2 WEEK", None),
        ("semi-month-salary", None),
        ("Zone 2 pay range", None),
    ],
)
def test_a_pay_period_is_given_only_when_it_is_one_of_ours(words, expected):
    assert job_terms.period(words) is expected


def test_a_salary_keeps_whatever_part_of_it_is_usable():
    assert job_terms.salary("9", 5, "$", None) == Salary(5, 9, None, None)
    assert job_terms.salary(float("nan"), "7.5", "usd", "day") == Salary(
        None, 7.5, "USD", Period.DAY
    )
    assert job_terms.salary(0, True, "USD", "year") is None


@pytest.mark.parametrize("value", ["javascript:alert(1)", "//a.example", "https://", "http://[", 7])
def test_only_web_addresses_are_links(value):
    assert fields.link(value) is None


def test_a_time_without_a_zone_is_utc_and_an_impossible_one_is_dropped():
    assert fields.moment("2026-01-02T00:00:00") == JAN_2
    assert fields.moment("0001-01-01T00:00:00+14:00") is None
    assert fields.moment("soon") is None


def test_text_loses_what_a_database_would_refuse():
    assert fields.text(" Co\x00ok\ud800\n 🍳 ") == "Cook 🍳"


def test_absurd_numbers_do_not_lose_a_document():
    document = parse_json(b'{"a": NaN, "b": ' + b"9" * 5000 + b', "c": 1}')
    assert (document["b"], document["c"]) == (None, 1)
    assert fields.escaped_markup("&#" + "9" * 5000 + ";") is None


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        (b'<!DOCTYPE a [<!ENTITY e "x">]><a><b>&e;</b></a>', "entities"),
        (b"<a>" + b"<b>" * 5000 + b"</b>" * 5000 + b"</a>", "nested too deeply"),
        (b"<a><error>Try later</error></a>", "something other"),
        (b"<a>Try later</a>", "something other"),
        (b"<a><page><b/></page></a>", "something other"),
    ],
    ids=["entity", "deep", "error element", "error text", "wrapped rows"],
)
def test_an_odd_feed_is_malformed_rather_than_empty(body, problem):
    with pytest.raises(MalformedError, match=problem):
        xml_rows(body, "a", "b")


def test_a_feed_may_have_a_namespace_and_its_own_encoding():
    feed = '<?xml version="1.0" encoding="ISO-8859-1"?><a xmlns="urn:x"><b><c>Köln</c></b></a>'
    assert xml_rows(feed.encode("latin-1"), "a", "b") == [{"c": "Köln"}]


@pytest.mark.parametrize("codec", ["utf-8", "utf-16", "iso-8859-1", "iso-8859-2", "windows-1252"])
def test_xml_is_read_in_its_declared_encoding_despite_a_forbidden_character(codec):
    body = f'<?xml version="1.0" encoding="{codec}"?><a><b>Köln\x0b</b></a>'.encode(codec)

    assert xml_rows(body, "a", "b") == ["Köln"]


def test_xml_that_declares_no_encoding_stays_utf8_despite_a_stray_byte():
    assert xml_rows("<a><b>Köln".encode() + b"\x92</b></a>", "a", "b") == ["Köln\ufffd"]


@pytest.mark.parametrize("body", [b'[{"id": 1}, {"id": 2}', b'[{"id": 1},]', b'[{"id": 1}] [2]'])
def test_a_broken_listing_is_never_repaired(body):
    with pytest.raises(MalformedError, match="not JSON"):
        parse_json(body)
