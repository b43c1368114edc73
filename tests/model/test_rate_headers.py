import pytest
from hypothesis import given
from hypothesis import strategies as st

from stillopen.model.rate_headers import Quota, quota, retry_after

NOW = 1_800_000_000  # Fri, 15 Jan 2027 08:00:00 GMT


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("120", 120),
        ("30, 90", 90),
        ("Fri, 15 Jan 2027 08:02:00 GMT", 120),
        ("Friday, 15-Jan-27 08:02:00 GMT", 120),
        ("Fri Jan 15 08:02:00 2027", 120),
        ("99999999999", 86400),
        ("0", None),
        ("-5", None),
        ("soon", None),
        ("Fri, 15 Jan 2027 07:00:00 GMT", None),
    ],
)
def test_retry_after(value, seconds):
    assert retry_after({"retry-after": value}, NOW) == seconds


def test_a_date_is_measured_on_the_servers_own_clock():
    headers = {
        "retry-after": "Fri, 15 Jan 2027 07:00:45 GMT",
        "date": "Fri, 15 Jan 2027 07:00:00 GMT",
    }
    assert retry_after(headers, NOW) == 45


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"ratelimit": '"default";r=50;t=30'}, Quota(50, 30)),
        ({"ratelimit": '"burst";r=90;t=10, "hour";r=6;t=600'}, Quota(6, 600)),
        ({"ratelimit": "limit=100, remaining=0, reset=5"}, Quota(0, 5)),
        ({"ratelimit-policy": '"burst";q=100;w=60,"daily";q=1000;w=86400'}, Quota(1000, 86400)),
        ({"ratelimit-remaining": "3", "ratelimit-reset": "9"}, Quota(3, 9)),
        ({"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(NOW + 40)}, Quota(0, 40)),
        ({"x-rate-limit-remaining": "0", "x-rate-limit-reset": f"{NOW + 40}000"}, Quota(0, 40)),
        ({"x-ratelimit-remaining": "1", "x-ratelimit-reset": "2027-01-15T08:00:20Z"}, Quota(1, 20)),
        ({"x-ratelimit-remaining": "0"}, None),
        ({"ratelimit": "r=many;t=soon"}, None),
    ],
)
def test_quotas(headers, expected):
    assert quota(headers, NOW) == expected


NAMES = ["retry-after", "date", "ratelimit", "x-ratelimit-remaining", "x-ratelimit-reset"]
PIECES = ["Fri, 15 Jan ", "99999999999999 ", "08:02:00 ", "+9999", "r=", ";t=", "0", "٣", ",", "-"]


@given(
    st.dictionaries(
        st.sampled_from(NAMES), st.lists(st.sampled_from(PIECES)).map("".join) | st.text()
    )
)
def test_no_header_crashes_or_asks_for_over_a_day(headers):
    assert 0 < (retry_after(headers, NOW) or 1) <= 86400
    assert 0 < (quota(headers, NOW) or Quota(1, 1)).seconds <= 86400
