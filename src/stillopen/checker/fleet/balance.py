"""How many lanes a worker of the fleet takes on.

One that takes too many wakes late for its slots, forfeits them, and so makes itself more work.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

FEWEST_LANES, MOST_LANES = 20, 1000
_TOO_LATE = 0.1


@dataclass(frozen=True, slots=True)
class LaneShare:
    lanes: int
    is_crowded: bool = False
    """The fleet has more lanes than room, so they must take turns."""


def fair_share(lanes: int, own_room: int, others_room: Sequence[int]) -> LaneShare:
    """Equal parts, except that what one worker has no room for goes to the rest."""
    rooms = sorted([own_room, *others_room])
    for position, room in enumerate(rooms):
        if (part := math.ceil(lanes / (len(rooms) - position))) <= room:
            return LaneShare(min(max(part, 1), own_room))
        lanes -= room
    return LaneShare(own_room, is_crowded=True)


def next_room(share: int, held: int, lateness: float) -> int:
    """A little more than is wanted of it, until its timers run late."""
    room = 0.75 * min(share, held) if lateness > _TOO_LATE else 1.25 * share + 5
    return min(max(int(room), FEWEST_LANES), MOST_LANES)
