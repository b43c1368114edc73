import gzip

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
    assert read_sitemap(SITEMAP[:-30]).pages == PAGES[:1]


def test_entities_are_never_expanded():
    body = (
        b'<!DOCTYPE x [<!ENTITY a "https://a.example/">]><urlset><url><loc>&a;</loc></url></urlset>'
    )
    assert read_sitemap(body) == Sitemap()


def test_depth_and_length_are_bounded():
    assert read_sitemap(b"<a>" * 1_000_000 + SITEMAP) == Sitemap()
    endless = b"<urlset>" + b"<url><loc>/x</loc></url>" * (MAX_ADDRESSES + 9)
    assert len(read_sitemap(gzip.compress(endless)).pages) == MAX_ADDRESSES


SEEDS = [SITEMAP, gzip.compress(SITEMAP, mtime=0), b'{"items": [{"url": "/1"}, 2]}']


@given(st.sampled_from(SEEDS), st.integers(0, 200), st.integers(0, 9), st.binary(max_size=9))
def test_no_mutation_crashes_the_reader(body, at, cut, junk):
    index = read_sitemap(body[:at] + junk + body[at + cut :])
    assert all(isinstance(url, str) for url in index.pages + index.sitemaps)
