"""Affinity: a decaying tally of what each member reads, by community and by author.

Signals add up in each process's memory and are flushed a few hundred accounts at a time, so the cost of
writing them is capped however busy the site is. A crash loses those not yet flushed, which only rank.
"""

import heapq
import time
from collections.abc import Collection, Sequence
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from hubbub.core.attrs import to_json
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.listings.models import DAY
from hubbub.infra.batching import Batcher
from hubbub.infra.postgres import Connection, Sql, columns
from hubbub.infra.stores import Stores

VIEW = 1.0
CLICK = 2.0
UPVOTE = 2.0
COMMENT = 4.0
HALF_LIFE_SECONDS = 14 * DAY
MAX_TARGETS = 80
MAX_SEEN = 300

FLUSH_SECONDS = 2.0
FLUSH_ACCOUNTS = 250
# Past these, signals are passed over until a flush makes room. A sample ranks about as well.
MAX_WAITING_ACCOUNTS = 5000
MAX_WAITING_SIGNALS = 100

# (post that was seen or 0, community, author or 0, weight)
Signal = tuple[int, int, int, float]


class History(NamedTuple):
    """Targets are communities' ids and authors' negated ids."""

    updated_at: float = 0.0
    reset_at: float = 0.0
    version: int = 0
    targets: Sequence[int] = ()
    tallies: Sequence[float] = ()
    seen: Sequence[int] = ()  # Oldest first.

    def tallies_at(self, now: float) -> dict[int, float]:
        decay: float = 0.5 ** (max(now - self.updated_at, 0) / HALF_LIFE_SECONDS)
        return {target: tally * decay for target, tally in zip(self.targets, self.tallies, strict=True)}

    def plus(self, signals: Collection[Signal], now: float) -> "History":
        tallies = self.tallies_at(now)
        for _, community_id, author_id, weight in signals:
            # A profile is not a community to draw posts from.
            for target in (community_id if community_id != author_id else 0, -author_id):
                if target and weight:
                    tallies[target] = tallies.get(target, 0) + weight
        top = heapq.nlargest(MAX_TARGETS, tallies.items(), key=itemgetter(1))
        seen = list(dict.fromkeys([*self.seen, *(signal[0] for signal in signals if signal[0])]))
        return History(
            now,
            self.reset_at,
            self.version + 1,
            [target for target, _ in top],
            [round(tally, 5) for _, tally in top],
            seen[-MAX_SEEN:],
        )


NO_HISTORY = History()


class Affinities:
    def __init__(self, stores: Stores) -> None:
        self._db = stores.db
        # When each account's first signal came, and its signals. Reloading a page repeats one, to no effect.
        self._waiting: dict[int, tuple[float, dict[Signal, None]]] = {}
        self.history_of: Batcher[int, History] = Batcher(self._read_batch)
        stores.every(FLUSH_SECONDS, self.flush)

    def note(self, account_id: int, signal: Signal) -> None:
        waiting = self._waiting.get(account_id)
        if waiting is None:
            if len(self._waiting) < MAX_WAITING_ACCOUNTS:
                self._waiting[account_id] = (time.time(), {signal: None})
        elif len(waiting[1]) < MAX_WAITING_SIGNALS:
            waiting[1][signal] = None

    async def flush(self) -> None:
        """Writes the accounts that have waited longest."""
        taken = {id_: self._waiting.pop(id_) for id_ in list(islice(self._waiting, FLUSH_ACCOUNTS))}
        if not taken:
            return
        async with self._db.connection() as conn:
            # Read first: whoever opts out after this raises the version, and so voids the write.
            histories = await load(conn, list(taken))
            owners = await accounts.by_ids(conn, list(taken))
            now = time.time()
            updated = {
                id_: histories[id_].plus(signals, now)
                for id_, (since, signals) in taken.items()
                if id_ in owners and owners[id_].attrs.personalised and since > histories[id_].reset_at
            }
            written = await _save(conn, updated)
        for id_ in updated.keys() - written:  # Another process wrote first.
            since, signals = taken[id_]
            self._waiting[id_] = (since, signals | self._waiting.get(id_, (0, {}))[1])

    async def _read_batch(self, account_ids: list[int]) -> list[History]:
        found = await load(self._db, account_ids)
        return [found[id_] for id_ in account_ids]


async def load(sql: Sql, account_ids: Collection[int]) -> dict[int, History]:
    rows = await sql.fetch(
        f"SELECT account_id, {', '.join(History._fields)} FROM affinities WHERE account_id = ANY ($1::bigint[])",
        account_ids,
    )
    return dict.fromkeys(account_ids, NO_HISTORY) | {row[0]: History(*row[1:]) for row in rows}


async def reset(stores: Stores, viewer: Viewer, *, personalised: bool | None = None) -> None:
    """Erases the viewer's history, with what other processes have yet to flush, and may turn it on or off."""
    async with stores.db.transaction() as conn:
        await conn.execute(
            """
            INSERT INTO affinities AS a (account_id, updated_at, reset_at) VALUES ($1, $2, $2)
            ON CONFLICT (account_id) DO UPDATE SET updated_at = $2, reset_at = $2, version = a.version + 1,
                targets = '{}', tallies = '{}', seen = '{}'
            """,
            viewer.id,
            time.time(),
        )
        if personalised is not None:
            await accounts.update_attrs(conn, viewer.id, personalised=personalised)


async def set_personalised(stores: Stores, viewer: Viewer, personalised: bool) -> None:
    if personalised != viewer.attrs.personalised:
        await reset(stores, viewer, personalised=personalised)


async def forget(conn: Connection, account_ids: Collection[int]) -> None:
    await conn.execute("DELETE FROM affinities WHERE account_id = ANY ($1::bigint[])", account_ids)


async def _save(conn: Connection, histories: dict[int, History]) -> set[int]:
    """Returns the accounts whose row had not changed since it was read."""
    if not histories:
        return set()
    # Arrays of different sizes cannot nest, so each travels as an array literal.
    rows = [
        (id_, h.updated_at, h.version, *(f"{{{to_json(a)[1:-1]}}}" for a in (h.targets, h.tallies, h.seen)))
        for id_, h in sorted(histories.items())
    ]
    written = await conn.fetch(
        """
        INSERT INTO affinities AS a (account_id, updated_at, version, targets, tallies, seen)
        SELECT id, updated_at, version, targets::bigint[], tallies::real[], seen::bigint[]
        FROM unnest($1::bigint[], $2::float8[], $3::int[], $4::text[], $5::text[], $6::text[])
            AS given (id, updated_at, version, targets, tallies, seen)
        ON CONFLICT (account_id) DO UPDATE SET updated_at = excluded.updated_at, version = excluded.version,
            targets = excluded.targets, tallies = excluded.tallies, seen = excluded.seen
        WHERE a.version = excluded.version - 1
        RETURNING account_id
        """,
        *columns(rows),
    )
    return {row[0] for row in written}
