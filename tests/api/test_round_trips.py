"""Round trips to the stores for each hot endpoint: few, and the same for 1 item as for 50."""

import asyncio

import asyncpg
import httpx
import pytest

from hubbub.features.accounts import tokens
from hubbub.features.backup import read_only
from hubbub.features.cards import loader
from hubbub.features.feeds import home, pushing
from hubbub.features.membership.actions import join
from hubbub.features.preferences.following import follow
from hubbub.features.search import queries as search
from hubbub.features.sitewide import store as sitewide
from hubbub.features.submit.posts import NewPost, submit_post
from hubbub.infra import valkey
from hubbub.infra.postgres import primary
from hubbub.infra.stores import Stores
from hubbub.runtime.webapp import create_app
from hubbub.site.reading import listings as site_listings
from hubbub.site.reading.feeds import FEW_FOLLOWS
from hubbub.site.requests import LOGIN_COOKIE
from hubbub.web import page_cache
from tests.support.client import unique

# (PostgreSQL statements, Valkey round trips) for a member with a warm login, of a page that is not cached,
# and whose items the process has read before.
EXPECTED = {
    "listing": (3, 1),
    "all": (2, 1),
    "home": (3, 1),
    "post": (2, 0),
    "thread": (3, 1),
    "following": (3, 1),
    "search": (6, 0),
    "listing page": (6, 1),
    "home page": (3, 1),
    "following page": (3, 1),
    "search page": (5, 0),
    "thread page": (5, 1),
    "page of a post without comments": (4, 0),
    "vote": (3, 0),
    "reddit listing": (3, 1),
    "reddit thread": (3, 1),
    "reddit vote": (3, 0),
    "comment": (7, 0),
    "new post": (6, 0),
}


@pytest.fixture
def counts(monkeypatch):
    counted = [0, 0]

    def count(owner, name, index):
        original = getattr(owner, name)

        def counting(*args, **options):
            counted[index] += 1
            return original(*args, **options)

        monkeypatch.setattr(owner, name, counting)

    for name in ("execute", "executemany", "fetch", "fetchrow", "fetchval"):
        count(asyncpg.Connection, name, 0)
    count(valkey.Valkey, "pipeline", 1)
    # What a process keeps for a moment would make the counts depend on the machine's speed.
    monkeypatch.setattr(loader, "TRUST_SECONDS", 0)
    monkeypatch.setattr(home, "RANKS_SECONDS", 0)
    monkeypatch.setattr(pushing, "CACHE_SECONDS", 3600)
    monkeypatch.setattr(site_listings, "TRUST_SECONDS", 3600)
    monkeypatch.setattr(sitewide, "CACHE_SECONDS", 3600)
    monkeypatch.setattr(page_cache, "TRUST_SECONDS", 3600)
    monkeypatch.setattr(valkey, "GENERATION_SECONDS", 3600)
    monkeypatch.setattr(read_only, "TRUSTED_SECONDS", 3600)
    monkeypatch.setattr(primary, "PAUSE_SECONDS", 3600)
    monkeypatch.setattr(search, "STALE_SECONDS", 3600)
    monkeypatch.setattr(Stores, "every", lambda *_: None)
    return counted


@pytest.mark.parametrize("size", [1, 50])
async def test_round_trips(world, counts, size):
    community, _ = await world.community()
    reader, *authors = await world.members(1 + size)
    await join(world.stores, reader, community.name)
    word = unique("word")
    refs = [await submit_post(world.stores, each, community.name, NewPost("text", word)) for each in authors]
    quiet = await world.post(authors[0], community)
    for followed in await world.members(FEW_FOLLOWS) + authors:
        await follow(world.stores, reader, followed.name)
    for author in authors:
        await world.comment(author, refs[0])
    await world.work()
    await world.db.execute("UPDATE accounts SET uncached_until = '-infinity'")
    token = await tokens.open_session(world.db, reader.id)
    bearer = {"Authorization": f"Bearer {token}"}
    app, post = create_app(), refs[0].public_id
    app.app.state["stores"] = world.stores
    found = {}
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://test") as client:
        for name, (method, path, body) in {
            "listing": ("GET", f"/v1/communities/{community.name}/posts?limit=50&", None),
            "all": ("GET", "/v1/feed/all?limit=50&", None),
            "home": ("GET", "/v1/feed/home?limit=50&", None),
            "post": ("GET", f"/v1/posts/{post}?", None),
            "thread": ("GET", f"/v1/posts/{post}/comments?", None),
            "following": ("GET", "/v1/feed/following?limit=50&", None),
            "search": ("GET", f"/v1/search?q={word}&limit=50&", None),
            "listing page": ("GET", f"{community.path}?", None),
            "home page": ("GET", "/?", None),
            "following page": ("GET", "/following?", None),
            "search page": ("GET", f"/search?q={word}&", None),
            "thread page": ("GET", f"{community.path}comments/{post}/?", None),
            "page of a post without comments": ("GET", f"{community.path}comments/{quiet.public_id}/?", None),
            "vote": ("PUT", f"/v1/things/{post}/vote?", {"direction": 1}),
            "reddit listing": ("GET", f"/r/{community.name}/hot?limit=50&", None),
            "reddit thread": ("GET", f"/comments/{post[2:]}/?", None),
            "reddit vote": ("POST", f"/api/vote/?id=t3_{post[2:]}&dir=-1&", None),
            "comment": ("POST", f"/v1/posts/{post}/comments?", {"body": "Hello"}),
            "new post": ("POST", f"/v1/communities/{community.name}/posts?", {"kind": "text", "title": "Hi"}),
        }.items():
            # With a cookie, Reddit's addresses are pages.
            login = bearer if name.startswith("reddit") else bearer | {"Cookie": f"{LOGIN_COOKIE}={token}"}
            for attempt in ("first", "second", "third"):
                counts[:] = 0, 0
                response = await client.request(method, path + attempt, json=body, headers=login)
                assert response.is_success
            if method != "GET" and world.db.timeline:
                counts[0] -= 1  # With failover, one more statement waits for the standby.
            found[name] = tuple(counts)
    assert found == EXPECTED


@pytest.mark.parametrize("size", [1, 50])
async def test_a_crowd_of_new_items_shares_its_round_trips(world, counts, size):
    community, founder = await world.community()
    post, authors = await world.post(founder, community), await world.members(size)
    found = []
    for write, place in ((world.post, community), (world.comment, post)):
        counts[:] = 0, 0
        await asyncio.gather(*(write(author, place) for author in authors))
        found.append(tuple(counts))
    assert found == [(2, 0), (3, 0)]
