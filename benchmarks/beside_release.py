"""CPU of start-up and of `track`, beside an earlier commit's. See docs/benchmarks.md."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks.check import urls_on
from benchmarks.processes import ROOT, require
from stillopen.sim.web import Web

# An unusable URL takes `check` through all of its start-up, and sends no request.
START_UPS = {"--version": 0, "check not-a-url": 3, "sweep": 0}


def cpu_of(source, folder, command, code=0):
    """Runs a command with the package in `source`. Returns its CPU seconds and standard error."""
    unwanted = ("STILLOPEN", "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")
    env = {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        [sys.executable, "-m", "stillopen", *command.split()],
        cwd=folder,
        env=env | {"PYTHONPATH": str(source)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    require(done.returncode == code, f"{command} exited {done.returncode}: {done.stderr[-2000:]}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stderr


def report(title, cpu):
    theirs, ours = cpu.values()
    share = median(mine / other for mine, other in zip(ours, theirs, strict=True))
    sides = ", ".join(f"{name} {median(spent):.2f} s" for name, spent in cpu.items())
    print(f"{title}: {sides} of CPU; ours takes {share:.2f} times as much", flush=True)


def compare_start_ups(sides, rounds):
    for command, code in START_UPS.items():
        cpu = defaultdict(list)
        # The first round compiles bytecode and creates the database.
        for _ in range(rounds + 1):
            for name, side in sides.items():
                cpu[name].append(cpu_of(*side, command, code)[0])
        report(command, {name: spent[1:] for name, spent in cpu.items()})


def compare_tracking(sides, count):
    urls, cpu = list(urls_on(Web(), count)), {}
    for name, (source, folder) in sides.items():
        (folder / "urls.txt").write_text("\n".join(urls))
        cpu_of(source, folder, f"track --db warm.db {urls[0]} {urls[-1]}")
        spent, said = cpu_of(source, folder, "track --db tracked.db --from urls.txt --json")
        require(said.endswith(f"{len(urls):,} tracked\n"), f"{name} said {said[-200:]}")
        cpu[name] = [spent]
    report(f"track of {len(urls):,} URLs", cpu)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", help="the commit to compare with")
    parser.add_argument("--only", choices=("start-up", "track"))
    parser.add_argument("--rounds", type=int, default=5, help="of each start-up")
    parser.add_argument("--urls", type=int, default=100_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as theirs, tempfile.TemporaryDirectory() as ours:
        archive = subprocess.check_output(["git", "archive", options.commit, "src"], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=theirs, check=True)
        sides = {
            options.commit: (Path(theirs, "src"), Path(theirs)),
            "ours": (ROOT / "src", Path(ours)),
        }
        if options.only != "track":
            compare_start_ups(sides, options.rounds)
        if options.only != "start-up":
            compare_tracking(sides, options.urls)


if __name__ == "__main__":
    main()
