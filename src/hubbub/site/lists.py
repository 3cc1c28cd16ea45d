"""A page of posts or comments."""

from collections.abc import Callable
from html import escape
from typing import Any

from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import Card, CardPage
from hubbub.features.things.models import Comment, Thing
from hubbub.site.frame import Frame
from hubbub.site.templating import Slots, render, slot
from hubbub.web.pages import Page, Part


async def list_page(
    frame: Frame,
    viewer: Viewer,
    found: CardPage[Any],
    template: str = "list.html",
    /,
    *,
    below: Callable[[Card[Thing]], str] | None = None,
    slots: Slots | None = None,
    **context: Any,
) -> Page:
    """`below` gives HTML to put under each item. The template extends list.html, or includes items.html."""
    withheld = list(found.withheld)
    threads = {(card.thing.post_id, 0) for card in found.cards if isinstance(card.thing, Comment)}
    # Through the gate, since a comment may outlive its post's title.
    opened = await cards.opened(frame.stores, viewer, list(threads), withheld=withheld) if threads else []
    posts = {card.thing.id: card.thing for card in opened}
    parts: list[Part] = []
    for card in found.cards:
        extra = f'<div class="below">{below(card)}</div>'.encode() if below else b""
        if isinstance(card.thing, Comment):
            start = render("comment_context.html", card=card, post=posts.get(card.thing.post_id))
            parts += (start.encode(), card, b"</article>" + extra)
        else:
            parts += (card, extra) if extra else (card,)
    next_page = escape(frame.link(after=found.after)).encode()
    return await frame.page(
        template,
        slots={"items": parts, "next_page": [next_page], **(slots or {})},
        withheld=withheld,
        count=len(found.cards),
        next_page=found.after and slot("next_page"),
        **context,
    )
