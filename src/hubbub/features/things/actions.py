"""Editing and deleting your own posts and comments."""

from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.things import changes, queries
from hubbub.features.things.bodies import prepare_body
from hubbub.features.things.models import Ref
from hubbub.infra.stores import Stores


async def edit(stores: Stores, viewer: Viewer, ref: Ref, typed: str) -> None:
    body, body_html = await prepare_body(typed, of_comment=bool(ref.comment_id))
    async with stores.db.transaction() as conn:
        thing, community = await queries.with_community(conn, ref)
        gate.enforce(gate.refusal_to_edit(viewer, thing, community))
        if body != (thing.body if thing.draft is None else thing.draft):
            await changes.edit(conn, ref, body, body_html)
            await accounts.touch(conn, viewer.id)


async def delete(stores: Stores, viewer: Viewer, ref: Ref) -> None:
    async with stores.db.transaction() as conn:
        gate.enforce(gate.refusal_to_delete(viewer, *await queries.with_community(conn, ref)))
        await changes.set_state(conn, [ref], "deleted", only_from=("visible", "held", "removed"))
        await accounts.touch(conn, viewer.id)
