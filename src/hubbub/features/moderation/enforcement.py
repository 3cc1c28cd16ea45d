"""Carries out what the rules and the spam check decided about one item."""

from hubbub.core.attrs import to_json
from hubbub.features import automod
from hubbub.features.communities import flair as flairs
from hubbub.features.communities.flair import Flair
from hubbub.features.communities.models import Community
from hubbub.features.moderation import bot, marks, modmail, pins, reviews
from hubbub.features.moderation.removal import log_action
from hubbub.features.moderation.reports import REPORTED
from hubbub.features.moderation.subjects import Subject
from hubbub.features.notices import conversations
from hubbub.features.notices import store as notices
from hubbub.features.notices.models import Message, Notice
from hubbub.features.submit.publishing import add_items
from hubbub.features.things import changes
from hubbub.features.things.bodies import prepare_body
from hubbub.features.things.models import Ref, State, Thing
from hubbub.features.things.submissions import CommentSubmission
from hubbub.infra.events import Batch, emit
from hubbub.infra.postgres import Connection

_STATES: dict[str | None, State] = {"remove": "removed", "spam": "removed", "filter": "held"}


async def enforce(batch: Batch, subject: Subject, outcome: automod.Outcome, site_hold: str) -> None:
    """`site_hold` is a reason for holding that no community's rule can overrule."""
    conn, ref, verdict = batch.conn, subject.thing.ref, outcome.item.verdict
    thing = await reviews.lock(conn, ref)
    # A later edit has an event of its own.
    if thing is None or thing.revision != subject.thing.revision:
        return
    review = (await reviews.of(conn, [thing]))[thing.id]
    if thing.state != "visible" or review.approved != subject.review.approved:
        # A moderator or the author got there first.
        if thing.draft is None:
            await changes.publish(conn, [(ref, thing.revision, "visible")])
        return
    if len(review.acted) > len(subject.review.acted):
        # The other queue has just run the rules on it, and they must not speak twice.
        await emit(conn, REPORTED, [ref])
        return
    state = _STATES.get(verdict, "visible")
    bot_id = await bot.account_id(conn) if outcome.matched or verdict else None
    actor_id, reason = bot_id, outcome.item.reason
    if state == "held" and not reason and outcome.matched:
        reason = f"The AutoModerator rule at line {outcome.matched[-1].line}"
    if state == "visible" and (hold := site_hold or ("" if verdict == "approve" else subject.spam)):
        state, actor_id, reason = "held", None, hold
    # The text and the state change in one statement, so an edit that fails is never visible.
    if not await changes.publish(conn, [(ref, thing.revision, state)]) and state != "visible":
        await changes.set_state(conn, [ref], state, only_from=["visible"])
    await _note_verdict(conn, actor_id, thing, state, verdict, reason)
    if bot_id:
        await _act(batch, bot_id, subject, outcome, state)


async def _note_verdict(
    conn: Connection, actor_id: int | None, thing: Thing, state: State, verdict: str | None, reason: str
) -> None:
    if state == "held":
        await reviews.hold(conn, thing, reason or "An AutoModerator rule")
        await log_action(conn, actor_id, thing, "hold", reason)
    elif verdict:
        await reviews.settle(conn, [(thing, 0)])
        await log_action(conn, actor_id, thing, "approve" if state == "visible" else "remove", reason)


