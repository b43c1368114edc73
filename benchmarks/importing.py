"""Time and peak memory of `add --from` on long CSV and Markdown files, and awkward workbooks."""

import hashlib
import sys
import tempfile
from pathlib import Path

from benchmarks.processes import measure, require
from tests.support.live import Live
from tests.support.workbooks import row, save, sheet, text

HEADER = row(1, "name", "url")
FORMS = (
    "https://job-boards.greenhouse.io/{}",
    "jobs.lever.co/{}",
    "https://jobs.ashbyhq.com/{}",
    "https://{}.recruitee.com/",
    "https://{}.jobs.personio.de",
    "https://{}.wd3.myworkdayjobs.com/en-US/Careers",
    "https://apply.workable.com/{}/",
    "https://{}.bamboohr.com/careers",
)
_HOME = '<a href="https://home.example/?utm_source=list">{name}</a>'
_APPLY = '<a href="{url}"><img src="https://img.example/apply.png" alt="Apply" width="84"></a>'
README_PARTS = (
    (
        "| Company | Role | Location | Link |\n|---|---|---|---|",
        f"| **{_HOME}** | Software Engineer, Payments | Oslo<br>Remote | {_APPLY} |",
        "",
    ),
    (
        "<table><tr><th>Company</th><th>Role</th><th>Link</th></tr>",
        f"<tr>\n<td>{_HOME}</td>\n<td>Software Engineer, Payments</td>\n<td>{_APPLY}</td>\n</tr>",
        "</table>\n",
    ),
    (
        "",
        f"- [{{name}}](https://home.example/) - Software Engineer, Payments - Oslo - {_APPLY}",
        "",
    ),
)


def employer(number):
    # Names are scattered like real ones, so that indexes do not just grow at one end.
    slug = "f" + hashlib.md5(str(number).encode()).hexdigest()[:12]
    return f"Firm {number}", FORMS[number % len(FORMS)].format(slug)


def import_csv(count):
    with tempfile.TemporaryDirectory() as folder, Live(Path(folder)) as live:
        with Path(folder, "sheet.csv").open("w") as file:
            file.write("name,url\n")
            file.writelines(",".join(employer(number)) + "\n" for number in range(count))
        measure(live, "add", "--from", "sheet.csv", "--report", "report.csv")


def long_sheet(count, dimension):
    """Over 20 MB of XML, whose URLs are in turn plain, behind linked text and in a formula."""
    rows, links = [HEADER], []
    for number in range(2, count + 2):
        name, url = employer(number)
        notes = "".join(text(f"{column}{number}", f"A note on {name}. " * 3) for column in "CDEF")
        if number % 3 == 0:
            rows.append(row(number, name, url, extra=notes))
        elif number % 3 == 1:
            rows.append(row(number, name, "Open roles", extra=notes))
            links.append((f"B{number}", url if "://" in url else f"https://{url}"))
        else:
            formula = f'<c r="B{number}" t="str"><f>HYPERLINK("{url}","Open roles")</f></c>'
            rows.append(row(number, name, extra=formula + notes))
    return sheet(rows, links, dimension=dimension)


def workbooks():
    """Each workbook's name, the number of employers in it, and its sheets."""
    few = [HEADER, *(row(n, *employer(n)) for n in range(2, 12))]
    corner = row(1048576, extra='<c r="XFD1048576" s="1"/>')
    yield "a styled last cell", 10, [sheet([*few, corner])]
    yield "merged columns", 10, [sheet(few, merged=["D1:Z1048576"])]
    yield "a link over a huge range", 10, [sheet(few, [("C2:XFD1048576", "https://a.example")])]
    yield "a stale dimension", 45_000, [long_sheet(45_000, "A1:B4")]
    yield "no dimension", 45_000, [long_sheet(45_000, None)]
    many = [sheet([HEADER, row(2, *employer(n)), corner]) for n in range(2000)]
    yield "2,000 sheets", 2000, many


def import_workbooks():
    for name, count, sheets in workbooks():
        with tempfile.TemporaryDirectory() as folder, Live(Path(folder)) as live:
            print(f"A workbook with {name}, {sum(len(xml) for xml, _ in sheets) / 1e6:.1f} MB:")
            save(Path(folder, "list.xlsx"), *sheets)
            seconds, megabytes, summary = measure(live, "add", "--from", "list.xlsx")
            require(summary.endswith(f"{count:,} added"), f"{count:,} rows gave {summary}")
            require(seconds < 20 and megabytes < 300, "it took over 20 s or 300 MB")


def readme(megabytes):
    """A pipe table, an HTML table and a bullet list of equal length, and their number of rows."""
    count, lines = megabytes * 1300, []
    for part, (head, entry, foot) in enumerate(README_PARTS):
        rows = (employer(number) for number in range(part * count, (part + 1) * count))
        urls = ((name, url if "://" in url else f"https://{url}") for name, url in rows)
        lines += [head, *(entry.format(name=name, url=url) for name, url in urls), foot]
    return "\n".join(lines), 3 * count


def import_markdown():
    took = {}
    for megabytes in (2, 20):
        with tempfile.TemporaryDirectory() as folder, Live(Path(folder)) as live:
            text, count = readme(megabytes)
            print(f"A Markdown file of {len(text) / 1e6:.1f} MB:")
            Path(folder, "list.md").write_text(text)
            took[megabytes], _, summary = measure(live, "add", "--dry-run", "--from", "list.md")
            require(f"{count:,} added" in summary, f"{count:,} rows gave {summary}")
    require(took[20] < 15 * took[2], "ten times the rows took over fifteen times as long")


if __name__ == "__main__":
    for workload in sys.argv[1:] or ("200000", "2000000", "workbooks", "markdown"):
        if workload == "workbooks":
            import_workbooks()
        elif workload == "markdown":
            import_markdown()
        else:
            import_csv(int(workload))
