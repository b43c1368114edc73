"""Run by Alembic, inside the transaction that `store.schema` opens."""

from alembic import context

from stillopen.store.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
