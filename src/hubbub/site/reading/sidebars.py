"""What the sidebar says about a community."""

from typing import Any

from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.communities.models import Community
from hubbub.features.membership import flair
from hubbub.features.membership.queries import moderators
from hubbub.infra.stores import Stores
from hubbub.site.blanks import join_button
from hubbub.site.buttons import mute_button


async def about_community(stores: Stores, viewer: Viewer, community: Community) -> dict[str, Any]:
    """Keywords for `Frame.page`. Those with a role in a community never get its shared page."""
    if community.is_profile:
        return {"community": community, "slots": {}}
    is_open = community.type == "public" and not gate.is_banned(viewer, community.id)
    return {
        "community": community,
        "slots": {"join": [join_button(community)], "mute": [mute_button(community)]},
        "moderators": [account.name for account in await moderators(stores, community)],
        "may_post": is_open or gate.is_approved(viewer, community.id),
        "may_moderate": gate.moderates(viewer, community.id),
    }


async def flair_of(stores: Stores, community: Community) -> dict[str, Any]:
    """The page is shared, so it offers what anyone may choose."""
    offer = await flair.open_offer(stores, community)
    return {"post_flair": [template.text for template in offer.post], "has_user_flair": bool(offer.user)}
