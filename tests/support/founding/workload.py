"""The simulated employers, when their jobs open and close, and the server that they share."""

import math
import random
from array import array
from bisect import bisect_left
from collections import Counter, deque
from dataclasses import dataclass
from itertools import accumulate
from string import ascii_lowercase

from stillopen.model.times import DAY, HOUR, MINUTE
from stillopen.sim.web import Reply, bot_wall, json_reply

BOARDS, JOBS, SIGMA = 17_651, 41_760, 1.5
MEAN_LIFE = 30 * DAY
LATENCY = 0.3
# A detail, a probe, and a control that replaces half of an ordinary read.
REQUESTS_PER_TURNOVER = 2.5
TITLES = ("Cook", "Nurse", "Data Engineer", "Driver", "Accountant", "Store Manager")
NOT_FOUND = json_reply({"type": "not_found", "title": "Not found"}, 404)
# Each fault has a start, a duration and the response that every request gets meanwhile.
FAULTS = (
    (1 * HOUR, 10 * MINUTE, Reply(429, headers={"Retry-After": "120"})),
    (2 * HOUR, 15 * MINUTE, Reply(429)),
    (4 * HOUR, 20 * MINUTE, Reply(403, b"Forbidden")),
    (6 * HOUR, 30 * MINUTE, bot_wall()),
    (8 * HOUR, 10 * MINUTE, Reply(429, headers={"Retry-After": "1800"})),
    # This is the vendor's usual response for a job that is gone.
    (11 * HOUR, HOUR, NOT_FOUND),
)
FAULTS_LAST = max(begins + lasts for begins, lasts, _ in FAULTS)


@dataclass(frozen=True, slots=True)
class Job:
    number: int
    board: int
    opened_at: float
    removed_at: float


class Workload:
    """Every opening and removal is drawn in advance, so that all runs see the same jobs."""

    def __init__(self, scale, begins_at, ends_at, seed):
        rng = random.Random(seed)
        self.rate, self.boards = scale, range(round(BOARDS * scale))
        weights = list(accumulate(rng.lognormvariate(0, SIGMA) for _ in self.boards))
        openings = [-math.inf] * round(JOBS * scale)
        at, arrivals = begins_at, len(openings) / MEAN_LIFE
        while (at := at + rng.expovariate(arrivals)) < ends_at:
            openings.append(at)
        self.jobs, self.on_board = [], [[] for _ in self.boards]
        for number, opened_at in enumerate(openings):
            [board] = rng.choices(self.boards, cum_weights=weights)
            removed_at = max(opened_at, begins_at) + rng.expovariate(1 / MEAN_LIFE)
            self.jobs.append(Job(number, board, opened_at, removed_at))
            self.on_board[board].append(self.jobs[-1])

    def listed(self, board, at):
        return [job for job in self.on_board[board] if job.opened_at <= at < job.removed_at]

    def least_served(self, at, timing):
        """About the best mean, in hours, of a checker that knows every board's size at `at`.

        It must fetch robots.txt, describe and confirm each change, and keep `timing`'s limits.
        """
        sizes = Counter(len(self.listed(board, at)) for board in self.boards)
        jobs = sum(size * count for size, count in sizes.items())

        def intervals(scale):
            most = timing.longest / 2
            by_rule = {size: scale / math.sqrt(size) for size in sizes if size}
            bounded = {size: min(max(i, timing.min_interval), most) for size, i in by_rule.items()}
            return bounded | {0: timing.longest}

        def is_affordable(scale):
            # A robots.txt is fetched again by the first read that finds it a day old.
            reads = sum(
                sizes[size] * (1 / gap + 1 / (gap * math.ceil(DAY / gap)))
                for size, gap in intervals(scale).items()
            )
            return reads + REQUESTS_PER_TURNOVER * jobs / MEAN_LIFE <= self.rate

        gaps = intervals(bisect_left(range(int(DAY)), True, key=is_affordable))
        missed_after = sum(size * count * gaps[size] / 2 for size, count in sizes.items()) / jobs
        return (missed_after + timing.confirm_after) / HOUR


def advert(number):
    """A text of its own for each job. Texts that differ only in digits would make them reposts."""
    return f"<p>Join team {''.join(ascii_lowercase[int(digit)] for digit in str(number))}.</p>"


def host_of(board):
    return f"firm-{board}.bamboohr.com"


def board_at(host):
    return int(host.partition(".")[0].removeprefix("firm-"))


class Edge:
    """Speaks BambooHR's format: a subdomain for each employer, one listing, and a probe."""

    def __init__(self, web, workload, faults_from=math.inf):
        self.requests = array("d")
        self.faulted = 0
        self._workload, self._faults_from = workload, faults_from
        self.server = web.serve("*.bamboohr.com", handler=self._answer)
        self.server.latency, self.server.log = LATENCY, deque(maxlen=0)

    def _answer(self, hit):
        self.requests.append(hit.at)
        for begins, lasts, reply in FAULTS:
            if 0 <= hit.at - self._faults_from - begins < lasts:
                self.faulted += 1
                return reply
        if hit.path == "/robots.txt":
            return Reply(body=b"User-agent: *\nDisallow: /admin/\n")
        if hit.path == "/careers/list":
            rows = [_row(job) for job in self._workload.listed(board_at(hit.host), hit.at)]
            return json_reply({"meta": {"totalCount": len(rows)}, "result": rows})
        job = self._workload.jobs[int(hit.path.split("/")[2])]
        if hit.at >= job.removed_at:
            return NOT_FOUND
        opening = {**_row(job), "jobOpeningStatus": "Open", "description": advert(job.number)}
        return json_reply({"result": {"jobOpening": opening}})


def _row(job):
    return {"id": str(job.number), "jobOpeningName": TITLES[job.number % len(TITLES)]}
