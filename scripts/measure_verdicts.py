"""Measures the page rules on the real pages in the folder that SAMPLES names.

    python -m scripts.measure_verdicts [--misses]

`--misses` names the pages that fail each measure.
"""

import statistics
import sys
import time

from stillopen.model.http import Response
from stillopen.verdicts.page import judge
from tests.support.real_pages import FOLDER, load_cases, response_of, score

RUNS = 5


def cpu_milliseconds(response: Response) -> float:
    times = []
    for _ in range(RUNS):
        start = time.process_time()
        judge(response, verdict_only=True)
        times.append(time.process_time() - start)
    return 1000 * min(times)


def main() -> None:
    if not FOLDER.is_dir():
        sys.exit(f"{FOLDER} is not a folder. Set SAMPLES to the folder that holds real-pages.")
    cases = load_cases()
    for measure, pages in score(cases).items():
        misses = [name for name, passed in pages.items() if not passed]
        named = f"  {' '.join(misses)}" if "--misses" in sys.argv else ""
        print(f"{measure:40} {len(pages) - len(misses):3} of {len(pages):3}{named}")
    median = statistics.median(cpu_milliseconds(response_of(case)) for case in cases)
    print(f"median CPU for a verdict: {median:.1f} ms (best of {RUNS} runs a page)")


if __name__ == "__main__":
    main()
