"""The site that is swept: who and what is on it, and ways to prepare it for a request."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

from bench import sites
from bench.client import send
from bench.sites import Site
from bench.sweep import wire
from hubbub.core.ids import first_id_at
from hubbub.features.accounts import tokens
from hubbub.features.accounts.store import touch
from hubbub.features.demo.writer import DAY
from hubbub.infra.stores import Stores, open_stores
from hubbub.runtime.servers import running_servers

PASSWORD = "correct horse battery"
# The timed processes connect as this role, which tells their share of PostgreSQL from the worker's.
ROLE = "sweep"
SPOTS = 4000
GENERATED_DAYS = 365  # What `import` adds is older, and its authors have no tokens.


class Person(NamedTuple):
    id: int
    name: str
    token: str | None


class Spot(NamedTuple):
    """A comment, and where it is."""

    community: str
    moderator_id: int
    post_id: int
    post_author_id: int
    comment_id: int
    comment_author_id: int
    title: str


VISITOR = Person(0, "", None)
_SPOTS = """
    SELECT name, moderator_id, p.id, p.author_id, c.id, c.author_id, title
    FROM comments c JOIN posts p ON p.id = c.post_id JOIN communities h ON h.id = p.community_id JOIN (
        SELECT community_id, min(account_id) AS moderator_id FROM roles WHERE role = 'moderator' GROUP BY 1
    ) AS m ON m.community_id = h.id
    WHERE c.listed AND p.listed AND NOT (c.attrs ? 'locked' OR p.attrs ? 'locked') AND
"""


class Scene:
    def __init__(self, site: Site, stores: Stores, run: Callable[[Awaitable[Any]], Any], seed: int) -> None:
        self.site = site
        self.stores = stores
        self.run = run
        self.rng = Random(seed)
        self._tokens = {tokens.credential_of(token).account_id: token for token in site.tokens}
        self._members = list(self._tokens)
        if not self.value("SELECT true FROM pg_roles WHERE rolname = $1", ROLE):
            self.sql(f"CREATE ROLE {ROLE} LOGIN SUPERUSER")
        settings = stores.settings
        self.environment = sites.ENVIRONMENT | {
            "HUBBUB_DATA": str(site.data),
            "HUBBUB_DATABASE_URL": site.database_url.replace("://hubbub@", f"://{ROLE}@"),
            "HUBBUB_VALKEY_URL": str(settings.valkey_url),
            # So that routes which queue mail accept. Only the worker sends any, and it has no such setting.
            "HUBBUB_SMTP_URL": f"smtp://127.0.0.1:{sites.free_port()}",
            "HUBBUB_PUBLIC_URL": f"http://127.0.0.1:{site.port}",
        }

    def sql(self, query: str, *args: object) -> list[Any]:
        return self.run(self.stores.db.fetch(query, *args))

    def value(self, query: str, *args: object) -> Any:
        return self.run(self.stores.db.fetchval(query, *args))

    def write(self, work: Callable[..., Awaitable[Any]], *args: object, **options: object) -> Any:
        """Calls `work` with a connection that is in a transaction."""

        async def in_transaction() -> Any:
            async with self.stores.db.transaction() as conn:
                return await work(conn, *args, **options)

        return self.run(in_transaction())

    def api(self, person: Person, method: str, path: str, body: object = None) -> Any:
        """Through the site's own web process, which is not timed."""
        answer = send(self.site.port, wire.to_api(person.token, method, path, body))
        return answer.json() if answer.body else None

    def empty_valkey(self) -> None:
        self.run(self.stores.valkey.call(("FLUSHALL", "SYNC")))

    def person(self, account_id: int) -> Person:
        name = self.value("SELECT name FROM accounts WHERE id = $1", account_id)
        return Person(account_id, name, self._tokens[account_id])

    def member(self) -> Person:
        return self.person(self.rng.choice(self._members[1:-1]))

    @cached_property
    def star(self) -> Person:
        """On the large site, the account with the most followers, posts and comments."""
        return self.person(self._members[0])

    @property
    def admin(self) -> Person:
        admin = self.person(self._members[-1])
        if self.sql(
            "UPDATE accounts SET is_admin = true WHERE id = $1 AND NOT is_admin RETURNING 1", admin.id
        ):
            self.write(touch, admin.id)
        return admin

    def spare(self, state: str = "active") -> Person:
        """A new account, for a request that would spoil it for others."""
        account_id, name = self.run(self.stores.ids.next()), self.fresh_name()
        self.sql(
            """
            WITH named AS (INSERT INTO account_names (name, account_id) VALUES ($2, $1))
            INSERT INTO accounts (id, name, state, password_hash, created_at)
            VALUES ($1, $2, $3, $4, now() - interval '30 days')
            """,
            *(account_id, name, state, self._password_hash),
        )
        return Person(account_id, name, self.run(tokens.open_session(self.stores.db, account_id)))

    def allow_password(self, person: Person) -> None:
        self.sql("UPDATE accounts SET password_hash = $2 WHERE id = $1", person.id, self._password_hash)

    def fresh_name(self) -> str:
        return f"s_{time.time_ns():x}"

    @cached_property
    def spots(self) -> list[Spot]:
        """Drawn uniformly from the comments, apart from the largest threads, which have views of their own."""
        rows = self.site.sql(
            f"{_SPOTS} p.id <> ALL ($1::bigint[]) AND p.id > $3 ORDER BY hashtextextended(c.body, $2) LIMIT {SPOTS}",
            *(
                self.largest_threads,
                self.rng.getrandbits(32),
                first_id_at(time.time() - GENERATED_DAYS * DAY),
            ),
        )
        return [Spot(*row) for row in rows]

    @cached_property
    def largest_threads(self) -> list[int]:
        return [row[0] for row in self.site.sql("SELECT id FROM posts ORDER BY num_comments DESC LIMIT 2")]

    @cached_property
    def spots_in_largest(self) -> list[list[Spot]]:
        """In the largest thread, and in the next."""
        query = f"{_SPOTS} p.id = $1 ORDER BY hashint8(c.id + $2) LIMIT 100"
        return [
            [Spot(*row) for row in self.site.sql(query, post_id, self.rng.getrandbits(32))]
            for post_id in self.largest_threads
        ]

    @cached_property
    def community_names(self) -> list[str]:
        """Largest first."""
        query = "SELECT name FROM communities WHERE members > 10 ORDER BY members DESC, name"
        return [row[0] for row in self.site.sql(query)]

    @cached_property
    def domains(self) -> list[str]:
        """Most linked to first."""
        query = "SELECT domain FROM posts WHERE domain IS NOT NULL GROUP BY 1 ORDER BY count(*) DESC, 1"
        return [row[0] for row in self.site.sql(query)]

    @cached_property
    def _password_hash(self) -> str:
        name = self.fresh_name()
        self.api(VISITOR, "POST", "/v1/accounts", {"username": name, "password": PASSWORD})
        query = "SELECT password_hash FROM accounts WHERE id = (SELECT account_id FROM account_names WHERE name = $1)"
        return self.value(query, name)


@contextmanager
def opened(site: Site, seed: int) -> Iterator[Scene]:
    with running_servers(sites.settings_for(site.data)) as servers, asyncio.Runner() as runner:
        stack = AsyncExitStack()

        def run(work: Awaitable[Any]) -> Any:
            return runner.get_loop().run_until_complete(work)

        try:
            yield Scene(site, run(stack.enter_async_context(open_stores(servers.settings))), run, seed)
        finally:
            run(stack.aclose())
