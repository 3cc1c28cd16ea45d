"""Writes a feed. feedgen and lxml are loaded by the first request for one, to keep an idle site small."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

from hubbub.core.ids import EPOCH
from hubbub.core.markdown.markup import SPOILER_CLASS
from hubbub.core.text import NOT_XML
from hubbub.features.cards.models import Card
from hubbub.features.communities.models import Community
from hubbub.features.media.models import media_path
from hubbub.features.things.models import Post, Thing

# A longer body is left to the site, so that a feed of imported essays stays small.
MAX_BODY_HTML = 60_000


class Channel(NamedTuple):
    title: str
    path: str
    description: str
    cards: Sequence[Card[Thing]]
    community: Community | None = None


def write(channel: Channel, titles: Mapping[int, str], *, site_name: str, origin: str, here: str) -> bytes:
    """`titles` are those of the comments' posts. The same items give the same bytes, and so the same ETag."""
    from feedgen.feed import FeedGenerator  # type: ignore[import-untyped]

    feed = FeedGenerator()
    feed.load_extension("dc")
    feed.title(_clean(f"{channel.title} · {site_name}"))
    feed.description(escape(_clean(channel.description) or _clean(channel.title) or "-", quote=False))
    feed.link(href=origin + here, rel="self")
    feed.link(href=origin + channel.path, rel="alternate")
    feed.generator("Hubbub")
    feed.lastBuildDate(max((c.thing.edited_at or c.thing.created_at for c in channel.cards), default=EPOCH))
    for card in channel.cards:
        thing, address = card.thing, origin + card.permalink
        author = f"u/{card.author.name}" if card.author and card.author.state != "deleted" else "[deleted]"
        on = titles.get(thing.post_id, "a post that is gone")
        entry = feed.add_entry(order="append")
        entry.title(_clean(thing.title if isinstance(thing, Post) else f"{author} on {on}") or "Untitled")
        entry.link(href=address)
        entry.guid(address, permalink=True)
        entry.pubDate(thing.created_at)
        entry.dc.dc_creator(_clean(author))
        entry.category(term=card.community.path.strip("/"))
        entry.description(_for_readers(_content(card), address))
    return bytes(feed.rss_str())


def _content(card: Card[Thing]) -> str:
    thing = card.thing
    html = thing.body_html if len(thing.body_html) <= MAX_BODY_HTML else "<p>Too long for a feed.</p>"
    if not isinstance(thing, Post):
        return f'{html}<p><a href="?context=3">Context</a></p>'
    # A reader cannot veil anything, so what the site would veil is left out.
    if thing.attrs.spoiler or thing.attrs.nsfw or card.community.attrs.nsfw:
        html = f"<p>Marked as {'a spoiler' if thing.attrs.spoiler else 'NSFW'}.</p>"
    elif thing.attrs.media:
        first = thing.attrs.media[0]
        html = f'<p><img src="{media_path(first.id, "thumb")}" alt="{escape(first.alt)}"></p>{html}'
    if thing.url:
        html = f'<p><a href="{escape(thing.url)}">{escape(thing.domain or thing.url)}</a></p>{html}'
    return f'{html}<p><a href="#comments">Comments</a></p>'


def _for_readers(html: str, address: str) -> str:
    """With every link absolute, and without what spoilers hide."""
    import lxml.html  # type: ignore[import-untyped]

    root = lxml.html.fragment_fromstring(_clean(html), create_parent="div")
    for spoiler in root.find_class(SPOILER_CLASS):
        spoiler.clear(keep_tail=True)
        spoiler.text = "[spoiler]"
    root.make_links_absolute(address, handle_failures="discard")
    return _clean(lxml.html.tostring(root, encoding="unicode"))


def _clean(text: str) -> str:
    return NOT_XML.sub("", text)
