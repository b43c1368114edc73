import json
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stillopen.model.checks import JobLink
from stillopen.model.errors import BadInputError
from stillopen.service.importing.rows import read_links

LINKS = [
    JobLink("https://a.example/jobs/1?t=a,b", "Köchin; Küche", "007"),
    JobLink("b.example/2", None, "8"),
]
CSV = 'id,Job URL,title\n007,"https://a.example/jobs/1?t=a,b",Köchin; Küche\n8,b.example/2,\n'
ROWS = [{"url": link.url, "id": link.id, "title": link.title} for link in LINKS]


def links_of(path):
    return [JobLink(row.url, row.title, row.id) for row in read_links(str(path))]


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "list").write_bytes(content.encode() if isinstance(content, str) else content)
        return links_of(tmp_path / "list")

    return read


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        CSV.replace("\n", "\r").encode("cp1252"),
        CSV.encode("utf-16"),
        CSV.encode("utf-16-le"),
        "Our jobs, from jobs.example\n\n" + CSV.replace("\n8", "\n,,\n8"),
        'sep=;\nTitel;Job-ID;Link\n"Köchin; Küche";007;https://a.example/jobs/1?t=a,b\n'
        ";8; b.example/2 ",
        "website\tURL\tJob title\tID\n"
        "x.example\thttps://a.example/jobs/1?t=a,b\tKöchin; Küche\t007\n"
        "y.example\tb.example/2\t\t8",
        "\n".join(map(json.dumps, ROWS)),
        json.dumps(ROWS[0]) + '\n\n{"ID": 8, "link": "b.example/2"}',
        "```json\n// exported\n" + "\n".join(map(json.dumps, ROWS)) + "\n```",
        json.dumps({"jobs": ROWS}, indent=2),
    ],
)
def test_the_same_sheet_saved_in_other_ways(read, content):
    assert read(content) == LINKS


def test_a_plain_list_keeps_commas_and_bad_lines_but_not_comments(read):
    lines = ["oops", "https://a.example/1?x=a,b", "https://a.example/2?x=c,d"]
    assert [link.url for link in read("# mine\n" + "\n\n".join(lines))] == lines


def test_without_a_header_the_column_of_addresses_is_found(read):
    assert read("Acme,https://a.example/1\nBeta,https://b.example/2") == [
        JobLink("https://a.example/1"),
        JobLink("https://b.example/2"),
    ]


BOARD = "https://jobs.example/acme"


@pytest.mark.parametrize(
    ("content", "urls"),
    [
        (f"Company,Website,Careers URL,Notes\nAcme,a.example,,{BOARD}", ["a.example"]),
        ("Company,Logo,Website\nAcme,https://cdn.example/a.png,", [""]),
        (f"Company,Careers URL,ATS URL\nAcme,,{BOARD}", [BOARD]),
        (f"Company,URL,Notes\nAcme, Inc,{BOARD},new", [BOARD]),
        (f"Company,Company Name URL,Website\nAcme,{BOARD},a.example", ["a.example"]),
        (f"Employer,Link to their careers page,Website\nAcme,{BOARD},a.example", [BOARD]),
        (f"Booking.example,{BOARD}\nMonday.example,{BOARD}2", [BOARD, f"{BOARD}2"]),
        (f"Company,URL,Notes\nAcme,,careers\nBeta,{BOARD},x", ["", BOARD]),
        (f"Company,URL\nAcme,Link\nCompany,URL\nBeta,{BOARD}", ["Link", BOARD]),
        (f'Company,URL\nAcme,"{BOARD} (old)\n{BOARD}2"', [BOARD, f"{BOARD}2"]),
        (f'Company,URL\nAcme,"=HYPERLINK(""{BOARD}"",""Jobs"")"', [BOARD]),
        (f"| Company | URL |\n|---|---|\n| Acme | [jobs]({BOARD}) |", [BOARD]),
        (f"- a.example\n2. a.example\nAcme: a.example\nAcme {BOARD}", ["a.example"] * 3 + [BOARD]),
        ("a.example, b.example", ["a.example", "b.example"]),
    ],
)
def test_each_row_gives_its_own_address_and_no_other(read, content, urls):
    assert [link.url for link in read(content)] == urls


def test_a_row_without_a_url_is_kept_to_be_reported(read):
    assert read("id,url\n1,\n2,https://a.example/2")[0] == JobLink("", id="1")


def test_a_workbook_with_a_cover_sheet_a_title_and_linked_text(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (["Open roles"], [], ["ID", "Title", "Link"], ["007", LINKS[0].title, "Apply"]):
        sheet.append(row)
    sheet["C4"].hyperlink = LINKS[0].url
    sheet.append([8.0, None, '=HYPERLINK("b.example/2", "Apply")'])
    book.save(tmp_path / "list.xlsx")
    assert links_of(tmp_path / "list.xlsx") == LINKS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no URLs"),
        ("name,city\nAcme,Leeds", "holds no URLs"),
        (b"\xd0\xcf\x11\xe0...", "save it as .xlsx"),
        (b"PK\x03\x04...", "no readable .xlsx"),
        (bytes(100), "is not text"),
        ('[\n{"url": "a.example"},\n{"url": ', "not valid JSON"),
        ('title,url\n"Cook,https://a.example/1\nBaker,https://a.example/2\n', "never closed"),
    ],
)
def test_a_file_that_cannot_be_used_is_explained(read, content, cause):
    with pytest.raises(BadInputError, match=cause):
        read(content)


WESTERN = ["Müller", "Ørsted", "€ Bank", "ÅÄÖ AB", "„Gruß“", "«\xa0Société\xa0»", "Škoda"]
OTHER = ["🍳 Cook", "株式会社メルカリ", "Яндекс", "Łódź", "Nguyễn"]
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le"]


def ending_in(title, rows):
    return "url,title\n" + "https://a.example/1,Cook\n" * rows + f"https://a.example/2,{title}\n"


@pytest.mark.parametrize("rows", [0, 200])
@pytest.mark.parametrize("title", WESTERN + OTHER)
def test_a_title_is_the_same_in_every_encoding(read, title, rows):
    codecs = [*UNICODE, "cp1252"] if title in WESTERN else UNICODE

    titles = {codec: read(ending_in(title, rows).encode(codec))[-1].title for codec in codecs}

    assert titles == dict.fromkeys(codecs, title)


@pytest.mark.parametrize("stray", [b"\xe9", b"\x81"])
@pytest.mark.parametrize("title", WESTERN + OTHER)
def test_utf8_with_a_stray_byte_is_refused_with_its_line(read, title, stray):
    with pytest.raises(BadInputError, match=r"mixes UTF-8 .* line 203; .* save the file as UTF-8"):
        read(ending_in(title, 200).encode() + b"b.example,Caf" + stray + b"\n")


PIECES = [
    CSV.encode(),
    json.dumps(ROWS).encode(),
    b"\0",
    b'"',
    b"\n",
    b"[" * 2000,
    b"{}",
    b"\xff\xfe",
    b'sep="\n',
    b"url",
]


@given(pieces=st.lists(st.sampled_from(PIECES) | st.binary(max_size=9)))
def test_any_file_gives_rows_or_a_clear_refusal(read, pieces):
    with suppress(BadInputError):
        assert all(isinstance(link.url, str) for link in read(b"".join(pieces)))
