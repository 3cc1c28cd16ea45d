"""Reads and writes the `site` row. What no admin has set yet comes from the environment."""

import time

import msgspec

from hubbub.core.attrs import to_json
from hubbub.features.sitewide.models import Site
from hubbub.infra.batching import SingleFlight
from hubbub.infra.postgres import Sql
from hubbub.infra.stores import Stores

CACHE_SECONDS = 1.0


async def load(stores: Stores, sql: Sql | None = None) -> Site:
    stored = msgspec.json.decode(await (sql or stores.db).fetchval("SELECT attrs FROM site"))
    first_values = {"name": stores.settings.site_name, "signup": stores.settings.signup}
    return msgspec.convert(first_values | stored, Site)


async def cached(stores: Stores) -> Site:
    """For showing. A write decides by `load`."""
    return await stores.part(_Cache).get()


async def update(sql: Sql, **changes: object) -> None:
    await sql.execute("UPDATE site SET attrs = attrs || $1::jsonb", to_json(changes))


def forget_cached(stores: Stores) -> None:
    """After a change, so that this process shows it at once."""
    stores.part(_Cache).expires = 0.0


class _Cache:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._site: Site | None = None
        self.expires = 0.0
        self._flight: SingleFlight[None, Site] = SingleFlight()

    async def get(self) -> Site:
        if self._site is None or time.monotonic() > self.expires:
            self._site = await self._flight.join(None, lambda: load(self._stores))
            self.expires = time.monotonic() + CACHE_SECONDS
        return self._site
