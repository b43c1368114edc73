"""python -m benchmarks.founding [--scale 0.1] [--seed 1] [--only healthy] [--plot FILE]

Exits 1 if a goal is missed.
"""

import argparse
import logging
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from stillopen.model.schedule import Timing
from stillopen.store.checking import claims
from tests.support.founding.comparison import Comparison
from tests.support.founding.scoring import goals

LABELS = {
    "healthy": "stillopen",
    "with_faults": "stillopen, with faults",
    "request_per_job": "one request per job",
    "per_hostname": "per-hostname pacing",
}
OURS, BASELINES = ("healthy", "with_faults", "passes"), ("request_per_job", "per_hostname")


def main():
    options = parse_options()
    with tempfile.TemporaryDirectory() as folder:
        comparison = Comparison(Path(folder), options.scale, options.days, options.seed)
        results = run(comparison, options.only, options.processes)
    print(
        "run                     requests/s  busiest s  of budget  unverified h  served h  removed"
    )
    for name, label in LABELS.items():
        if each := results.get(name):
            print(
                f"{label:23} {each.per_second:10.2f} {each.busiest_second:10} "
                f"{each.over_budget:10.2f} {each.longest_unverified:13.2f} "
                f"{each.mean_served:9.2f} {len(each.served):8}"
            )
    if healthy := results.get("healthy"):
        middle = (comparison.begins_at + comparison.removals_until) / 2
        least = comparison.workload.least_served(middle, Timing())
        print(
            f"served: {healthy.expected_served:.2f} h expected, and arithmetic allows {least:.2f}"
        )
    first_pass, warm_pass = results.get("warm_up"), results.get("passes")
    checks = goals(
        comparison, results.get("healthy"), results.get("with_faults"), first_pass, warm_pass
    )
    for what, measured, most in checks:
        print(
            f"{'ok    ' if measured <= most else 'MISSED'} {what}: {measured:.3g} (at most {most})"
        )
    for name, each in (("first", first_pass), ("warm", warm_pass)):
        if each:
            print(f"{name} pass: planned {each.planned:.2f} h, measured {each.measured:.2f} h")
    if options.plot:
        from benchmarks.founding.plot import plot

        plot(results, comparison.workload.rate, options.plot)
    return any(measured > most for _, measured, most in checks)


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="of boards, jobs and rate alike")
    parser.add_argument("--days", type=float, default=2.0, help="in which removals are counted")
    parser.add_argument("--seed", type=int, default=1)
    runs = (*OURS, *BASELINES)
    parser.add_argument("--only", nargs="+", choices=runs, default=runs, help="the runs to make")
    parser.add_argument("--processes", type=int, default=2)
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    if options.plot and not {"healthy", *BASELINES} <= set(options.only):
        parser.error(f"--plot needs the runs healthy, {' and '.join(BASELINES)}")
    return options


def run(comparison, names, processes):
    """Returns the results by the names of their runs."""
    ours = [name for name in OURS if name in names]
    lease = claims.LEASE / comparison.workload.rate
    with ProcessPoolExecutor(processes, initializer=set_up, initargs=(lease,)) as pool:
        warming = pool.submit(warm_up, comparison) if ours else None
        started = {
            name: pool.submit(timed, comparison, name) for name in BASELINES if name in names
        }
        results = {}
        if warming:
            comparison, results["warm_up"] = warming.result()
        started |= {name: pool.submit(timed, comparison, name) for name in ours}
        return results | {name: future.result() for name, future in started.items()}


def set_up(lease):
    logging.disable(logging.WARNING)
    # On a slower lane, renewing claims every five virtual seconds would be much of the work.
    claims.LEASE = lease


def warm_up(comparison):
    """The comparison goes back too, since it now holds the requests that were sent."""
    return comparison, timed(comparison, "warm_up")


def timed(comparison, name):
    before = time.process_time()
    result = getattr(comparison, name)()
    print(f"{name} took {time.process_time() - before:.0f} s of CPU", file=sys.stderr)
    return result


if __name__ == "__main__":
    sys.exit(main())
