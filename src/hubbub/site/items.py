"""Posts and comments as HTML. A rendering is kept on its card, so it depends on the card and the marks alone.

A thread sends 200 comments at a time and its speed follows its size, so their markup is as short as HTML
allows: no optional quotes, icons from the stylesheet, and rare actions on a page of their own.
What a page repeats is written here rather than in a template, which costs three times as much.
"""

import re
from html import escape
from typing import Any
from urllib.parse import quote

from minijinja import safe

from hubbub.core import markdown
from hubbub.core.ids import format_id
from hubbub.features.access.overlay import DOWNVOTED, MINE, MODERATED, SAVED, UPVOTED
from hubbub.features.cards.models import Card
from hubbub.features.communities.models import Community
from hubbub.features.media.models import media_path
from hubbub.features.things.models import Post
from hubbub.site.formats import counted, prose, short, time_tag
from hubbub.site.templating import render

EXCERPT_CHARACTERS = 180
# Enough of a body to fill an excerpt, however much of it is markup.
EXCERPT_SOURCE = 3000
# Code and tables make no sense run together on one line.
_NOT_PROSE = re.compile(r"<(pre|table)\b.*?(?:</\1>|\Z)", re.DOTALL)
_PRESSED = " value=undo aria-pressed=true"


def in_list(card: Card[Any], marks: int) -> bytes:
    if isinstance(card.thing, Post):
        return _post_row(card, marks).encode()
    id_ = format_id("c", card.thing.id)
    return f"<div class=c id={id_}>{_byline(card, id_)}{_comment(card, id_, marks)}</div>".encode()


def in_thread(card: Card[Any], marks: int) -> bytes:
    """A comment is left open for its replies: it goes between `comment_start` and `COMMENT_END`."""
    if isinstance(card.thing, Post):
        return _post_whole(card, marks).encode()
    id_ = format_id("c", card.thing.id)
    return f"{_byline(card, id_)}<details open><summary>Fold</summary>{_comment(card, id_, marks)}".encode()


def comment_start(card: Card[Any], *classes: str) -> str:
    names = f'"c {" ".join(classes)}"' if classes else "c"
    return f"<div class={names} id={format_id('c', card.thing.id)}>"


COMMENT_END = "</details></div>"


def excerpt(post: Post) -> str:
    if post.attrs.spoiler or post.attrs.nsfw or not post.body_html:
        return ""
    html = markdown.beginning(post.body_html, EXCERPT_SOURCE)
    text = markdown.plain_text(_NOT_PROSE.sub(" ", html))
    return text if len(text) <= EXCERPT_CHARACTERS else text[:EXCERPT_CHARACTERS].rsplit(" ", 1)[0] + "…"


def _post_row(card: Card[Post], marks: int) -> str:
    post, permalink = card.thing, escape(card.permalink)
    id_, veiled = format_id("p", post.id), card.is_nsfw or post.attrs.spoiler
    if post.url:
        label = escape(post.domain or "Open the link")
        below = f'<a class=out href="{escape(post.url)}" rel="nofollow ugc noopener">{label}</a>'
    else:
        below = f"<p>{escape(text)}</p>" if not veiled and (text := excerpt(post)) else ""
    return (
        f'<article class=post id={id_}>{_meta(card)}<div><h2><a href="{permalink}">{escape(post.title)}</a></h2>'
        f"{below}{_removal(card)}</div>{_thumbnail(post, permalink, veiled) if post.attrs.media else ''}"
        f"{_bar(card, id_, permalink, marks)}</article>"
    )


def _post_whole(card: Card[Post], marks: int) -> str:
    id_ = format_id("p", card.thing.id)
    return render(
        "post_whole.html",
        post=card.thing,
        id=id_,
        is_placeholder=card.is_placeholder,
        meta=safe(_meta(card)),
        bar=safe(_bar(card, id_, escape(card.permalink), marks)),
        removal=safe(_removal(card)),
        nsfw=card.is_nsfw,
        veiled=card.is_nsfw or card.thing.attrs.spoiler,
    )


