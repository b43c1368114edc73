"""CPU of a first `sweep`, for each job that it stores. See docs/benchmarks.md."""

import argparse
import json
import random
import tempfile
from pathlib import Path

from benchmarks import employers
from benchmarks.processes import QuickLive, require, stillopen
from stillopen.util import replace

ADVERT_CHARACTERS = 6000

_rng = random.Random(1)
_WORDS = ["".join(_rng.choices("etaoinshrdlu", k=_rng.randint(3, 10))) for _ in range(5000)]


def with_long_advert(job):
    """Adds rare words, since an advert that repeats a few would be too cheap to index."""
    rng, advert = random.Random(job.number), job.description
    while (room := ADVERT_CHARACTERS - len(advert)) > 0:
        advert += f"<p>{' '.join(rng.choices(_WORDS, k=60))[:room]}.</p>"
    return replace(job, description=advert)


class OwnBoards(employers.Greenhouse):
    @classmethod
    def listing(cls, slug, jobs, query):
        return super().listing(slug, map(with_long_advert, jobs), query)


class Recruiter(OwnBoards):
    """Each job is at a different company."""

    @classmethod
    def _row(cls, slug, job, with_content):
        company = " ".join(random.Random(job.number).sample(_WORDS, 3)).title()
        return super()._row(slug, job, with_content) | {"company_name": company}


WORKLOADS = {
    "boards": (OwnBoards, 100, 100),
    # Many more would pass the limit on a listing's size, and be stored without their adverts.
    "big-board": (OwnBoards, 1, 8000),
    "recruiter": (Recruiter, 1, 1500),
}


def first_read(vendor, boards, jobs):
    """Returns the CPU seconds of the first sweep, and of one that has nothing to do."""
    with tempfile.TemporaryDirectory() as folder, QuickLive(Path(folder)) as live:
        stillopen(live, "add", *vendor(live.web, boards, jobs).urls)
        first = stillopen(live, "sweep", "--json", "--rate", 5000)
        listed = stillopen(live, "jobs", "--json").out.splitlines()
        require(len(listed) == boards * jobs, f"{len(listed)} jobs are live after {first.err}")
        exported = stillopen(live, "export", "--format", "xml").out
        require(len(exported) > boards * jobs * ADVERT_CHARACTERS, "some adverts were not stored")
        require(json.loads(first.out)["boards_checked"] == boards, f"sweep said {first.out}")
        return first.cpu, stillopen(live, "sweep").cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=WORKLOADS, action="append")
    parser.add_argument("--scale", type=float, default=1.0, help="a share of the full size")
    options = parser.parse_args()
    for name in options.only or WORKLOADS:
        vendor, boards, jobs = WORKLOADS[name]
        if boards > 1:
            boards = round(boards * options.scale)
        else:
            jobs = round(jobs * options.scale)
        whole, idle = first_read(vendor, boards, jobs)
        each = 1000 * (whole - idle) / (boards * jobs)
        print(f"{name}: {boards} x {jobs:,} jobs in {whole:.2f} s of CPU, {each:.2f} ms a job")
        print(f"  after taking off the {idle:.2f} s of a sweep with nothing due", flush=True)


if __name__ == "__main__":
    main()
