"""Why a job is closed or held, in the words that pages and commands show."""

from stillopen.model.closing import ClosedReason, Hold

CLOSED_BECAUSE = {
    ClosedReason.EXPIRED_UPSTREAM: "its own address at the employer says that it is gone",
    ClosedReason.EMPLOYER_CLOSED: "the employer marked it as closed",
    ClosedReason.DEADLINE_PASSED: "its deadline passed and it was taken down",
    ClosedReason.NOT_SEEN: "it is no longer on the employer's list of jobs",
}

HELD_BECAUSE = {
    Hold.COLLAPSE: "the board lost most of its jobs at once, and no probe can confirm that",
    Hold.PROBE_INCONCLUSIVE: "it is not listed, but its own address gives no clear answer",
    Hold.BOARD_GONE: "the whole board is missing, which may be an outage",
    Hold.NO_CONTROL: "its address says gone, but no page that we recognise there works either",
    Hold.CONTRADICTION: "its address says gone, but the employer's site still links to it",
    Hold.TOTAL_LOSS: "every job on the site went missing at once, which may be an outage",
}

OWN_TROUBLE = "unrelated servers are failing together, which points to this machine's network"
