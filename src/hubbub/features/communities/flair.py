"""Flair: the templates that a community offers for posts and for people, and what each person wears there."""

import re
from collections.abc import Collection, Mapping
from typing import Literal

from msgspec import Struct

from hubbub.core import text as typed
from hubbub.core.errors import Invalid
from hubbub.infra.postgres import Connection, Sql, columns

FlairKind = Literal["post", "user"]

MAX_TEXT = 64
MAX_CSS_CLASS = 100
MAX_TEMPLATES = 350

_TEMPLATE_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
_CSS_CLASSES = re.compile(r"[\w -]*")


class Flair(Struct, frozen=True, gc=False):
    """As it is stored in an item's attributes."""

    text: str
    css_class: str = ""
    template_id: str | None = None


class Template(Struct, frozen=True):
    id: str  # A moderator may choose it, so that the ids in a config from Reddit go on matching.
    text: str
    css_class: str = ""
    moderators_only: bool = False
    editable: bool = False  # Whoever chooses it may change its text.


def checked(template: Template) -> Template:
    template_id = template.id.strip()
    if not _TEMPLATE_ID.fullmatch(template_id):
        raise Invalid("id", "A template's id is 1 to 64 ASCII letters, digits, _ or -.")
    css_class = _checked_class(template.css_class)
    text = typed.line("text", template.text, most=MAX_TEXT, required=True)
    return Template(template_id, text, css_class, template.moderators_only, template.editable)


def _checked_class(given: str) -> str:
    css_class = typed.line("css_class", given, most=MAX_CSS_CLASS)
    if not _CSS_CLASSES.fullmatch(css_class):
        raise Invalid("css_class", "A class holds only letters, digits, _ and -.")
    return css_class


async def templates(
    sql: Sql, community_id: int, kind: FlairKind, *, as_moderator: bool = True
) -> list[Template]:
    """In the order they were made. Others than moderators get only those they may choose."""
    return (await templates_of(sql, [community_id], as_moderator=as_moderator)).get((community_id, kind), [])


async def templates_of(
    sql: Sql, community_ids: Collection[int], *, as_moderator: bool
) -> dict[tuple[int, FlairKind], list[Template]]:
    """The same, by community and kind."""
    rows = await sql.fetch(
        """
        SELECT community_id, kind, id, text, css_class, moderators_only, editable FROM flair_templates
        WHERE community_id = ANY ($1::bigint[]) AND ($2 OR NOT moderators_only) ORDER BY created_at
        """,
        community_ids,
        as_moderator,
    )
    found: dict[tuple[int, FlairKind], list[Template]] = {}
    for community_id, kind, *fields in rows:
        found.setdefault((community_id, kind), []).append(Template(*fields))
    return found


async def resolve(
    sql: Sql,
    community_id: int,
    kind: FlairKind,
    template_id: str | None,
    text: str | None = None,
    *,
    as_moderator: bool,
    css_class: str | None = None,
) -> Flair | None:
    """The flair for someone's choice, or None if they chose nothing. Only moderators need no template, or choose a class."""
    template_id = (template_id or "").strip()
    text = typed.line("flair_text", text or "", most=MAX_TEXT)
    css_class = _checked_class(css_class or "")
    if css_class:
        if not as_moderator:
            raise Invalid("css_class", "Only moderators choose a flair's class.")
        if not (template_id or text):
            raise Invalid("flair_text", "A flair needs a text as well as a class.")
    if not template_id:
        if text and not as_moderator:
            raise Invalid("flair_id", "Choose one of the community's flairs.")
        return Flair(text, css_class) if text else None
    for template in await templates(sql, community_id, kind, as_moderator=as_moderator):
        if template.id == template_id:
            if text not in ("", template.text) and not (template.editable or as_moderator):
                raise Invalid("flair_text", "The text of this flair cannot be changed.")
            return Flair(text or template.text, css_class or template.css_class, template.id)
    raise Invalid("flair_id", "This community offers no such flair.")


async def save_template(conn: Connection, community_id: int, kind: FlairKind, template: Template) -> None:
    others = [each for each in await templates(conn, community_id, kind) if each.id != template.id]
    if len(others) >= MAX_TEMPLATES:
        raise Invalid("id", f"A community has at most {MAX_TEMPLATES} {kind} flairs.")
    await conn.execute(
        """
        INSERT INTO flair_templates (community_id, kind, id, text, css_class, moderators_only, editable)
        VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (community_id, kind, id) DO UPDATE
        SET (text, css_class, moderators_only, editable)
            = (excluded.text, excluded.css_class, excluded.moderators_only, excluded.editable)
        """,
        community_id,
        kind,
        template.id,
        template.text,
        template.css_class,
        template.moderators_only,
        template.editable,
    )


async def delete_template(
    conn: Connection, community_id: int, kind: FlairKind, template_id: str
) -> str | None:
    """Returns its text, if it existed. Flair already given stays."""
    if not _TEMPLATE_ID.fullmatch(template_id):
        return None
    text: str | None = await conn.fetchval(
        "DELETE FROM flair_templates WHERE community_id = $1 AND kind = $2 AND id = $3 RETURNING text",
        community_id,
        kind,
        template_id,
    )
    return text


async def of_users(sql: Sql, people: Collection[tuple[int, int]]) -> Mapping[tuple[int, int], Flair]:
    """Each person is (account, community). Those without flair are left out."""
    if not people:
        return {}
    rows = await sql.fetch(
        """
        SELECT account_id, community_id, text, css_class, template_id
        FROM unnest($1::bigint[], $2::bigint[]) AS person (account_id, community_id)
        JOIN user_flair USING (account_id, community_id)
        WHERE on_shards_of(user_flair.account_id, $1::bigint[])
        """,
        *columns(people),
    )
    return {(account_id, community_id): Flair(*flair) for account_id, community_id, *flair in rows}


async def set_for_user(conn: Connection, account_id: int, community_id: int, flair: Flair | None) -> None:
    if flair is None:
        await conn.execute(
            "DELETE FROM user_flair WHERE account_id = $1 AND community_id = $2", account_id, community_id
        )
        return
    await conn.execute(
        """
        INSERT INTO user_flair (account_id, community_id, text, css_class, template_id)
        VALUES ($1, $2, $3, $4, $5) ON CONFLICT (account_id, community_id) DO UPDATE
        SET (text, css_class, template_id) = (excluded.text, excluded.css_class, excluded.template_id)
        """,
        account_id,
        community_id,
        flair.text,
        flair.css_class,
        flair.template_id,
    )


async def is_reserved(sql: Sql, community_id: int, kind: FlairKind, template_id: str | None) -> bool:
    """Whether flair is of a template that only moderators may give, and so only they may take off."""
    return any(
        template.id == template_id and template.moderators_only
        for template in await templates(sql, community_id, kind)
    )
