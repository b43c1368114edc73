import codecs
import csv
import io
import json
import os
import stat
from datetime import datetime
from xml.etree import ElementTree

import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from stillopen.model.errors import StillopenError
from stillopen.service.export import parquet
from stillopen.service.export.files import write_whole
from stillopen.service.export.formats import FORMATS
from stillopen.service.export.writers import ExportHeader
from stillopen.sim.vendors import Greenhouse

HEADER = ExportHeader("the-cursor", 1_800_000_000, with_description=True)
AWKWARD = st.lists(st.sampled_from([*"]>&<\",'=-@; \n\t\0\x0b\uffffé料😀", "]]>"])).map("".join)


@pytest.fixture
def job(world):
    world.add(Greenhouse(world.web).open_board("acme", "Baker"))
    world.sweep()
    return world.job("Baker")


def written(name, *batches):
    return b"".join(FORMATS[name].writer()(batches, HEADER))


def csv_rows(*jobs):
    return list(csv.DictReader(io.StringIO(written("csv", jobs).decode("utf-8-sig"), newline="")))


def test_json_lines_hold_the_job_object_one_a_line(job):
    jobs = [job, {**job, "title": "two\nlines"}]
    assert list(map(json.loads, written("jsonl", jobs[:1], jobs[1:]).splitlines())) == jobs


def test_csv_has_every_field_in_cells_that_read_back(job):
    title = 'Köchin, "à la carte"\r\n料理'
    [row] = csv_rows({**job, "title": title, "salary_min": 52_000})
    assert row.keys() == job.keys()
    assert (row["title"], row["salary_min"], row["closed_at"]) == (title, "52000", "")
    assert row["has_description"] == "true"
    assert json.loads(row["field_sources"]) == job["field_sources"]
    assert written("csv").startswith(codecs.BOM_UTF8 + b"id,")


def test_no_csv_cell_starts_a_formula(job):
    for text in ("=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "\0=1", "＝1"):
        [row] = csv_rows({**job, "title": text, "description": text, "external_id": text})
        expected = "'" + text.replace("\0", "")
        assert row["title"] == row["description"] == row["external_id"] == expected


def test_no_csv_cell_overflows_a_spreadsheets(job):
    for text in ("a" * 40_000, "a" + "😀" * 20_000):
        cell = csv_rows({**job, "description": text})[0]["description"]
        assert 32_760 < len(cell.encode("utf-16-le")) / 2 <= 32_767
        assert text.startswith(cell.removesuffix("…"))


@given(text=AWKWARD)
@example(text="]]\0>")
def test_any_text_leaves_the_xml_well_formed_and_stays_text(job, text):
    [found] = ElementTree.fromstring(written("xml", [{**job, "title": text}])).iter("job")
    assert found.findtext("title") == text.translate(dict.fromkeys((0, 0xB, 0xFFFF), " "))


def test_xml_speaks_the_job_boards_terms_and_drops_no_job(job):
    pay = {"salary_min": 50_000, "salary_max": 60_000, "salary_currency": "EUR"}
    full = {
        **job,
        **pay,
        "salary_period": "year",
        "employment_type": "Full-time",
        "remote": "remote",
    }
    bare = {**job, **dict.fromkeys(("city", "region", "country", "location", "description"))}
    feed = ElementTree.fromstring(written("xml", [full], [bare]))
    first, second = ({each.tag: each.text for each in found} for found in feed.iter("job"))
    assert (feed.tag, feed.findtext("changecursor")) == ("source", "the-cursor")
    assert (first["referencenumber"], first["date"]) == (job["id"], job["posted_at"])
    assert first["salary"] == "50000 - 60000 EUR per year"
    assert (first["jobtype"], first["remotetype"]) == ("fulltime", "Fully remote")
    assert second.keys() >= {"title", "url", "company", "city", "state", "country", "description"}


def test_parquet_keeps_types_and_its_cursor_across_row_groups(job, monkeypatch):
    monkeypatch.setattr(parquet, "_ROW_GROUP_BYTES", 1)
    monkeypatch.setattr(parquet, "_JOBS_AT_ONCE", 1)
    paid = {**job, "salary_min": 50_000, "salary_max": 60_000.5, "caller_ids": ["a"]}
    file = pq.ParquetFile(io.BytesIO(written("parquet", [job], [paid], [job])))
    assert file.num_row_groups == 3
    assert file.schema_arrow.metadata[b"stillopen.change_cursor"] == b"the-cursor"
    row = file.read().to_pylist()[1]
    assert row.keys() == job.keys()
    assert row["posted_at"] == datetime.fromisoformat(job["posted_at"])
    assert (row["salary_min"], row["salary_max"], row["caller_ids"]) == (50_000, 60_000.5, ["a"])
    assert dict(row["field_sources"]) == job["field_sources"]


def test_parquet_has_every_job_of_many_small_batches_in_order(job):
    ids = [str(number) for number in range(600)]
    small = ([job | {"id": each} for each in ids[at : at + 16]] for at in range(0, 600, 16))
    assert pq.read_table(io.BytesIO(written("parquet", *small)))["id"].to_pylist() == ids


def test_an_export_of_nothing_is_still_a_valid_file():
    assert written("jsonl") == b""
    assert csv_rows() == []
    assert ElementTree.fromstring(written("xml")).find("job") is None
    assert pq.read_table(io.BytesIO(written("parquet"))).num_rows == 0


def test_a_file_is_replaced_whole_or_not_at_all(tmp_path):
    def breaking():
        yield b"half"
        raise OSError(28, "No space left on device")

    path = tmp_path / "jobs.xml"
    path.write_bytes(b"yesterday")
    path.chmod(0o640)
    with pytest.raises(StillopenError, match="No space left"):
        write_whole(path, breaking())
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"yesterday")
    write_whole(path, [b"to", b"day"])
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"today")
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


def test_a_link_or_a_pipe_is_written_through_and_not_replaced(tmp_path):
    link, pipe = tmp_path / "link", tmp_path / "pipe"
    link.symlink_to("real")
    write_whole(link, [b"jobs"])
    assert link.is_symlink() and (tmp_path / "real").read_bytes() == b"jobs"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_whole(pipe, [b"jobs"])
        assert reader.read() == b"jobs"
