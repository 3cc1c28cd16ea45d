"""Finds one item for a write, straight from the database."""

from hubbub.core.errors import NotFound
from hubbub.core.ids import parse_id
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community
from hubbub.features.things import store
from hubbub.features.things.models import Ref, Thing
from hubbub.infra.postgres import Sql


def post_id_of(public_id: str) -> int:
    post_id = parse_id("p", public_id)
    if post_id is None:
        raise NotFound("post")
    return post_id


async def locate(sql: Sql, public_id: str) -> Ref:
    """The item that a `p_` or `c_` id names. It says nothing of who may see it."""
    if post_id := parse_id("p", public_id):
        return Ref(post_id)
    comment_id = parse_id("c", public_id)
    if comment_id and (post_id := (await store.posts_of_comments(sql, [comment_id])).get(comment_id)):
        return Ref(post_id, comment_id)
    raise NotFound("item")


async def with_community(sql: Sql, ref: Ref) -> tuple[Thing, Community]:
    """What the gate's `refusal_*` functions take. The caller must ask one of them."""
    thing = (await store.load(sql, [ref])).get(ref.id)
    community = (
        (await communities.by_ids(sql, [thing.community_id])).get(thing.community_id) if thing else None
    )
    if thing is None or community is None:
        raise NotFound("item")
    return thing, community
