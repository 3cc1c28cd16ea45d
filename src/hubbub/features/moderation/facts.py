"""Describes items to the rule engine, reading only the costly facts that some rule asks for."""

import time
from collections.abc import Collection, Sequence

from hubbub.core.ids import to_base36
from hubbub.features import automod
from hubbub.features.cards.models import Card
from hubbub.features.communities import flair
from hubbub.features.communities.models import Community
from hubbub.features.media.models import media_path
from hubbub.features.moderation import bot, reviews
from hubbub.features.moderation.subjects import Subject
from hubbub.features.things import store as things
from hubbub.features.things.models import Comment, Post, Ref, Thing
from hubbub.infra.postgres import Sql
from hubbub.infra.stores import Stores

# Karma within a community is summed over this many of the author's latest posts, and as many comments.
KARMA_ITEMS = 1000

_IN_COMMUNITY = """(
    SELECT coalesce(sum(ups - downs - 1) FILTER (WHERE community_id = $2), 0) FROM (
        SELECT ups, downs, community_id FROM {} WHERE author_id = $1 ORDER BY id DESC LIMIT $3
    ) AS latest
)"""
_COMMUNITY_KARMA = f"""
    SELECT $1::bigint, {_IN_COMMUNITY.format("posts")}, {_IN_COMMUNITY.format("comments")}
"""
_KARMA = "SELECT account_id, posts, comments FROM karma WHERE account_id = ANY ($1::bigint[])"


async def describe(
    stores: Stores, sql: Sql, subjects: Sequence[Subject], needs: Collection[automod.Need]
) -> list[automod.Facts]:
    """The subjects are all of one community."""
    community, base = subjects[0].community, stores.settings.public_url or ""
    authors = {subject.author.id for subject in subjects if subject.author}
    karma = await _pairs(sql, _KARMA, authors) if "karma" in needs else {}
    local: dict[int, tuple[int, int]] = {}
    if "community_karma" in needs:
        for author_id in authors:
            local |= await _pairs(sql, _COMMUNITY_KARMA, author_id, community.id, KARMA_ITEMS)
    above = {Ref(s.thing.post_id) for s in subjects if isinstance(s.thing, Comment) and "parent" in needs}
    posts = await things.load(sql, above)
    post_reviews = await reviews.of(sql, posts.values())
    home = automod.Community(
        name=community.name,
        is_nsfw=community.attrs.nsfw,
        post_flair_templates=await _templates(sql, community, "post") if "flair_templates" in needs else {},
        user_flair_templates=await _templates(sql, community, "user") if "flair_templates" in needs else {},
    )
    described = []
    for subject in subjects:
        thing = subject.thing
        post = posts.get(thing.post_id) if isinstance(thing, Comment) else None
        is_submitter = isinstance(thing, Post) or (post is not None and post.author_id == thing.author_id)
        author_id = thing.author_id or 0
        described.append(
            automod.Facts(
                item=_item(base, thing, community, subject.body, subject.review, bool(subject.spam)),
                author=_author(
                    subject, karma.get(author_id, (0, 0)), local.get(author_id, (0, 0)), is_submitter
                ),
                community=home,
                parent=_item(base, post, community, post.body, post_reviews[post.id]) if post else None,
            )
        )
    return described


def _item(
    base: str, thing: Thing, community: Community, body: str, review: reviews.Review, is_spam: bool = False
) -> automod.Item:
    post = thing if isinstance(thing, Post) else None
    media = post.attrs.media if post else ()
    return automod.Item(
        kind=post.kind if post else "comment",
        id=to_base36(thing.id),
        permalink=base + Card(thing, community, None, {}).permalink,
        title=post.title if post else "",
        body=body,
        url=base + media_path(media[0].id) if media else (post.url if post else None) or "",
        image_count=len(media) if post and post.kind == "image" else 0,
        flair=_flair(post.attrs.flair if post else None),
        age_seconds=time.time() - thing.created_at.timestamp(),
        reports=review.reports,
        is_edited=thing.edited_at is not None,
        is_top_level=isinstance(thing, Comment) and thing.parent_id is None,
        has_suggested_sort=bool(post and post.attrs.suggested_sort),
        is_removed=thing.state != "visible",
        is_approved=review.approved == thing.revision,
        is_caught_as_spam=is_spam,
    )


def _author(
    subject: Subject, karma: tuple[int, int], local: tuple[int, int], is_submitter: bool
) -> automod.Author:
    account = subject.author
    if account is None:
        return automod.Author(name="[deleted]", is_deleted=True)
    return automod.Author(
        name=account.name,
        id=to_base36(account.id),
        age_seconds=time.time() - account.created_at.timestamp(),
        post_karma=karma[0],
        comment_karma=karma[1],
        community_post_karma=local[0],
        community_comment_karma=local[1],
        flair=_flair(subject.author_flair),
        is_moderator=subject.by_moderator,
        is_approved_member=subject.by_approved_member,
        is_submitter=is_submitter,
        is_suspended=account.state == "suspended",
        is_automod=bot.is_bot(account),
        is_established=subject.by_invited_member,
    )


def _flair(worn: flair.Flair | None) -> automod.Flair:
    return automod.Flair(worn.text, worn.css_class, worn.template_id or "") if worn else automod.Flair()


async def _templates(sql: Sql, community: Community, kind: flair.FlairKind) -> dict[str, automod.Flair]:
    return {
        t.id: automod.Flair(t.text, t.css_class, t.id) for t in await flair.templates(sql, community.id, kind)
    }


async def _pairs(sql: Sql, query: str, *values: object) -> dict[int, tuple[int, int]]:
    return {id_: (posts, comments) for id_, posts, comments in await sql.fetch(query, *values)}
