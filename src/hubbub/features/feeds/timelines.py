"""Lists of post ids in Valkey, newest first: a reader's inbox, and an author's own posts.

Each is one string of 8 bytes a post, a tenth of the memory of a sorted set. Its header holds the version
of the follows that it was built for, and while it is being built, its builder's token. It is made by its
first reader, and pushes reach only those that exist, so an inactive follower costs no write.
"""

import secrets
import struct
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from hubbub.features.feeds.pull import Pull, pull
from hubbub.features.listings.models import DAY
from hubbub.infra.batching import Batcher
from hubbub.infra.stores import Stores
from hubbub.infra.valkey import Command, Script

KEPT = 800
LIFE_SECONDS = 30 * DAY
# Longer than any timeline lives. Whatever is older than this was there when each of them was built.
OUTLIVED_SECONDS = LIFE_SECONDS + DAY
BUILD_SECONDS = 60
# Timelines of one group share a cluster slot, so that one call can write to many.
GROUPS = 17
KEYS_PER_CALL = 100
CALLS_PER_TRIP = 20

Kind = Literal["inbox", "posts"]

_HEADER = struct.Struct(">I4s")
_READY = bytes(4)

# Lua's numbers cannot hold an id, and its string order follows the locale, so ids compare as two halves.
# `ids` are newest first. Each copy of a list costs more than all the rest, so they go in with one.
_INSERT = f"""
    local function insert(list, ids)
        local pieces, done = {{}}, 0
        for start = 1, #ids, 8 do
            local high, low = struct.unpack('>I4I4', ids, start)
            local first, last = math.max(done / 8, 1), #list / 8
            local middle = first  -- New posts usually go on top.
            while first < last do
                local h, l = struct.unpack('>I4I4', list, middle * 8 + 1)
                if h > high or (h == high and l > low) then first = middle + 1 else last = middle end
                middle = math.floor((first + last) / 2)
            end
            local at, id = first * 8, string.sub(ids, start, start + 7)
            if first + #pieces <= {KEPT} and string.sub(list, at + 1, at + 8) ~= id then
                pieces[#pieces + 1], done = string.sub(list, done + 1, at) .. id, at
            end
        end
        return table.concat(pieces) .. string.sub(list, done + 1, ({KEPT} + 1 - #pieces) * 8)
    end
"""
# An empty argument drops its timeline.
_PUSH = Script(f"""{_INSERT}
    for i, key in ipairs(KEYS) do
        local list = redis.call('GET', key)
        if list and ARGV[i] == '' then
            redis.call('DEL', key)
        elseif list then
            redis.call('SET', key, insert(list, ARGV[i]), 'KEEPTTL')
        end
    end
""")
# Set before the rows are read, so that what is pushed meanwhile has a place to wait.
_MARK = Script(f"""
    local header = redis.call('GETRANGE', KEYS[1], 0, 7)
    if header ~= '' then
        local version, token = struct.unpack('>I4I4', header)
        local wanted = struct.unpack('>I4', ARGV[1])
        if version > wanted or (version == wanted and token == 0) then return end
    end
    redis.call('SET', KEYS[1], ARGV[1], 'EX', {BUILD_SECONDS})
""")
_FILL = Script(f"""{_INSERT}
    local marked = redis.call('GET', KEYS[1])
    if marked and string.sub(marked, 1, 8) == ARGV[1] then
        redis.call('SET', KEYS[1], insert(ARGV[2], string.sub(marked, 9)), 'EX', {LIFE_SECONDS})
    end
""")


class Timeline(NamedTuple):
    kind: Kind
    account_id: int
    author_ids: Sequence[int]
    version: int = 0


def posts_by(account_id: int) -> Timeline:
    return Timeline("posts", account_id, (account_id,))


async def push(stores: Stores, kind: Kind, post_ids: Mapping[int, Sequence[int]]) -> None:
    """Adds posts to each account's timeline, if it has one. No posts at all drops it."""
    generation = await stores.valkey.current_generation()
    groups: defaultdict[int, list[int]] = defaultdict(list)
    for account_id in post_ids:
        groups[account_id % GROUPS].append(account_id)
    calls = []
    for group in groups.values():
        for start in range(0, len(group), KEYS_PER_CALL):
            some = group[start : start + KEYS_PER_CALL]
            keys = [_key(generation, kind, account_id) for account_id in some]
            calls.append(
                _PUSH(keys, *(_pack(sorted({*post_ids[account_id]}, reverse=True)) for account_id in some))
            )
    for start in range(0, len(calls), CALLS_PER_TRIP):
        await stores.valkey.pipeline(calls[start : start + CALLS_PER_TRIP])


