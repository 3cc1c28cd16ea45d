"""Following, follow requests and private accounts.

Every follower of a private account holds the role `approved` on its profile, which is what the gate reads.
"""

from collections.abc import Collection
from typing import Literal, NamedTuple

from hubbub.core.errors import Conflict, Forbidden, Invalid, NotFound
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import follows
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.follows import Pair, Side
from hubbub.features.accounts.models import Account
from hubbub.features.communities.models import Community
from hubbub.features.preferences import paging, store
from hubbub.infra import cdn
from hubbub.infra.events import emit
from hubbub.infra.postgres import Connection
from hubbub.infra.stores import Stores

MAX_FOLLOWING = 5000

Relation = Literal["none", "requested", "following"]


class People(NamedTuple):
    accounts: list[Account]
    after: str | None


def relation_to(viewer: Viewer, account_id: int) -> Relation:
    return (
        "following"
        if viewer.follows(account_id)
        else "requested"
        if account_id in viewer.requested
        else "none"
    )


async def follow(stores: Stores, viewer: Viewer, name: str) -> None:
    """For a private account, this asks to follow."""
    gate.enforce(gate.refusal_to_write(viewer))
    other = await accounts.by_name(stores.db, name)
    if other.id == viewer.id:
        raise Invalid("name", "You cannot follow yourself. Your own posts are in your feed already.")
    async with stores.db.transaction() as conn:
        await follows.lock(conn, viewer.id, other.id)
        if await store.has_filter(conn, viewer.id, "account", other.id):
            raise Conflict(f"Unblock {other.name} first.")
        if await store.has_filter(conn, other.id, "account", viewer.id):
            raise Forbidden(f"You cannot follow {other.name}.")
        private = await _is_private(conn, other.id)
        if await follows.add_many(conn, [(viewer.id, other.id)], pending=private):
            if (await follows.counts_of_one(conn, viewer.id)).following + len(
                viewer.requested
            ) > MAX_FOLLOWING:
                raise Conflict(f"You can follow at most {MAX_FOLLOWING:,} accounts.")
            await emit(conn, follows.REQUESTED if private else follows.FOLLOWED, [(other.id, viewer.id)])


async def unfollow(stores: Stores, viewer: Viewer, name: str) -> None:
    """Withdraws a request too."""
    other = await accounts.by_name(stores.db, name)
    async with stores.db.transaction() as conn:
        await end_follows(conn, [(viewer.id, other.id)])


async def remove_follower(stores: Stores, viewer: Viewer, name: str) -> None:
    other = await accounts.by_name(stores.db, name)
    async with stores.db.transaction() as conn:
        await end_follows(conn, [(other.id, viewer.id)])
        await accounts.touch(conn, viewer.id)


async def answer_request(stores: Stores, viewer: Viewer, name: str, *, approve: bool) -> None:
    """Answering one that is no longer waiting does nothing, unless it would approve a stranger."""
    other = await accounts.by_name(stores.db, name)
    async with stores.db.transaction() as conn:
        await follows.lock(conn, viewer.id, other.id)
        waited = await follows.remove_many(conn, [(other.id, viewer.id)], only_pending=True)
        if approve and waited:
            await _approve(conn, viewer.id, waited)
            await store.admit(conn, viewer.id, [other.id])
        elif approve and await follows.followers_after(conn, viewer.id, other.id - 1, 1) != [other.id]:
            raise NotFound("follow request")


async def set_private(stores: Stores, viewer: Viewer, private: bool) -> None:
    """Existing followers stay when an account turns private. Turning public approves all who wait."""
    async with stores.db.transaction() as conn:
        waiting = await follows.others(conn, viewer.id, "followers", pending=True)
        await follows.lock(conn, viewer.id, *waiting)
        if private == await _is_private(conn, viewer.id):
            return
        await accounts.update_attrs(conn, viewer.id, private=private)
        followers = await follows.others(conn, viewer.id, "followers", pending=False)
        if private:
            await store.admit(conn, viewer.id, followers)
            await cdn.withdraw_community(conn, viewer.id)
            return
        await store.shut_out(conn, [(id_, viewer.id) for id_ in followers])
        asked = [(id_, viewer.id) for id_ in await follows.others(conn, viewer.id, "followers", pending=True)]
        await _approve(conn, viewer.id, await follows.remove_many(conn, asked))


async def end_follows(conn: Connection, pairs: Collection[Pair]) -> None:
    """Each (follower, followed) loses its follow or its request, and the access that came with it."""
    await follows.lock(conn, *(id_ for pair in pairs for id_ in pair))
    await store.shut_out(conn, await follows.remove_many(conn, pairs))


async def people(
    stores: Stores, viewer: Viewer, account: Account, side: Side, *, limit: int, after: str | None = None
) -> People:
    """Newest first. A private account's lists are for those who may read its profile."""
    if not gate.can_read(viewer, Community.profile_of(account)):
        raise NotFound("list")
    return await _page(stores, account.id, side, False, limit, after)


async def requests(stores: Stores, viewer: Viewer, *, limit: int, after: str | None = None) -> People:
    return await _page(stores, viewer.id, "followers", True, limit, after)


async def _page(stores: Stores, id_: int, side: Side, pending: bool, limit: int, after: str | None) -> People:
    rows = await follows.newest(
        stores.db, id_, side, pending=pending, below=paging.position(after), limit=limit + 1
    )
    found = await accounts.by_ids(stores.db, [row[1] for row in rows[:limit]])
    return People([found[row[1]] for row in rows[:limit] if row[1] in found], paging.next_cursor(rows, limit))


async def _approve(conn: Connection, account_id: int, pairs: list[Pair]) -> None:
    await emit(
        conn, follows.APPROVED, [(account_id, pair[0]) for pair in await follows.add_many(conn, pairs)]
    )


async def _is_private(conn: Connection, account_id: int) -> bool:
    """As of now: the caller holds the account's lock."""
    for account in (await accounts.by_ids(conn, [account_id])).values():
        return account.attrs.private
    raise NotFound("user")
