"""The PostgreSQL and Valkey of one data folder: the operator's own, a running site's, or embedded ones."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from hubbub.infra.postgres.migrate import MIGRATIONS, migrate
from hubbub.infra.settings import Settings
from hubbub.runtime import data_folder
from hubbub.runtime.embedded.postgres import Postgres
from hubbub.runtime.embedded.server import EmbeddedServer
from hubbub.runtime.embedded.valkey import Valkey
from hubbub.runtime.errors import StartError

UPGRADE_COPY = "before-upgrade.pgdump"


@dataclass(frozen=True)
class Servers:
    settings: Settings
    """With both URLs filled in."""
    embedded: list[EmbeddedServer]

    async def migrate(self, folder: Path = MIGRATIONS) -> list[str]:
        assert self.settings.database_url
        return await migrate(self.settings.database_url, folder, before_upgrade=self._copy_database)

    def _copy_database(self) -> None:
        for server in self.embedded:
            if isinstance(server, Postgres):
                file = server.home.with_name(UPGRADE_COPY)
                print(f"Copying the database to {file} before upgrading it.", file=sys.stderr, flush=True)
                server.dump(file)


@contextmanager
def running_servers(settings: Settings, *, create: bool = True) -> Iterator[Servers]:
    """Both servers, ready for use. Embedded ones stop afterwards unless another command is using them.

    Without `create`, a folder that holds no site is an error, as it must be where a mistyped name would do harm.
    """
    if site := data_folder.running_site(settings.data):
        settings = replace(
            settings,
            database_url=settings.database_url or site.database_url,
            valkey_url=settings.valkey_url or site.valkey_url,
            media_url=settings.media_url or site.media_url,
        )
    if not (create or settings.database_url or Postgres.exists_in(settings.data)):
        raise StartError(f"There is no site in {settings.data}. Name its folder with --data.")
    embedded: list[EmbeddedServer] = []
    with ExitStack() as stack:
        with data_folder.explaining_errors(settings.data):
            data_folder.create(settings.data)
            for field, kind in (("database_url", Postgres), ("valkey_url", Valkey)):
                if getattr(settings, field) is None:
                    server: EmbeddedServer = kind(settings)
                    stack.callback(server.release)
                    server.acquire()
                    embedded.append(server)
                    settings = replace(settings, **{field: server.url})
            for server in embedded:
                server.wait_until_ready()
        yield Servers(settings, embedded)
