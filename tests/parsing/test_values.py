from datetime import datetime

import pytest

from stillopen.parsing import job_terms, values


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2025-11-03T09:15:00.123Z", "2025-11-03T09:15:00Z"),
        ("2025-11-03T09:15:00-03:30", "2025-11-03T12:45:00Z"),
        ("2025-11-03T09:15+0100", "2025-11-03T08:15:00Z"),
        ("2025-11-03 09:15:00 UTC", "2025-11-03T09:15:00Z"),
        ("Mon Nov 03 02:00:00 EST 2025", "2025-11-03T07:00:00Z"),
        ("Mon, 03 Nov 2025 09:15:00 +0000", "2025-11-03T09:15:00Z"),
        ("November 3rd, 2025 5:00 PM", "2025-11-03T17:00:00Z"),
        ("3. März 2025", "2025-03-03T00:00:00Z"),
        ("2025-1-3", "2025-01-03T00:00:00Z"),
        ("03.11.2025", "2025-11-03T00:00:00Z"),
        ("11/03/2025", "2025-11-03T00:00:00Z"),
        ("25/03/2025", "2025-03-25T00:00:00Z"),
        (1762161300000, "2025-11-03T09:15:00Z"),
    ],
)
def test_dates_are_read_in_many_forms(written, meant):
    assert values.timestamp(written) == datetime.fromisoformat(meant).timestamp()


@pytest.mark.parametrize(
    "written", ["", "soon", "2025-02-30", "0001-01-01", "1970-01-01", None, {}]
)
def test_what_is_no_real_date_is_none(written):
    assert values.timestamp(written) is None


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (52000, (52000, 52000)),
        ("52.000,50 €", (52000.5, 52000.5)),
        ("$21.50 - $24 per hour", (21.5, 24)),
        ("£40-50k", (40000, 50000)),
        ("45 000 à 55 000", (45000, 55000)),
        ("₹12,00,000", (1200000, 1200000)),
        ("Up to $90,000", (None, 90000)),
        ("From 30000", (30000, None)),
        ("Competitive", (None, None)),
        ("Competitive, with 10% bonus", (None, None)),
        ("Competitive + 401k", (None, None)),
        (0, (None, None)),
    ],
)
def test_amounts_are_read_in_many_forms(written, meant):
    assert job_terms.amounts(written) == meant


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("FULL_TIME", "Full-time"),
        ("Teilzeit", "Part-time"),
        ("CONTRACTOR", "Contract"),
        ("PER_DIEM", "Temporary"),
        ("FULL_TIME INTERN", "Internship"),
        ("Internal", None),
    ],
)
def test_employment_types_are_recognised(written, meant):
    assert job_terms.employment_type(written) == meant


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("&lt;p&gt;R&amp;amp;D&lt;/p&gt;", "<p>R&amp;D</p>"),
        ("<p>Use &lt;b&gt;</p>", "<p>Use &lt;b&gt;</p>"),
        ("One < two\\nThree", "<p>One &lt; two</p><p>Three</p>"),
        ("UNAVAILABLE", None),
    ],
)
def test_a_description_becomes_html_escaped_exactly_once(written, meant):
    assert values.rich_text(written) == meant
