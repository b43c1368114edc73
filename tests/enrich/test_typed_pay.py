import pytest

from stillopen.enrich.typed_pay import TypedPay, read_typed_pay

READINGS = {
    (60_000, "EUR", "year"): (
        *("60000", "60k", "60 K", "60k+", "60000 EUR", "eur 60000", "60000eur", "€60.000", "60k€"),
        *("60 000 €", "60\u202f000", "60'000", "60.000,00 €", "€60,000 p.a.", "60k+ EUR", "60-80k"),
        *("from 60k", ">60k", "at least 60,000 euros a year", "60k or more", "６０ｋ", "6e4"),
    ),
    (62_500, "EUR", "year"): ("62.5k", "62,5k"),
    (30, "USD", "hour"): (
        "$30/hour",
        "$30/hr",
        "30 usd per hour",
        "$30+/h",
        "$30 hourly",
        "30$ an hour",
    ),
    (12.5, "GBP", "hour"): ("£12.50 an hour", "£12.50ph"),
    (4000, "EUR", "month"): ("4000/month", "4.000 € brutto im Monat", "4k monthly"),
    (500, "GBP", "day"): ("£500 a day", "500 gbp/day"),
    (90_000, "CHF", "year"): ("CHF 90'000", "90k chf"),
    (90_000, "CAD", "year"): ("C$90k", "$90,000 cad", "90k cad"),
    (1_200_000, "INR", "year"): ("12 LPA", "₹12,00,000"),
    (0, "EUR", "year"): ("0",),
}


def test_pay_is_read_as_people_type_it():
    for meaning, spellings in READINGS.items():
        for typed in spellings:
            assert read_typed_pay(typed) == TypedPay(*meaning), typed


@pytest.mark.parametrize(
    "typed", ["lots", "-5", "up to 60k", "<60k", "60000 XYZ", "60k a fortnight", "9" * 400, "1e999"]
)
def test_what_might_be_misread_is_refused(typed):
    with pytest.raises(ValueError, match="is not a number such as"):
        read_typed_pay(typed)


def test_a_currency_without_a_rate_is_named():
    with pytest.raises(ValueError, match="no exchange rate for AED"):
        read_typed_pay("200000 AED")
