"""When so many of a lane's boards lose everything that the fault must be the vendor's."""

from stillopen.model.times import HOUR, MINUTE

WINDOW = 30 * MINUTE
LONGEST = 72 * HOUR


def is_incident(boards_lost: int, boards_read: int) -> bool:
    return boards_lost >= 5 and boards_lost * 5 > boards_read
