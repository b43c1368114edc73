"""Time and peak memory of `check` and `track` on a long list of job URLs.

Nine in ten are Greenhouse URLs, 100 to a board; the rest are pages, 50 to a site.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.processes import measure
from stillopen.sim.sites import CareerSite
from stillopen.sim.vendors import Greenhouse
from tests.support.live import Live


def urls_on(web, count):
    vendor = Greenhouse(web)
    for number in range(count * 9 // 1000):
        board = vendor.open_board(f"firm-{number}", *(f"Role {n}" for n in range(100)))
        yield from (f"{board}/jobs/{job.number}" for job in vendor.boards[f"firm-{number}"])
    for number in range(count // 500):
        site = CareerSite(web, f"site-{number}.example", *(f"Role {n}" for n in range(50)))
        yield from map(site.url_of, site.jobs)


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
    with tempfile.TemporaryDirectory() as folder, Live(Path(folder)) as live:
        Path(folder, "urls.txt").write_text("\n".join(urls_on(live.web, count)))
        for command in ("check", "track"):
            measure(live, command, "--from", "urls.txt", "--json")
