"""`check --format`, `--where` and `--ignore`, and the table for a terminal."""

import csv
import io
import json
import sys
from types import SimpleNamespace

import pytest
from markdown_it import MarkdownIt
from openpyxl import Workbook
from selectolax.lexbor import LexborHTMLParser

from stillopen.cli.main import main
from stillopen.model.checks import BOARD_MISSING, CheckResult
from stillopen.service.importing.rows import SheetRow
from stillopen.service.importing.transcripts import WrittenRow
from stillopen.service.reports.answers import Answer
from stillopen.service.reports.markdown import write_markdown
from stillopen.sim.loopback import loopback_network
from stillopen.sim.sites import CareerSite
from stillopen.sim.web import ADDRESSES, Web

OPEN, GONE = "https://acme.example/careers/1001", "https://acme.example/careers/7"
OURS = ["verdict", "outcome", "reason", "rule", "http_status", "checked_on"]


@pytest.fixture
def check(tmp_path, monkeypatch, capfd):
    """Runs `check` on the files, which it first writes, against a site on loopback."""
    monkeypatch.chdir(tmp_path)
    web = Web()
    site = CareerSite(web, "acme.example", "Baker")
    flags = ["--db", "a.db", "--rate", "500", "--allow-networks", ADDRESSES, "--contact", "a@b.io"]

    def run(files, *arguments, code):
        for name, text in files.items():
            if text is not None:
                (tmp_path / name).write_bytes(text.encode())
        actual = main(["check", *files, *arguments, *flags], lambda: loopback_network(web))
        out, err = capfd.readouterr()
        assert actual == code, err
        rows = (
            list(csv.reader(io.StringIO(out.removeprefix("\ufeff")))) if "csv" in arguments else []
        )
        return SimpleNamespace(out=out, err=err, rows=rows, log=site.server.log)

    return run


def columns(rows, *names):
    return [tuple(row[rows[0].index(name)] for name in names) for row in rows[1:]]


def test_csv_keeps_every_row_and_column_and_no_cell_is_a_formula(check):
    sheet = (
        f'Our jobs\nRef;Job link;Notes;Notes;;Rule\n007;{GONE};=1+1;"é\nb";x;-5\n\n'
        f"#2;;later\n3;nonsense;@a\n4;{OPEN} {GONE};;;;;extra\n5;{GONE}\n6;https://skip.example/1\n"
        "```\n"
    )
    done = check({"a.csv": sheet}, "--format", "csv", "--ignore", "skip.example", code=1)
    assert done.out.startswith("\ufeffRef,")
    assert [row[:8] for row in done.rows] == [
        ["Ref", "Job link", "Notes", "Notes", "", "Rule", "column 7", "verdict"],
        ["007", GONE, "'=1+1", "é\nb", "x", "-5", "", "gone"],
        ["#2", "", "later", "", "", "", "", "skipped"],
        ["3", "nonsense", "'@a", "", "", "", "", "unknown"],
        ["4", OPEN, "", "", "", "", "extra", "open"],
        ["4", GONE, "", "", "", "", "extra", "gone"],
        ["5", GONE, "", "", "", "", "", "gone"],
        ["6", "https://skip.example/1", "", "", "", "", "", "skipped"],
    ]
    assert done.rows[0][7:] == [name.replace("rule", "stillopen_rule") for name in OURS]
    assert "--ignore left out 1 link" in done.err
    assert check({"b.csv": done.out}, "--format=csv", "--ignore=skip.*", code=1).out == done.out


def test_checking_part_of_an_earlier_answer_renews_only_those_rows(check):
    earlier = f"url,{','.join(OURS)}\n{OPEN},unknown,error,x,y,,2020-01-01\n{GONE},open,,z,,200,\n"
    rows = check({"a.csv": earlier}, "--format", "csv", "--where", "verdict=unknown", code=0).rows
    assert rows[0] == ["url", *OURS]
    assert columns(rows, "verdict", "http_status") == [("open", "200"), ("open", "200")]
    assert rows[2][3] == "z" and rows[1][-1] > "2020-01-01"


