import csv

import pytest

from stillopen.service.importing.rows import read_links
from tests.support.samples import SAMPLES, needs_samples

IMAGES = [
    "https://cdn.example/acme.PNG?w=64",
    "https://acme.example/favicon.ico",
    "https://logo.clearbit.com/acme.example",
    "https://www.google.com/s2/favicons?domain=acme.example",
    "https://t1.gstatic.com/faviconV2?url=https://acme.example",
    "https://icon.horse/icon/acme.example",
    "https://img.logo.dev/acme.example?token=1",
]


@pytest.fixture
def urls_in(tmp_path):
    def urls_in(content):
        (tmp_path / "list").write_text(content)
        return [row.url for row in read_links(str(tmp_path / "list"))]

    return urls_in


@pytest.mark.parametrize("image", IMAGES)
@pytest.mark.parametrize("header", ["", "name,url,website\n", "name,link,where\n", "a,b,c\n"])
def test_a_column_of_images_is_known_by_its_content(urls_in, header, image):
    rows = f"Acme,{image},acme.example\nBolt,{image},\nCog,https://cdn.example/7,\n"
    assert urls_in(header + rows) == ["acme.example", "", ""]


@pytest.mark.parametrize("name", ["Logo", "icon_url", "faviconUrl", "Image link", "companyIconURL"])
@pytest.mark.parametrize("other", ["Website", "Where"])
def test_a_column_of_images_is_known_by_its_name(urls_in, name, other):
    rows = "Acme,https://cdn.example/1,acme.example\nBolt,https://cdn.example/2,\n"
    assert urls_in(f"Company,{name},{other}\n{rows}") == ["acme.example", ""]


def test_an_image_in_a_plain_list_is_a_row_without_a_url(urls_in):
    urls = [
        "https://a.example/jobs/logo-designer",
        "jobs.lever.co/icon",
        "logo.com",
        "icon.co.uk/en",
    ]
    urls += ["https://icon.wd3.myworkdayjobs.com/External", "logos.example/jobs.html"]
    assert urls_in("\n".join([*IMAGES, *urls])) == [""] * len(IMAGES) + urls


@pytest.mark.parametrize(
    "content",
    [
        "name,slug,url\n#1 Firm,https://a.example/old,https://a.example/jobs",
        "url,name,company_code,locale,country\nhttps://a.example/jobs,Firm,,en_us,us",
    ],
)
def test_the_url_column_is_found_among_a_catalogues_others(urls_in, content):
    assert urls_in(content) == ["https://a.example/jobs"]


@needs_samples
@pytest.mark.parametrize("folder", ["catalogue", "board-lists"])
def test_public_lists_give_each_rows_url_and_name(folder):
    paths = list((SAMPLES / folder).glob("*.csv"))
    assert paths
    for path in paths:
        with path.open(encoding="utf-8") as file:
            expected = [(row["url"], row["name"].strip()) for row in csv.DictReader(file)]
        assert [(row.url, row.company) for row in read_links(str(path))] == expected
