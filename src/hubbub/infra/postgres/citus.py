"""Spreads a site over the nodes of a Citus cluster."""

from collections.abc import Collection
from pathlib import Path

from hubbub.infra.postgres.placement import EVERYWHERE, SHARD_KEYS
from hubbub.infra.postgres.scripts import Session, run_script

_ADDITIONS = Path(__file__).with_name("citus.sql")
_INSTALLED = "FROM pg_extension WHERE extname = 'citus'"
IS_INSTALLED = f"SELECT true {_INSTALLED}"
# A session's settings stay on the coordinator, so the nodes take these from the role.
_NODE_SETTINGS = {"enable_seqscan": "off", "random_page_cost": "1.1", "jit": "off"}


async def adapt_session(connection: Session) -> None:
    """Citus chooses shards from a statement's values, so it cannot always use a generic plan.

    Left alone, it would also run updates that span shards one at a time, where locks on rows are enough,
    and hide shards from the catalog, which makes each of asyncpg's look-ups of a type take half a second.
    """
    await connection.execute(
        f"""
        SELECT set_config('plan_cache_mode', 'auto', false),
            set_config('citus.all_modifications_commutative', 'on', false),
            set_config('citus.override_table_visibility', 'off', false)
        {_INSTALLED}
        """
    )


async def use_one_connection_a_node(connection: Session) -> None:
    """Lets the open transaction change both functions and distributed tables."""
    await connection.execute(
        f"SELECT set_config('citus.multi_shard_modify_mode', 'sequential', true) {_INSTALLED}"
    )


async def is_installed(connection: Session) -> bool:
    return bool(await connection.fetchval(IS_INSTALLED))


async def distribute(connection: Session, functions: Collection[str]) -> None:
    """Does what remains to be done for a fully migrated Citus database."""
    await place_tables(connection)
    for (function,) in await connection.fetch(
        """
        SELECT oid::regprocedure::text FROM pg_proc
        WHERE proname = ANY ($1::text[]) AND pronamespace = current_schema()::regnamespace
            AND oid NOT IN (SELECT objid FROM pg_dist_object WHERE classid = 'pg_proc'::regclass)
        """,
        functions,
    ):
        await connection.execute("SELECT create_distributed_function($1::text::regprocedure)", function)
    if not await connection.fetchval(
        "SELECT true FROM pg_trigger WHERE tgrelid = 'outbox'::regclass AND tgname = 'await_commits'"
    ):
        async with connection.transaction():
            await use_one_connection_a_node(connection)
            role = await connection.fetchval(
                "SELECT format('%I IN DATABASE %I', current_user, current_database())"
            )
            for name, value in _NODE_SETTINGS.items():
                await connection.execute(f"ALTER ROLE {role} SET {name} = '{value}'")
            await run_script(connection, _ADDITIONS)


async def place_tables(connection: Session) -> None:
    """Moves each table that exists and is not yet in its place, with its rows, in a transaction of its own."""
    if not await is_installed(connection):
        return
    rows = await connection.fetch(
        """
        SELECT name FROM unnest($1::text[]) AS name
        WHERE to_regclass(name) IS NOT NULL
            AND NOT EXISTS (SELECT FROM pg_dist_partition WHERE logicalrelid = to_regclass(name))
        """,
        [*SHARD_KEYS, *EVERYWHERE],
    )
    for (table,) in rows:
        async with connection.transaction():
            if key := SHARD_KEYS.get(table):
                await connection.execute(
                    "SELECT create_distributed_table($1::text::regclass, $2)", table, key
                )
            else:
                await connection.execute("SELECT create_reference_table($1::text::regclass)", table)
            # The coordinator's old copy would keep text that its author later erases.
            await connection.execute(
                "SELECT truncate_local_data_after_distributing_table($1::text::regclass)", table
            )
