"""Databases on a server of the developer's choice, such as a Citus coordinator.

A Citus database takes seconds to make and cannot be copied from a template, so each is emptied and used again.
"""

from urllib.parse import urlsplit

from hubbub.features.backup import catalog
from hubbub.infra.postgres import citus
from hubbub.infra.postgres.migrate import migrate
from tests.support.client import unique
from tests.support.database import run, sql

SETTING = "HUBBUB_TEST_DATABASE_URL"
SHARDS = 4


class ReusedDatabases:
    """The database that the URL names is never changed: others are made beside it, on the same nodes."""

    def __init__(self, url):
        self._server_url = url
        self.nodes = run(_citus_nodes(url))
        self._made = set()
        self._seeds = {}  # By database, the rows that the migrations put in each table.
        self._idle = []

    def url(self, name, node=None):
        parts = urlsplit(self._server_url)
        if node and node["groupid"]:
            login, at, _ = parts.netloc.rpartition("@")
            parts = parts._replace(netloc=f"{login}{at}{node['nodename']}:{node['nodeport']}")
        return parts._replace(path=f"/{name}").geturl()

    def create(self, migrated=True, with_citus=True):
        if migrated and self._idle:
            name = self._idle.pop()
            run(_reset(self.url(name), self._seeds[name]))
            return name
        name = unique("hubbub_test_").lower()
        self._made.add(name)
        self._on_every_node(f"CREATE DATABASE {name} TEMPLATE template0")
        if with_citus:
            self.add_citus(name)
        if migrated:
            run(migrate(self.url(name)))
            self._seeds[name] = run(_seeds(self.url(name)))
        return name

    def add_citus(self, name):
        for node in self.nodes:
            sql(self.url(name, node), "CREATE EXTENSION citus")
            sql(self.url(name, node), f"ALTER DATABASE {name} SET citus.shard_count = {SHARDS}")
        run(self._add_nodes(name))

    async def _add_nodes(self, name):
        async with catalog.session(self._server_url) as turn, catalog.session(self.url(name)) as conn:
            # Adding a node rewrites its roles, which parallel test processes share.
            await turn.execute("SELECT pg_advisory_lock(hashtext('add nodes'))")
            for node in self.nodes:
                function = "citus_add_node" if node["groupid"] else "citus_set_coordinator_host"
                await conn.execute(f"SELECT {function}($1, $2)", node["nodename"], node["nodeport"])

    def drop(self, name):
        if name in self._seeds:
            sql(
                self._server_url,
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                " WHERE datname = $1 AND application_name = 'hubbub'",
                name,
            )
            self._idle.append(name)
        else:
            self._destroy(name)

    def close(self):
        for name in list(self._made):
            self._destroy(name)

    def _destroy(self, name):
        self._made.remove(name)
        self._on_every_node(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")

    def _on_every_node(self, statement):
        given = urlsplit(self._server_url).path.lstrip("/")
        for node in self.nodes or [None]:
            sql(self.url(given, node), statement)


async def _citus_nodes(url):
    async with catalog.session(url) as conn:
        if not await citus.is_installed(conn):
            return []
        nodes = await conn.fetch("SELECT groupid, nodename, nodeport FROM pg_dist_node ORDER BY groupid")
        assert nodes and not nodes[0]["groupid"], "Run citus_set_coordinator_host and citus_add_node first."
        return nodes


async def _seeds(url):
    async with catalog.session(url) as conn:
        return {
            table: (columns, await conn.fetch(f"SELECT {', '.join(columns)} FROM {table}"))
            for table, columns in (await catalog.columns(conn)).items()
        }


async def _reset(url, seeds):
    async with catalog.session(url) as conn, conn.transaction():
        await citus.use_one_connection_a_node(conn)
        for table, (columns, rows) in seeds.items():
            await conn.execute(f"DELETE FROM {table}")
            if rows:
                await conn.copy_records_to_table(table, records=rows, columns=columns)
        for name in await catalog.sequences(conn):
            await conn.execute("SELECT setval($1::regclass, 1, false)", name)
        await conn.execute("UPDATE site SET cache_key = DEFAULT, secret = DEFAULT")
