"""Posts and comments as HTML. A rendering is kept on its card, so it depends on the card and the marks alone.

A thread sends 200 comments at a time and its speed follows its size, so their markup is as short as HTML
allows: no optional quotes, icons from the stylesheet, and rare actions on a page of their own.
"""

import re
from html import escape
from typing import Any
from urllib.parse import quote

from minijinja import safe

from hubbub.core import markdown
from hubbub.features.access.overlay import DOWNVOTED, MINE, MODERATED, SAVED, UPVOTED
from hubbub.features.cards.models import Card
from hubbub.features.things.models import Post
from hubbub.site.formats import prose, short, time_tag
from hubbub.site.templating import render

EXCERPT_CHARACTERS = 180
# Enough of a body to fill an excerpt, however much of it is markup.
EXCERPT_SOURCE = 3000
_CUT_TAG = re.compile(r"<[^<>]*$")
# Code and tables make no sense run together on one line.
_NOT_PROSE = re.compile(r"<(pre|table)\b.*?(?:</\1>|\Z)", re.DOTALL)
_PRESSED = " value=undo aria-pressed=true"


def in_list(card: Card[Any], marks: int) -> bytes:
    if isinstance(card.thing, Post):
        return _post("post_row.html", card, marks, excerpt=excerpt(card.thing))
    return f"<div class=c id={card.thing.ref.public_id}>{_byline(card)}{_comment(card, marks)}</div>".encode()


def in_thread(card: Card[Any], marks: int) -> bytes:
    """A comment is left open for its replies: it goes between `comment_start` and `COMMENT_END`."""
    if isinstance(card.thing, Post):
        return _post("post_whole.html", card, marks)
    return f"{_byline(card)}<details open><summary>Fold</summary>{_comment(card, marks)}".encode()


def comment_start(card: Card[Any], *classes: str) -> str:
    names = f'"c {" ".join(classes)}"' if classes else "c"
    return f"<div class={names} id={card.thing.ref.public_id}>"


COMMENT_END = "</details></div>"


def excerpt(post: Post) -> str:
    if post.attrs.spoiler or post.attrs.nsfw or not post.body_html:
        return ""
    text = markdown.plain_text(_NOT_PROSE.sub(" ", _CUT_TAG.sub("", post.body_html[:EXCERPT_SOURCE])))
    return text if len(text) <= EXCERPT_CHARACTERS else text[:EXCERPT_CHARACTERS].rsplit(" ", 1)[0] + "…"


def _post(template: str, card: Card[Post], marks: int, **context: object) -> bytes:
    post, community = card.thing, card.community
    nsfw = post.attrs.nsfw or community.attrs.nsfw
    return render(
        template,
        post=post,
        id=post.ref.public_id,
        community=community,
        permalink=card.permalink,
        is_placeholder=card.is_placeholder,
        author=safe(_author(card)),
        when=safe(_when(card)),
        votes=safe(_votes(card, marks)),
        actions=safe(_actions(card, marks)),
        removal=safe(_removal(card)),
        saved=bool(marks & SAVED),
        pinned=post.id in community.attrs.pinned,
        nsfw=nsfw,
        veiled=nsfw or post.attrs.spoiler,
        **context,
    ).encode()


def _byline(card: Card[Any]) -> str:
    if card.is_placeholder:
        return f"<header><i>{escape(card.thing.body)}</i></header>"
    return f"<header>{_author(card)} <a href=/go/{card.thing.ref.public_id}>{_when(card)}</a></header>"


def _comment(card: Card[Any], marks: int) -> str:
    if card.is_placeholder:
        return ""
    comment = card.thing
    do = f"/do/{comment.ref.public_id}/"
    reply = "" if comment.attrs.locked else f"<a href={do}reply>Reply</a>"
    return (
        f"{_removal(card)}<div class=md>{prose(comment.body_html)}</div>"
        f"<form method=post action={do}vote>{_votes(card, marks)}{reply}{_actions(card, marks)}</form>"
    )


def _author(card: Card[Any]) -> str:
    author, attrs = card.author, card.thing.attrs
    if author is None or author.state == "deleted":
        html = "<i>[deleted]</i>"
    else:
        html = f"<a href=/u/{quote(author.name, safe='')}/>{escape(author.name)}</a>"
        if author.state == "imported":
            html += _badge("imported")
    if attrs.distinguished:
        html += _badge(attrs.distinguished, "good")
    if attrs.author_flair and attrs.author_flair.text:
        html += _badge(attrs.author_flair.text)
    if card.thing.state in ("held", "removed") and not card.is_placeholder:
        html += _badge("awaiting review", "warn") if card.thing.state == "held" else _badge("removed", "bad")
    if attrs.locked and not card.is_placeholder:
        html += _badge("locked", "warn")
    return html


def _badge(text: str, tone: str = "") -> str:
    return f' <span class="badge {tone}">{escape(text)}</span>' if tone else f" <small>{escape(text)}</small>"


def _when(card: Card[Any]) -> str:
    return time_tag(card.thing.created_at) + (" · edited" if card.thing.edited_at else "")


def _removal(card: Card[Any]) -> str:
    reason = card.thing.attrs.removal_reason if card.thing.state == "removed" else ""
    return f'<p class="notice bad">Removed: {escape(reason)}</p>' if reason else ""


def _votes(card: Card[Any], marks: int) -> str:
    score = (
        '<b title="The score is hidden for now">•' if card.score_hidden else f"<b>{short(card.thing.score)}"
    )
    return (
        f"<button name=up{_PRESSED if marks & UPVOTED else ''}>Upvote</button>{score}</b>"
        f"<button name=down{_PRESSED if marks & DOWNVOTED else ''}>Downvote</button>"
    )


def _actions(card: Card[Any], marks: int) -> str:
    do = f"/do/{card.thing.ref.public_id}/"
    html = f"<a href={do}edit>Edit</a><a href={do}delete>Delete</a>" if marks & MINE else ""
    if marks & MODERATED:
        html += f"<a href={do}moderate>Moderate</a>"
    return f"{html}<a href={do}>More</a>"
