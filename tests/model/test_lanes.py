from ipaddress import ip_network

import pytest

from stillopen.model.addresses import may_connect
from stillopen.model.lanes import LaneSetting, find_endpoint, find_lane


@pytest.mark.parametrize(
    ("chain", "lane"),
    [
        ("acme.recruitee.com", "recruitee"),
        ("careers.acme.com secure.recruitee.com d1.cloudfront.net", "recruitee"),
        ("acme.jobs.personio.com", "personio"),
        ("www.personio.com", "personio.com"),
        ("notrecruitee.com", "notrecruitee.com"),
        ("a.b.acme.co.uk", "acme.co.uk"),
        ("jobs.acme.com tenant.smallats.io", "smallats.io"),
        (
            "jobs.acme.com tenant.smallats.io x.smallats.io.edgekey.net e1.akamaiedge.net",
            "smallats.io",
        ),
        ("jobs.acme.com d1.cloudfront.net", "acme.com"),
        ("acme.netlify.app", "acme.netlify.app"),
        ("jobs.acme.com 1a2b.vercel-dns-016.com", "acme.com"),
        ("jobs.acme.com 1a2b.vercel-dns-7.com", "acme.com"),
        ("jobs.acme.com acme.westeurope.cloudapp.azure.com", "acme.com"),
        ("jobs.acme.com calm-sea-1.2.azurestaticapps.net", "acme.com"),
        ("jobs.acme.com a1.awsglobalaccelerator.com", "acme.com"),
        # These are in the Public Suffix List's private section.
        ("acme.myshopify.com shops.myshopify.com", "acme.myshopify.com"),
        ("jobs.acme.com tenant.smallats.uk.com", "smallats.uk.com"),
        ("198.51.100.7", "198.51.100.7"),
    ],
)
def test_the_answering_end_of_the_chain_names_the_lane(chain, lane):
    assert find_lane(chain.split(), {}).name == lane


def test_the_operators_setting_comes_first_and_its_most_specific_host_wins():
    settings = {
        "wide": LaneSetting(hosts=("recruitee.com",)),
        "narrow": LaneSetting(hosts=("acme.recruitee.com",)),
    }
    lane = find_lane(["acme.recruitee.com"], settings)
    assert (lane.name, lane.vendor) == ("narrow", "recruitee")
    assert find_lane(["jobs.acme.com", "secure.recruitee.com"], settings).name == "wide"


def test_a_source_can_say_who_hosts_a_board_behind_a_proxy():
    assert find_lane(["jobs.acme.com"], {}, hosted_by="recruitee").name == "recruitee"


@pytest.mark.parametrize(
    ("chain", "address", "endpoint"),
    [
        ("acme.com", "198.51.100.7", "198.51.100.7"),
        ("acme.com", "2001:db8:1:2:3:4:5:6", "2001:db8:1:2::/64"),
        ("acme.com", "104.16.1.1", None),
        ("acme.com d1.cloudfront.net", "198.51.100.7", "d1.cloudfront.net"),
        ("acme.com acme.com.edgekey.net e1.akamaiedge.net", "198.51.100.7", "acme.com.edgekey.net"),
        ("acme.com cname.vercel-dns.com", "198.51.100.7", None),
        ("acme.com 1a2b.vercel-dns-016.com", "198.51.100.7", "1a2b.vercel-dns-016.com"),
        ("acme.myshopify.com", "198.51.100.7", "198.51.100.7"),
    ],
)
def test_endpoints(chain, address, endpoint):
    assert find_endpoint(tuple(chain.split()), address) == endpoint


@pytest.mark.parametrize(
    "address",
    [
        "0.0.0.0",
        "10.1.2.3",
        "100.64.0.1",
        "127.0.0.1",
        "169.254.169.254",
        "172.16.0.1",
        "192.0.0.8",
        "192.168.1.1",
        "198.18.0.1",
        "224.0.0.1",
        "255.255.255.255",
        "::",
        "::1",
        "::7f00:1",
        "::ffff:127.0.0.1",
        "64:ff9b::a00:1",
        "2002:7f00:1::",
        "fc00::1",
        "fe80::1",
        "fec0::1",
        "ff02::1",
    ],
)
def test_non_public_addresses_are_refused(address):
    assert not may_connect(address)


def test_public_and_allowed_addresses_pass():
    assert (
        may_connect("104.16.1.1")
        and may_connect("2606:4700::1")
        and may_connect("64:ff9b::6810:101")
    )
    allowed = [ip_network("10.1.0.0/16")]
    assert may_connect("10.1.2.3", allowed) and not may_connect("10.2.0.1", allowed)


def test_a_public_suffix_is_known_in_punycode():
    # This is 公司.cn, under which the names belong to different companies.
    assert find_lane(["jobs.acme.xn--55qx5d.cn"], {}).name == "acme.xn--55qx5d.cn"
