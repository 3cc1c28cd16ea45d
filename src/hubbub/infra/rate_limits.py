"""Token buckets, shared through Valkey and mirrored in each process."""

import math
import time
from typing import NamedTuple

from msgspec import Struct

from hubbub.core.errors import RateLimited
from hubbub.infra.keyed_hash import KeyedHash
from hubbub.infra.stores import Stores
from hubbub.infra.valkey import Command, Script, ValkeyDown

SYNC_SECONDS = 1.0
MAX_BUCKETS = 100_000

# ARGV: burst, tokens a second, tokens spent, 1 to spend only if there is enough. Returns the level before.
_SPEND = Script("""
local burst, rate, spent = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
local kept = redis.call('HMGET', KEYS[1], 'level', 'at')
local level = kept[1] and math.min(burst, kept[1] + math.max(now - kept[2], 0) * rate) or burst
if level >= spent or ARGV[4] == '0' then
    redis.call('HSET', KEYS[1], 'level', math.max(level - spent, -burst), 'at', now)
    redis.call('EXPIRE', KEYS[1], math.ceil(2 * burst / rate))
end
return tostring(level)
""")


class Limit(NamedTuple):
    what: str  # As in "Too many ...".
    per: str
    burst: int
    seconds_each: float


class Allowance(NamedTuple):
    left: int
    used: int
    seconds_to_refill: int


class _Bucket(Struct, gc=False):
    level: float
    at: float
    unshared: int = 0


class RateLimiter:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._buckets: dict[tuple[Limit, object], _Bucket] = {}
        self._to_share: dict[tuple[Limit, object], _Bucket] = {}
        stores.every(SYNC_SECONDS, self._share)

    def spend(self, limit: Limit, whose: object) -> None:
        """Costs no round trip. Other processes learn of it within a second."""
        bucket = self._to_share[limit, whose] = self._spend_here(limit, whose)
        bucket.unshared += 1

    async def spend_exactly(self, limit: Limit, whose: object) -> None:
        """Asks Valkey now. While that is down, this process's own bucket still holds."""
        self._spend_here(limit, whose)
        try:
            level = float(await self._stores.valkey.call(await self._command(limit, whose, 1, exact=True)))
        except ValkeyDown:
            return
        if level < 1:
            self._buckets[limit, whose] = _Bucket(level, time.monotonic())
            raise _refusal(limit, level)

    def allowance(self, limit: Limit, whose: object) -> Allowance | None:
        """As this process knew it at the last spending, if there was one."""
        bucket = self._buckets.get((limit, whose))
        if bucket is None:
            return None
        left = max(int(bucket.level), 0)
        return Allowance(left, limit.burst - left, math.ceil((limit.burst - left) * limit.seconds_each))

    def _spend_here(self, limit: Limit, whose: object) -> _Bucket:
        now = time.monotonic()
        bucket = self._buckets.get((limit, whose))
        if bucket is None:
            if len(self._buckets) >= MAX_BUCKETS:
                self._make_room(now)
            bucket = self._buckets[limit, whose] = _Bucket(limit.burst, now)
        bucket.level = min(limit.burst, bucket.level + (now - bucket.at) / limit.seconds_each)
        bucket.at = now
        if bucket.level < 1:
            raise _refusal(limit, bucket.level)
        bucket.level -= 1
        return bucket

    def _make_room(self, now: float) -> None:
        """Keeps the emptiest half, so that a flood of new keys cannot wipe out a running limit."""

        def fullness(key: tuple[Limit, object]) -> float:
            limit, bucket = key[0], self._buckets[key]
            return (bucket.level + (now - bucket.at) / limit.seconds_each) / limit.burst

        self._buckets = {
            key: self._buckets[key] for key in sorted(self._buckets, key=fullness)[: MAX_BUCKETS // 2]
        }

    async def _share(self) -> None:
        sharing, self._to_share = self._to_share, {}
        spent = [bucket.unshared for bucket in sharing.values()]
        for bucket in sharing.values():
            bucket.unshared = 0
        commands = [
            await self._command(*key, count, exact=False) for key, count in zip(sharing, spent, strict=True)
        ]
        if commands:
            levels = await self._stores.valkey.pipeline(commands)
            for bucket, count, level in zip(sharing.values(), spent, levels, strict=True):
                bucket.level = min(bucket.level, float(level) - count - bucket.unshared)

    async def _command(self, limit: Limit, whose: object, spent: int, *, exact: bool) -> Command:
        # Hashed, because `whose` may be an address, or a password typed into the name field.
        name = await self._stores.part(KeyedHash).of(f"{limit.what} {limit.per} {whose}")
        key = f"{await self._stores.valkey.site_prefix()}:limit:{name:x}"
        return _SPEND([key], limit.burst, 1 / limit.seconds_each, spent, int(exact))


def _refusal(limit: Limit, level: float) -> RateLimited:
    wait = math.ceil((1 - level) * limit.seconds_each)
    when = f"{math.ceil(wait / 60)} minutes" if wait > 90 else f"{wait} second{'s' * (wait != 1)}"
    return RateLimited(f"Too many {limit.what} from this {limit.per}. Try again in {when}.", retry_after=wait)
