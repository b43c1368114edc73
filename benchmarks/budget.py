"""How much of a lane's budget real processes use, when every response takes two slots.

48 hostnames on one simulated edge, 12 of them custom domains, read cold and then warm.
"""

import tempfile
from pathlib import Path

from stillopen.sim.vendors import Recruitee
from stillopen.sim.web import busiest
from tests.support.live import Live


def measure(rate, processes):
    with tempfile.TemporaryDirectory() as folder, Live(Path(folder)) as live:
        vendor = Recruitee(live.web)
        vendor.server.latency = 2 / rate
        urls = [vendor.open_board(f"firm-{n}", "Cook", "Baker") for n in range(48)]
        urls[:12] = [vendor.custom_domain(f"firm-{n}", f"jobs.firm-{n}.example") for n in range(12)]
        live.run("add", *urls)
        log = vendor.server.log
        for name in ("cold", "warm"):
            log.clear()
            for process in [live.start("sweep", "--all", "--rate", rate) for _ in range(processes)]:
                live.finish(process)
            used = (len(log) - 1) / rate / (log[-1].at - log[0].at)
            print(
                f"rate {rate:>2}  processes {processes}  {name}  requests {len(log)}  "
                f"busiest second {busiest(log):>2}  budget used {used:.1%}"
            )


if __name__ == "__main__":
    for rate in (5, 20):
        for processes in (1, 2):
            measure(rate, processes)
