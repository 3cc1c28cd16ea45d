"""Tables' places on Citus. All but the first tests need HUBBUB_TEST_DATABASE_URL to name a coordinator."""

import asyncio
import re
import shutil

import asyncpg
import pytest

from hubbub.features.access.overlay import Overlays, Scope
from hubbub.features.accounts import tokens
from hubbub.features.backup import catalog
from hubbub.features.things import changes
from hubbub.features.things import store as things
from hubbub.features.things.models import CHANGED, Ref
from hubbub.features.threads import source as threads
from hubbub.features.votes import store as votes
from hubbub.infra.events import emit, outbox
from hubbub.infra.events.models import PARTITIONS
from hubbub.infra.postgres import citus, migrate
from hubbub.infra.postgres.placement import EVERYWHERE, ON_COORDINATOR, SHARD_KEYS
from hubbub.infra.postgres.scripts import run_script
from tests.support.database import sql


async def test_every_table_has_one_place_and_every_unique_index_its_shard_key(stores):
    tables = migrate.created_by(migrate.files_in())["TABLE"]
    declared = [*SHARD_KEYS, *EVERYWHERE, *ON_COORDINATOR]
    assert sorted(declared) == sorted(tables), "Name each table in infra/postgres/placement.py."
    for table, key in SHARD_KEYS.items():
        indexes = await stores.db.fetch(
            """
            SELECT ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY (indkey))
            FROM pg_index WHERE indrelid = $1::text::regclass AND indisunique
            """,
            table,
        )
        assert indexes and all(key in names for (names,) in indexes), table


async def test_a_script_is_split_only_between_statements(stores, tmp_path):
    (tmp_path / "a.sql").write_text(
        """
        -- It's a comment; with a semicolon.
        CREATE TEMP TABLE t AS SELECT 'a;''b--' AS "c;d";;
        DO $$ BEGIN INSERT INTO t VALUES ('e'); END $$ /* ; */;
        -- The end;
        """
    )
    async with catalog.session(stores.settings.database_url) as conn:
        await run_script(conn, tmp_path / "a.sql")
        assert await conn.fetchval('SELECT array_agg("c;d") FROM t') == ["a;'b--", "e"]


@pytest.fixture
def cluster(databases):
    if not getattr(databases, "nodes", None):
        pytest.skip("HUBBUB_TEST_DATABASE_URL does not name a Citus coordinator")
    return databases


@pytest.fixture
def bare(cluster):
    """An empty database without the extension."""
    name = cluster.create(migrated=False, with_citus=False)
    yield name
    cluster.drop(name)


async def test_an_existing_site_is_distributed_and_so_are_later_tables(cluster, bare, tmp_path, monkeypatch):
    url = cluster.url(bare)
    await migrate.migrate(url)
    sql(url, "INSERT INTO karma (account_id, posts) SELECT n, n FROM generate_series(1, 100) AS n")
    cluster.add_citus(bare)
    assert await migrate.migrate(url) == await migrate.migrate(url) == []

    later = shutil.copytree(migrate.MIGRATIONS, tmp_path / "migrations")
    (later / "9999_later.sql").write_text(
        """
        ALTER TABLE karma ADD awards integer NOT NULL DEFAULT 2;
        CREATE INDEX ON karma (awards);
        CREATE FUNCTION twice(n bigint) RETURNS bigint LANGUAGE sql IMMUTABLE RETURN 2 * n;
        CREATE TABLE later (id bigint PRIMARY KEY);
        """
    )
    monkeypatch.setitem(SHARD_KEYS, "later", "id")
    assert await migrate.migrate(url, later) == ["9999_later"]

    placed = sql(url, "SELECT table_name::text, distribution_column FROM citus_tables")
    assert dict(placed) == SHARD_KEYS | dict.fromkeys(EVERYWHERE, "<none>")
    ((total, best),) = sql(url, "SELECT sum(twice(posts) + awards)::int, max(best(posts::int, 0)) FROM karma")
    assert total == 10300 and best > 0.9
    assert sql(url, "SELECT pg_relation_size('karma')")[0][0] == 0
    for node in cluster.nodes:
        assert sql(cluster.url(bare, node), "SHOW enable_seqscan")[0][0] == "off"


async def test_hot_statements_reach_only_the_shards_that_they_need(cluster, world, monkeypatch):
    community, author = await world.community()
    post = await world.post(author, community)
    comment = await world.comment(author, post)
    credential = tokens.credential_of(await tokens.open_session(world.db, author.id))
    sent = []

    async def logging(conn):
        await adapt(conn)
        await conn.execute("SET citus.log_remote_commands = on")

    monkeypatch.setattr(
        asyncpg.Connection, "_process_log_message", lambda _, notice, __: sent.append(notice["M"])
    )
    adapt = citus.adapt_session
    monkeypatch.setattr(citus, "adapt_session", logging)
    db = world.stores.db = await type(world.db).connect(
        world.stores.settings.database_url, statement_seconds=30
    )

    async def shards(table, work):
        sent.clear()
        await work
        return len(set(re.findall(rf"\b{table}_\d+", " ".join(sent))))

    async def add_vote():
        async with db.transaction() as conn:
            await changes.add_votes(conn, [(*comment, 1, 0, 0)])

    try:
        overlays, scope = Overlays(world.stores), Scope([post.post_id], True)
        reached = {
            "post cards": await shards("posts", things.load(db, [post])),
            "comment bodies": await shards("comments", things.load(db, [comment] * 50)),
            "a comment's post": await shards("comment_posts", things.posts_of_comments(db, [comment.id])),
            "thread index": await shards("comments", threads.records_by_post(db, [comment])),
            "login": await shards("accounts", overlays.login((credential, scope))),
            "marks": await shards("votes", overlays.marks((author.id, scope))),
            "vote": await shards("votes", votes.cast(db, [(author.id, *post, -1, community.id, 0, 0)])),
            "totals": await shards("comments", add_vote()),
        }
        assert reached == dict.fromkeys(reached, 1)
        assert await shards("posts", db.fetch("SELECT id FROM posts WHERE author_id = 1")) > 1
    finally:
        db.close()
        world.stores.db = world.db


async def test_an_event_is_not_handed_out_while_a_node_has_yet_to_commit(cluster, stores):
    async def take():
        async with stores.db.transaction() as conn:
            return await outbox.take(conn, "search", range(PARTITIONS), [outbox.ORDINARY], 10)

    name = await stores.db.fetchval("SELECT current_database()")
    for node in cluster.nodes[1:]:
        async with stores.db.transaction() as conn:
            await emit(conn, CHANGED, [Ref(1)])
        slow = await asyncpg.connect(cluster.url(name, node))
        await slow.execute(f"BEGIN; PREPARE TRANSACTION 'citus_{name}'")
        try:
            taking = asyncio.create_task(take())
            done, _ = await asyncio.wait([taking], timeout=2)
        finally:
            await slow.execute(f"COMMIT PREPARED 'citus_{name}'")
            await slow.close()
        assert not done and len(await taking) == 1
