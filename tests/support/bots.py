"""PRAW and Async PRAW behind one set of words, so that a test drives either."""

import asyncio
import inspect
import time
from contextlib import contextmanager

import pytest

from tests.support.oauth import praw_options
from tests.support.waiting import PATIENCE_SECONDS


async def done(result):
    return await result if inspect.isawaitable(result) else result


async def every(items):
    items = await done(items)
    return [item async for item in items] if hasattr(items, "__aiter__") else list(items)


async def ids(items):
    return [item.id for item in await every(items)]


async def loaded(lazy):
    """With its attributes, which PRAW fetches on first use and Async PRAW when told to."""
    lazy = await done(lazy)
    if hasattr(type(lazy), "load"):
        await lazy.load()
    return lazy


async def until_listed(items, wanted):
    """Waits until the ids of `items()` are these."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (found := await ids(items())) != [item.id for item in wanted]:
        assert time.monotonic() < deadline, f"{found} is not {wanted}"
        await asyncio.sleep(0.2)


class Bots:
    """Makes clients of one library, all pointed at one site."""

    def __init__(self, library, site):
        self.library, self.site, self._made = library, site, []
        self.is_async = library.__name__ == "asyncpraw"
        self.errors = __import__(f"{library.__name__}core").exceptions

    def login(self, options):
        self._made.append(self.library.Reddit(**options))
        return self._made[-1]

    def new(self):
        return self.login(praw_options(self.site, self.site.member()))

    @contextmanager
    def refused(self, code):
        with pytest.raises(self.library.exceptions.RedditAPIException) as caught:
            yield
        assert [item.error_type for item in caught.value.items] == [code], caught.value

    async def wiki_page(self, subreddit, name):
        return await subreddit.wiki.get_page(name, fetch=False) if self.is_async else subreddit.wiki[name]

    async def close(self):
        for reddit in self._made if self.is_async else ():
            await reddit.close()
