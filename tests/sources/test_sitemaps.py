import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stillopen.sources.careers.sitemaps import MAX_ADDRESSES, Sitemap, read_sitemap

SITEMAP = b"""<?xml version="1.0"?><urlset xmlns="urn:s" xmlns:image="urn:i">
<url><loc>https://a.example/1?x=1&amp;y=2</loc><image:image><image:loc>x.png</image:loc></image:image></url>
<url><loc><![CDATA[https://a.example/2]]></loc></url></urlset>"""
PAGES = ["https://a.example/1?x=1&y=2", "https://a.example/2"]


def test_a_sitemap_as_xml_gzip_or_text():
    for body in (b"\xef\xbb\xbf\n" + SITEMAP, gzip.compress(SITEMAP), "\r\n".join(PAGES).encode()):
        assert read_sitemap(body) == Sitemap(PAGES)


def test_a_cut_off_sitemap_gives_what_came_whole():
    assert read_sitemap(SITEMAP[:-30]) == Sitemap(PAGES[:1], fault="is cut off")
    numbered = b"".join(b"<url><loc>/%d</loc></url>" % n**3 for n in range(3000))
    packed = gzip.compress(b"<urlset>" + numbered + b"</urlset>")
    part = read_sitemap(packed[:5000] + b"\xff" * 5000)
    assert part.pages[:3] == ["/0", "/1", "/8"] and part.fault == "is cut off"


@pytest.mark.parametrize(
    ("entry", "address"),
    [
        (b"<url><loc>/s?a=1&region=2&copy=3</loc></url>", "/s?a=1&region=2&copy=3"),
        (b"<url><loc>/s?a=1&amp;amp;b=&#50;</loc></url>", "/s?a=1&b=2"),
        (b"<url><loc>/s\x0b&nbsp;</loc><title>R&D <3 \xe9</title></url>", "/s"),
        (b"<URL><LOC>/s</LOC>", "/s"),
        (b"<s:url><s:loc>/s</s:loc><video:loc>/v</video:loc></s:url>", "/s"),
        (b"<url>/s</url>", "/s"),
        (b"<!-- <url><loc>/old</loc></url> --><url><loc>/s</url></loc>", "/s"),
        (b"<url><loc>/s</loc></url></urlset><urlset>", "/s"),
    ],
)
def test_a_malformed_entry_costs_no_address(entry, address):
    body = b"<b>Warning</b>: x\n" + SITEMAP.replace(b"<url>", entry + b"<url>", 1)
    assert read_sitemap(body) == Sitemap([address, *PAGES])


def test_a_sitemap_in_utf_16_and_a_text_with_remarks():
    assert read_sitemap(SITEMAP.decode().encode("utf-16")) == Sitemap(PAGES)
    assert read_sitemap("\n".join(["# Our pages", *PAGES]).encode()) == Sitemap(PAGES)


def test_sitemaps_listed_as_pages_are_sitemaps():
    body = b"<urlset><url><loc>/job-sitemap.xml</loc></url></urlset>"
    assert read_sitemap(body) == Sitemap([], ["/job-sitemap.xml"])


def test_an_empty_sitemap_is_whole_and_a_page_is_none():
    assert read_sitemap(b'<urlset xmlns="urn:s"/>') == Sitemap()
    assert not read_sitemap(b'<html><video><source src="a"></video></html>').is_recognised


def test_entities_are_never_expanded():
    body = (
        b'<!DOCTYPE x [<!ENTITY a "https://a.example/">]><urlset><url><loc>&a;</loc></url></urlset>'
    )
    assert read_sitemap(body) == Sitemap(["&a;"])


def test_length_is_bounded_and_that_is_said():
    endless = b"<urlset>" + b"<url><loc>/x</loc></url>" * (MAX_ADDRESSES + 9)
    sitemap = read_sitemap(gzip.compress(endless))
    assert len(sitemap.pages) == MAX_ADDRESSES and "50,000" in sitemap.fault


SEEDS = [SITEMAP, gzip.compress(SITEMAP, mtime=0), b'{"items": [{"url": "/1"}, 2]}']


@given(st.sampled_from(SEEDS), st.integers(0, 200), st.integers(0, 9), st.binary(max_size=9))
def test_no_mutation_crashes_the_reader(body, at, cut, junk):
    index = read_sitemap(body[:at] + junk + body[at + cut :])
    assert all(isinstance(url, str) for url in index.pages + index.sitemaps)
