"""SQL for uploads. Nothing here authorises.

A row is there before its files and goes after them, so that no crash leaves a file that nothing knows of.
"""

from collections.abc import Collection
from datetime import datetime

from hubbub.features.media import quotas
from hubbub.features.media.formats import Converted
from hubbub.features.media.models import Media, Purpose
from hubbub.infra.postgres import Connection, Sql

_MEDIA = "id, owner_id, content_type, width, height, purpose, used_by"
_LIVE = "(expires_at IS NULL OR expires_at > now())"


async def ready(sql: Sql, ids: Collection[int]) -> dict[int, Media]:
    rows = await sql.fetch(
        f"SELECT {_MEDIA} FROM media WHERE id = ANY ($1::bigint[]) AND state = 'ready' AND {_LIVE}", ids
    )
    return {row[0]: Media(*row) for row in rows}


async def of_account(sql: Sql, owner_id: int) -> list[Media]:
    rows = await sql.fetch(
        f"SELECT {_MEDIA} FROM media WHERE owner_id = $1 AND state = 'ready' AND {_LIVE} ORDER BY id",
        owner_id,
    )
    return [Media(*row) for row in rows]


async def count_unused(sql: Sql, owner_id: int) -> int:
    return int(
        await sql.fetchval("SELECT count(*) FROM media WHERE owner_id = $1 AND expires_at > now()", owner_id)
    )


async def insert(sql: Sql, media_id: int, owner_id: int, size: int, secret: str, seconds: float) -> None:
    await sql.execute(
        """
        INSERT INTO media (id, owner_id, bytes, secret, state, expires_at)
        VALUES ($1, $2, $3, $4, 'awaited', now() + make_interval(secs => $5))
        """,
        media_id,
        owner_id,
        size,
        secret,
        seconds,
    )


async def await_in_bucket(conn: Connection, media_id: int, seconds: float) -> None:
    """Its file takes up room before the site sees it, so it is charged from now. That also marks it."""
    rows = await conn.fetch(
        """
        UPDATE media SET charged = true, expires_at = now() + make_interval(secs => $2)
        WHERE id = $1 RETURNING owner_id, bytes
        """,
        media_id,
        seconds,
    )
    await quotas.add(conn, [(owner_id, size) for owner_id, size in rows])


async def unfinished(sql: Sql, ids: Collection[int], owner_id: int = 0) -> dict[int, str]:
    """The states of those that are awaited in the bucket or being received. Owner 0 stands for any."""
    rows = await sql.fetch(
        f"""
        SELECT id, state FROM media WHERE id = ANY ($1::bigint[]) AND $2::bigint IN (0, owner_id)
        AND state IN ('awaited', 'receiving') AND charged AND {_LIVE}
        """,
        ids,
        owner_id,
    )
    return {row[0]: row[1] for row in rows}


async def begin_collecting(sql: Sql, media_id: int, seconds: float) -> int | None:
    """The announced size of a file in the bucket. Only one caller at a time gets it."""
    size: int | None = await sql.fetchval(
        f"""
        UPDATE media SET state = 'receiving', expires_at = now() + make_interval(secs => $2)
        WHERE id = $1 AND state = 'awaited' AND {_LIVE} RETURNING bytes
        """,
        media_id,
        seconds,
    )
    return size


async def put_back(sql: Sql, media_id: int, announced_at: datetime, seconds: float) -> None:
    await sql.execute(
        """
        UPDATE media SET state = 'awaited', expires_at = $2::timestamptz + make_interval(secs => $3)
        WHERE id = $1 AND state = 'receiving'
        """,
        media_id,
        announced_at,
        seconds,
    )


async def secret_of(sql: Sql, media_id: int) -> str | None:
    secret: str | None = await sql.fetchval(f"SELECT secret FROM media WHERE id = $1 AND {_LIVE}", media_id)
    return secret


async def begin_receiving(conn: Connection, media_id: int, seconds: float) -> tuple[int, int] | None:
    """Charges the announced size, and returns the owner and that size. Only one caller ever gets them."""
    row = await conn.fetchrow(
        f"""
        UPDATE media SET state = 'receiving', charged = true, expires_at = now() + make_interval(secs => $2)
        WHERE id = $1 AND state = 'awaited' AND NOT charged AND {_LIVE} RETURNING owner_id, bytes
        """,
        media_id,
        seconds,
    )
    if row is None:
        return None
    await quotas.add(conn, [(row[0], row[1])])
    return row[0], row[1]


async def finish(conn: Connection, media_id: int, full: Converted, size: int, seconds: float) -> Media | None:
    """Charges the stored size in place of the announced one. None if it was discarded meanwhile."""
    row = await conn.fetchrow(
        f"""
        UPDATE media SET state = 'ready', content_type = $2, width = $3, height = $4, bytes = $5,
            expires_at = now() + make_interval(secs => $6)
        WHERE id = $1 AND state = 'receiving' AND {_LIVE} RETURNING new.bytes - old.bytes, {_MEDIA}
        """,
        media_id,
        *full,
        size,
        seconds,
    )
    if row is None:
        return None
    media = Media(*row[1:])
    await quotas.add(conn, [(media.owner_id, row[0])])
    return media


async def put_to_use(
    conn: Connection, ids: Collection[int], owner_id: int, purpose: Purpose, used_by: int
) -> dict[int, Media]:
    """Returns those that were the owner's, ready and unused."""
    rows = await conn.fetch(
        f"""
        UPDATE media SET purpose = $3, used_by = $4, expires_at = NULL
        WHERE id = ANY ($1::bigint[]) AND owner_id = $2 AND state = 'ready' AND expires_at > now()
        RETURNING {_MEDIA}
        """,
        ids,
        owner_id,
        purpose,
        used_by,
    )
    return {row[0]: Media(*row) for row in rows}


async def discard(conn: Connection, ids: Collection[int]) -> list[int]:
    return await _discard(conn, "id = ANY ($1::bigint[])", ids)


async def discard_used_by(conn: Connection, users: Collection[int], *, but: int = 0) -> list[int]:
    return await _discard(conn, "used_by = ANY ($1::bigint[]) AND id <> $2", users, but)


async def discard_owned(conn: Connection, owner_id: int, *, keeping: Collection[Purpose]) -> list[int]:
    return await _discard(
        conn, "owner_id = $1 AND coalesce(purpose, '') <> ALL ($2::text[])", owner_id, keeping
    )


async def discard_expired(conn: Connection, limit: int) -> list[int]:
    """Those discarded before come again, until they are forgotten."""
    return await _discard(
        conn,
        "expires_at <= now() AND id IN (SELECT id FROM media WHERE expires_at <= now() LIMIT $1)",
        limit,
    )


async def forget(sql: Sql, ids: Collection[int]) -> None:
    await sql.execute("DELETE FROM media WHERE id = ANY ($1::bigint[]) AND state = 'discarded'", ids)


async def _discard(conn: Connection, where: str, *args: object) -> list[int]:
    """From the commit on they are neither served nor counted. Their files are yet to be erased."""
    rows = await conn.fetch(
        f"""
        UPDATE media SET state = 'discarded', charged = false, expires_at = now()
        WHERE {where} RETURNING id, owner_id, bytes, old.charged
        """,
        *args,
    )
    await quotas.add(conn, [(owner_id, -size) for _, owner_id, size, charged in rows if charged])
    return [row[0] for row in rows]
