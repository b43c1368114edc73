"""Tells a pasted URL from words to search for."""

import re

from stillopen.model.errors import BadInputError
from stillopen.model.lanes import has_known_suffix
from stillopen.model.urls import parse_url

_SCHEME = re.compile(r"\W*https?://\S", re.IGNORECASE)
# These are skills, which people join with a slash: `ASP.NET/MVC-5`.
_SKILLS = ("asp.net", "ado.net", "vb.net", "ml.net", "dot.net", "socket.io")
_LIKE_A_JOBS_PATH = re.compile(r"\d{3}|\w-\w|\w/\w|\w=|job|career|vacanc", re.IGNORECASE)


def is_pasted_url(text: str) -> bool:
    """Without a scheme, a name alone is a word, as in `Booking.com` or `B.Sc/M.Sc`."""
    if _SCHEME.match(text):
        return True
    if len(text.split()) != 1:
        return False
    try:
        url = parse_url(text)
    except BadInputError:
        return False
    host, rest = url.raw_host or "", url.raw_path_qs.strip("/")
    if host.startswith("www."):
        return True
    name = host.partition(".")[0]
    if not rest or host in _SKILLS or not has_known_suffix(host):
        return False
    return host.count(".") > 1 or (len(name) > 1 and bool(_LIKE_A_JOBS_PATH.search(rest)))
