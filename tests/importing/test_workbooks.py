from datetime import date

import openpyxl
import pytest

from stillopen.model.errors import BadInputError
from stillopen.service.importing.rows import read_links
from tests.support.workbooks import row, save, sheet, text

A, B = "https://a.example/jobs", "https://b.example/jobs"
ROWS = [row(1, "Company", "URL"), row(2, "Acme", A), row(5, "Bolt", B)]
EXPECTED = [(2, "Acme", A), (5, "Bolt", B)]


@pytest.fixture
def read(tmp_path):
    def read(*sheets):
        rows = read_links(str(save(tmp_path / "list.xlsx", *sheets)))
        return [(each.number, each.company, each.url) for each in rows]

    return read


@pytest.mark.parametrize(
    "odd",
    [
        sheet([*ROWS, row(1048576, extra='<c r="XFD1048576" s="1"/>')]),
        sheet([row(1, "Company", "URL", extra=text("XFD1", "Notes")), *ROWS[1:]]),
        sheet(ROWS, merged=["D1:H1048576", "J:K", "A9:XFD9"]),
        sheet(ROWS, links=[("A1:XFD1048576", "https://c.example")]),
        sheet(ROWS, links=[("C2:XFD1048576", "https://c.example")]),
        sheet(ROWS, dimension="A1:A2"),
        sheet(ROWS, dimension="A1:XFD1048576"),
        sheet(ROWS[::-1]),
    ],
    ids=["style", "far", "merged", "all linked", "rest linked", "stale", "vast", "unordered"],
)
def test_only_cells_that_hold_something_count(read, odd):
    assert read(odd) == EXPECTED


def test_every_sheet_keeps_its_own_row_numbers(read):
    last = sheet([ROWS[0], row(1048576, "Bolt", B)])
    assert read(sheet(ROWS), sheet([]), last) == [*EXPECTED, (1048576, "Bolt", B)]


def test_a_merged_title_is_no_row_of_a_plain_list(read):
    assert read(sheet([row(1, "Our list"), row(2, A)], merged=["A1:D1"])) == [(2, None, A)]


def test_a_link_is_found_behind_text_an_empty_cell_a_range_and_a_merged_cell(read):
    rows = [ROWS[0], row(2, "Acme", "Apply"), row(3, "Bolt"), row(4, "Cog", "Apply")]
    rows += [row(5, "Dyn", "Apply", "hidden.example"), row(6, "Eon", "eon.example")]
    links = [("B2", A), ("B3:B4", B), ("C5", A), ("B6", A)]
    assert [url for *_, url in read(sheet(rows, links, ["B5:C5"]))] == [A, B, B, A, "eon.example"]


@pytest.mark.parametrize(
    "content",
    [
        f'<f>HYPERLINK("{A}","Apply")</f><v>Apply</v>',
        f'<f t="array" ref="B2">HYPERLINK("{A}","Apply")</f><v>Apply</v>',
        f'<f>HYPERLINK("https://"&amp;C2)</f><v>{A}</v>',
        f"<f>LOWER(C2)</f><v>{A}</v>",
    ],
)
def test_a_formula_gives_its_link_or_else_its_saved_result(read, content):
    formula = row(2, "Acme", extra=f'<c r="B2" t="str">{content}</c>')
    assert read(sheet([ROWS[0], formula])) == EXPECTED[:1]


def test_dates_fragments_and_hidden_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["id", "url"])
    book.active.append([date(2026, 3, 1), "Apply"])
    book.active["B2"].hyperlink = A
    book.active["B2"].hyperlink.location = "/job/7"
    book.create_sheet().append([B])
    book.worksheets[1].sheet_state = "hidden"
    book.save(tmp_path / "list.xlsx")
    (only,) = read_links(str(tmp_path / "list.xlsx"))
    assert (only.id, only.url) == ("2026-03-01 00:00:00", f"{A}#/job/7")


def test_a_zip_bomb_is_refused(read):
    with pytest.raises(BadInputError, match=r"unpacks to 32 MB.*zip bomb"):
        read(sheet([*ROWS, "<row/>" * 5_400_000]))


@pytest.mark.parametrize(
    "xml", [sheet(ROWS)[0][:-40], '<!DOCTYPE worksheet [<!ENTITY a "b">]>' + sheet(ROWS)[0]]
)
def test_a_sheet_that_is_cut_short_or_declares_entities_is_refused(read, xml):
    with pytest.raises(BadInputError, match=r"no readable \.xlsx"):
        read((xml, []))
