"""Makes sure that the synchronous standby has what is about to be acknowledged.

A commit that returns is not proof enough. If its wait for the standby is cancelled, by a time-out or by hand,
PostgreSQL keeps it and shows it to everyone. A repeat of the request may then find nothing left to write, and
so wait for nothing. Hence one more commit, which the standby can confirm only after all that came before it.
"""

import asyncio

import asyncpg
import structlog

from hubbub.core.errors import Unavailable
from hubbub.infra.batching import Batcher
from hubbub.infra.breaker import Breaker
from hubbub.infra.postgres.primary import CONNECTION_ERRORS, Primary
from hubbub.infra.postgres.scripts import Session

CONNECT_SECONDS = 3.0
CONFIRM_SECONDS = 5.0
PROBE_SECONDS = 2.0
# Long, because a server process that is left waiting for the standby stays until that returns.
GIVE_UP_SECONDS = 120.0

# The cheapest thing that reaches the log. It takes no lock and leaves no row.
_MARK = "SELECT pg_logical_emit_message(true, 'hubbub', '')"
_SESSION = {"application_name": "hubbub", "client_min_messages": "warning"}

log = structlog.get_logger()


class Unconfirmed(Unavailable):
    def __init__(self) -> None:
        super().__init__("The database's standby is not answering.")


class Standby:
    def __init__(self, primary: Primary) -> None:
        self._primary = primary
        self._session: Session | None = None
        self._was_warned = False
        self._marks: Batcher[None, None] = Batcher(self._mark)
        self.breaker = Breaker("the postgres standby", lambda: self._wait(PROBE_SECONDS))

    def close(self) -> None:
        self.breaker.stop()
        self._hang_up()

    async def confirm(self) -> None:
        """Returns once the standby has everything that was committed before the call."""
        try:
            await self._wait(CONFIRM_SECONDS)
        except Unconfirmed:
            self.breaker.suspect()
            raise

    async def _wait(self, seconds: float) -> None:
        try:
            async with asyncio.timeout(seconds):
                await self._marks(None)
        except TimeoutError:
            if not self.breaker.is_open:
                log.warning("the postgres standby confirms no writes")
            raise Unconfirmed from None

    async def _mark(self, asks: list[None]) -> list[None]:
        try:
            if self._session is None or self._session.is_closed():
                self._session = await self._primary.connect(timeout=CONNECT_SECONDS, server_settings=_SESSION)
                self._session.add_log_listener(self._note_warning)
            self._was_warned = False
            await self._session.execute(_MARK, timeout=GIVE_UP_SECONDS)
        except CONNECTION_ERRORS as error:
            self._hang_up()
            raise Unconfirmed from error
        if self._was_warned:  # That is all that tells of a cancelled wait.
            raise Unconfirmed
        return asks

    def _note_warning(self, _session: object, _message: asyncpg.PostgresLogMessage) -> None:
        self._was_warned = True

    def _hang_up(self) -> None:
        if self._session:
            self._session.terminate()
        self._session = None
