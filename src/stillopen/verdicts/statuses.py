"""What an HTTP status means, for a job's page and a vendor's API alike."""

from stillopen.model.http import Response
from stillopen.model.observations import Observation, Outcome
from stillopen.verdicts.walls import find_wall

NOT_FOUND_STATUSES = frozenset({404, 410})
# 999 is no standard status, but some sites send it to bots.
_REFUSAL_STATUSES = frozenset({401, 403, 406, 429, 451, 999})


def find_refusal(response: Response) -> Observation | None:
    """A `blocked` observation, if the response is a bot wall or its status refuses us."""
    if wall := find_wall(response):
        rule, detail = "bot_wall", f"a bot wall answered ({wall})"
    elif response.status in _REFUSAL_STATUSES:
        rule = f"http_{response.status}"
        detail = f"the server refused us with HTTP {response.status}"
    else:
        return None
    return Observation(Outcome.BLOCKED, rule, detail, response.url, response.status)
