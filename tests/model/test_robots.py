import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stillopen.model.robots import MAX_ROBOTS_BYTES, Robots, rules_for_us
from tests.support.samples import SAMPLES, needs_samples


@needs_samples
def test_the_conformance_cases_pass_but_for_those_that_the_rfc_overrules():
    checked, missed = 0, []
    for line in (SAMPLES / "robots/correctness.jsonl").read_text().split("\n"):
        case = json.loads(line) if line else {"checks": []}
        for check in case["checks"]:
            robots = Robots(rules_for_us(case["robotstxt"].encode("latin-1"), check["agent"]))
            checked += 1
            if robots.allows(check["url"]) != check["allowed"]:
                missed.append(case["id"])
    assert checked == 146
    assert missed == ["non-ascii-paths/1", "non-ascii-paths/2", "non-ascii-paths/3"]


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("\ufeffUser-agent: *\nDisallow: /", False),
        ("User-agent: still\nAllow: /\nUser-agent: *\nDisallow: /", False),
        ("User-agent: StillOpen/1.0\nDisallow: /\nUser-agent: *\nAllow: /", False),
        ("User-agent: stillopen\nCrawl-delay: 2\nOdd: 1\nUser-agent: other\nDisallow: /", False),
        ("User-agent: stillopen\nAllow: /a\n\nUser-agent: stillopen\nDisallow: /jobs", False),
        ("User-agent: *\rDisallow: /*?page=\r", False),
        ("User-agent: *\nDisallow: /\nUser-agent: stillopen\nDisallow:", True),
        ("User-agent: stillopener\nDisallow: /", True),
        ("User-agent: *\nDisallow: /jobs\nAllow: /jobs", True),
        ("User-agent: *\nDisallow: /Jobs", True),
        ("Disallow: /", True),
        ("<html>Not found</html>", True),
    ],
)
def test_groups_and_paths(text, allowed):
    assert Robots(rules_for_us(text.encode())).allows("https://a.example/jobs?page=2") is allowed


@pytest.mark.parametrize(("delay", "seconds"), [("2.5", 2.5), ("1e9", 300), ("nan", 0), ("-1", 0)])
def test_crawl_delay_is_capped(delay, seconds):
    assert (
        Robots(rules_for_us(f"User-agent: *\nCrawl-delay: {delay}".encode())).crawl_delay == seconds
    )


def test_a_rule_cut_by_the_size_limit_is_dropped_whole():
    head, cut = b"User-agent: *\nDisallow: /early\n#", b"\nDisallow: /"
    body = head.ljust(MAX_ROBOTS_BYTES - len(cut), b"#") + cut
    robots = Robots(rules_for_us(body))
    assert robots.allows("https://a.example/jobs") and not robots.allows("https://a.example/early")


@given(st.binary().map(lambda junk: junk.replace(b"A", b"\nDisallow: ").replace(b"B", b"*%")))
def test_garbage_before_our_group_never_lifts_its_rule(junk):
    body = b"User-agent: *\n" + junk + b"\nUser-agent: stillopen\nDisallow: /private"
    assert not Robots(rules_for_us(body)).allows("https://a.example/private/x")


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("User-agent: *\nCrawl-delay: 30\nUser-agent: Googlebot\nCrawl-delay: 1", 30),
        ("User-agent: slowbot\nCrawl-delay: 300\nUser-agent: *\nDisallow: /x", 0),
        ("User-agent: *\nUser-agent: other\nDisallow: /x\nCrawl-delay: 5", 5),
    ],
)
def test_another_bots_crawl_delay_is_not_ours(text, seconds):
    assert Robots(rules_for_us(text.encode())).crawl_delay == seconds
