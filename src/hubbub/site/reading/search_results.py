"""A post or comment among search results, as HTML."""

from html import escape
from typing import cast

from hubbub.features.cards.models import Card, PostCard
from hubbub.features.search import excerpts
from hubbub.features.search.syntax import Query
from hubbub.features.things.models import Post, Thing
from hubbub.site import items
from hubbub.site.formats import counted, time_tag


def result(query: Query, card: Card[Thing], post_title: str | None) -> bytes:
    """`post_title` is for a comment, and None if the viewer may not see its post."""
    thing, community, author = card.thing, card.community, card.author
    permalink = escape(card.permalink)
    name = escape(author.name) if author and author.state != "deleted" else ""
    who = f'<a href="/u/{name}/">{name}</a>' if name else "<i>[deleted]</i>"
    facts = "" if card.score_hidden else f"<span>{counted(thing.score, 'point')}</span>"
    if isinstance(thing, Post):
        flair = thing.attrs.flair and thing.attrs.flair.text
        badges = items.warnings(cast("PostCard", card)) + (items.badge(flair, "accent") if flair else "")
        heading = f'<h2><a href="{permalink}">{excerpts.marked(query, thing.title)}</a>{badges}</h2>'
        facts += f'<a href="{permalink}#comments">{counted(thing.num_comments, "comment")}</a>'
        facts += f"<span>{escape(thing.domain)}</span>" if thing.domain else ""
    else:
        title = escape(post_title or "A post that is gone")
        heading = f'<h2 class=on><a href="{permalink}?context=3">{title}</a></h2>'
    excerpt = excerpts.of_thing(query, card)
    return (
        f'<article class="post found" id={thing.ref.public_id}>'
        f"<p class=meta>{items.where(community)}{who} <span>{time_tag(thing.created_at)}</span></p><div>{heading}</div>"
        f"{excerpt and f'<p class=excerpt>{excerpt}</p>'}<p class=meta>{facts}</p></article>"
    ).encode()
