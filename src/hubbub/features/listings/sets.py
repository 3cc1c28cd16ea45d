"""Listings in Valkey. A set is made by its first reader, and from then on kept up to date by the worker."""

import math
import secrets
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple, cast

import msgspec

from hubbub.core.ids import TIME_SHIFT
from hubbub.features.listings import scripts, source
from hubbub.features.listings.models import (
    DAY,
    KEPT,
    ORDERS,
    SORTS,
    Entry,
    Order,
    Owner,
    OwnerKind,
    Position,
    entry_for,
)
from hubbub.features.listings.source import Placement
from hubbub.infra.events import partition_of
from hubbub.infra.stores import Stores
from hubbub.infra.valkey import Command, WrongType

BUILD_SECONDS = 120
LONGEST_LIFE = DAY
# A windowed set is made anew this many times a window, which clears out what has aged.
LIVES_PER_WINDOW = 12

Stamp = tuple[str, bytes]

_ORDERS_BY_NAME = {order.name: order for order in ORDERS}


class Listing(NamedTuple):
    entries: list[Entry]
    is_whole: bool  # Whether nothing ranks below the last entry.


class Stored(NamedTuple):
    entries: list[Entry]
    floor: Position  # Whatever comes before it belongs in the set.


def key_of(generation: str, owner: Owner, order: Order) -> str:
    return f"{_owner_key(generation, owner)}:{order.name}"


def named(name: str) -> tuple[Owner, Order] | None:
    """The listing whose key ends in `name`, as in "{all:}:hot:0". None for the keys that are no sets."""
    owner, _, order = name.removeprefix("{").partition("}:")
    return (_owner_named(owner), _ORDERS_BY_NAME[order]) if order in _ORDERS_BY_NAME else None


async def stored(stores: Stores, owner: Owner, order: Order) -> Stored | None:
    """A whole set, to be checked. Raises ValueError, saying what is wrong, if the worker cannot keep it."""
    key = key_of(await stores.valkey.generation(), owner, order)
    try:
        reply, registered = await stores.valkey.pipeline(
            [("ZREVRANGE", key, 0, -1, "WITHSCORES"), ("ZSCORE", await _registry(stores), owner.name)]
        )
        if not reply:
            return None
        entries = _parse(reply, order).entries
        floor = (-float(reply[-1]), -int(reply[-2][:-1][:16] or b"0", 16))
    except (WrongType, ValueError):
        raise ValueError("is damaged") from None
    if not reply[-2].endswith(b"!"):
        raise ValueError("has lost its floor")
    if registered is None:
        raise ValueError("is unknown to the worker")
    return Stored(entries, floor)


async def drop(stores: Stores, owner: Owner, order: Order) -> None:
    """A rebuild of it that is under way is not stored either."""
    generation = await stores.valkey.generation()
    key = key_of(generation, owner, order)
    await stores.valkey.pipeline([("UNLINK", key, f"{key}:build"), *_restamp(generation, owner)])


async def forget(stores: Stores, owner: Owner) -> None:
    """Leaves no trace of an owner. The registry goes first, so that no set can outlive its entry there."""
    await stores.valkey.call(("ZREM", await _registry(stores), owner.name))
    for order in ORDERS:
        await drop(stores, owner, order)
    await stores.valkey.call(("UNLINK", _owner_key(await stores.valkey.generation(), owner)))


async def read(stores: Stores, wanted: Sequence[tuple[Owner, Order, int]]) -> list[Listing | None]:
    """Up to so many entries of each listing, less those that have aged out. None for one that is missing."""
    generation = await stores.valkey.generation()
    replies = await stores.valkey.pipeline(
        [
            ("ZREVRANGE", key_of(generation, owner, order), 0, count, "WITHSCORES")
            for owner, order, count in wanted
        ]
    )
    return [
        _parse(reply, order) if reply else None for reply, (_, order, _) in zip(replies, wanted, strict=True)
    ]


async def stamps(stores: Stores, owners: Sequence[Owner]) -> list[Stamp | None]:
    """For each owner with sets, a value that changes whenever one of them does. It costs little to read."""
    generation = await stores.valkey.generation()
    replies = await stores.valkey.pipeline(
        [("HGET", _owner_key(generation, owner), scripts.CHANGES) for owner in owners]
    )
    return [reply and (generation, reply) for reply in replies]


def _restamp(generation: str, owner: Owner) -> list[Command]:
    """By a random step, so that a stamp which was lost does not come round again."""
    key = _owner_key(generation, owner)
    return [("HINCRBY", key, scripts.CHANGES, 1 + secrets.randbits(32)), ("EXPIRE", key, LONGEST_LIFE)]


async def rebuild(stores: Stores, owner: Owner, order: Order) -> Listing:
    """Reads a listing from the rows and stores it, losing no change that is made meanwhile."""
    valkey = stores.valkey
    generation = await valkey.generation()
    key = key_of(generation, owner, order)
    token = secrets.token_hex(8)
    life = min(order.seconds // LIVES_PER_WINDOW, LONGEST_LIFE) if order.seconds else LONGEST_LIFE
    is_mine, *_ = await valkey.pipeline(
        [
            scripts.MARK([f"{key}:build"], token, BUILD_SECONDS),
            ("ZADD", await _registry(stores), "GT", time.time() + 2 * LONGEST_LIFE, owner.name),
            *_restamp(generation, owner),
        ]
    )
    try:
        entries = await stores.replica.read(lambda db: source.top(db, owner, order))
    except Exception:
        # Left behind, the mark would send every reader to the rows until it expired.
        if is_mine:
            await valkey.call(("UNLINK", f"{key}:build"))
        raise
    if is_mine:
        members: list[object] = ["-inf", "!"]
        if len(entries) > KEPT:
            members = [-entries[KEPT][0], _member(entries[KEPT][2]) + "!"]
        for negated_key, _, ref in entries[:KEPT]:
            members += (-negated_key, _member(ref))
        await valkey.call(scripts.SWAP([key, f"{key}:build"], token, life, msgspec.json.encode(members)))
    return Listing(entries[:KEPT], len(entries) <= KEPT)


async def update(stores: Stores, placements: Sequence[Placement], stamp: int) -> None:
    """Writes items to the sets that exist. `stamp` is the number of the transaction that read them."""
    by_owner: defaultdict[Owner, list[tuple[Placement, bool]]] = defaultdict(list)
    for placement in placements:
        for owner, belongs in placement.owners:
            by_owner[owner].append((placement, belongs))
    if not by_owner:
        return
    generation = await stores.valkey.current_generation()
    orders = msgspec.json.encode(
        [(o.name, 5 + SORTS.index(o.sort), o.oldest_id >> TIME_SHIFT) for o in ORDERS]
    )
    commands = [
        scripts.UPDATE([_owner_key(generation, owner)], stamp, orders, _items(by_owner[owner]))
        for owner in await those_with_sets(stores, by_owner)
    ]
    if commands:
        await stores.valkey.pipeline(commands)


async def those_with_sets(stores: Stores, owners: Collection[Owner]) -> list[Owner]:
    if not owners:
        return []
    registered = await stores.valkey.call(("ZMSCORE", await _registry(stores), *(o.name for o in owners)))
    return [owner for owner, has_sets in zip(owners, registered, strict=True) if has_sets]


async def forget_idle_owners(stores: Stores) -> None:
    await stores.valkey.call(("ZREMRANGEBYSCORE", await _registry(stores), "-inf", time.time()))


async def _registry(stores: Stores) -> str:
    """Owners that have sets. Most authors and domains have none, and cost the worker only this look-up."""
    return f"{await stores.valkey.site_prefix()}:listing-owners"


def _owner_named(name: str) -> Owner:
    kind, key = name.split(":", 1)
    return Owner(cast("OwnerKind", kind), key if kind in ("all", "domain") else int(key))


def _owner_key(generation: str, owner: Owner) -> str:
    return f"{generation}:listing:{{{owner.name}}}"


def _member(ref: tuple[int, int]) -> str:
    return f"{ref[1]:016x}{ref[0]:x}" if ref[1] else f"{ref[0]:016x}"


def _items(items: list[tuple[Placement, bool]]) -> bytes:
    return msgspec.json.encode(
        [
            (_member(ref), partition_of(ref[0]), belongs, (ref[1] or ref[0]) >> TIME_SHIFT, *keys)
            for (ref, _, _, keys, _), belongs in items
        ]
    )


def _parse(reply: list[bytes], order: Order) -> Listing:
    # The last member read is either the floor or one more than was asked for.
    *members, last = reply[::2]
    entries = [
        entry_for(float(key), int(member, 16), 0)
        if len(member) == 16
        else entry_for(float(key), int(member[16:], 16), int(member[:16], 16))
        for member, key in zip(members, reply[1::2], strict=False)
    ]
    if oldest_id := order.oldest_id:
        entries = [entry for entry in entries if -entry[1] >= oldest_id]
    return Listing(entries, last == b"!" and float(reply[-1]) == -math.inf)