def _meta(card: Card[Post]) -> str:
    post, community = card.thing, card.community
    badges = badge("pinned", "good") if post.id in community.attrs.pinned else ""
    badges += warnings(card)
    if flair := post.attrs.flair and post.attrs.flair.text:
        address = f"{escape(community.path)}flair?text={quote(flair)}"
        link = f' <a class="badge accent" href="{address}">{escape(flair)}</a>'
        badges += badge(flair, "accent") if community.is_profile else link
    return f"<p class=meta>{where(community)}{_author(card)} <span>{_when(card)}</span>{badges}</p>"


def where(community: Community) -> str:
    if community.is_profile:
        return ""
    name = escape(community.name)
    return f'<a class=where href="/r/{name}/">r/{name}</a> '


def warnings(card: Card[Post]) -> str:
    html = badge("NSFW", "bad") if card.is_nsfw else ""
    return html + badge("spoiler", "warn") if card.thing.attrs.spoiler else html


def _thumbnail(post: Post, permalink: str, veiled: bool) -> str:
    media = post.attrs.media
    classes = f"thumb{' veiled' if veiled else ''}{' video' if post.kind == 'video' else ''}"
    image = "" if veiled else f'<img src="{media_path(media[0].id, "thumb")}" alt="" loading=lazy>'
    count = f"<b>{len(media)}</b>" if len(media) > 1 else ""
    return f'<a class="{classes}" href="{permalink}" tabindex=-1 aria-hidden=true>{image}{count}</a>'


def _bar(card: Card[Post], id_: str, permalink: str, marks: int) -> str:
    save = "unsave>Unsave" if marks & SAVED else "save>Save"
    return (
        f"<form method=post action=/do/{id_}/vote><span class=votes>{_votes(card, marks)}</span>"
        f'<a class=talk href="{permalink}#comments">{counted(card.thing.num_comments, "comment")}</a>'
        f"<button formaction=/do/{id_}/{save}</button>{_actions(id_, marks)}</form>"
    )


def _byline(card: Card[Any], id_: str) -> str:
    if card.is_placeholder:
        return f"<header><i>{escape(card.thing.body)}</i></header>"
    return f"<header>{_author(card)} <a href=/go/{id_}>{_when(card)}</a></header>"


def _comment(card: Card[Any], id_: str, marks: int) -> str:
    if card.is_placeholder:
        return ""
    comment = card.thing
    reply = "" if comment.attrs.locked else f"<a href=/do/{id_}/reply>Reply</a>"
    return (
        f"{_removal(card)}<div class=md>{prose(comment.body_html)}</div>"
        f"<form method=post action=/do/{id_}/vote>{_votes(card, marks)}{reply}{_actions(id_, marks)}</form>"
    )


def _author(card: Card[Any]) -> str:
    author, attrs = card.author, card.thing.attrs
    if author is None or author.state == "deleted":
        html = "<i>[deleted]</i>"
    else:
        html = f"<a href=/u/{quote(author.name, safe='')}/>{escape(author.name)}</a>"
        if author.state == "imported":
            html += badge("imported")
    if attrs.distinguished:
        html += badge(attrs.distinguished, "good")
    if attrs.author_flair and attrs.author_flair.text:
        html += badge(attrs.author_flair.text)
    if card.thing.state in ("held", "removed") and not card.is_placeholder:
        html += badge("awaiting review", "warn") if card.thing.state == "held" else badge("removed", "bad")
    if attrs.locked and not card.is_placeholder:
        html += badge("locked", "warn")
    return html


def badge(text: str, tone: str = "") -> str:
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


def _actions(id_: str, marks: int) -> str:
    do = f"/do/{id_}/"
    html = f"<a href={do}edit>Edit</a><a href={do}delete>Delete</a>" if marks & MINE else ""
    if marks & MODERATED:
        html += f"<a href={do}moderate>Moderate</a>"
    return f"{html}<a href={do}>More</a>"
