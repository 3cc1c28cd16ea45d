"""Managing a community's flair templates, and giving people flair."""

from msgspec import Struct

from hubbub.core.errors import Conflict, Forbidden, NotFound
from hubbub.features.access import gate
from hubbub.features.access.queries import community_named, community_to_moderate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.communities import flair
from hubbub.features.communities.flair import Flair, FlairKind, Template
from hubbub.features.communities.models import Community
from hubbub.features.membership import staff
from hubbub.features.membership.settings import record_edit
from hubbub.infra.batching import Batcher
from hubbub.infra.stores import Stores


class Choice(Struct, frozen=True, forbid_unknown_fields=True):
    """With no id and no text, the flair is taken off. Only moderators give a class."""

    flair_id: str | None = None
    flair_text: str | None = None
    css_class: str | None = None


class Offer(Struct):
    """The templates that the viewer may choose, and the flair they wear."""

    post: list[Template]
    user: list[Template]
    mine: Flair | None


async def offer(stores: Stores, viewer: Viewer, community: Community) -> Offer:
    """The caller has fetched the community through the gate."""
    moderates, me = gate.moderates(viewer, community.id), (viewer.id, community.id)
    async with stores.db.connection() as conn:
        return Offer(
            await flair.templates(conn, community.id, "post", as_moderator=moderates),
            await flair.templates(conn, community.id, "user", as_moderator=moderates),
            (await flair.of_users(conn, [me])).get(me),
        )


async def open_offer(stores: Stores, community: Community) -> Offer:
    """What anyone may choose there."""
    return await stores.part(_offer_batcher)(community.id)


def _offer_batcher(stores: Stores) -> Batcher[int, Offer]:
    async def read(ids: list[int]) -> list[Offer]:
        found = await flair.templates_of(stores.db, set(ids), as_moderator=False)
        return [Offer(found.get((id_, "post"), []), found.get((id_, "user"), []), None) for id_ in ids]

    return Batcher(read)


async def save_template(
    stores: Stores, viewer: Viewer, name: str, kind: FlairKind, typed: Template, *, replace: bool = True
) -> Template:
    """Without `replace`, an id that a different template has is refused."""
    community = await community_to_moderate(stores, viewer, name)
    template = flair.checked(typed)
    async with stores.db.transaction() as conn:
        for other in [] if replace else await flair.templates(conn, community.id, kind):
            if other.id == template.id and other != template:
                raise Conflict(
                    f"The flair “{other.text}” has that id. Edit it, or choose another.", field="id"
                )
        await flair.save_template(conn, community.id, kind, template)
        await record_edit(conn, viewer, community, "edit_flair", f"Saved the {kind} flair {template.text}")
    return template


async def delete_template(
    stores: Stores, viewer: Viewer, name: str, kind: FlairKind, template_id: str
) -> None:
    community = await community_to_moderate(stores, viewer, name)
    async with stores.db.transaction() as conn:
        text = await flair.delete_template(conn, community.id, kind, template_id)
        if text is None:
            raise NotFound("flair")
        await record_edit(conn, viewer, community, "edit_flair", f"Deleted the {kind} flair {text}")


async def set_user_flair(
    stores: Stores, viewer: Viewer, name: str, username: str | None, choice: Choice
) -> Flair | None:
    """With no username, the viewer's own. It shows on what they write from now on."""
    community = await community_named(stores, viewer, name)
    moderates = gate.moderates(viewer, community.id)
    gate.enforce((gate.refusal_to_moderate if username else gate.refusal_to_take_part)(viewer, community))
    async with stores.db.transaction() as conn:
        account = await accounts.by_name(conn, username or viewer.name)
        chosen = await flair.resolve(
            conn,
            community.id,
            "user",
            choice.flair_id,
            choice.flair_text,
            as_moderator=moderates,
            css_class=choice.css_class,
        )
        worn = (await flair.of_users(conn, [(account.id, community.id)])).get((account.id, community.id))
        if not moderates and worn and await flair.is_reserved(conn, community.id, "user", worn.template_id):
            raise Forbidden("A moderator gave you your flair, and only a moderator can change it.")
        await flair.set_for_user(conn, account.id, community.id, chosen)
        if account.id != viewer.id:
            await staff.record(
                conn, viewer, community, account, "set_user_flair", chosen.text if chosen else ""
            )
    return chosen
