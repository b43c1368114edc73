"""Time and peak memory of `add --from` on a sheet of vendor URLs, and on one ten times as long."""

import hashlib
import sys
import tempfile
from pathlib import Path

from benchmarks.processes import measure
from tests.support.live import Live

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


def rows(count):
    yield "name,url\n"
    for number in range(count):
        # Names are scattered like real ones, so that indexes do not just grow at one end.
        slug = "f" + hashlib.md5(str(number).encode()).hexdigest()[:12]
        yield f"Firm {number},{FORMS[number % len(FORMS)].format(slug)}\n"


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or (200_000, 2_000_000)):
        with tempfile.TemporaryDirectory() as folder, Live(Path(folder)) as live:
            with Path(folder, "sheet.csv").open("w") as sheet:
                sheet.writelines(rows(count))
            measure(live, "add", "--from", "sheet.csv", "--report", "report.csv")
