"""Feed links, for job boards that can fetch a URL but cannot send a header.

A URL ends up in logs and settings pages, so it never holds the key. Its token opens one export,
with its format and filters fixed; it spends its key's limits, and dies with that key.
"""

import base64
import hmac
import re
from collections import Counter
from collections.abc import Mapping
from urllib.parse import parse_qsl, urlencode

from sqlalchemy import Connection

from stillopen.service.access import ONE_REQUEST, Access, Doorkeeper, InvalidKeyError
from stillopen.store import keys
from stillopen.store.link_keys import signing_secret

_TOKEN = re.compile(r"(?P<signed>(?P<key>[0-9]{1,18})\.(?P<filters>[\w-]*))\.(?P<mac>\w{32})", re.A)
_REFUSED = "this feed link was altered, or its key is revoked"


def make_token(conn: Connection, key_id: int, format_name: str, filters: Mapping[str, str]) -> str:
    if (secret := signing_secret(conn, key_id)) is None:
        raise InvalidKeyError("unknown or revoked key")
    packed = base64.urlsafe_b64encode(urlencode(sorted(filters.items())).encode())
    signed = f"{key_id}.{packed.decode().rstrip('=')}"
    return f"{signed}.{_mac(secret, signed, format_name)}"


def admit(doorkeeper: Doorkeeper, token: str, format_name: str) -> tuple[Access, dict[str, str]]:
    """Counts one request against the link's key, and returns the link's filters."""
    if not (parts := _TOKEN.fullmatch(token)):
        raise InvalidKeyError(_REFUSED)
    key_id = int(parts["key"])
    with doorkeeper.db.reading() as conn:
        secret = signing_secret(conn, key_id)
        expected = secret and _mac(secret, parts["signed"], format_name)
        if not expected or not hmac.compare_digest(parts["mac"], expected):
            raise InvalidKeyError(_REFUSED)
        [key] = [each for each in keys.list_all(conn) if each.id == key_id]
    access = Access(doorkeeper, key, Counter())
    access.used = doorkeeper.spend(access.who, key.limits, ONE_REQUEST)
    # Whoever holds the key can sign anything, so this is still a caller's input.
    try:
        return access, dict(parse_qsl(base64.urlsafe_b64decode(parts["filters"] + "==").decode()))
    except ValueError:
        raise InvalidKeyError(_REFUSED) from None


def _mac(secret: str, signed: str, format_name: str) -> str:
    message = f"feed link {signed} {format_name}".encode(errors="replace")
    return hmac.digest(secret.encode(), message, "sha256").hex()[:32]
