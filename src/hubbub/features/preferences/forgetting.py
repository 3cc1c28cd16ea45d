"""Erases what an account chose, for when it is deleted."""

from hubbub.features.accounts import follows
from hubbub.features.accounts import store as accounts
from hubbub.features.preferences import store
from hubbub.features.preferences.following import end_follows
from hubbub.infra.events import emit
from hubbub.infra.postgres import Connection


async def forget(conn: Connection, account_id: int) -> None:
    """Its follows both ways, filters, saves and custom feeds go now; its inbox and affinity, in the worker."""
    await follows.lock(conn, account_id)
    pairs = []
    for pending in (False, True):
        pairs += [
            (account_id, id_) for id_ in await follows.others(conn, account_id, "following", pending=pending)
        ]
        pairs += [
            (id_, account_id) for id_ in await follows.others(conn, account_id, "followers", pending=pending)
        ]
    await end_follows(conn, pairs)
    await store.erase(conn, account_id)
    await accounts.update_attrs(conn, account_id, muted_words=[])
    await emit(conn, follows.FORGOTTEN, [(account_id,)])
