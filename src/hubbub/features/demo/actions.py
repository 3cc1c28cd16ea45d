"""Fills an empty site, all at once or not at all."""

import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from random import Random

from hubbub.core.errors import Conflict
from hubbub.features.demo.indexes import PATIENCE_SECONDS
from hubbub.features.demo.writer import SiteWriter
from hubbub.features.sitewide import store as sitewide
from hubbub.infra.events import Consumer
from hubbub.infra.events.runner import drain
from hubbub.infra.postgres import Connection
from hubbub.infra.stores import Stores

SEED = 2005
MANY_COMMENTS = 10_000

Generator = Callable[[SiteWriter], Awaitable[None]]


class NotEmpty(Conflict):
    pass


async def fill(
    stores: Stores,
    generate: Generator,
    consumers: Sequence[Consumer],
    keep_tokens: Callable[[list[str]], None] | None = None,
) -> Counter[str]:
    """Returns how many of each thing it made. If `keep_tokens` fails, the site stays empty."""
    async with stores.db.transaction() as conn:
        # Planning a large site takes a while, and its statements sort whole tables.
        await conn.execute(
            """
            SET LOCAL idle_in_transaction_session_timeout = 0;
            SET LOCAL work_mem = '128MB'
            """
        )
        await _claim(stores, conn)
        writer = SiteWriter(stores, conn, Random(SEED), time.time())
        await generate(writer)
        await writer.finish()
        if keep_tokens:
            keep_tokens(await writer.open_sessions())
    await _drop_derived_keys(stores)
    async with stores.db.connection() as conn:
        # Or autovacuum would rewrite every page of a large site while it serves its first readers.
        tidy = "VACUUM (ANALYZE)" if writer.written["comments"] > MANY_COMMENTS else "ANALYZE"
        await conn.execute(tidy, timeout=PATIENCE_SECONDS)
    await drain(stores, consumers)
    return writer.written


async def _claim(stores: Stores, conn: Connection) -> None:
    # Members' first posts and communities wait, and so does a second run of this.
    await conn.execute("LOCK TABLE communities, posts IN SHARE ROW EXCLUSIVE MODE")
    if await conn.fetchval("SELECT EXISTS (SELECT 1 FROM communities) OR EXISTS (SELECT 1 FROM posts)"):
        what = "sample content" if (await sitewide.load(stores, conn)).has_sample_content else "content"
        raise NotEmpty(f"This site already has {what}. Name a new folder with --data.")
    await sitewide.update(conn, has_sample_content=True)


async def _drop_derived_keys(stores: Stores) -> None:
    """A running site has stored its listings as empty."""
    pattern = f"{await stores.valkey.current_generation()}:*"
    cursor: Sequence[int] | None = ()
    while cursor is not None:
        keys, cursor = await stores.valkey.scan(pattern, cursor, 1000)
        if keys:
            await stores.valkey.pipeline([("UNLINK", key) for key in keys])
