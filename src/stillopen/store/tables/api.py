"""Who may use the API."""

from sqlalchemy import (
    Column,
    Double,
    Table,
    Text,
)

from stillopen.store.tables.base import Id, metadata, required

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Id, primary_key=True),
    required("name", Text),
    required("prefix", Text),
    Column("hash", Text, nullable=False, unique=True),
    required("created_at", Double),
    Column("revoked_at", Double),
)
