"""What a key's feed links are signed with."""

from sqlalchemy import Connection, select

from stillopen.store.tables import api_keys


def signing_secret(conn: Connection, key_id: int) -> str | None:
    """The key's stored hash, which is never shown. None once the key is revoked."""
    active = (api_keys.c.id == key_id, api_keys.c.revoked_at.is_(None))
    secret: str | None = conn.scalar(select(api_keys.c.hash).where(*active))
    return secret
