"""What the founding workload must show."""

from stillopen.model.times import HOUR


def goals(contest, healthy, faulty, first_pass, warm_pass):
    """What is measured, its value, and the most that it may be."""
    return [
        ("the busiest window, as a share of its budget", healthy.over_budget, 1),
        ("live jobs closed", healthy.live_jobs_closed, 0),
        ("hours that a live job went unverified", healthy.longest_unverified, 8),
        ("mean hours that a removed job was served", healthy.mean_served, 2.5),
        ("with faults, the busiest window", faulty.over_budget, 1),
        ("with faults, live jobs closed", faulty.live_jobs_closed, 0),
        ("with faults, hours that a live job went unverified", faulty.longest_unverified, 18),
        (
            "hours from the faults' end until the last job removed before it closed",
            (faulty.last_closed_at - contest.faults_end_at) / HOUR,
            24,
        ),
        ("the plan's error on the first pass", first_pass.error, 0.05),
        ("the plan's error on warm passes", warm_pass.error, 0.05),
    ]
