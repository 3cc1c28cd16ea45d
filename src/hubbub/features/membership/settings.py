"""Changing a community's settings and rules."""

from collections.abc import Sequence

from msgspec import Struct

from hubbub.core import text
from hubbub.core.errors import Invalid
from hubbub.core.ids import MAX_ID
from hubbub.features.access.queries import community_to_moderate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.communities import rules as limits
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community, CommunityType, Rule
from hubbub.features.membership.actions import described
from hubbub.features.modlog import store as modlog
from hubbub.infra.events import emit
from hubbub.infra.postgres import Connection
from hubbub.infra.stores import Stores

RELISTED = "community_relisted"  # (community id, post id): its posts below that id may belong in other lists.


class SettingsChange(Struct, frozen=True, forbid_unknown_fields=True):
    """What is left out stays as it is."""

    title: str | None = None
    description: str | None = None
    type: CommunityType | None = None
    nsfw: bool | None = None
    hide_scores_hours: int | None = None


async def change_settings(stores: Stores, viewer: Viewer, name: str, change: SettingsChange) -> Community:
    community = await community_to_moderate(stores, viewer, name)
    hours = change.hide_scores_hours
    if hours is not None and not 0 <= hours <= limits.MAX_HIDE_SCORES_HOURS:
        raise Invalid(
            "hide_scores_hours", f"Scores are hidden for 0 to {limits.MAX_HIDE_SCORES_HOURS} hours."
        )
    words = described(change.title or "", change.description or "")
    wanted = {
        key: value
        for key, value in {**words, "nsfw": change.nsfw, "hide_scores_hours": hours}.items()
        if getattr(change, key.removesuffix("_html")) is not None
    }
    async with stores.db.transaction() as conn:
        community = await communities.locked(conn, community.id)
        wanted = {key: value for key, value in wanted.items() if getattr(community.attrs, key) != value}
        changed = [key for key in wanted if key != "description_html"]
        await communities.update_attrs(conn, community.id, **wanted)
        if change.type not in (None, community.type) and change.type:
            changed.append(f"type: {change.type}")
            await communities.set_type(conn, community.id, change.type)
            if "private" in (change.type, community.type):
                await emit(conn, RELISTED, [(community.id, MAX_ID)])
        if changed:
            await record_edit(conn, viewer, community, "edit_settings", ", ".join(changed))
        return await communities.locked(conn, community.id)


async def set_rules(stores: Stores, viewer: Viewer, name: str, typed: Sequence[Rule]) -> tuple[Rule, ...]:
    community = await community_to_moderate(stores, viewer, name)
    if len(typed) > limits.MAX_RULES:
        raise Invalid("rules", f"A community has at most {limits.MAX_RULES} rules.")
    rules = tuple(
        Rule(
            text.line("title", rule.title, most=limits.MAX_RULE_TITLE, required=True),
            text.block("description", rule.description, most=limits.MAX_RULE_DESCRIPTION).strip(),
        )
        for rule in typed
    )
    if rules != community.attrs.rules:
        async with stores.db.transaction() as conn:
            await communities.update_attrs(conn, community.id, rules=rules)
            await record_edit(conn, viewer, community, "edit_rules")
    return rules


async def record_edit(
    conn: Connection, viewer: Viewer, community: Community, action: str, what: str = ""
) -> None:
    """Logs a change to the community itself, and lets its moderator see the result at once."""
    await modlog.append(conn, [modlog.Action(community.id, viewer.id, action, what)])
    await accounts.touch(conn, viewer.id)
