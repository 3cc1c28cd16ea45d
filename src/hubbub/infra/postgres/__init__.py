"""PostgreSQL, which holds the truth."""

from hubbub.infra.postgres.database import Connection, Database, Row, Sql, columns

__all__ = ["Connection", "Database", "Row", "Sql", "columns"]
