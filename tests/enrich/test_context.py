"""A word or an amount counts only in its context."""

import json
from html import escape

import pytest

from tests.enrich.postings import described
from tests.support.samples import SAMPLES, needs_samples

FILLER = (
    "depends on the skills, years of practice, certificates and place of work of the person " * 3
)


def advert(text, title="Clerk", location=None):
    html = "".join(f"<p>{escape(line)}</p>" for line in text.split("\n"))
    return described(title, location=location, description_html=html)


def pay_in(job):
    pay = [job.salary_min, job.salary_max, job.salary_currency, job.salary_period]
    return pay if any(pay) else None


@pytest.mark.parametrize(
    ("title", "model"),
    [
        ("Compiler Engineer, Remote Caching", None),
        ("Director of Remote Learning", None),
        ("Remote Desktop Administrator", None),
        ("Technician (Hybrid Drivetrains)", None),
        ("Mechanic, Plug-in Hybrid", None),
        ("Teacher - In-Person Tutoring Programs", None),
        ("Coordinator - Onsite Events", None),
        ("Senior Remote Accountant", "remote"),
        ("US - Remote Sales Representative", "remote"),
        ("Accountant (Remote Germany)", "remote"),
        ("Accountant - Remote within EMEA", "remote"),
        ("Accountant - Remote First", "remote"),
        ("Accountant, Work From Home Team", "remote"),
        ("Accountant (Hybrid Leeds)", "hybrid"),
        ("Accountant - Hybrid 3 days", "hybrid"),
        ("Accountant - Hybrid Working", "hybrid"),
    ],
)
def test_a_work_model_in_a_title_must_be_about_the_job(title, model):
    assert described(title).remote == model


@pytest.mark.parametrize(
    ("title", "seniority"),
    [
        ("Staff Technical Program Manager", "Lead"),
        ("Staff UX Researcher", "Lead"),
        ("Staff Network Engineer", "Lead"),
        ("Sr. Staff Product Manager", "Lead"),
        ("Software Engineer, Staff", "Lead"),
        ("Data Analyst, Medical Staff", None),
        ("Senior Staff Accountant", "Senior"),
        ("Staff Nurse, Research Ward", None),
        ("Staff Development Coordinator", None),
    ],
)
def test_staff_is_a_rank_only_in_trades_that_have_it(title, seniority):
    assert described(title).seniority == seniority


@pytest.mark.parametrize(
    ("location", "text", "model"),
    [
        ("Remote, Ohio", "This job is fully on-site.", None),
        ("Remote, Ohio", "This is not a remote position.", None),
        ("Remote, Ohio", "This role is not eligible for remote work.", None),
        ("Remote, Ohio", "Remote work is not available for this job.", None),
        ("Remote, Ohio", "Remote work is not available for this position.", None),
        ("Leeds (Hybrid)", "This role is fully remote.", None),
        ("Leeds (Hybrid)", "This is not a remote position.", "hybrid"),
        ("Remote, Ohio", "If you live near us, this role is hybrid.", "remote"),
        ("Remote, Ohio", "This role is not eligible for remote work outside the US.", "remote"),
        ("Remote, Ohio", "This role is fully remote.", "remote"),
    ],
)
def test_a_place_and_an_advert_that_disagree_give_no_work_model(location, text, model):
    assert advert(text, location=location).remote == model


@pytest.mark.parametrize("title", ["Temporary Works Engineer", "Temporary Accommodation Officer"])
def test_a_job_about_temporary_things_is_not_temporary(title):
    assert described(title).employment_type is None


def test_a_title_and_an_advert_that_disagree_give_no_hours():
    assert advert("This is a full-time position.", "Cook (Part-time)").employment_type is None
    assert advert("This is a temporary job.", "Cook (Part-time)").employment_type == "Part-time"


