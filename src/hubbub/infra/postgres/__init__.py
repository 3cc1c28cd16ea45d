"""PostgreSQL, which holds the truth."""

from hubbub.infra.postgres.database import Connection, Database, Row, Sql, columns
from hubbub.infra.postgres.writes import Write, write_together

__all__ = ["Connection", "Database", "Row", "Sql", "Write", "columns", "write_together"]
