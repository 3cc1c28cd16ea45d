"""A Valkey Cluster: three primaries, each with a replica."""

from contextlib import suppress

import redis

from hubbub.runtime.embedded import programs
from tests.cluster.parts import Group, Part, spare_port
from tests.support.commands import START_SECONDS
from tests.support.installing import cache_settings
from tests.support.waiting import eventually

PRIMARIES = 3
SLOTS = 16384
# Long enough that a busy machine is not taken for a dead node.
NODE_TIMEOUT_MILLISECONDS = 5000


class Node(Part):
    def __init__(self, folder):
        super().__init__(folder)
        self.port, self.bus_port = spare_port(), spare_port()

    def command(self):
        options = {
            "bind": "127.0.0.1",
            "port": self.port,
            "cluster-enabled": "yes",
            "cluster-port": self.bus_port,
            "cluster-node-timeout": NODE_TIMEOUT_MILLISECONDS,
            "cluster-allow-replica-migration": "no",
            # However stale a replica is, it may take over: its keys are not read again.
            "cluster-replica-validity-factor": 0,
            "repl-diskless-sync-delay": 0,
            "repl-diskless-load": "swapdb",
            "save": "",
            "maxmemory": "256mb",
            "maxmemory-policy": "volatile-lru",
        }
        program = programs.find(programs.VALKEY, cache_settings())
        return [program, *(word for name, value in options.items() for word in (f"--{name}", value))]

    def __call__(self, *command):
        """Its raw answer to one command."""
        with redis.Redis("127.0.0.1", self.port, protocol=2, retry=None, socket_timeout=30) as client:
            client.response_callbacks.clear()
            return client.execute_command(*command)

    def is_ready(self):
        with suppress(redis.RedisError):
            return self("PING")

    @property
    def id(self):
        return self("CLUSTER", "MYID")

    def is_primary(self):
        return bool(self.running) and self("ROLE")[0] == b"master"


class ValkeyCluster(Group):
    def __init__(self, folder):
        self.members = [Node(folder / f"node-{number}") for number in range(2 * PRIMARIES)]
        self._is_formed = False

    @property
    def url(self):
        return "valkey://" + ",".join(f"127.0.0.1:{node.port}" for node in self.members[:PRIMARIES])

    @property
    def env(self):
        return {"HUBBUB_VALKEY_URL": self.url}

    def start(self):
        super().start()
        if not self._is_formed:
            self._form()
            self._is_formed = True
        self.wait_until_whole()

    def _form(self):
        primaries, replicas = self.members[:PRIMARIES], self.members[PRIMARIES:]
        for number, node in enumerate(primaries):
            first, beyond = (SLOTS * n // PRIMARIES for n in (number, number + 1))
            node("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
            node("CLUSTER", "ADDSLOTSRANGE", first, beyond - 1)
        for number, node in enumerate(self.members):
            for other in self.members[:number]:
                node("CLUSTER", "MEET", "127.0.0.1", other.port, other.bus_port)
        for primary, replica in zip(primaries, replicas, strict=True):
            eventually(lambda p=primary, r=replica: p.id in r("CLUSTER", "NODES"), START_SECONDS)
            replica("CLUSTER", "REPLICATE", primary.id)

    def wait_until_whole(self):
        """Until every node knows that each slot has a primary and a replica that could take over."""

        def is_whole(node):
            with suppress(redis.BusyLoadingError):
                role = node("ROLE")
                return (
                    b"cluster_state:ok" in node("CLUSTER", "INFO")
                    and all(len(stretch) == 4 for stretch in node("CLUSTER", "SLOTS"))
                    and (role[0] == b"master" or role[3] == b"connected")
                )

        eventually(lambda: all(map(is_whole, self.members)), START_SECONDS)

    def primaries(self):
        return [node for node in self.members if node.is_primary()]

    def slot_of(self, key):
        return self.primaries()[0]("CLUSTER", "KEYSLOT", key)

    def primary_of(self, key):
        slot = self.slot_of(key)
        stretches = self.primaries()[0]("CLUSTER", "SLOTS")
        (port,) = [primary[1] for first, last, primary, *_ in stretches if first <= slot <= last]
        return next(node for node in self.members if node.port == port)
