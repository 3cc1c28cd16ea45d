"""What admins see of suspect votes, and how they revise the verdicts."""

from collections.abc import Collection
from datetime import datetime

from msgspec import Struct

from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import admins
from hubbub.features.accounts import store as accounts
from hubbub.features.things import queries as things
from hubbub.features.things.models import Ref
from hubbub.features.trust import verdicts
from hubbub.features.votes import store as votes
from hubbub.infra.events import emit
from hubbub.infra.stores import Stores

MAX_SHOWN = 1000


class SuspectVote(Struct):
    username: str
    direction: int
    cast_at: datetime
    counts: bool
    ruling: bool | None  # An admin's word on this vote.
    signals: list[str]


class SuspectVoter(Struct):
    username: str
    until: datetime
    signals: list[str]


async def suspect_votes(stores: Stores, viewer: Viewer, ref: Ref) -> list[SuspectVote]:
    gate.enforce(gate.refusal_to_administer(viewer))
    await things.with_community(stores.db, ref)
    rows = await votes.doubted(stores.db, ref, MAX_SHOWN)
    voters = await accounts.by_ids(stores.db, [row[0] for row in rows])
    return [SuspectVote(voters[id_].name, *rest) for id_, *rest in rows if id_ in voters]


async def suspect_voters(stores: Stores, viewer: Viewer) -> list[SuspectVoter]:
    """Those whom the checks flag now, latest first."""
    gate.enforce(gate.refusal_to_administer(viewer))
    rows = await stores.db.fetch(
        """
        SELECT account_id, until, signals FROM voter_flags WHERE until > now() AND NOT by_admin
        ORDER BY until DESC LIMIT $1
        """,
        MAX_SHOWN,
    )
    voters = await accounts.by_ids(stores.db, [row[0] for row in rows])
    return [SuspectVoter(voters[id_].name, until, signals) for id_, until, signals in rows if id_ in voters]


async def rule(
    stores: Stores, viewer: Viewer, ref: Ref, usernames: Collection[str], counts: bool | None
) -> None:
    """Says whether these people's votes on an item count. None leaves it to their flags again."""
    gate.enforce(gate.refusal_to_administer(viewer))
    async with stores.db.transaction() as conn:
        ids = [(await accounts.by_name(conn, name)).id for name in list(usernames)[:MAX_SHOWN]]
        await votes.set_ruling(conn, ref, ids, counts)
        await emit(conn, votes.REVIEWED, [(*ref, account_id) for account_id in ids])
        action = {True: "count_vote", False: "void_vote", None: "reset_vote"}[counts]
        await admins.record(conn, viewer.id, action, ref.public_id, account_ids=ids)


async def recount(stores: Stores, viewer: Viewer, ref: Ref) -> None:
    """Judges every doubted vote on an item again, by today's flags and settings."""
    gate.enforce(gate.refusal_to_administer(viewer))
    async with stores.db.transaction() as conn:
        await emit(conn, votes.REVIEWED, [(*ref, row[0]) for row in await votes.doubted(conn, ref, None)])


async def clear_voter(stores: Stores, viewer: Viewer, username: str) -> None:
    gate.enforce(gate.refusal_to_administer(viewer))
    async with stores.db.transaction() as conn:
        account = await accounts.by_name(conn, username)
        await verdicts.clear(conn, account.id)
        await admins.record(conn, viewer.id, "clear_voter", account_ids=[account.id])
