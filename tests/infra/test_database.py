"""What counts as an outage of PostgreSQL."""

import pytest

from hubbub.core.errors import Unavailable
from hubbub.infra.postgres import Database


async def test_a_server_that_is_not_there_is_an_outage(tmp_path):
    db = await Database.connect(f"postgresql://nobody@/none?host={tmp_path}", statement_seconds=1)
    with pytest.raises(Unavailable):
        await db.execute("SELECT")
    db.close()


async def test_a_lost_connection_is_an_outage_and_the_next_call_works(stores):
    with pytest.raises(Unavailable):
        await stores.db.execute("SELECT pg_terminate_backend(pg_backend_pid())")
    assert await stores.db.fetchval("SELECT 1") == 1


async def test_a_transactions_own_failure_is_no_outage(stores, tmp_path):
    with pytest.raises(FileNotFoundError):
        async with stores.db.transaction():
            (tmp_path / "missing").read_text()
