"""What routes depend on: the database, and a valid key."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from stillopen.store import keys
from stillopen.store.database import Database
from stillopen.web.errors import ApiError

_BEARER = HTTPBearer(auto_error=False, description="From `stillopen keys create NAME`.")


async def _database(request: Request) -> Database:
    db: Database = request.app.state.db
    return db


Db = Annotated[Database, Depends(_database)]


def require_key(
    db: Db, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
) -> keys.ApiKey:
    with db.reading() as conn:
        key = given and keys.authenticate(conn, given.credentials)
    if not key:
        message = "unknown or revoked key" if given else "send `Authorization: Bearer <key>`"
        raise ApiError(401, "invalid_key", message, {"WWW-Authenticate": "Bearer"})
    return key
