"""Asking to become an approved member of a restricted or private community."""

from hubbub.core import text
from hubbub.core.errors import Conflict
from hubbub.features.access import gate, limits
from hubbub.features.access.queries import community_to_moderate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.communities import store as communities
from hubbub.features.communities.rules import MAX_REASON
from hubbub.features.membership import join_requests, staff
from hubbub.infra.stores import Stores


async def ask(stores: Stores, viewer: Viewer, name: str, message: str) -> None:
    """Answers alike for a private community and for one that does not exist."""
    gate.enforce(gate.refusal_to_write(viewer))
    message = text.line("message", message, most=MAX_REASON)
    await limits.spend_for_member(stores, viewer, "report")
    async with stores.db.transaction() as conn:
        community = await communities.find(conn, name)
        if community is None:
            return
        if gate.can_read(viewer, community):
            gate.enforce(gate.refusal_to_take_part(viewer, community))
            if gate.refusal_to_post(viewer, community) is None:
                raise Conflict(f"You can already post in {community.name}.")
        if not (gate.is_banned(viewer, community.id) or community.attrs.closed):
            await join_requests.put(conn, community.id, viewer.id, message)


async def decline(stores: Stores, viewer: Viewer, name: str, username: str) -> None:
    """Accepting is `staff.set_approved`."""
    community = await community_to_moderate(stores, viewer, name)
    async with stores.db.transaction() as conn:
        account = await accounts.by_name(conn, username)
        if await join_requests.delete(conn, community.id, account.id):
            await staff.record(conn, viewer, community, account, "decline_request")
            # A word from a private community would tell an outsider that it exists.
            if community.type != "private":
                subject = f"Your request to post in r/{community.name} was declined"
                await staff.tell(conn, community, account, "membership", subject)
