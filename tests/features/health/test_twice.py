"""Every handler may be given an event again."""

from hubbub.features.backup import catalog
from hubbub.features.inbox import settling
from hubbub.features.membership.settings import SettingsChange, change_settings
from hubbub.features.privacy.deletion import close
from hubbub.features.things.erasure import erase
from hubbub.runtime.worker import all_consumers
from tests.features.health.test_drift import Crowd
from tests.support.furnishing import furnish
from tests.support.world import in_world

# Processes write these by the clock. Affinity is a decaying guess, which a repeated signal only nudges.
RESTLESS = {
    "affinities",
    "counters",
    "id_generators",
    "inbox_watch",
    "jobs",
    "processes",
    "request_totals",
    "traffic",
    "workers",
}
# These columns only tell caches to look again.
ROWS = "SELECT (to_jsonb(t) - '{{version,revision,screened,uncached_until}}'::text[])::text FROM {} t"
# A mail is sent again, and the other two need a flood.
NOT_REACHED = {"mail", "automod", "wide_fanout"}


async def stir(world):
    crowd = await Crowd(world, 5).gather()
    for step in range(120):
        await crowd.act()
        if step % 30 == 0:
            await world.work()
    community, moderator = crowd.homes[0]
    linked = await world.post(moderator, community, "https://example.org/erased")
    await change_settings(world.stores, moderator, community.name, SettingsChange(type="private"))
    async with world.db.transaction() as conn:
        await erase(conn, [linked])
        await close(conn, crowd.members[1].id, with_content=True)
    await world.work()
    return crowd


def test_every_event_delivered_again_changes_nothing(new_site):
    site = new_site()
    site.sql("INSERT INTO routes SELECT topic, 'tape ' || queue FROM routes")
    site.settle = lambda: in_world(site, lambda world: world.work())
    site.member().community("AskAnyone")
    furnish(site)
    site.stop_worker()
    site.stop_web()
    crowd = in_world(site, stir)
    site.sql("DELETE FROM routes WHERE queue LIKE 'tape %'")

    async def state(world):
        await settling.watch(world.stores)
        async with catalog.session(site.settings.database_url) as conn:
            tables = (await catalog.columns(conn)).keys() - RESTLESS - {"outbox"}
            rows = {t: {row[0] for row in await conn.fetch(ROWS.format(t))} for t in tables}
        return rows | {"pages": set(map(str, enumerate(await crowd.views(world))))}

    once = in_world(site, state)
    taped = site.sql("UPDATE outbox SET queue = substr(queue, 6) RETURNING queue")
    assert {queue for (queue,) in taped} >= {each.queue for each in all_consumers()} - NOT_REACHED
    site.settle()
    twice = in_world(site, state)
    changed = {name: sorted(once[name] ^ rows) for name, rows in twice.items() if rows != once[name]}
    assert not changed, str(changed)
    assert in_world(site, lambda world: world.drifts()) == {}
    assert not site.sql("SELECT * FROM dead_letters")
