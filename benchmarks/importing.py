"""Time and peak memory of `add --from` on long CSV files and on awkward workbooks."""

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


if __name__ == "__main__":
    for workload in sys.argv[1:] or ("200000", "2000000", "workbooks"):
        if workload == "workbooks":
            import_workbooks()
        else:
            import_csv(int(workload))
