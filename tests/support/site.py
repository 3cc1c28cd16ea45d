"""A site whose parts a test can start, stop and look into."""

import signal

import redis

from hubbub.infra.settings import Settings
from hubbub.runtime.embedded.valkey import Valkey
from tests.support import database
from tests.support.client import PASSWORD, Client, expect, unique
from tests.support.commands import Running, environment, free_port, hubbub, is_ready, tied_to_this_run
from tests.support.waiting import eventually


class Site:
    """Has its own database, Valkey and data folder. Rate limits are off unless asked for."""

    def __init__(self, folder, databases, **settings):
        self.folder = folder
        self.data = folder / "data"
        self.data.mkdir()
        self.url = None
        self.webs = {}
        self.worker = None
        self._clients = []
        self._databases = databases
        self._database = databases.create()
        self._valkey = Valkey(Settings.from_env(environment(data=self.data)))
        own = {
            "data": self.data,
            "database_url": databases.url(self._database),
            "valkey_url": self._valkey.url,
        }
        self.env = environment(**{"rate_limits": False, **own, **settings})
        self.settings = Settings.from_env(self.env)
        self.start_valkey()

    def start_web(self, workers=1, port=None):
        """Start a `hubbub web` and return its URL. The first one's is `self.url`."""
        port = port or free_port()
        url = f"http://127.0.0.1:{port}"
        self.webs[url] = self._start("web", "--port", port, "--workers", workers)
        self.webs[url].wait_until(lambda: is_ready(url))
        self.url = self.url or url
        return url

    def stop_web(self, url=None, how=signal.SIGTERM):
        self.webs.pop(url or self.url).stop(how)

    def start_worker(self, *only):
        assert not self.worker, "the worker is running already"
        self.worker = self._start("worker", *(["--only", ",".join(only)] if only else []))

    def stop_worker(self, how=signal.SIGTERM):
        if self.worker:
            self.worker.stop(how)
            self.worker = None

    def start_valkey(self):
        self._valkey.acquire()
        self._valkey.wait_until_ready()

    def stop_valkey(self):
        self._valkey.release()

    def valkey(self, *command):
        """Valkey's answer to one command."""
        with redis.Redis.from_url(self.settings.valkey_url) as client:
            return client.execute_command(*command)

    def flush_valkey(self):
        self.valkey("FLUSHALL")

    def cli(self, *args, check=True, **options):
        """Run a `hubbub` command on this site. It must succeed unless `check` is false."""
        result = hubbub(*args, env=self.env, **options)
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    def sql(self, query, *args):
        """The rows that one statement returns, as asyncpg records."""
        return database.sql(self.settings.database_url, query, *args)

    def settle(self, timeout=60):
        """Wait until the worker has handled every event. Web processes may show their old copy for 2 s more."""

        def drained():
            if self.worker:
                self.worker.check_alive()
            left = self.sql("SELECT * FROM outbox LIMIT 3")
            assert not left, f"events are still waiting: {left}"
            return True

        eventually(drained, timeout)

    def visitor(self):
        return self._client()

    def member(self, name=None):
        name = name or unique("u")
        with Client(self.url) as visitor:
            account = expect(visitor.post("/v1/accounts", json={"username": name, "password": PASSWORD}), 201)
        return self._client(name, account["token"])

    def admin(self, name=None):
        member = self.member(name)
        self.cli("admin", "promote", member.name)
        return member

    def logs(self):
        return "".join(log.read_text(errors="replace") for log in sorted(self.folder.glob("*.log")))

    def close_clients(self):
        while self._clients:
            self._clients.pop().close()

    def close(self):
        self.close_clients()
        running = [part for part in (*self.webs.values(), self.worker) if part]
        for part in running:
            part.process.terminate()
        for part in running:
            part.stop(signal.SIGCONT)
        self.stop_valkey()
        self._databases.drop(self._database)

    def _client(self, name=None, token=None):
        self._clients.append(Client(self.url, name, token))
        return self._clients[-1]

    def _start(self, part, *args):
        return Running([*tied_to_this_run(), part, *args], self.folder / f"{part}.log", env=self.env)