async def drop(stores: Stores, account_ids: Iterable[int]) -> None:
    """Drops both timelines of each account. Their next readers rebuild them."""
    nothing = dict.fromkeys(account_ids, ())
    await push(stores, "inbox", nothing)
    await push(stores, "posts", nothing)


async def stored(stores: Stores, wanted: Sequence[tuple[Timeline, int]]) -> list[Sequence[int] | None]:
    """Up to so many ids of each. None for one that is missing, unfinished, or older than its follows."""
    generation = await stores.valkey.generation()
    places: dict[tuple[Kind, int, int], int] = {}
    order = [places.setdefault((t.kind, t.account_id, count), len(places)) for t, count in wanted]
    replies = await stores.valkey.pipeline(
        [("GETRANGE", _key(generation, kind, id_), 0, 8 * count + 7) for kind, id_, count in places]
    )
    parsed = [_parse(reply) for reply in replies]
    return [
        parsed[place][1] if parsed[place][0] >= timeline.version else None
        for place, (timeline, _) in zip(order, wanted, strict=True)
    ]


class TimelineReader:
    """Reads in shared round trips. Rebuilds and pulls run one batch at a time, which throttles them."""

    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._read: Batcher[tuple[Sequence[Timeline], int], list[Sequence[int] | None]]
        self._read = Batcher(self._read_batch)
        self._rebuild: Batcher[Sequence[Timeline], list[list[int]]] = Batcher(self._rebuild_batch)
        self.pull: Batcher[Pull, list[int]] = Batcher(lambda asks: pull(stores.db, asks))

    async def read(self, timelines: Sequence[Timeline], count: int) -> list[Sequence[int]]:
        """The first `count` ids of each, in no particular order of lists. Raises ValkeyDown."""
        found = await self._read((timelines, count))
        lists = [ids for ids in found if ids is not None]
        if len(lists) < len(found):
            missing = [timeline for timeline, ids in zip(timelines, found, strict=True) if ids is None]
            lists += [ids[:count] for ids in await self._rebuild(missing)]
        return lists

    async def _read_batch(
        self, asks: list[tuple[Sequence[Timeline], int]]
    ) -> list[list[Sequence[int] | None]]:
        found = iter(await stored(self._stores, [(t, count) for timelines, count in asks for t in timelines]))
        return [[next(found) for _ in timelines] for timelines, _ in asks]

    async def _rebuild_batch(self, asks: list[Sequence[Timeline]]) -> list[list[list[int]]]:
        valkey = self._stores.valkey
        distinct = {(t.kind, t.account_id, t.version): t for timelines in asks for t in timelines}
        generation, token = await valkey.generation(), b"\x01" + secrets.token_bytes(3)
        marks = [
            ([_key(generation, kind, account_id)], _HEADER.pack(version, token))
            for kind, account_id, version in distinct
        ]
        await valkey.pipeline([_MARK(*mark) for mark in marks])
        pulled = await pull(self._stores.db, [Pull(t.author_ids, KEPT) for t in distinct.values()])
        fills: list[Command] = [
            _FILL(*mark, _HEADER.pack(timeline.version, _READY) + _pack(ids))
            for mark, timeline, ids in zip(marks, distinct.values(), pulled, strict=True)
        ]
        await valkey.pipeline(fills)
        found = dict(zip(distinct, pulled, strict=True))
        return [[found[t.kind, t.account_id, t.version] for t in timelines] for timelines in asks]


def _key(generation: str, kind: Kind, account_id: int) -> str:
    return f"{generation}:{kind}:{{{account_id % GROUPS}}}{account_id}"


def _pack(ids: Sequence[int]) -> bytes:
    return struct.pack(f">{len(ids)}q", *ids)


def _parse(reply: bytes) -> tuple[int, Sequence[int]]:
    """Its version and ids. The version is -1 unless it is ready."""
    if reply[4:8] != _READY:
        return -1, ()
    return int.from_bytes(reply[:4]), struct.unpack_from(f">{len(reply) // 8 - 1}q", reply, 8)
