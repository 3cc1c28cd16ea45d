"""Under a crowd of writers, `kill -9` of a worker, the broker, a Valkey primary and the PostgreSQL primary."""

import asyncio
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from hubbub.core.ids import parse_id
from hubbub.infra.postgres.migrate import connect
from tests.cluster.postgres import FAILOVER_SECONDS
from tests.cluster.rig import Cluster
from tests.faults.crowd import Crowd
from tests.faults.load import seconds_until_gone
from tests.faults.rig import Rig
from tests.faults.wire import Wire
from tests.support import eventually_async

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc"),
    pytest.mark.timeout(900),
]

MEMBERS = 30
PAUSE_SECONDS = 0.1
WRITES_BETWEEN_FAULTS = 1000
REMOVAL_SECONDS = 5


class ClusterRig(Rig):
    """The people and the checks of the fault drills, through Varnish."""

    def __init__(self, cluster):
        self.env, self.settings, self.port = cluster.env, cluster.settings, cluster.front.port
        self.serve = SimpleNamespace(url=cluster.url, stop=cluster.stop)
        self._populate(MEMBERS)


def _local_ports(pid):
    """Of a process's TCP connections."""
    sockets = set()
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(OSError):
            sockets.add(os.readlink(descriptor))
    rows = [line.split() for line in Path(f"/proc/{pid}/net/tcp").read_text().splitlines()[1:]]
    return {int(row[1].partition(":")[2], 16) for row in rows if f"socket:[{row[9]}]" in sockets}


class Drill:
    def __init__(self, cluster, rig):
        self._cluster, self._rig = cluster, rig
        self.crowd = Crowd(rig, seed=1, pause=PAUSE_SECONDS)
        self.report = []

    async def run(self):
        async with self.crowd.writing():
            await self._writes(WRITES_BETWEEN_FAULTS)
            for fault in (self.postgres_primary, self.valkey_primary, self.broker, self.worker_mid_batch):
                watch = asyncio.create_task(self._longest_pause())
                before, retried = self.crowd.acknowledged.total(), self.crowd.retried.total()
                await fault()
                await self._writes(WRITES_BETWEEN_FAULTS)
                watch.cancel()
                self.report.append(
                    f"{fault.__name__.replace('_', ' ')}: {self.crowd.acknowledged.total() - before:,} writes, "
                    f"{self.crowd.retried.total() - retried:,} tried again, longest pause {await watch:.1f} s"
                )

    async def postgres_primary(self):
        pair = self._cluster.stores.postgres
        old = await asyncio.to_thread(pair.primary)
        old.kill()
        assert await asyncio.to_thread(pair.primary) is not old
        old.launch()  # Writes wait for it, as the new standby.
        await asyncio.to_thread(pair.wait_until_whole)

    async def valkey_primary(self):
        valkey = self._cluster.stores.valkey
        victim = max(valkey.primaries(), key=lambda node: node("DBSIZE"))
        count = len(valkey.primaries())
        victim.kill()
        await eventually_async(lambda: asyncio.to_thread(lambda: len(valkey.primaries()) == count), 60)

    async def broker(self):
        kafka = self._cluster.stores.kafka
        kafka.kill()
        await self._writes(WRITES_BETWEEN_FAULTS // 2)
        await asyncio.to_thread(kafka.start)

    async def worker_mid_batch(self):
        """A lock on the busiest post stops the counter after it has copied votes, and before it has added them up."""
        blocker = await connect(self._rig.settings.database_url)
        await blocker.execute("BEGIN")
        await blocker.execute(
            "SELECT FROM posts WHERE id = $1 FOR NO KEY UPDATE", parse_id("p", self._rig.posts[0])
        )

        async def stopped_worker():
            await blocker.execute("SELECT pg_stat_clear_snapshot()")
            rows = await blocker.fetch(
                """
                SELECT client_port FROM pg_stat_activity JOIN pg_locks USING (pid)
                WHERE wait_event_type = 'Lock' AND relation = 'item_votes'::regclass AND mode = 'RowExclusiveLock'
                """
            )
            ports = {port for (port,) in rows}
            return next((w for w in self._cluster.workers if ports & _local_ports(w.running.pid)), None)

        try:
            (
                await eventually_async(stopped_worker, FAILOVER_SECONDS)
            ).kill()  # The other takes over its work.
        finally:
            blocker.terminate()

    async def _writes(self, count):
        wanted = self.crowd.acknowledged.total() + count

        async def reached():
            return self.crowd.acknowledged.total() >= wanted

        await eventually_async(reached, FAILOVER_SECONDS)

    async def _longest_pause(self):
        longest, seen, seen_at = 0.0, None, time.monotonic()
        with suppress(asyncio.CancelledError):
            while True:
                await asyncio.sleep(0.05)
                longest = max(longest, time.monotonic() - seen_at)
                if seen != (total := self.crowd.acknowledged.total()):
                    seen, seen_at = total, time.monotonic()
        return longest


async def _removal(rig):
    with Wire(rig.port) as wire:
        return await seconds_until_gone(rig, wire, "Soon to be removed")


def test_no_acknowledged_write_is_lost_or_doubled(tmp_path, capsys):
    # One address casts every vote, which the checks would rightly doubt.
    with Cluster(tmp_path, rate_limits=False, vote_checks="observe") as cluster, ClusterRig(cluster) as rig:
        drill = Drill(cluster, rig)
        asyncio.run(drill.run())
        crowd = drill.crowd
        with capsys.disabled():
            print("", *drill.report, f"acknowledged: {dict(crowd.acknowledged)}", sep="\n")
        rig.settle()
        time.sleep(REMOVAL_SECONDS)  # The audit reads scores through every cache.
        crowd.audit()
        checked = rig.check()
        assert "listings: 0 " not in checked and "threads: 0 " not in checked, "Valkey held nothing to check"
        assert not crowd.wrong_answers
        assert crowd.retried, "no fault reached a writer"
        assert asyncio.run(_removal(rig)) < REMOVAL_SECONDS
