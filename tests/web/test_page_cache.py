"""When a shared page is built again, on a clock that the test moves."""

import asyncio
from itertools import count
from types import SimpleNamespace

import pytest

from hubbub.api.requests import JSON
from hubbub.api.shapes import render_whole
from hubbub.features.cards.loader import TRUST_SECONDS
from hubbub.web import page_cache
from hubbub.web.page_cache import BUSY_READS, REFRESH_SECONDS, Address, PageCache
from hubbub.web.pages import Page


@pytest.fixture
def read_at(stores, monkeypatch):
    """Reads one page at a given second, and returns the number of the build that answered."""
    clock, builds = SimpleNamespace(now=0), count(1)
    monkeypatch.setattr(page_cache, "time", SimpleNamespace(monotonic=lambda: clock.now))

    async def build(_):
        return Page([b"%d" % next(builds)], render_whole)

    address = Address((b"/", b"", None, False), JSON, build, False, "/")

    async def read(second):
        clock.now, sent = second, asyncio.Queue()
        reply = await stores.part(PageCache).answer(address, {})
        await reply({}, None, sent.put)
        await asyncio.sleep(0)  # A build that it began behind the reply gets its turn.
        return int([sent.get_nowait() for _ in range(2)][1]["body"])

    return read


async def test_a_quiet_page_lasts_its_time_of_trust_and_no_longer(read_at):
    seconds = (0, REFRESH_SECONDS + 0.1, TRUST_SECONDS - 0.1, TRUST_SECONDS + 0.1)
    assert [await read_at(second) for second in seconds] == [1, 1, 1, 2]


async def test_a_busy_page_is_built_early_while_its_readers_get_the_old_copy(read_at):
    assert {await read_at(0) for _ in range(BUSY_READS + 1)} == {1}
    assert [await read_at(REFRESH_SECONDS + 0.1) for _ in range(2)] == [1, 2]