@pytest.mark.parametrize(
    ("location", "text", "pay"),
    [
        # Under a heading, or after a long sentence.
        ("Austin, TX", "Zone B Range\n$71,000—$84,000 USD", (71000, 84000, "USD", "year")),
        (
            "Austin, TX",
            f"Compensation\nWhat we offer {FILLER}and comes with equity.\n$71,000 - $84,000",
            (71000, 84000, "USD", "year"),
        ),
        ("Austin, TX", f"The salary, which {FILLER}, is $71,000.", (71000, 71000, "USD", "year")),
        (
            "Austin, TX",
            "The base pay, in addition to a bonus and equity, is $71,000 - $84,000.",
            (71000, 84000, "USD", "year"),
        ),
        ("Austin, TX", "Good pay.\nYou will close deals of $50,000 - $90,000.", None),
        ("Austin, TX", "Our homes sell for\n$300,000 - $450,000", None),
        # In the job's own currency.
        (
            "Toronto, Canada",
            "Salary by country:\nUnited States: $90,000 - $99,000\nCanada: $80,000 - $88,000",
            (80000, 88000, "CAD", "year"),
        ),
        (
            "Austin, TX; Toronto, Canada",
            "The salary is CAD 80,000 - 88,000 or $90,000 - $99,000.",
            (90000, 99000, "USD", "year"),
        ),
        (
            "Dublin, Ireland; London, UK",
            "Salary\nLondon: £60,000 - £70,000\nDublin: €65,000 - €75,000",
            (65000, 75000, "EUR", "year"),
        ),
        # In local forms.
        ("Pécs, Hungary", "Bruttó bér: 550.000–650.000 Ft / hónap", (550e3, 650e3, "HUF", "month")),
        ("Tokyo, Japan", "想定年収450万円〜700万円です", (4.5e6, 7e6, "JPY", "year")),
        ("Vilnius", "Atlyginimas: 2500-3200 €/mėn.", (2500, 3200, "EUR", "month")),
        ("Osaka, Japan", "時給1,200円", (1200, 1200, "JPY", "hour")),
        ("Seoul, South Korea", "연봉 4,000 ~ 5,000만원", (4e7, 5e7, "KRW", "year")),
        ("Shanghai, China", "月薪 15,000-20,000元", (15000, 20000, "CNY", "month")),
        ("Cluj, Romania", "Salariu: 6.000 - 8.000 lei net/lună", (6000, 8000, "RON", "month")),
        (
            "Kyiv, Ukraine",
            "Зарплата від 40 000 до 55 000 грн на місяць",
            (4e4, 55e3, "UAH", "month"),
        ),
        ("Kraków, Poland", "Wynagrodzenie 12-16 tys. zł/mies.", (12000, 16000, "PLN", "month")),
        ("Aarhus, Denmark", "Løn: 38.000-42.000 kr./md.", (38000, 42000, "DKK", "month")),
        ("Espoo, Finland", "Palkka 3 400–4 100 €/kk", (3400, 4100, "EUR", "month")),
        ("Penang, Malaysia", "Salary: RM4,000 - RM5,500 monthly", (4000, 5500, "MYR", "month")),
        ("Jakarta, Indonesia", "Gaji Rp 8 - 12 juta per bulan", (8e6, 12e6, "IDR", "month")),
        (
            "Durban, South Africa",
            "Salary R25 000 - R32 000 per month",
            (25e3, 32e3, "ZAR", "month"),
        ),
        (
            "Bern, Switzerland",
            "Lohn: Fr. 5'200.– bis 5'900.– pro Monat",
            (5200, 5900, "CHF", "month"),
        ),
        ("Köln, Germany", "Gehalt: 55-65 T€ p.a.", (55000, 65000, "EUR", "year")),
        # Whole or not at all.
        ("Cork, Ireland", "Salary: â‚¬41,000 â€“ â‚¬46,000", (41000, 46000, "EUR", "year")),
        ("York, UK", "Salary: £31,000 per annum up to £35,000", (31000, 35000, "GBP", "year")),
        ("York, UK", "Salary: £31,000 rising to £35,000", (31000, 35000, "GBP", "year")),
        ("York, UK", "Salary: £31,000 - ?35,000 a year", (31000, 35000, "GBP", "year")),
        ("Reno, NV", "Pay: $51,000 (minimum) - $65,000 (maximum)", (51000, 65000, "USD", "year")),
        ("Reno, NV", "Pay: $51,000 through $65,000", (51000, 65000, "USD", "year")),
        ("Reno, NV", "Pay: $120,000 - $15,0000", None),
        ("Reno, NV", "Pay: $120,000 - $14,000", None),
        ("Reno, NV", "Pay: $20 per hour - 40 hours a week", (20, 20, "USD", "hour")),
        ("Reno, NV", "Pay: $60,000 - $5,000 signing bonus", (60000, 60000, "USD", "year")),
        ("Reno, NV", "Pay: $50,000 and bonus up to $60,000", (50000, 50000, "USD", "year")),
        ("Köln, Germany", "Gehalt: 9.000 € im Monat - 50667 Köln", (9000, 9000, "EUR", "month")),
        ("York, UK", "Salary: £25,000 basic, up to £45,000 OTE", (25000, 25000, "GBP", "year")),
    ],
)
def test_pay_is_read_whole_and_in_the_job_s_currency(location, text, pay):
    assert pay_in(advert(text, location=location)) == (pay and list(pay))


@needs_samples
def test_the_reported_postings_get_their_right_values():
    for row in json.loads((SAMPLES / "faults" / "enrichment.json").read_text())["rows"]:
        job = advert(row.get("text", ""), row.get("title", "Clerk"), row["location"])
        got = {
            "pay": pay_in(job),
            "countries": sorted({each["country"] for each in job.places if "country" in each}),
        }
        for name, want in row["want"].items():
            value = got[name] if name in got else getattr(job, name)
            assert value in (want["any"] if isinstance(want, dict) else [want]), row
