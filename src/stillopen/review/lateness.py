"""Lanes and jobs that miss the target, and why."""

from stillopen.model.penalties import Penalty
from stillopen.model.times import format_time
from stillopen.store.freshness import LateBoard


def why_late(board: LateBoard, penalty: Penalty, now: float) -> str:
    """`penalty` is its lane's."""
    if penalty.paused_until > now:
        return f"its lane is paused until {format_time(penalty.paused_until)}: {penalty.cause}"
    if board.failures:
        reads = "read" if board.failures == 1 else f"{board.failures:,} reads"
        return f"its last {reads} failed: {board.detail}"
    if board.deferred_until and board.deferred_until > now:
        return f"it waits for another server's pause to end at {format_time(board.deferred_until)}"
    return "it is waiting for its turn"
