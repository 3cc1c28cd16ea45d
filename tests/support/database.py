"""One PostgreSQL for the whole test run, and a fresh database in it for whoever asks."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from hubbub.infra.postgres.migrate import connect, migrate
from hubbub.runtime.embedded.postgres import DATABASE
from tests.support.client import unique


def run(coroutine):
    """Run a coroutine to its end, from a plain test or an async one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


def sql(url, query, *args, connect=connect):
    """The rows that one statement returns."""

    async def fetch():
        connection = await connect(url)
        try:
            return await connection.fetch(query, *args)
        finally:
            await connection.close()

    return run(fetch())


class Databases:
    def __init__(self, server):
        self._server_url = server.url
        self._template = self.create(migrated=False)
        run(migrate(self.url(self._template)))

    def url(self, name):
        return self._server_url.replace(f"@/{DATABASE}?", f"@/{name}?")

    def create(self, migrated=True):
        name = unique("db")
        sql(
            self._server_url, f"CREATE DATABASE {name} TEMPLATE {self._template if migrated else 'template0'}"
        )
        return name

    def drop(self, name):
        sql(self._server_url, f"DROP DATABASE {name} WITH (FORCE)")
