"""Posts and comments as Reddit shows them.

An item is its card's rendering, which all viewers share, and an ending that holds what depends on the page.
A key with nothing to say is null, since PRAW takes a missing one for a reason to ask again.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from hubbub.core.ids import to_base36
from hubbub.features.access.overlay import SAVED, Scope, marks_of, vote_in
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import Card, CardPage
from hubbub.features.communities.models import Community
from hubbub.features.media.models import Attachment, media_path
from hubbub.features.moderation.dossiers import Dossier, dossiers_of
from hubbub.features.things.models import Comment, Post, Ref, Thing
from hubbub.infra.stores import Stores
from hubbub.reddit_api import names
from hubbub.reddit_api.requests import BotRequest, encode
from hubbub.web.pages import Page, Part

GONE = "[deleted]"
LISTING_START = b'{"kind":"Listing","data":{"children":['

Fields = dict[str, Any]

_LIKES = {1: True, 0: None, -1: False}
_REMOVED_BY = {"visible": None, "held": "automod_filtered", "removed": "moderator", "deleted": "deleted"}
# What Reddit tells those who do not moderate an item.
_UNTOLD: Fields = {
    "num_reports": None,
    "user_reports": (),
    "mod_reports": (),
    "approved_by": None,
    "banned_by": None,
}
# What Hubbub's posts never are or have, and scripts read without asking.
_NEVER: Fields = {
    "total_awards_received": 0,
    "num_crossposts": 0,
    "is_original_content": False,
    "contest_mode": False,
    "pinned": False,
}


def render(card: Card[Thing], marks: int) -> bytes:
    """Left open for its ending."""
    thing, author, subreddit = card.thing, card.author, names.subreddit_of(card.community)
    kind = names.POST if isinstance(thing, Post) else names.COMMENT
    id_, created, flair = to_base36(thing.id), thing.created_at.timestamp(), thing.attrs.author_flair
    score = 1 if card.score_hidden else thing.score
    data: Fields = {
        "id": id_,
        "name": f"{kind}_{id_}",
        "author": author.name if author else GONE,
        "author_fullname": author and names.fullname(names.ACCOUNT, author.id),
        "author_flair_text": flair and flair.text,
        "author_flair_css_class": flair and flair.css_class,
        "author_flair_template_id": flair and flair.template_id,
        "subreddit": subreddit,
        "subreddit_id": names.fullname(names.COMMUNITY, card.community.id),
        "subreddit_name_prefixed": card.community.path.strip("/"),
        "permalink": names.permalink(subreddit, thing.ref),
        "created": created,
        "created_utc": created,
        "edited": thing.edited_at.timestamp() if thing.edited_at else False,
        "score": score,
        "ups": score,
        "downs": 0,
        "likes": _LIKES[vote_in(marks)],
        "saved": bool(marks & SAVED),
        "distinguished": thing.attrs.distinguished,
        "locked": thing.attrs.locked,
        "archived": False,
        "gilded": 0,
    }
    data |= _of_post(thing, card) if isinstance(thing, Post) else _of_comment(thing, card)
    return encode({"kind": kind, "data": data})[:-2]


def _of_post(post: Post, card: Card[Thing]) -> Fields:
    attrs, votes, subreddit = post.attrs, post.ups + post.downs, names.subreddit_of(card.community)
    return {
        "title": post.title,
        "selftext": post.body,
        "selftext_html": post.body_html or None,
        "domain": post.domain or f"self.{subreddit}",
        "num_comments": post.num_comments,
        "upvote_ratio": round(post.ups / votes, 2) if votes and not card.score_hidden else 1.0,
        "hide_score": card.score_hidden,
        "link_flair_text": attrs.flair and attrs.flair.text,
        "link_flair_css_class": attrs.flair and attrs.flair.css_class,
        "link_flair_template_id": attrs.flair and attrs.flair.template_id,
        "suggested_sort": "confidence" if attrs.suggested_sort == "best" else attrs.suggested_sort,
        "removed_by_category": _REMOVED_BY[post.state],
        "stickied": post.id in card.community.attrs.pinned,
        "is_self": post.kind == "text",
        "is_video": post.kind == "video",
        "over_18": attrs.nsfw or card.community.attrs.nsfw,
        "spoiler": attrs.spoiler,
        "is_robot_indexable": post.state == "visible",
        **_NEVER,
    }


def _of_comment(comment: Comment, card: Card[Thing]) -> Fields:
    return {
        "body": comment.body,
        "body_html": comment.body_html,
        "parent_id": names.fullname_of(Ref(comment.post_id, comment.parent_id or 0)),
        "link_id": names.fullname(names.POST, comment.post_id),
        "score_hidden": card.score_hidden,
        "controversiality": 0,
        "collapsed": False,
    }


class Setting(Struct):
    """What the endings of one page's items are made from."""

    viewer: Viewer
    origin: str
    posts: Mapping[int, Card[Thing]]  # Those that its comments are on, where the viewer may open them.
    dossiers: Mapping[int, Dossier]

    def ending(self, card: Card[Thing], **more: object) -> bytes:
        """For an item in a flat list."""
        thing = card.thing
        if isinstance(thing, Post):
            filters = self.viewer.filters
            fields: Fields = {
                "url": self._url_of(card),
                "hidden": filters is not None and thing.id in filters.posts,
                **self._media_of(thing),
            }
        else:
            fields = self._in_thread(thing) | self._link_of(card) | {"replies": ""}
        return b",%s}" % encode(fields | self._for_moderators(thing) | more)[1:]

    def shared_ending(self, card: Card[Thing]) -> Part:
        """For a page that members may share, some of whom have blocked the author of a comment's post."""
        usual, post = self.ending(card), self.posts.get(card.thing.post_id)
        if isinstance(card.thing, Post) or post is None or post.author is None:
            return usual
        author_id = post.author.id
        return lambda viewer: replace(self, viewer=viewer).ending(card) if viewer.blocks(author_id) else usual

    def in_tree(self, comment: Comment, depth: int) -> bytes:
        """Left open for the value of `replies`."""
        fields = self._in_thread(comment) | self._for_moderators(comment)
        return b',%s,"depth":%d,"replies":' % (encode(fields)[1:-1], depth)

    def _url_of(self, card: Card[Any]) -> str:
        post: Post = card.thing
        if len(post.attrs.media) == 1:
            return self.origin + media_path(post.attrs.media[0].id)
        return post.url or self.origin + names.permalink(names.subreddit_of(card.community), post.ref)

    def _media_of(self, post: Post) -> Fields:
        """Bots tell a gallery by whether it has these keys at all, as Reddit leaves them out of other posts."""
        media = post.attrs.media
        if not media:
            return {"thumbnail": "default" if post.url else "self", "media": None}
        first = media[0]
        fields: Fields = {"thumbnail": self.origin + media_path(first.id, "thumb"), "media": None}
        if first.kind == "video":
            address = self.origin + media_path(first.id)
            video = {"fallback_url": address, "width": first.width, "height": first.height}
            return fields | {"post_hint": "hosted:video", "media": {"reddit_video": video}}
        if len(media) == 1:
            return fields | {"post_hint": "image"}
        items = [{"media_id": to_base36(each.id), "caption": each.alt} for each in media]
        return fields | {
            "is_gallery": True,
            "gallery_data": {"items": items},
            "media_metadata": {to_base36(each.id): self._image_of(each) for each in media},
        }

    def _image_of(self, image: Attachment) -> Fields:
        source = {"u": self.origin + media_path(image.id), "x": image.width, "y": image.height}
        return {
            "id": to_base36(image.id),
            "status": "valid",
            "e": "Image",
            "m": image.content_type,
            "s": source,
        }

    def _in_thread(self, comment: Comment) -> Fields:
        post: Any = self.posts[comment.post_id].thing if comment.post_id in self.posts else None
        return {
            "is_submitter": bool(post and post.author_id and post.author_id == comment.author_id),
            "stickied": bool(post and post.attrs.pinned_comment == comment.id),
        }

    def _link_of(self, card: Card[Thing]) -> Fields:
        post: Card[Any] | None = self.posts.get(card.thing.post_id)
        address = self.origin + names.permalink(names.subreddit_of(card.community), Ref(card.thing.post_id))
        label = "[removed]"
        if post and post.author and self.viewer.blocks(post.author.id):
            post, label = None, "[hidden]"
        return {
            "link_title": post.thing.title if post else label,
            "link_author": post.author.name if post and post.author else GONE,
            "link_permalink": address,
            "link_url": self._url_of(post) if post else address,
        }

    def _for_moderators(self, thing: Thing) -> Fields:
        dossier = self.dossiers.get(thing.id)
        if dossier is None:
            return _UNTOLD
        is_down = thing.state in ("held", "removed")
        is_approved = dossier.is_approved and not is_down
        return {
            "num_reports": dossier.reports,
            "user_reports": dossier.reasons,
            "mod_reports": [(dossier.held_for, "AutoModerator")] if dossier.held_for else [],
            "approved": is_approved,
            "approved_by": dossier.decided_by if is_approved else None,
            "removed": thing.state == "removed",
            "spam": False,
            "banned_by": (dossier.decided_by or True) if is_down else None,
            "ignore_reports": dossier.ignores_reports,
        }


