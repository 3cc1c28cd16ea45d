"""Conversations between a member and a community's moderators, who share them and answer as one."""

from datetime import datetime

from msgspec import Struct

from hubbub.core import text
from hubbub.core.cursors import CursorFormat
from hubbub.core.errors import Forbidden, NotFound
from hubbub.core.ids import MAX_ID, from_base36, time_of, to_base36
from hubbub.core.moments import moment_of, number_of
from hubbub.features.access import gate, limits
from hubbub.features.access.queries import community_named, community_to_moderate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.communities import roles
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community
from hubbub.features.membership import mutes
from hubbub.features.moderation import quoting
from hubbub.features.notices import conversations
from hubbub.features.notices import store as notices
from hubbub.features.notices.models import Conversation, Message, Notice
from hubbub.features.things.bodies import prepare_body
from hubbub.features.things.models import Ref
from hubbub.infra import idempotency
from hubbub.infra.postgres import Connection, Sql
from hubbub.infra.stores import Stores

MAX_SUBJECT = 100
MAX_MESSAGES = 200

_CURSOR = CursorFormat(b"T", "qq")
_NO_ITEM = Ref(0)


class NewMail(Struct, frozen=True):
    subject: str
    body: str


class Heading(Struct):
    id: str
    community: str
    user: str | None  # None when only the moderators take part.
    subject: str
    is_open: bool
    updated_at: datetime


class Letter(Struct):
    author: str | None  # A member is not told which moderator wrote.
    from_moderators: bool
    body: str
    body_html: str
    created_at: datetime


class Exchange(Struct):
    conversation: Heading
    messages: list[Letter]
    as_moderator: bool


class Mailbox(Struct):
    items: list[Heading]
    after: str | None


async def write(stores: Stores, viewer: Viewer, name: str, new: NewMail, key: str | None = None) -> str:
    """Returns the conversation's id. A banned member may write, to appeal, unless muted."""
    gate.enforce(gate.refusal_to_write(viewer))
    community = await community_named(stores, viewer, name)
    if not gate.moderates(viewer, community.id):
        await mutes.require_voice(stores.db, viewer, community)
    subject = text.line("subject", new.subject, most=MAX_SUBJECT, required=True)
    await limits.spend_for_member(stores, viewer, "post")
    message = Message(
        await stores.ids.next(), viewer.id, False, *await prepare_body(new.body, of_comment=True)
    )
    claim = idempotency.claim_for(key, "modmail", community.id, new)
    async with stores.db.transaction() as conn:
        if earlier := await idempotency.earlier_result(conn, viewer.id, claim, message.id):
            return to_base36(earlier)
        await conversations.start(conn, community.id, viewer.id, subject, message)
        await tell_moderators(conn, community, message.id, subject, viewer.id)
    return to_base36(message.id)


async def answer(
    stores: Stores, viewer: Viewer, name: str, id_: str, body: str, key: str | None = None
) -> None:
    gate.enforce(gate.refusal_to_write(viewer))
    conversation, community, as_moderator = await _open(stores.db, viewer, name, id_)
    if not as_moderator:
        await mutes.require_voice(stores.db, viewer, community)
    await limits.spend_for_member(stores, viewer, "comment")
    for_them = as_moderator and conversation.member_id != viewer.id
    message = Message(
        await stores.ids.next(), viewer.id, for_them, *await prepare_body(body, of_comment=True)
    )
    claim = idempotency.claim_for(key, "modmail answer", conversation.id, body)
    async with stores.db.transaction() as conn:
        if await idempotency.earlier_result(conn, viewer.id, claim, message.id):
            return
        if len(await conversations.messages(conn, conversation)) >= MAX_MESSAGES:
            raise Forbidden(f"A conversation holds {MAX_MESSAGES} messages. Start another.")
        await conversations.add(conn, community.id, conversation.id, message)
        if not for_them:
            await tell_moderators(conn, community, conversation.id, conversation.subject, viewer.id)
        elif conversation.member_id:
            subject = f"The moderators of r/{community.name} answered: {conversation.subject}"
            await _tell(conn, [conversation.member_id], community, conversation.id, subject, message.body)


async def read(stores: Stores, viewer: Viewer, name: str, id_: str) -> Exchange:
    """Reading a conversation marks the notices about it as read."""
    async with stores.db.transaction() as conn:
        conversation, _, as_moderator = await _open(conn, viewer, name, id_)
        messages = await conversations.messages(conn, conversation)
        named = {
            m.id: m.author_id for m in messages if m.author_id and (as_moderator or not m.from_moderators)
        }
        people = await accounts.by_ids(conn, set(named.values()))
        names = {message_id: people[author].name for message_id, author in named.items() if author in people}
        await notices.mark_read(conn, viewer.id, conversation_id=conversation.id)
        (heading,) = await _headings(conn, [conversation])
    letters = [
        Letter(names.get(m.id), m.from_moderators, m.body, m.body_html, time_of(m.id)) for m in messages
    ]
    return Exchange(heading, letters, as_moderator)


