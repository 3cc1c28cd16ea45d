"""The following feed: the posts of those a member follows, and their own, newest first."""

from collections.abc import Sequence

from hubbub.core.cursors import CursorFormat
from hubbub.core.ids import MAX_ID, parse_id
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import Card, CardPage
from hubbub.features.feeds.pull import Pull
from hubbub.features.feeds.pushing import UnpushedCache
from hubbub.features.feeds.timelines import KEPT, Timeline, TimelineReader, posts_by
from hubbub.features.things.models import Thing
from hubbub.infra.stores import Stores
from hubbub.infra.valkey import ValkeyDown

# Spare candidates on the first page, for those that the gate drops.
SPARE = 5
PULL_CHUNK = 200
# One request looks at no more than this many stretches, however few of their posts the viewer may see.
MAX_STRETCHES = 5

_CURSOR = CursorFormat(b"T", "q")

Stretch = tuple[Sequence[int], bool]  # Post ids, and whether nothing older exists.


async def following(
    stores: Stores, viewer: Viewer, *, limit: int, after: str | None = None
) -> CardPage[Thing]:
    if not viewer.id:
        return CardPage([], None)
    below_id = (parse_id("p", after) or max(_CURSOR.unpack(after)[0], 0)) if after else MAX_ID
    shown: list[Card[Thing]] = []
    for _ in range(MAX_STRETCHES):
        if below_id == MAX_ID:
            ids, is_last = await newest(stores, viewer, limit + SPARE)
        else:
            ids, is_last = await _older(stores, viewer, below_id)
        shown += await cards.first_listed(stores, viewer, [(id_, 0) for id_ in ids], limit - len(shown))
        below_id = shown[-1].thing.id if len(shown) == limit else ids[-1] if ids else 0
        if is_last and (not ids or below_id == ids[-1]):
            return CardPage(shown, None)
        if len(shown) == limit:
            break
    return CardPage(shown, _CURSOR.pack(below_id))


async def newest(stores: Stores, viewer: Viewer, count: int) -> Stretch:
    """The first `count` candidates."""
    try:
        lists = await stores.part(TimelineReader).read(await timelines_of(stores, viewer), count)
    except ValkeyDown:
        return await _pulled(stores, viewer, MAX_ID, count)
    ids = _merged(viewer, lists)
    return ids[:count], len(ids) < count


def inbox_of(viewer: Viewer, epoch: int) -> Timeline:
    """A follow, an unfollow or a new epoch raises the version, and the next read builds the inbox anew."""
    return Timeline("inbox", viewer.id, viewer.following, viewer.following_version + epoch)


async def timelines_of(stores: Stores, viewer: Viewer) -> list[Timeline]:
    """What one load reads: their own posts, their inbox, and the celebrities that they follow."""
    if not viewer.following:
        return [posts_by(viewer.id)]
    pulled, epoch = await stores.part(UnpushedCache).get(anew=viewer.uncached)
    return [
        posts_by(viewer.id),
        inbox_of(viewer, epoch),
        *map(posts_by, pulled.intersection(viewer.following)),
    ]


async def _older(stores: Stores, viewer: Viewer, below_id: int) -> Stretch:
    try:
        lists = await stores.part(TimelineReader).read(await timelines_of(stores, viewer), KEPT)
    except ValkeyDown:
        return await _pulled(stores, viewer, below_id, PULL_CHUNK)
    # Past the end of a full list, its posts are missing from the merge.
    reach = max((ids[-1] for ids in lists if len(ids) == KEPT), default=0)
    if reach >= below_id:
        return await _pulled(stores, viewer, below_id, PULL_CHUNK)
    ids = [id_ for id_ in _merged(viewer, lists) if reach <= id_ < below_id]
    return ids[:PULL_CHUNK], not reach and len(ids) <= PULL_CHUNK


async def _pulled(stores: Stores, viewer: Viewer, below_id: int, count: int) -> Stretch:
    ids = await stores.part(TimelineReader).pull(Pull([viewer.id, *viewer.following], count, below_id))
    return ids, len(ids) < count


def _merged(viewer: Viewer, lists: list[Sequence[int]]) -> list[int]:
    fresh = {post_id for post_id, comment_id in viewer.fresh if not comment_id}
    return sorted(fresh.union(*lists), reverse=True)
