"""Builds indexes after a bulk load, which costs a fraction of keeping them up row by row."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from hubbub.infra.postgres import Connection

# For one statement that reads a whole table of the largest site.
PATIENCE_SECONDS = 6 * 3600


@asynccontextmanager
async def built_afterwards(conn: Connection, tables: Sequence[str]) -> AsyncIterator[None]:
    """Unique indexes stay. `conn` is in a transaction, so a failure brings the others back too."""
    indexes = await conn.fetch(
        """
        SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid) FROM pg_index
        WHERE indrelid = ANY ($1::text[]::regclass[]) AND NOT indisunique
        """,
        tables,
    )
    for name, _ in indexes:
        await conn.execute(f"DROP INDEX {name}")
    yield
    for _, definition in indexes:
        await conn.execute(definition, timeout=PATIENCE_SECONDS)
