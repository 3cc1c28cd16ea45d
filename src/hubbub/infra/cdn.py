"""The surrogate keys that public responses carry, and the purges of them that HUBBUB_CDN_PURGE_URL gets.

A purge only shortens a removal: a CDN may keep nothing for more than 2 s in any case.
"""

import asyncio
import time
from collections.abc import Collection, Iterable
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import urlsplit

import structlog

from hubbub.core.ids import format_id, to_base36
from hubbub.infra.events import emit
from hubbub.infra.postgres import Connection
from hubbub.infra.stores import Stores

# Topics. Each event is one id. A profile's is its account's.
POST_WITHDRAWN = "post_withdrawn"
COMMUNITY_WITHDRAWN = "community_withdrawn"

EVERYTHING = "site"
# Past this many, one purge of everything is cheaper, and the header stays under Varnish's 8 kB.
MAX_KEYS = 400
SEND_EVERY_SECONDS = 0.25
ANSWER_SECONDS = 2

log = structlog.get_logger()


def keys_of(post_ids: Iterable[int], community_ids: Iterable[int]) -> list[str]:
    """A post's key stands for its comments and its media too."""
    return [*(format_id("p", id_) for id_ in post_ids), *(f"r_{to_base36(id_)}" for id_ in community_ids)]


def header(post_ids: Iterable[int], community_ids: Iterable[int]) -> tuple[bytes, bytes]:
    """For a public response that shows something of these posts and communities."""
    return b"surrogate-key", " ".join([EVERYTHING, *keys_of(post_ids, community_ids)]).encode()


async def withdraw_posts(conn: Connection, post_ids: Iterable[int]) -> None:
    """Call it in the transaction that takes these posts, or comments on them, out of the public's sight."""
    await emit(conn, POST_WITHDRAWN, {(id_,) for id_ in post_ids})


async def withdraw_community(conn: Connection, community_id: int) -> None:
    await emit(conn, COMMUNITY_WITHDRAWN, [(community_id,)])


class Cdn:
    """Get it with `stores.part(Cdn)`. It sends in the background, so nothing ever waits for a CDN."""

    def __init__(self, stores: Stores) -> None:
        self._caches = [_Cache(url) for url in stores.settings.cdn_purge_url]
        for cache in self._caches:
            stores.every(SEND_EVERY_SECONDS, cache.send_due)

    def purge(self, keys: Collection[str], *, again_after: float) -> None:
        """Twice, because a web process that still has an old copy would fill the CDN with it again."""
        for cache in self._caches:
            cache.add(keys, time.monotonic() + again_after)


class _Cache:
    def __init__(self, url: str) -> None:
        self._address = urlsplit(url)
        self._due: set[str] = set()
        self._repeats: dict[str, float] = {}
        self._is_failing = False

    def add(self, keys: Collection[str], again_at: float) -> None:
        self._due.update(keys)
        self._repeats.update(dict.fromkeys(keys, again_at))

    async def send_due(self) -> None:
        now = time.monotonic()
        keys = self._due | {key for key, at in self._repeats.items() if at <= now}
        self._due, self._repeats = set(), {key: at for key, at in self._repeats.items() if at > now}
        if not keys:
            return
        if len(keys) > MAX_KEYS:
            keys = {EVERYTHING}
        try:
            await asyncio.to_thread(self._send, keys)
        except (OSError, HTTPException) as error:
            self._due |= keys
            if not self._is_failing:
                log.warning("CDN purge failed", cdn=self._address.netloc, error=repr(error))
            self._is_failing = True
        else:
            if self._is_failing:
                log.info("CDN purges work again", cdn=self._address.netloc)
            self._is_failing = False

    def _send(self, keys: Collection[str]) -> None:
        connect = HTTPSConnection if self._address.scheme == "https" else HTTPConnection
        with closing(connect(self._address.netloc, timeout=ANSWER_SECONDS)) as connection:
            connection.request("PURGE", self._address.path or "/", headers={"Surrogate-Key": " ".join(keys)})
            answer = connection.getresponse()
            if answer.status >= HTTPStatus.MULTIPLE_CHOICES:
                raise HTTPException(f"{answer.status} {answer.reason}")