async def setting_for(
    stores: Stores, viewer: Viewer, origin: str, shown: Sequence[Card[Thing]], withheld: list[Card[Thing]]
) -> Setting:
    wanted = list({Ref(card.thing.post_id) for card in shown if isinstance(card.thing, Comment)})
    posts = await cards.opened(stores, viewer, wanted, withheld=withheld)
    dossiers = await dossiers_of(stores, viewer, shown)
    return Setting(viewer, origin, {card.thing.id: card for card in posts}, dossiers)


def listing_end(count: int, after: str | None = None) -> bytes:
    return b'],"after":%s,"before":null,"dist":%d}}' % (encode(after), count)


async def listing_page(
    stores: Stores, viewer: Viewer, origin: str, found: CardPage[Thing], community: Community | None = None
) -> Page:
    withheld = list(found.withheld)
    setting = await setting_for(stores, viewer, origin, found.cards, withheld)
    parts: list[Part] = [LISTING_START]
    for number, card in enumerate(found.cards, 1):
        parts += (card, setting.shared_ending(card), b"," if number < len(found.cards) else b"")
    return Page([*parts, listing_end(len(found.cards), found.after)], render, withheld, community)


async def whole_items(
    request: BotRequest, viewer: Viewer, shown: Sequence[Card[Thing]], more: Sequence[Fields] = ()
) -> list[bytes]:
    """For an answer that no one shares. `more` holds further fields for each item."""
    stores = request.stores
    setting = await setting_for(stores, viewer, request.origin, shown, [])
    marks = await marks_of(stores, viewer, Scope(list({card.thing.post_id for card in shown}), True))
    return [
        render(card, marks.get(card.thing.id, 0)) + setting.ending(card, **extra)
        for card, extra in zip(shown, more or [{}] * len(shown), strict=True)
    ]


def name_of(card: Card[Thing]) -> str:
    return names.fullname_of(card.thing.ref)


def things_envelope(things: Sequence[object]) -> Fields:
    return {"json": {"errors": [], "data": {"things": things}}}
