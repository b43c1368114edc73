"""python -m benchmarks.founding [--scale 0.1] [--plot FILE]. Exits 1 if a goal is missed."""

import argparse
import logging
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.support.founding.comparison import Comparison
from tests.support.founding.scoring import goals

RUNS = {
    "healthy": "stillopen",
    "with_faults": "stillopen, with faults",
    "request_per_job": "one request per job",
    "per_hostname": "per-hostname pacing",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="of boards, jobs and rate alike")
    parser.add_argument("--days", type=float, default=2.0, help="in which removals are counted")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        comparison = Comparison(Path(folder), options.scale, options.days, options.seed)
        first_pass, results = run(comparison)
    warm_pass = results.pop("passes")
    print(
        "run                     requests/s  busiest s  of budget  unverified h  served h  removed"
    )
    for name, label in RUNS.items():
        each = results[name]
        print(
            f"{label:23} {each.per_second:10.2f} {each.busiest_second:10} {each.over_budget:10.2f} "
            f"{each.longest_unverified:13.2f} {each.mean_served:9.2f} {len(each.served):8}"
        )
    if options.plot:
        from benchmarks.founding.plot import plot

        plot(results, comparison.workload.rate, options.plot)
    checks = goals(comparison, results["healthy"], results["with_faults"], first_pass, warm_pass)
    for what, measured, most in checks:
        print(
            f"{'ok    ' if measured <= most else 'MISSED'} {what}: {measured:.3g} (at most {most})"
        )
    for name, each in (("first", first_pass), ("warm", warm_pass)):
        print(f"{name} pass: planned {each.planned:.2f} h, measured {each.measured:.2f} h")
    return any(measured > most for _, measured, most in checks)


def run(comparison):
    quiet = {"initializer": logging.disable, "initargs": (logging.WARNING,)}
    logging.disable(logging.WARNING)
    with ProcessPoolExecutor(2, **quiet) as pool:
        started = {name: pool.submit(getattr(comparison, name)) for name in list(RUNS)[2:]}
        first_pass = comparison.warm_up()
        for name in ("healthy", "with_faults", "passes"):
            started[name] = pool.submit(getattr(comparison, name))
        return first_pass, {name: future.result() for name, future in started.items()}


if __name__ == "__main__":
    sys.exit(main())