async def _act(batch: Batch, bot_id: int, subject: Subject, outcome: automod.Outcome, state: State) -> None:
    conn, thing, community = batch.conn, subject.thing, subject.community
    await _change(conn, bot_id, thing, community, outcome.item, state)
    if outcome.parent != automod.Changes() and (post := await reviews.lock(conn, Ref(thing.post_id))):
        await _change_post_above(conn, bot_id, post, community, outcome.parent)
    if outcome.author_flair and subject.author:
        worn = _flair(outcome.author_flair)
        stored = flairs.Flair(worn.text, worn.css_class, worn.template_id) if worn else None
        await flairs.set_for_user(conn, subject.author.id, community.id, stored)
        await changes.update_attrs(conn, [thing.ref], author_flair=worn)
        await log_action(conn, bot_id, thing, "set_user_flair", outcome.author_flair.text)
    for reply in outcome.replies:
        await _reply(batch, bot_id, thing, reply)
    if subject.author:
        about = (*thing.ref, bot_id, community.id)
        await notices.send(
            conn, [Notice(subject.author.id, "automod", m.subject, m.body, *about) for m in outcome.messages]
        )
    for mail in outcome.modmail:
        message = Message(
            await batch.stores.ids.next(), bot_id, True, *await prepare_body(mail.body, of_comment=False)
        )
        await conversations.start(conn, community.id, None, mail.subject, message, thing.ref)
        await modmail.tell_moderators(conn, community, message.id, mail.subject, bot_id, thing.ref)
    if outcome.acted:
        await reviews.note_acted(conn, thing, outcome.acted)


async def _change_post_above(
    conn: Connection, bot_id: int, post: Thing, community: Community, wanted: automod.Changes
) -> None:
    state = post.state
    if wanted.verdict and state == "visible":
        state = _STATES.get(wanted.verdict, "visible")
        await changes.set_state(conn, [post.ref], state, only_from=["visible"])
        await _note_verdict(conn, bot_id, post, state, wanted.verdict, wanted.reason)
    await _change(conn, bot_id, post, community, wanted, state)


async def _change(
    conn: Connection, bot_id: int, thing: Thing, community: Community, wanted: automod.Changes, state: State
) -> None:
    """Everything but the verdict. `state` is the item's, now that the verdict is in."""
    attrs: dict[str, object] = {
        name: value
        for name in ("locked", "nsfw", "spoiler", "suggested_sort")
        if (value := getattr(wanted, name)) is not None
    }
    if wanted.flair is not None:
        attrs["flair"] = _flair(wanted.flair)
    await marks.set_attrs(conn, bot_id, thing, attrs)
    if wanted.pinned is not None and state == "visible" and pins.can_pin(thing, community):
        slot = wanted.pin_slot or pins.MAX_PINNED_POSTS
        await pins.set_pinned(conn, bot_id, thing, community, wanted.pinned, slot)
    if wanted.reports and state in ("visible", "held"):
        reason = "; ".join(f"{bot.NAME}: {reason}" if reason else bot.NAME for reason in wanted.reports)
        await reviews.add_report(conn, thing, bot_id, reason, again=True)


async def _reply(batch: Batch, bot_id: int, parent: Thing, reply: automod.Reply) -> None:
    marked: dict[str, object] = {"distinguished": "moderator", "locked": reply.locked}
    body, body_html = await prepare_body(reply.unquoted, of_comment=False)
    if reply.body != reply.unquoted and await _open_to_quotes(batch.conn, parent):
        marked["unquoted"] = [body, body_html]
        body, body_html = await prepare_body(reply.body, of_comment=False)
    ref = Ref(parent.post_id, await batch.stores.ids.next())
    attrs = to_json(marked)
    await add_items(batch.conn, [CommentSubmission.under(parent, ref.id, bot_id, body, body_html, attrs)])
    if reply.pinned:
        await changes.update_attrs(batch.conn, [parent.ref], pinned_comment=ref.comment_id)


async def _open_to_quotes(conn: Connection, item: Thing) -> bool:
    """Whether it and its post are on show. If so they are marked, so that hiding either takes the quotes out."""
    refs = list(dict.fromkeys([item.ref, Ref(item.post_id)]))
    for ref in refs:
        now = await reviews.lock(conn, ref)
        if now is None or now.state != "visible":
            return False
    await changes.update_attrs(conn, refs, quoted=True)
    return True


def _flair(flair: automod.Flair) -> Flair | None:
    return None if flair == automod.Flair() else Flair(flair.text, flair.css_class, flair.template_id or None)
