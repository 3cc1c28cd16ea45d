"""A whole site on every part: what `make cluster` runs, and what the drill breaks."""

from contextlib import ExitStack

from hubbub.infra.settings import Settings
from tests.cluster.kafka import Kafka
from tests.cluster.parts import Group, Part, Startable, spare_port
from tests.cluster.postgres import Patroni
from tests.cluster.seaweed import Seaweed
from tests.cluster.valkey import ValkeyCluster
from tests.cluster.varnish import Varnish, program
from tests.support.commands import HUBBUB, environment, hubbub, is_ready

WEB_PROCESSES = 2
WORKERS = 2


class Stores(Group):
    def __init__(self, folder):
        self.postgres = Patroni(folder / "postgres")
        self.valkey = ValkeyCluster(folder / "valkey")
        self.kafka = Kafka(folder / "kafka")
        self.s3 = Seaweed(folder / "s3")
        self.members = [self.kafka, self.s3, self.valkey, self.postgres]

    @property
    def env(self):
        return {name: value for member in self.members for name, value in member.env.items()}

    def start(self):
        for member in self.members:
            member.start()


class Worker(Part):
    def __init__(self, folder, site_env):
        super().__init__(folder)
        self._site_env = site_env

    def command(self):
        return [*HUBBUB, "worker"]

    def options(self):
        return {"env": self._site_env, "cwd": None}

    def is_ready(self):
        return True


class Web(Worker):
    def __init__(self, folder, site_env):
        super().__init__(folder, site_env)
        self.port = spare_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def command(self):
        return [*HUBBUB, "web", "--port", self.port, "--workers", 1]

    def is_ready(self):
        return is_ready(self.url)


class Cluster(Startable):
    """One web process takes the threads and the other the listings. Both take writes."""

    def __init__(self, folder, port=None, **settings):
        self.stores = Stores(folder)
        self.env = environment(data=folder / "data", **settings) | self.stores.env
        self.webs = [Web(folder / f"web-{n}", self.env) for n in range(WEB_PROCESSES)]
        self.workers = [Worker(folder / f"worker-{n}", self.env) for n in range(WORKERS)]
        urls = [web.url for web in self.webs]
        self.front = Varnish(folder / "varnish", threads=urls[:1], listings=urls[1:], writes=urls, port=port)
        self.url = self.front.url
        self.env |= {**self.front.env, "HUBBUB_PUBLIC_URL": self.url}
        self.settings = Settings.from_env(self.env)

    def start(self):
        program("varnishd")  # No script can install it, so say so before all the rest has started.
        self.stores.start()
        self.cli("migrate")
        processes = [*self.workers, *self.webs]
        for process in processes:
            process.launch()
        for process in processes:
            process.wait_until_ready()
        self.front.start()

    def stop(self):
        with ExitStack() as stack:
            for part in (self.stores, *self.workers, *self.webs, self.front):
                stack.callback(part.stop)

    def cli(self, *args):
        result = hubbub(*args, env=self.env)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout
