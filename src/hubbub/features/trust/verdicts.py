"""Flags on voters. Raising or clearing one sends each of the account's votes back to the counter."""

from collections.abc import Collection, Mapping
from datetime import timedelta

from hubbub.features.votes.store import REVIEWED
from hubbub.infra.events import Batch, emit
from hubbub.infra.postgres import Connection

# (account, post, comment): review the account's votes after this one.
JUDGED = "voter_judged"

# The checks void the votes that gave an account away, and those that it casts for a while afterwards.
REACHES_BACK = timedelta(days=1)
LASTS = timedelta(days=7)
VOTES_A_STEP = 2000


async def flag(conn: Connection, suspects: Mapping[int, Collection[str]]) -> None:
    """Records the checks' findings: each account with the signals that it showed."""
    # Citus allows no now() after ON CONFLICT, so the time travels as the new row's `trusted_until`.
    rows = await conn.fetch(
        """
        INSERT INTO voter_flags AS f (account_id, by_admin, since, until, trusted_until, signals)
        SELECT account_id, false, now() - $3::interval, now() + $4::interval, now(),
            string_to_array(signals, ',')
        FROM unnest($1::bigint[], $2::text[]) AS suspect (account_id, signals)
        ON CONFLICT (account_id, by_admin) DO UPDATE
        SET since = CASE WHEN f.until < excluded.since THEN excluded.since ELSE f.since END,
            until = excluded.until, signals = excluded.signals
        WHERE greatest(f.until, f.trusted_until) < excluded.trusted_until
        RETURNING account_id
        """,
        list(suspects),
        [",".join(sorted(signals)) for signals in suspects.values()],
        REACHES_BACK,
        LASTS,
    )
    await emit(conn, JUDGED, [(account_id, 0, 0) for (account_id,) in rows])


async def clear(conn: Connection, account_id: int) -> None:
    """Takes back the checks' finding, and keeps them from making it again for a while."""
    await conn.execute(
        """
        UPDATE voter_flags SET until = '-infinity', trusted_until = now() + $2::interval
        WHERE account_id = $1 AND NOT by_admin
        """,
        account_id,
        LASTS,
    )
    await emit(conn, JUDGED, [(account_id, 0, 0)])


async def void_account(conn: Connection, account_id: int, voided: bool) -> None:
    """An admin's word: voids all of an account's votes, or restores them. Scores follow in the background."""
    await conn.execute(
        """
        INSERT INTO voter_flags (account_id, by_admin, since, until) VALUES ($1, true, '-infinity', 'infinity')
        ON CONFLICT DO NOTHING
        """
        if voided
        else "DELETE FROM voter_flags WHERE account_id = $1 AND by_admin",
        account_id,
    )
    await emit(conn, JUDGED, [(account_id, 0, 0)])


async def send_votes_to_review(batch: Batch) -> None:
    """In steps, so that an account with very many votes holds nothing up."""
    for account_id, *after in {tuple(event) for event in batch.of(JUDGED)}:
        rows = await batch.conn.fetch(
            """
            SELECT post_id, comment_id FROM votes WHERE account_id = $1 AND (post_id, comment_id) > ($2, $3)
            ORDER BY post_id, comment_id LIMIT $4
            """,
            account_id,
            *after,
            VOTES_A_STEP,
        )
        await emit(batch.conn, REVIEWED, [(*row, account_id) for row in rows])
        if len(rows) == VOTES_A_STEP:
            await emit(batch.conn, JUDGED, [(account_id, *rows[-1])])
