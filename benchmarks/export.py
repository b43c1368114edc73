"""Peak memory of the real command and the real server while they export every job.

python -m benchmarks.export FILE [--only 'cli csv' ...]

FILE is a database, such as the one that `benchmarks.api` builds. Each export has descriptions
and, except for XML, closed jobs too. Exits 1 if one passes the limit or lacks a job.
"""

import argparse
import http.client
import os
import re
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

LIMIT_MB = 200
CASES = [
    f"{interface} {name}"
    for interface in ("cli", "http")
    for name in ("jsonl", "csv", "xml", "parquet")
]
# PyArrow loads these where they are installed. The tests bring them, and the extra does not.
LAUNCH = """
import sys
sys.modules.update(numpy=None, pandas=None)
from stillopen.cli.main import main
sys.exit(main())
"""
# Jobs are counted in a separate process. This one must stay small, because a child's peak memory
# starts at its parent's.
COUNT = {
    "jsonl": "print(sum(1 for _ in open(path, 'rb')))",
    "csv": "import csv; print(sum(1 for _ in csv.reader(open(path, newline=''))) - 1)",
    "xml": "print(sum(line == b'</job>\\n' for line in open(path, 'rb')))",
    "parquet": "import pyarrow.parquet as pq; print(pq.ParquetFile(path).metadata.num_rows)",
}


@dataclass
class Cost:
    peak_mb: float = 0.0
    cpu_seconds: float = 0.0


def command(db, *arguments):
    return [sys.executable, "-c", LAUNCH, "--db", str(db), *map(str, arguments)]


def status_for(name):
    return "live" if name == "xml" else "any"


@contextmanager
def measured(arguments, cost):
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        yield process
        usage = os.wait4(process.pid, 0)[2]
    cost.peak_mb = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    cost.cpu_seconds = usage.ru_utime + usage.ru_stime


def by_cli(db, name, path, cost):
    flags = ("--output", path, "--status", status_for(name), "--include-description")
    with measured(command(db, "export", *flags), cost) as process:
        stderr = process.stderr.read()
    found = re.search(r"Exported ([\d,]+)", stderr)
    assert found, stderr
    return int(found[1].replace(",", ""))


def by_http(db, name, path, cost):
    key = subprocess.check_output(command(db, "keys", "create", "export benchmark"), text=True)
    query = urlencode({"format": name, "status": status_for(name), "include_description": "true"})
    with measured(command(db, "serve", "--port", 0), cost) as process:
        try:
            port = int(re.search(r"127\.0\.0\.1:(\d+)", process.stderr.readline())[1])
            with closing(http.client.HTTPConnection("127.0.0.1", port)) as conn:
                headers = {"Authorization": f"Bearer {key.strip()}"}
                conn.request("GET", f"/v1/export?{query}", headers=headers)
                response = conn.getresponse()
                assert response.status == 200, response.read()
                with path.open("wb") as file:
                    file.writelines(iter(partial(response.read, 1 << 20), b""))
        finally:
            process.terminate()
            subprocess.run(command(db, "keys", "revoke", key.strip()), capture_output=True)
    return int(response.headers["X-Total-Count"])


def jobs_in(name, path):
    code = f"path = {str(path)!r}; {COUNT[name]}"
    return int(subprocess.check_output([sys.executable, "-X", "utf8", "-c", code]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES)
    options = parser.parse_args()
    if not options.file.is_file():
        parser.error(f"there is no database {options.file}")
    met = True
    print(f"{'':13}{'jobs':>10}{'file MB':>9}{'wall s':>8}{'CPU s':>7}{'peak MB':>9}")
    for case in options.only:
        interface, name = case.split()
        with TemporaryDirectory(dir=options.file.parent) as folder:
            path, cost, started = Path(folder, f"jobs.{name}"), Cost(), time.monotonic()
            announced = (by_cli if interface == "cli" else by_http)(options.file, name, path, cost)
            seconds, size = time.monotonic() - started, path.stat().st_size / 1e6
            found = jobs_in(name, path)
        met &= found == announced and cost.peak_mb < LIMIT_MB
        figures = f"{found:10,}{size:9,.0f}{seconds:8.0f}{cost.cpu_seconds:7.0f}{cost.peak_mb:9.0f}"
        print(f"{case:13}{figures}", "" if found == announced else f"of {announced:,}", flush=True)
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
