"""The commit log on PostgreSQL. Only `address` may be imported without the `postgres` extra."""
