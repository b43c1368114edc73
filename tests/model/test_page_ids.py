import pytest

from stillopen.model.urls import page_id, parse_url, tracked_url


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("https://www.a.example/jobs/1/", "http://a.example/jobs/1#apply", True),
        ("a.example/j?id=1&lang=en", "a.example/j?lang=en&fbclid=x&id=1&utm_term=y", True),
        ("a.example/jobs/head-chef?ref=feed2", "a.example/jobs/head-chef", True),
        ("a.example/job.php?ref=4711", "a.example/job.php?ref=4712", False),
        ("a.example/j?id=1", "a.example/j?id=2", False),
        ("a.example/#/jobs/1", "a.example/#/jobs/2", False),
    ],
)
def test_which_addresses_are_one_page(one, other, same):
    assert (page_id(parse_url(one)) == page_id(parse_url(other))) is same


def test_only_tracking_is_taken_out_of_an_address():
    url = parse_url("https://a.example/j;jsessionid=9?b=%26&utm_source=x&a#/7")
    assert tracked_url(url) == "https://a.example/j?b=%26&a#/7"
