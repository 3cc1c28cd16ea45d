"""The terms, privacy and contact pages."""

from typing import NamedTuple

from hubbub.core import markdown
from hubbub.core.errors import NotFound
from hubbub.infra.postgres import Sql

TITLES = {"terms": "Terms of use", "privacy": "Privacy", "contact": "Contact"}

_DEFAULTS = {
    "terms": """\
By using this site you agree to these terms.

- Post only what you have the right to post, and nothing unlawful.
- Do not harass or threaten people, pose as them, or publish their private details.
- Do not send spam or rig votes.
- Follow the rules of each community that you take part in.

What you post stays yours. You allow this site to store it and show it to its readers.

Moderators and admins may remove content and suspend accounts that break these terms. The site is offered \
as it is, with no warranty.
""",
    "privacy": """\
## What this site keeps

- Your username, a hash of your password, and your email address if you add one.
- What you post, how you vote, what you join, follow, save and hide, and which communities you read most.
- The kind of browser behind each of your logins, so that you can tell them apart.
- A keyed hash of your network address, for up to 30 days, to fight spam and vote rigging.

## Who sees it

Posts and comments are public unless their community is private. Admins can read all communities, and can \
review votes that look rigged. Other members never see your votes or your email address.

## Taking it with you, or away

You can [download your data or delete your account](/settings/data) at any time. What you delete is hidden at \
once and erased after 7 days. Backups keep it until they are replaced.

## Cookies

Cookies keep you logged in. The site has no adverts and no trackers.
""",
    "contact": """\
To flag a post or comment that breaks a community's rules, use its **report** link. The community's \
moderators will see it.

If something here is unlawful, is yours, or exposes your private details, \
[ask the admins to take it down](/takedown). You need no account for that.
""",
}


class Page(NamedTuple):
    name: str
    title: str
    body: str
    body_html: str


def title_of(name: str) -> str:
    if name not in TITLES:
        raise NotFound("page")
    return TITLES[name]


async def load(sql: Sql, name: str) -> Page:
    title = title_of(name)
    row = await sql.fetchrow("SELECT body, body_html FROM site_pages WHERE name = $1", name)
    return Page(name, title, *(row or (_DEFAULTS[name], markdown.render(_DEFAULTS[name]))))


async def save(sql: Sql, name: str, body: str, body_html: str) -> None:
    """An empty body brings back the default."""
    if not body:
        await sql.execute("DELETE FROM site_pages WHERE name = $1", name)
        return
    await sql.execute(
        """
        INSERT INTO site_pages (name, body, body_html) VALUES ($1, $2, $3)
        ON CONFLICT (name) DO UPDATE SET body = $2, body_html = $3
        """,
        name,
        body,
        body_html,
    )
