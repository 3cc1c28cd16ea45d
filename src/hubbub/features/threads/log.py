"""A thread's index in Valkey: one string, of a header and then records.

The worker appends the records that changed, and each web process reads only what was appended since its
last look, so neither pays for the size of the thread. Records carry versions and their order does not
matter. A rebuild therefore cannot race with events: it creates the log, reads the rows, and appends them.
"""

import secrets
from collections.abc import Collection, Iterable, Mapping
from itertools import compress
from typing import Any, NamedTuple

from hubbub.features.threads.nodes import RECORD
from hubbub.infra.batching import Batcher
from hubbub.infra.stores import Stores
from hubbub.infra.valkey import Command, Script, WrongType

TOKEN_BYTES = 12
# The token tells one log from its successor. Then comes the size of the rebuild, or dashes while it runs.
HEADER_BYTES = TOKEN_BYTES + 12
BUILD_SECONDS = 120
LIFE_SECONDS = 86_400
# A log that has outgrown its thread by this much is dropped, and its next reader builds a compact one.
GROWTH_FACTOR = 4
GROWTH_BYTES = 256 << 10

_TAIL = Script(f"""
if redis.call('EXISTS', KEYS[1]) == 0 then
    redis.call('SET', KEYS[1], ARGV[3] .. string.rep('-', {HEADER_BYTES - TOKEN_BYTES}), 'EX', {BUILD_SECONDS})
end
local header = redis.call('GETRANGE', KEYS[1], 0, {HEADER_BYTES - 1})
local offset = string.sub(header, 1, {TOKEN_BYTES}) == ARGV[1] and ARGV[2] or {HEADER_BYTES}
return {{header, redis.call('GETRANGE', KEYS[1], offset, -1)}}
""")
_FILL = Script(f"""
if redis.call('GETRANGE', KEYS[1], 0, {TOKEN_BYTES - 1}) ~= ARGV[1] then return 0 end
redis.call('SETRANGE', KEYS[1], {TOKEN_BYTES}, string.format('%0{HEADER_BYTES - TOKEN_BYTES}d', #ARGV[2]))
redis.call('EXPIRE', KEYS[1], {LIFE_SECONDS})
return redis.call('APPEND', KEYS[1], ARGV[2])
""")
_APPEND = Script(f"""
if redis.call('EXISTS', KEYS[1]) == 0 then return end
local size = redis.call('APPEND', KEYS[1], ARGV[1])
local built = tonumber(redis.call('GETRANGE', KEYS[1], {TOKEN_BYTES}, {HEADER_BYTES - 1}))
if built and size > built * {GROWTH_FACTOR} + {GROWTH_BYTES} then redis.call('DEL', KEYS[1]) end
""")


class Bookmark(NamedTuple):
    token: bytes = b""
    offset: int = 0


class Tail(NamedTuple):
    records: bytes
    bookmark: Bookmark
    # Whether the records go on from the given bookmark, rather than start from the beginning.
    continues: bool
    is_filled: bool
    is_new: bool  # This call created the log, and should fill it.


def key_of(generation: str, post_id: int) -> str:
    return f"{generation}:thread:{post_id}"


def _readers_calls(stores: Stores) -> Batcher[Command, Any]:
    """Concurrent readers of different threads share a round trip."""

    async def send(commands: list[Command]) -> list[Any]:
        try:
            return await stores.valkey.pipeline(commands)
        except WrongType as error:  # A damaged log fails its own reader alone.
            return [error] if len(commands) == 1 else [reply for c in commands for reply in await send([c])]

    return Batcher(send)


async def tail(stores: Stores, post_id: int, since: Bookmark) -> Tail:
    offered = secrets.token_hex(TOKEN_BYTES // 2).encode()
    key = key_of(await stores.valkey.generation(), post_id)
    header, records = await stores.part(_readers_calls)(_TAIL([key], *since, offered))
    token = header[:TOKEN_BYTES]
    continues = token == since.token
    offset = (since.offset if continues else HEADER_BYTES) + len(records)
    return Tail(records, Bookmark(token, offset), continues, not header.endswith(b"-"), token == offered)


async def stored(stores: Stores, post_id: int) -> bytes | None:
    """The records of a filled log, to be checked. Raises ValueError if they cannot be read."""
    try:
        log: bytes | None = await stores.valkey.call(
            ("GET", key_of(await stores.valkey.generation(), post_id))
        )
    except WrongType:
        raise ValueError("is damaged") from None
    if log and (len(log) < HEADER_BYTES or (len(log) - HEADER_BYTES) % RECORD.size):
        raise ValueError("is damaged")
    return log[HEADER_BYTES:] if log and not log[:HEADER_BYTES].endswith(b"-") else None


async def fill(stores: Stores, post_id: int, bookmark: Bookmark, records: bytes) -> Bookmark:
    """Returns the bookmark, moved past these records if nothing came between."""
    key = key_of(await stores.valkey.generation(), post_id)
    size = await stores.part(_readers_calls)(_FILL([key], bookmark.token, records))
    return Bookmark(bookmark.token, size) if size == bookmark.offset + len(records) else bookmark


async def those_kept(stores: Stores, post_ids: Collection[int]) -> set[int]:
    """The posts that have a log. One made after this will be filled from rows that are read after this."""
    if not post_ids:
        return set()
    generation = await stores.valkey.current_generation()
    exist = await stores.valkey.pipeline([("EXISTS", key_of(generation, post_id)) for post_id in post_ids])
    return set(compress(post_ids, exist))


async def update(stores: Stores, records: Mapping[int, bytes], dropped: Iterable[int] = ()) -> None:
    """Appends to the logs that exist, by post, and drops others. Making a missing one would look whole."""
    generation = await stores.valkey.current_generation()
    await stores.valkey.pipeline(
        [_APPEND([key_of(generation, post_id)], of_post) for post_id, of_post in records.items()]
        + [("UNLINK", key_of(generation, post_id)) for post_id in dropped]
    )
