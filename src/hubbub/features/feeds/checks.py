"""Compares inboxes with the rows."""

from collections.abc import Collection

from hubbub.features.access.standing import load_viewers
from hubbub.features.feeds import pushing, timelines
from hubbub.features.feeds.following import inbox_of
from hubbub.features.feeds.pull import Pull, pull
from hubbub.infra.stores import Stores


async def drifted(stores: Stores, account_ids: Collection[int]) -> list[int]:
    """The accounts whose inbox, or list of own posts, differs from the pull query.

    One that is missing or outdated is rebuilt when read, and is no drift. Posts still in the fan-out's
    queues show as drift, so ask again once those are empty. `timelines.drop` mends it.
    """
    pulled, epoch = await pushing.unpushed(stores.db)
    viewers = await load_viewers(stores.db, account_ids)
    wanted = [
        t for viewer in viewers.values() for t in (inbox_of(viewer, epoch), timelines.posts_by(viewer.id))
    ]
    if not wanted:
        return []
    lists = await timelines.stored(stores, [(timeline, timelines.KEPT) for timeline in wanted])
    kept = [(timeline, ids) for timeline, ids in zip(wanted, lists, strict=True) if ids is not None]
    expected = await pull(stores.db, [Pull(timeline.author_ids, timelines.KEPT) for timeline, _ in kept])
    differences = [set(ids) ^ set(rows) for (_, ids), rows in zip(kept, expected, strict=True)]
    posts = {
        id_: (author_id, listed)
        for id_, author_id, listed in await stores.db.fetch(
            "SELECT id, author_id, listed FROM posts WHERE id = ANY ($1::bigint[])", set().union(*differences)
        )
    }
    wrong = set()
    for (timeline, ids), difference in zip(kept, differences, strict=True):
        authors = set(timeline.author_ids)
        for id_ in difference & posts.keys():
            author_id, listed = posts[id_]
            if id_ in ids:
                is_wrong = author_id not in authors
            else:
                in_reach = len(ids) < timelines.KEPT or id_ > ids[-1]
                is_wrong = in_reach and (timeline.kind == "posts" or author_id not in pulled)
            if listed and is_wrong:
                wrong.add(timeline.account_id)
    return sorted(wrong)
