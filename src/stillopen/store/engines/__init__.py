"""What SQLite and PostgreSQL do differently. `store.database` is the way in."""
