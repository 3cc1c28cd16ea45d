"""Reporting a post or comment. Nobody is told who reported it."""

from msgspec import Struct

from hubbub.core import text
from hubbub.core.errors import Conflict, Invalid
from hubbub.features.access import gate, limits
from hubbub.features.access.viewer import Viewer
from hubbub.features.communities.models import Community
from hubbub.features.communities.rules import MAX_REASON
from hubbub.features.moderation import reviews
from hubbub.features.things import queries as things
from hubbub.features.things.models import Ref
from hubbub.infra import idempotency
from hubbub.infra.events import emit
from hubbub.infra.stores import Stores

REPORTED = "thing_reported"


class NewReport(Struct, frozen=True):
    """A reason in your own words, or the number of one of the community's rules, or both."""

    reason: str | None = None
    rule: int | None = None


async def report(stores: Stores, viewer: Viewer, ref: Ref, new: NewReport, key: str | None = None) -> None:
    """An account's first report of an item stands, and later ones change nothing."""
    await limits.spend_for_member(stores, viewer, "report")
    async with stores.db.transaction() as conn:
        thing, community = await things.with_community(conn, ref)
        gate.enforce(gate.refusal_to_vote(viewer, thing, community))
        reason = _reason_for(new, community)
        await idempotency.earlier_result(
            conn, viewer.id, idempotency.claim_for(key, "report", ref, new), ref.id
        )
        if thing.state == "removed":
            raise Conflict("This has already been removed.")
        if (await reviews.of(conn, [thing]))[thing.id].ignores_reports:
            return
        if await reviews.add_report(conn, thing, viewer.id, reason) and community.attrs.automod_version:
            await emit(conn, REPORTED, [ref])


def _reason_for(new: NewReport, community: Community) -> str:
    words = text.line("reason", new.reason or "", most=MAX_REASON)
    if new.rule is None:
        if not words:
            ask = "Choose a rule, or say" if community.attrs.rules else "Say"
            raise Invalid("reason", f"{ask} what is wrong with it.")
        return words
    if not 1 <= new.rule <= len(community.attrs.rules):
        raise Invalid("rule", f"{community.name} has no rule {new.rule}.")
    title = community.attrs.rules[new.rule - 1].title
    return f"{title}: {words}" if words else title
