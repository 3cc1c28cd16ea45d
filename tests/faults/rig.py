"""A whole `hubbub serve`, its people, and the way to each of its processes."""

import os
import signal
import socket
import struct
from contextlib import contextmanager, suppress

import redis
from msgspec.structs import replace

from hubbub.infra.settings import Settings
from hubbub.runtime.embedded import postgres, valkey
from tests.runtime.serving import Serve, descendants
from tests.support import Client, database, eventually
from tests.support.commands import environment, free_port, hubbub
from tests.support.world import in_world

WEB_PROCESSES = 2
COMMUNITIES = 4
POSTS_EACH = 3
RECOVERY_SECONDS = 90


def send_signal(pids, number):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def _listener(path):
    """The kernel says who listens on the site's own socket. A pid file could be stale, and name a stranger."""
    with socket.socket(socket.AF_UNIX) as connection, suppress(OSError):
        connection.settimeout(1)
        connection.connect(str(path))
        return struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[:1]
    return ()


class Rig:
    def __init__(self, folder, *, members, data=None):
        self.folder = folder
        self.port = free_port()
        # One address casts every vote, which the checks would rightly doubt.
        self.env = environment(data=data or folder / "data", rate_limits=False, vote_checks="observe")
        settings = Settings.from_env(self.env)
        self.start()
        try:
            self.serve.announced()
            self._postgres, self._valkey = postgres.Postgres(settings), valkey.Valkey(settings)
            self.settings = replace(settings, database_url=self._postgres.url, valkey_url=self._valkey.url)
            self._populate(members)
        except BaseException:
            self.serve.stop()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.moderator.close()
        self.serve.stop()

    def start(self):
        self.serve = Serve(self.folder, port=self.port, env=self.env, workers=WEB_PROCESSES)

    def _populate(self, members):
        # The recount would mend, and so hide, what a fault broke.
        self.sql("INSERT INTO jobs (name, started_at) VALUES ('recount', now() + interval '1 year')")
        first, *self.logins = in_world(self, lambda world: world.logins(members + 1))
        self.moderator = Client(self.serve.url, *first)
        self.communities = [self.moderator.community()["name"] for _ in range(COMMUNITIES)]
        self.posts = [self.moderator.submit(name)["id"] for name in self.communities * POSTS_EACH]
        self.posts.append(self.moderator.submit(self.communities[1], url="example.org/a")["id"])
        for login in self.logins[:10]:
            with Client(self.serve.url, *login) as member:
                member.join(self.communities[0])
                member.put(f"/v1/users/{self.moderator.name}/followers/me").raise_for_status()

    def pids(self, part):
        """The live processes of one part of this site, its main one first. None while it is restarting."""
        if part == "supervisor":
            return [self.serve.pid]
        if part == "valkey":
            return list(_listener(self._valkey.socket_folder() / valkey.SOCKET))
        if part == "postgres":
            main = _listener(self._postgres.socket_folder() / postgres.SOCKET)
            return [pid for root in main for pid in (root, *descendants(root))]
        named = f"hubbub.runtime.parts {self.serve.pid} {part}"
        return [pid for pid, line in descendants(self.serve.pid).items() if named in line]

    @contextmanager
    def frozen(self, pids):
        send_signal(pids, signal.SIGSTOP)
        try:
            yield
        finally:
            send_signal(pids, signal.SIGCONT)

    @contextmanager
    def outage(self, part, how):
        """The part is "frozen" or "down" for the block."""
        pids = eventually(lambda: self.pids(part))
        # The supervisor would restart a dead part at once.
        with self.frozen(pids if how == "frozen" else self.pids("supervisor")):
            if how == "down":
                send_signal(pids, signal.SIGKILL)
            yield

    def flush_valkey(self):
        with redis.Redis.from_url(self.settings.valkey_url) as client:
            client.flushall()

    def sql(self, query, *args):
        return database.sql(self.settings.database_url, query, *args)

    def waiting_events(self):
        return self.sql("SELECT coalesce(sum(size), 0) FROM outbox")[0][0]

    def settle(self):
        eventually(lambda: not self.waiting_events(), RECOVERY_SECONDS)

    def check(self):
        """What `hubbub check` printed, once the worker has caught up. It must find nothing."""
        self.settle()
        result = hubbub("check", env=self.env)
        assert result.returncode == 0, result.stdout + result.stderr
        assert not self.sql("SELECT * FROM dead_letters LIMIT 3"), result.stdout
        assert not self.sql("SELECT * FROM recounts"), "the recount ran"
        return result.stdout

    def reads(self):
        """An address of every kind that anyone may read, and of every kind for members alone."""
        name, post, author = self.communities[0], self.posts[0], self.moderator.name
        public = [
            *(f"/v1/communities/{name}/posts?sort={sort}" for sort in ("hot", "new", "top", "rising")),
            *(f"/v1/posts/{post}{rest}" for rest in ("", "/comments", "/comments?sort=new")),
            *(f"/v1/users/{author}{rest}" for rest in ("", "/posts", "/comments")),
            *(
                "/v1/feed/all",
                "/v1/search?q=post",
                f"/r/{name}/.rss",
                "/v1/communities",
                "/v1/domains/example.org/posts",
            ),
            *("/", "/r/all", f"/r/{name}/", f"/r/{name}/comments/{post}/", f"/u/{author}/"),
        ]
        return public, [
            "/v1/me",
            "/v1/inbox",
            "/v1/feed/home",
            "/v1/feed/following",
            "/v1/feed/best",
            "/following",
            "/best",
        ]
