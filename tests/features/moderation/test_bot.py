"""AutoModerator's account."""

import asyncio

from hubbub.features.accounts import store as accounts
from hubbub.features.moderation import bot

# On Citus the lock is on another node, for whose answer the insert waits.
WAITING = """
    SELECT true FROM pg_stat_activity
    WHERE datname = current_database() AND state = 'active' AND wait_event_type IN ('Lock', 'Client')
        AND query LIKE '%INSERT%' AND pid <> pg_backend_pid()
"""


async def test_two_batches_may_make_it_at_once(stores):
    async def second_batch():
        async with stores.db.transaction() as conn:
            return await bot.account_id(conn)

    async with stores.db.transaction() as conn:
        first = await bot.account_id(conn)
        second = asyncio.create_task(second_batch())
        while not (second.done() or await stores.db.fetchval(WAITING)):
            await asyncio.sleep(0.01)
    assert await second == first == (await accounts.by_name(stores.db, bot.NAME)).id
