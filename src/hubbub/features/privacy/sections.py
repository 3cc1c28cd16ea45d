"""The lists in an export, read a page at a time. Each holds the member's own rows, and others' items only by id."""

from collections.abc import AsyncIterator
from typing import Any, NamedTuple

import msgspec

from hubbub.core.ids import format_id, time_of, to_base36
from hubbub.features.accounts import store as accounts
from hubbub.features.communities import store as communities
from hubbub.features.things.models import Ref
from hubbub.infra.postgres import Sql
from hubbub.infra.postgres.replica import LONGEST_WAIT_SECONDS
from hubbub.infra.stores import Stores

Record = dict[str, Any]


class Section(NamedTuple):
    """Some column names have a meaning: see `_readable`."""

    name: str
    columns: str
    source: str  # With a WHERE clause, in which $1 is the account.
    key: tuple[str, ...]  # Of integers, and unique.
    page: int = 1000


_ITEM = "ARRAY[post_id, comment_id] AS item"
_IS_KNOWN = "community_id IN (SELECT id FROM communities WHERE type <> 'private')"
_REF = ("post_id", "comment_id")
_WRITING = "community_id AS community, created_at, edited_at, state, ups - downs AS score, body, draft AS unscreened_edit"
_MESSAGE = (
    "m.community_id AS community, conversation_id AS conversation, m.id AS sent_at, from_moderators, body"
)


def _own(name: str, columns: str, table: str, key: tuple[str, ...], also: str = "true") -> Section:
    return Section(name, columns, f"{table} WHERE account_id = $1 AND {also}", key)


def _filter(name: str, column: str, kind: str) -> Section:
    return _own(name, f"{column}, created_at", "filters", ("target_id",), f"kind = '{kind}'")


def _role(name: str, role: str, also: str = "true") -> Section:
    columns = "community_id AS community, created_at, expires_at"
    return _own(name, columns, "roles", ("community_id",), f"role = '{role}' AND {also}")


SECTIONS = (
    Section(
        "posts",
        f"ARRAY[id, 0] AS item, kind, title, url, {_WRITING}, attrs -> 'media' AS media",
        "posts WHERE author_id = $1 AND title <> ''",
        ("id",),
        page=50,
    ),
    Section(
        "comments",
        f"""ARRAY[post_id, id] AS item, ARRAY[post_id, 0] AS post, ARRAY[post_id, coalesce(parent_id, 0)] AS parent,
            {_WRITING}""",
        "comments WHERE author_id = $1 AND body <> ''",
        ("id",),
        page=200,
    ),
    _own("votes", f"{_ITEM}, direction", "votes", _REF, "direction <> 0"),
    _own("saved", f"{_ITEM}, created_at", "saves", _REF),
    _own("reports", f"{_ITEM}, created_at, reason", "reports", _REF),
    _own("subscriptions", "community_id AS community, created_at", "subscriptions", ("community_id",)),
    _own("following", 'other_id AS "user", created_at, pending', "following", ("other_id",)),
    _own("followers", 'other_id AS "user", created_at, pending', "followers", ("other_id",)),
    _filter("blocked", 'target_id AS "user"', "account"),
    _filter("muted_communities", "target_id AS community", "community"),
    _filter("hidden_posts", "ARRAY[target_id, 0] AS item", "post"),
    _own("muted_replies", "ARRAY[post_id, 0] AS item", "reply_mutes", ("post_id",)),
    _own("flair", "community_id AS community, text", "user_flair", ("community_id",)),
    # Without the community: which requests were stored would tell which private ones exist.
    _own("join_requests", "created_at, message", "join_requests", ("community_id",)),
    _role("moderator_of", "moderator"),
    _role("approved_in", "approved"),
    # A stranger is not told of a ban from a private community. One who was a member has it in their inbox.
    _role("banned_from", "banned", _IS_KNOWN),
    _role("muted_in", "muted", _IS_KNOWN),
    Section(
        "messages",
        f"subject, {_MESSAGE}",
        """conversations c JOIN conversation_messages m ON (m.community_id, conversation_id) = (c.community_id, c.id)
            WHERE member_id = $1""",
        ("m.id",),
        page=200,
    ),
    Section(
        "messages_as_moderator",
        _MESSAGE,
        "conversation_messages m WHERE author_id = $1 AND from_moderators",
        ("m.id",),
        page=200,
    ),
)


async def pages_of(stores: Stores, section: Section, account_id: int) -> AsyncIterator[list[Record]]:
    """No connection is held between pages, so a slow download costs the site nothing."""
    key = ", ".join(section.key)
    marks = ", ".join(f"${n + 2}::bigint" for n in range(len(section.key)))
    query = f"""
        SELECT ARRAY[{key}] AS place, {section.columns} FROM {section.source} AND ({key}) > ({marks})
        ORDER BY {key} LIMIT {section.page}
    """
    place = [-1] * len(section.key)

    async def page(sql: Sql) -> list[Record]:
        return [dict(row) for row in await sql.fetch(query, account_id, *place)]

    while rows := await stores.replica.read(page, wait=LONGEST_WAIT_SECONDS):
        place = rows[-1]["place"]
        yield await _readable(stores.db, rows)
        if len(rows) < section.page:
            return


async def _readable(sql: Sql, rows: list[Record]) -> list[Record]:
    """Names and public ids take the place of numbers."""
    homes = await communities.by_ids(sql, {row["community"] for row in rows if "community" in row})
    people = await accounts.by_ids(sql, {row["user"] for row in rows if "user" in row})
    forms: dict[str, Any] = dict.fromkeys(("item", "post", "parent"), lambda ref: Ref(*ref).public_id) | {
        "community": lambda id_: homes[id_].path.strip("/") if id_ in homes else None,
        "user": lambda id_: people[id_].name if id_ in people else None,
        "conversation": to_base36,
        "sent_at": time_of,
        "media": lambda raw: [
            {"id": format_id("m", each["id"]), "alt": each.get("alt", "")}
            for each in msgspec.json.decode(raw or "[]") or ()
        ],
    }
    return [
        {
            name: forms[name](value) if name in forms else value
            for name, value in row.items()
            if name != "place"
        }
        for row in rows
    ]
