"""Communities' AutoModerator configs: their stored versions, and this process's loaded copies."""

import asyncio
import time
from datetime import datetime

from msgspec import Struct

from hubbub.core.lru import Lru
from hubbub.features import automod
from hubbub.features.communities.models import Community
from hubbub.infra.postgres import Connection, Sql
from hubbub.infra.stores import Stores

VERSIONS_KEPT = 50
CACHE_BYTES = 128 << 20
# Compiled rules weigh far more than their source.
BYTES_PER_CHARACTER = 40
# How long a community whose rules ran out of time is kept apart from the others.
SLOW_SECONDS = 30.0


class Version(Struct, frozen=True):
    version: int
    author_id: int
    created_at: datetime


class Loaded(Struct):
    version: int
    rules: automod.RuleSet
    slow_until: float = 0

    def note_slow(self) -> None:
        self.slow_until = time.monotonic() + SLOW_SECONDS


class RuleSets:
    def __init__(self, _: Stores) -> None:
        self._cache: Lru[int, Loaded] = Lru(CACHE_BYTES)

    def ready(self, community: Community) -> Loaded | None:
        """Its rules, if they are loaded and have lately been quick."""
        loaded = self._current(community)
        return loaded if loaded and loaded.slow_until < time.monotonic() else None

    async def load(self, sql: Sql, community: Community) -> Loaded:
        loaded = self._current(community)
        if loaded is None:
            version = community.attrs.automod_version
            source = await text_of(sql, community.id, version) or ""
            loaded = Loaded(version, await asyncio.to_thread(automod.load, source))
            self._cache.put(community.id, loaded, BYTES_PER_CHARACTER * len(source))
        return loaded

    def _current(self, community: Community) -> Loaded | None:
        loaded = self._cache.get(community.id)
        return loaded if loaded and loaded.version == community.attrs.automod_version else None


async def text_of(sql: Sql, community_id: int, version: int) -> str | None:
    text: str | None = await sql.fetchval(
        "SELECT yaml FROM automod_configs WHERE community_id = $1 AND version = $2", community_id, version
    )
    return text


async def versions(sql: Sql, community_id: int) -> list[Version]:
    """Newest first."""
    rows = await sql.fetch(
        "SELECT version, author_id, created_at FROM automod_configs WHERE community_id = $1 ORDER BY version DESC",
        community_id,
    )
    return [Version(*row) for row in rows]


async def add_version(conn: Connection, community_id: int, version: int, author_id: int, yaml: str) -> None:
    await conn.execute(
        """
        WITH dropped AS (DELETE FROM automod_configs WHERE community_id = $1 AND version <= $2::int - $5::int)
        INSERT INTO automod_configs (community_id, version, author_id, yaml) VALUES ($1, $2, $3, $4)
        """,
        community_id,
        version,
        author_id,
        yaml,
        VERSIONS_KEPT,
    )
