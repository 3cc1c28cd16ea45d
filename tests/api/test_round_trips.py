"""Round trips to the stores for each hot endpoint: few, and the same for 1 item as for 50."""

import asyncpg
import httpx
import pytest

from hubbub.features.accounts import tokens
from hubbub.features.backup import read_only
from hubbub.features.cards import loader
from hubbub.features.feeds import home
from hubbub.features.membership.actions import join
from hubbub.infra import valkey
from hubbub.infra.stores import Stores
from hubbub.runtime.webapp import create_app
from hubbub.web import page_cache

# (PostgreSQL statements, Valkey round trips) for a member with a warm login, of a page that is not cached.
EXPECTED = {
    "listing": (5, 1),
    "all": (4, 1),
    "home": (5, 1),
    "post": (4, 0),
    "thread": (7, 1),
    "vote": (3, 0),
    "comment": (13, 0),
}
pytestmark = pytest.mark.filterwarnings("ignore::litestar.exceptions.LitestarDeprecationWarning")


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
    monkeypatch.setattr(page_cache, "TRUST_SECONDS", 3600)
    monkeypatch.setattr(valkey, "GENERATION_SECONDS", 3600)
    monkeypatch.setattr(read_only, "TRUSTED_SECONDS", 3600)
    monkeypatch.setattr(Stores, "every", lambda *_: None)
    return counted


@pytest.mark.parametrize("size", [1, 50])
async def test_round_trips(world, counts, size):
    community, _ = await world.community()
    reader, *authors = await world.members(1 + size)
    await join(world.stores, reader, community.name)
    refs = [await world.post(author, community) for author in authors]
    for author in authors:
        await world.comment(author, refs[0])
    await world.work()
    await world.db.execute("UPDATE accounts SET uncached_until = '-infinity'")
    login = {"Authorization": f"Bearer {await tokens.open_session(world.db, reader.id)}"}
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
            "vote": ("PUT", f"/v1/things/{post}/vote?", {"direction": 1}),
            "comment": ("POST", f"/v1/posts/{post}/comments?", {"body": "Hello"}),
        }.items():
            for attempt in ("first", "second"):
                counts[:] = 0, 0
                response = await client.request(method, path + attempt, json=body, headers=login)
                assert response.is_success
            found[name] = tuple(counts)
    assert found == EXPECTED
