"""Finds one item for a write, straight from the database."""

from collections.abc import Collection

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
    if ref := (await locate_all(sql, [public_id])).get(public_id):
        return ref
    raise NotFound("item")


async def locate_all(sql: Sql, public_ids: Collection[str]) -> dict[str, Ref]:
    """Ids that name nothing are left out, except a post's, which takes no look-up."""
    comment_ids = {each: id_ for each in public_ids if (id_ := parse_id("c", each))}
    posts = await store.posts_of_comments(sql, list(comment_ids.values()))
    found = {each: Ref(posts[id_], id_) for each, id_ in comment_ids.items() if id_ in posts}
    return found | {each: Ref(id_) for each in public_ids if (id_ := parse_id("p", each))}


async def with_community(sql: Sql, ref: Ref) -> tuple[Thing, Community]:
    """What the gate's `refusal_*` functions take. The caller must ask one of them."""
    thing = (await store.load(sql, [ref])).get(ref.id)
    community = (
        (await communities.by_ids(sql, [thing.community_id])).get(thing.community_id) if thing else None
    )
    if thing is None or community is None:
        raise NotFound("item")
    return thing, community