async def set_open(stores: Stores, viewer: Viewer, name: str, id_: str, is_open: bool) -> None:
    """Archives a conversation for all the moderators, or brings it back."""
    async with stores.db.transaction() as conn:
        conversation, community, _ = await _open(conn, viewer, name, id_)
        gate.enforce(gate.refusal_to_moderate(viewer, community))
        await conversations.set_open(conn, conversation, is_open)


async def mailbox(
    stores: Stores,
    viewer: Viewer,
    name: str | None,
    *,
    is_open: bool = True,
    limit: int,
    after: str | None = None,
) -> Mailbox:
    """A community's conversations, for its moderators. With no name, those that the viewer began."""
    before: conversations.Position = (None, MAX_ID)
    if after:
        number, last_id = _CURSOR.unpack(after)
        before = (moment_of(number), last_id)
    if name is None:
        found = await conversations.of_member(stores.db, viewer.id, before=before, limit=limit + 1)
    else:
        community = await community_to_moderate(stores, viewer, name)
        found = await conversations.of_community(
            stores.db, community.id, is_open=is_open, before=before, limit=limit + 1
        )
    last = found[limit - 1] if len(found) > limit else None
    cursor = _CURSOR.pack(number_of(last.updated_at), last.id) if last else None
    return Mailbox(await _headings(stores.db, await _standing(stores.db, found[:limit])), cursor)


async def begun_by(
    stores: Stores, viewer: Viewer, *, limit: int, after: str | None = None
) -> tuple[list[tuple[Heading, Letter]], str | None]:
    """The viewer's conversations, each with the message that they began it with."""
    box = await mailbox(stores, viewer, None, limit=limit, after=after)
    headings = {from_base36(each.id) or 0: each for each in box.items}
    first = await conversations.first_messages(stores.db, list(headings), viewer.id)
    begun = [
        (heading, Letter(viewer.name, False, message.body, message.body_html, time_of(id_)))
        for id_, heading in headings.items()
        if (message := first.get(id_))
    ]
    return begun, box.after


async def tell_moderators(
    conn: Connection,
    community: Community,
    conversation_id: int,
    subject: str,
    writer_id: int,
    about: Ref = _NO_ITEM,
) -> None:
    holders = await roles.holders(conn, community.id, "moderator")
    readers = [holder.account_id for holder in holders if holder.account_id != writer_id]
    await _tell(
        conn, readers, community, conversation_id, f"Modmail in r/{community.name}: {subject}", about=about
    )


async def _tell(
    conn: Connection,
    readers: list[int],
    community: Community,
    conversation_id: int,
    subject: str,
    body: str = "",
    about: Ref = _NO_ITEM,
) -> None:
    """A reader has one notice for a conversation, about its latest message."""
    key = f"modmail:{conversation_id}"
    await notices.withdraw(conn, [(reader, key) for reader in readers])
    await notices.send(
        conn,
        [
            Notice(reader, "modmail", subject, body, *about, None, community.id, conversation_id, key)
            for reader in readers
        ],
    )


async def _open(sql: Sql, viewer: Viewer, name: str, id_: str) -> tuple[Conversation, Community, bool]:
    """Also says whether the viewer moderates. A member keeps their conversation when they lose access."""
    community = await communities.find(sql, name)
    conversation = await conversations.find(sql, community.id, from_base36(id_) or 0) if community else None
    if community is not None and conversation is not None and await _standing(sql, [conversation]):
        as_moderator = gate.refusal_to_moderate(viewer, community) is None
        if as_moderator or conversation.member_id == viewer.id:
            return conversation, community, as_moderator
    raise NotFound("conversation")


async def _standing(sql: Sql, found: list[Conversation]) -> list[Conversation]:
    """Without those about a deleted item. The worker deletes them, and may not have done so yet."""
    gone = await quoting.withdrawn(sql, (Ref(each.post_id, each.comment_id) for each in found))
    return [each for each in found if Ref(each.post_id, each.comment_id) not in gone]


async def _headings(sql: Sql, found: list[Conversation]) -> list[Heading]:
    homes = await communities.by_ids(sql, {each.community_id for each in found})
    people = await accounts.by_ids(sql, {each.member_id for each in found if each.member_id})
    names: dict[int | None, str] = {id_: account.name for id_, account in people.items()}
    return [
        Heading(
            to_base36(c.id),
            homes[c.community_id].name,
            names.get(c.member_id),
            c.subject,
            c.is_open,
            c.updated_at,
        )
        for c in found
    ]
