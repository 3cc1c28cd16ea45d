"""Creating, joining and leaving communities."""

from msgspec import Struct

from hubbub.core import markdown, text
from hubbub.core.errors import Forbidden, NotFound, Problem
from hubbub.features.access import gate, limits
from hubbub.features.access.queries import community_named
from hubbub.features.access.standing import load_viewers
from hubbub.features.access.viewer import Viewer
from hubbub.features.communities import roles, rules
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community, CommunityType
from hubbub.features.sitewide import store as sitewide
from hubbub.features.sitewide.models import Site
from hubbub.infra import idempotency
from hubbub.infra.stores import Stores


class NewCommunity(Struct, frozen=True):
    name: str
    title: str | None = None
    description: str | None = None
    type: CommunityType = "public"


def refusal_to_create(viewer: Viewer, site: Site) -> Problem | None:
    if site.community_creators == "admins" and viewer.id and not gate.is_admin(viewer):
        return Forbidden("On this site only admins create communities.")
    return gate.refusal_to_write(viewer)


def described(title: str, description: str) -> dict[str, object]:
    """A community's title and description, checked, as attributes."""
    description = text.block("description", description, most=rules.MAX_DESCRIPTION)
    return {
        "title": text.line("title", title, most=rules.MAX_TITLE),
        "description": description,
        "description_html": markdown.render(description),
    }


async def create_community(
    stores: Stores, viewer: Viewer, new: NewCommunity, key: str | None = None
) -> Community:
    """Its creator joins and moderates it. `key` is an idempotency key."""
    gate.enforce(refusal_to_create(viewer, await sitewide.load(stores)))
    name = rules.check_name(new.name)
    attrs = described(new.title or "", new.description or "")
    await limits.spend_for_member(stores, viewer, "community")
    claim = idempotency.claim_for(key, "community", new)
    community_id = await stores.ids.next()
    async with stores.db.transaction() as conn:
        earlier = await idempotency.earlier_result(conn, viewer.id, claim, community_id)
        if earlier is None:
            await communities.insert(conn, community_id, name, new.type, **attrs)
            await roles.grant(conn, viewer.id, community_id, "moderator")
            await communities.set_subscribed(conn, viewer.id, community_id, True)
            return (await communities.by_ids(conn, [community_id]))[community_id]
        # A concurrent repeat's Viewer was read before its role was granted.
        (community,) = (await communities.by_ids(conn, [earlier])).values()
        if not gate.can_read((await load_viewers(conn, [viewer.id]))[viewer.id], community):
            raise NotFound("community")
        return community


async def join(stores: Stores, viewer: Viewer, name: str) -> None:
    community = await community_named(stores, viewer, name)
    gate.enforce(gate.refusal_to_write(viewer))
    async with stores.db.transaction() as conn:
        await communities.set_subscribed(conn, viewer.id, community.id, True)


async def leave(stores: Stores, viewer: Viewer, name: str) -> None:
    """Works even for a community that the viewer can no longer read."""
    async with stores.db.transaction() as conn:
        community = await communities.find(conn, name)
        if community is None or not (community.id in viewer.joined or gate.can_read(viewer, community)):
            raise NotFound("community")
        await communities.set_subscribed(conn, viewer.id, community.id, False)
