"""A PostgreSQL primary and a synchronous standby under Patroni, which keeps its leader's lock in etcd."""

import json
import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import asyncpg
import httpx

from hubbub.runtime.embedded import postgres, programs
from hubbub.runtime.embedded.account import account_for, hand_over
from tests.cluster.parts import Group, Part, spare_port
from tests.faults.rig import send_signal
from tests.runtime.serving import descendants, kill
from tests.support.commands import START_SECONDS
from tests.support.database import sql
from tests.support.installing import Missing, cache_settings, from_conda, installed
from tests.support.waiting import eventually

PATRONI = "patroni[etcd3,psycopg3]==4.1.*"
# The shortest lock that Patroni allows. A failover takes about this long.
LOCK_SECONDS = 20
FAILOVER_SECONDS = 150


def _get(port, path):
    with suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}{path}", timeout=10, trust_env=False).is_success


def _patroni_command():
    """With a Python of its own, because under root it runs as a user who may not be able to reach this one."""
    python = from_conda("python-3.12", "python 3.12.*", "pip") / "python"

    def install(folder):
        for command in ([python, "-m", "venv", folder], [folder / "bin/pip", "install", PATRONI]):
            result = subprocess.run(command, capture_output=True, text=True, umask=0o022)
            if result.returncode:
                raise Missing(f"Could not install {PATRONI} from PyPI: {result.stderr.strip()}")

    return installed("patroni-4.1", install) / "bin/patroni"


class Etcd(Part):
    def __init__(self, folder):
        super().__init__(folder)
        self.port, self._peer_port = spare_port(), spare_port()

    def command(self):
        clients, peers = f"http://127.0.0.1:{self.port}", f"http://127.0.0.1:{self._peer_port}"
        return [
            *(from_conda("etcd") / "etcd", "--data-dir", self.folder / "data"),
            *("--listen-client-urls", clients, "--advertise-client-urls", clients),
            *("--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers),
            *("--initial-cluster", f"default={peers}"),
        ]

    def is_ready(self):
        return _get(self.port, "/health")


class Member(Part):
    """Patroni, and the PostgreSQL that it runs."""

    def __init__(self, folder, etcd):
        super().__init__(folder)
        self.port, self._api_port, self._etcd = spare_port(), spare_port(), etcd
        # Not inside `folder`, which the user it runs as under root may not be able to enter.
        self._scratch = tempfile.TemporaryDirectory(prefix="hubbub-patroni-")
        self._home = Path(self._scratch.name)
        self._account = account_for(self._home)

    @property
    def url(self):
        return f"postgresql://{postgres.USER}@127.0.0.1:{self.port}/postgres"

    def sql(self, query, *args, database="postgres"):
        """Asks this server, whatever its role."""
        return sql(self.url.removesuffix("postgres") + database, query, *args, connect=asyncpg.connect)

    def command(self):
        file = self._home / "patroni.yml"
        file.write_text(json.dumps(self._configuration()))
        if self._account:
            hand_over(self._home, self._account)
        return [_patroni_command(), file]

    def options(self):
        user = (
            {"user": self._account[0], "group": self._account[1], "extra_groups": []} if self._account else {}
        )
        return {"cwd": self._home, "env": {"HOME": str(self._home), "PATH": os.defpath}, **user}

    def _configuration(self):
        address, api = f"127.0.0.1:{self.port}", f"127.0.0.1:{self._api_port}"
        shared = {
            "ttl": LOCK_SECONDS,
            "loop_wait": 2,
            "retry_timeout": 9,
            "failsafe_mode": True,  # A slow etcd alone demotes nobody.
            "synchronous_mode": True,
            "synchronous_mode_strict": True,
            "postgresql": {
                "use_pg_rewind": True,
                "parameters": postgres.tuning(4096, 10_000, 0) | {"unix_socket_directories": ""},
            },
        }
        return {
            "scope": "hubbub",
            "name": self.folder.name,
            "log": {"level": "WARNING"},
            "restapi": {"listen": api, "connect_address": api},
            "etcd3": {"host": f"127.0.0.1:{self._etcd.port}"},
            "watchdog": {"mode": "off"},
            "bootstrap": {
                "dcs": shared,
                "initdb": [option.removeprefix("--") for option in postgres.LOCALE_OPTIONS],
            },
            "postgresql": {
                "listen": address,
                "connect_address": address,
                "data_dir": str(self._home / "data"),
                "bin_dir": str(programs.find(programs.POSTGRES, cache_settings(), self._account).parent),
                "basebackup": {"checkpoint": "fast"},
                "authentication": {
                    role: {"username": postgres.USER} for role in ("superuser", "replication")
                },
                "pg_hba": [f"host {what} all 127.0.0.1/32 trust" for what in ("all", "replication")],
            },
        }

    def is_ready(self):
        return _get(self._api_port, "/health")

    def is_primary(self):
        return bool(self.running) and _get(self._api_port, "/primary")

    def is_synchronous(self):
        return bool(self.running) and _get(self._api_port, "/synchronous")

    def server_pids(self):
        """PostgreSQL's processes. Patroni detaches them, so they are known by the folder that they work in."""
        data = self._home / "data"
        with suppress(OSError, ValueError):
            main = int((data / "postmaster.pid").read_text().partition("\n")[0])
            if Path(f"/proc/{main}/cwd").readlink() == data.resolve():
                return [main, *descendants(main)]
        return []

    def kill_patroni(self):
        """Leaves PostgreSQL running, with nobody to demote it."""
        super().kill()

    def kill(self):
        """As if its machine were lost."""
        self.kill_patroni()
        kill(*self.server_pids())

    def stop(self):
        super().stop()
        send_signal(self.server_pids()[:1], postgres.Postgres.stop_signal)


class Patroni(Group):
    def __init__(self, folder):
        self.etcd = Etcd(folder / "etcd")
        self.pair = [Member(folder / name, self.etcd) for name in ("first", "second")]
        self.members = [self.etcd, *self.pair]

    def url(self, database=postgres.DATABASE):
        hosts = ",".join(f"127.0.0.1:{member.port}" for member in self.pair)
        return f"postgresql://{postgres.USER}@{hosts}/{database}"

    @property
    def env(self):
        return {"HUBBUB_DATABASE_URL": self.url(), "HUBBUB_DATABASE_REPLICA_URL": self.url()}

    def start(self):
        if not self.etcd.running:
            self.etcd.start()
        super().start()
        self.wait_until_whole()
        if not sql(
            url := self.primary().url, "SELECT FROM pg_database WHERE datname = $1", postgres.DATABASE
        ):
            sql(url, f"CREATE DATABASE {postgres.DATABASE}")

    def primary(self):
        """Waits for there to be one."""
        return eventually(lambda: next((m for m in self.pair if m.is_primary()), None), FAILOVER_SECONDS)

    def standby(self):
        primary = self.primary()
        return next(member for member in self.pair if member is not primary)

    def wait_until_whole(self):
        eventually(lambda: any(member.is_synchronous() for member in self.pair), START_SECONDS)

    def stop(self):
        # The standby last would be promoted on its way out.
        for member in (*sorted(self.pair, key=lambda member: bool(member.is_primary())), self.etcd):
            member.stop()