def test_csv_joins_the_columns_of_sheets_objects_documents_and_plain_lists(check, tmp_path):
    book = Workbook()
    book.active.append(["Company", "Link", "Active"])
    book.active.append(["Acme", "Apply here", True])
    book.active["B2"].hyperlink = OPEN
    book.create_sheet().append(["url", "Pay"])
    book.worksheets[1].append([GONE, 12.5])
    book.save(tmp_path / "a.xlsx")
    objects = [{"company": "No link"}, {"active": False, "url": GONE, "at": {"city": "Oslo"}}]
    files = {
        "a.xlsx": None,
        "b.json": json.dumps(objects),
        "c.md": f"|Company|Link|\n|-|-|\n|Globex|🔒|\n|↳|[Apply]({OPEN})|\n",
        "d.txt": f"{GONE}\n",
    }
    rows = check(files, OPEN, "--format", "csv", code=1).rows
    assert rows[0] == [
        *("url", "Company", "Link", "Active", "Pay", "at", *OURS, "checked_url", "file", "line")
    ]
    assert [(*row[:7], *row[-3:]) for row in rows[1:]] == [
        (OPEN, "", "", "", "", "", "open", OPEN, "", ""),
        ("", "Acme", "Apply here", "True", "", "", "open", OPEN, "a.xlsx", ""),
        (GONE, "", "", "", "12.5", "", "gone", GONE, "a.xlsx", ""),
        ("", "No link", "", "", "", "", "skipped", "", "b.json", ""),
        (GONE, "", "", "false", "", '{"city": "Oslo"}', "gone", GONE, "b.json", ""),
        ("", "Globex", "🔒", "", "", "", "skipped", "", "c.md", "3"),
        ("", "Globex", OPEN, "", "", "", "open", OPEN, "c.md", "4"),
        (GONE, "", "", "", "", "", "gone", GONE, "d.txt", ""),
    ]


def test_csv_keeps_a_table_in_which_every_job_is_closed(check):
    head = "|Company|Role|Link|\n|-|-|-|\n"
    text = f"# Old\n{head}|B|Cook|🔒|\n# New\n{head}|Acme|Baker|{OPEN}|\n"
    rows = check({"a.md": text}, "--format", "csv", code=0).rows
    assert columns(rows, "Role", "verdict") == [("Cook", "skipped"), ("Baker", "open")]


def test_the_answer_for_a_document_can_be_checked_again(check):
    table = f"|Company|Role|Link|\n|-|-|-|\n|Acme|[Baker]({OPEN})|soon|\n|B|Cook|🔒|\n"
    first = check({"a.md": table}, "--format", "csv", code=0)
    assert check({"b.csv": first.out}, "--format", "csv", "--where=verdict=open", code=0).out == (
        first.out
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", f"url, Active ,team\n{OPEN},TRUE,a\n{GONE},FALSE,a\n{GONE},WAHR,c\n"),
        (
            "a.jsonl",
            f'{{"url":"{OPEN}","active":true,"team":"B"}}\n{{"url":"{GONE}","team":"a"}}\n'
            f'{{"url":"{GONE}","active":null}}',
        ),
    ],
)
def test_where_needs_every_column_to_have_one_of_its_values(check, name, text):
    done = check({name: text}, "--where=active=true", "--where=Team=a", "--where=team=b", code=0)
    assert [line.split("\t")[:2] for line in done.out.splitlines()] == [[OPEN, "open"]]
    assert "--where left out 2 of 3 rows" in done.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--where", "live=true"], "no column “live”; the columns are url, Active"),
        (["--where", "active"], "COLUMN=VALUE"),
        (["--ignore", " "], "part of an address"),
        (["--json", "--format", "markdown"], "not both"),
    ],
)
def test_a_bad_choice_is_an_error_before_any_request(check, flags, message):
    done = check({"a.csv": f"url,Active\n{OPEN},1\n"}, *flags, code=2)
    assert message in done.err and not done.out and not done.log


def test_ignore_matches_whole_words_and_names_a_pattern_that_matches_nothing(check):
    links = f"{OPEN}\n{GONE}?a=1\nhttps://www.X.example/jobs/1\n"
    patterns = ["x.example", "acme*7?a", "careers/100", "me.example"]
    done = check({"a.txt": links}, "--json", *(f"--ignore={each}" for each in patterns), code=0)
    assert json.loads(done.out)["url"] == OPEN
    assert "left out 2 links" in done.err and done.err.count("no link matches") == 2


@pytest.mark.parametrize("width", [80, 140])
def test_a_terminal_gets_a_table_that_ends_with_the_gone_jobs(check, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    monkeypatch.setenv("TERM", "dumb")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    long = f"{GONE}?{'x' * 150}"
    sheet = f"company,url\n[b]Acme\x1b[2J,{long}\nGlobex,{OPEN}\n"
    lines = check({"a.csv": sheet}, code=1).out.split("\n")
    assert [line.split()[:3] for line in lines if line[:1].isalpha()] == [
        ["Verdict", "Line", "Job"],
        ["open", "3", "Globex"],
        ["gone", "2", "[b]Acme"],
    ]
    assert [line.strip() for line in lines if len(line) > width or "\x1b" in line] == [long]


def answer(verdict="gone", rule="http_404", reason="it answered 404", url=GONE, **fields):
    link = SheetRow(url, **{"number": 3, "file": "README.md", **fields})
    outcome = "error" if verdict == "unknown" else verdict
    return Answer(
        WrittenRow.of(link), link, result=CheckResult(url, verdict, outcome, reason, rule)
    )


def rendered(report):
    return LexborHTMLParser(MarkdownIt("gfm-like").render(report))


def test_the_report_names_each_gone_job_and_its_line(check):
    readme = f"# Jobs\n\n- Acme - [Night Nurse]({GONE})\n- Acme - [Baker]({OPEN})\n"
    page = rendered(check({"README.md": readme}, "--format", "markdown", code=1).out)
    cells = [cell.text() for cell in page.css("td")]
    assert cells[:7] == ["1", "1", "0", "0", "README.md:3", "Acme", "Night Nurse"]
    assert [link.attributes["href"] for link in page.css("a")] == [GONE]


@pytest.mark.parametrize(
    "text",
    [
        "a | b \\| c\n# d `e` *f* _g_ ~~h~~ $i$ &amp; \\",
        "<img src=x> </table> <!-- [a](https://evil.example) ![b](c)",
        "@octocat @a/b #12 a/b#3 GH-4 :smile: www.e.example https://e.example a@b.io 0a1b2c3d",
    ],
)
def test_text_stays_text_in_the_report(text):
    url = "https://u:secret@acme.example/a(b)|c<d>?e&copy;"
    report = write_markdown([answer(reason=text, company=text[:80], title=text, url=url)])
    page = rendered(report)
    *_, title, reason = (cell.text() for cell in page.css("td"))
    assert title == reason and reason.replace("\u200b", "") == " ".join(text.split())
    for live in ("@o", "@a", "#1", "#3", "GH-4", ":smile", "www.", "://", "0a1b2c3"):
        assert live not in reason
    assert [node.attributes for node in page.css("td *")] == [
        {},
        {"href": "https://acme.example/a%28b%29%7Cc%3Cd%3E?e&copy;"},
    ]


def test_a_long_report_fits_an_issue_and_still_shows_every_kind_and_cause():
    answers = [answer(title="職" * 500) for _ in range(400)]
    answers += [answer("unknown", rule) for rule in [BOARD_MISSING, "timeout", "dns"] * 100]
    report = write_markdown(answers)
    assert 55_000 < len(report.encode()) <= 60_000
    page = rendered(report)
    headings = [each.text() for each in page.css("h3, summary")]
    assert headings[:3] == ["Gone (400)", "Broken links (100)", "Unknown (200)"]
    assert headings[3:] == [f"The check failed ({rule}): 100 links" for rule in ("timeout", "dns")]
    more = [int(each.text().split()[0]) for each in page.css("p") if "did not fit" in each.text()]
    assert sum(more) + len(page.css("td a")) == 700 and len(page.css("table")) == 5
