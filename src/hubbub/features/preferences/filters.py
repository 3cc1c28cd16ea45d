"""What a member asks not to see. Filters apply when ids become items, so each takes effect at once."""

from collections.abc import Iterable
from typing import NamedTuple

from hubbub.core import text
from hubbub.core.errors import Conflict, Invalid, NotFound
from hubbub.features.access import gate
from hubbub.features.access.queries import community_named
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.models import Account
from hubbub.features.cards import queries as cards
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community
from hubbub.features.preferences import store
from hubbub.features.preferences.following import end_follows
from hubbub.features.preferences.store import FilterKind
from hubbub.features.things.models import Ref
from hubbub.infra.postgres import Connection
from hubbub.infra.stores import Stores

MAX_WORDS = 100
MAX_WORD = 60
_LIMITS: dict[FilterKind, tuple[int, str]] = {
    "account": (1000, "block at most {:,} accounts"),
    "community": (1000, "mute at most {:,} communities"),
    "post": (2000, "hide at most {:,} posts"),
}


class Muted(NamedTuple):
    accounts: list[Account]
    communities: list[Community]


async def block(stores: Stores, viewer: Viewer, name: str) -> None:
    """Ends follows and requests both ways. Unblocking does not bring them back."""
    other = await accounts.by_name(stores.db, name)
    if other.id == viewer.id:
        raise Invalid("name", "You cannot block yourself.")
    async with stores.db.transaction() as conn:
        await end_follows(conn, [(viewer.id, other.id), (other.id, viewer.id)])
        await _add(conn, viewer, "account", other.id)


async def unblock(stores: Stores, viewer: Viewer, name: str) -> None:
    await _remove(stores, viewer, "account", [(await accounts.by_name(stores.db, name)).id])


async def mute(stores: Stores, viewer: Viewer, name: str) -> None:
    community = await community_named(stores, viewer, name)
    async with stores.db.transaction() as conn:
        await _add(conn, viewer, "community", community.id)


async def unmute(stores: Stores, viewer: Viewer, name: str) -> None:
    """Works even for a community that the viewer can no longer read."""
    community = await communities.find(stores.db, name)
    if community is None or not (viewer.mutes(community.id) or gate.can_read(viewer, community)):
        raise NotFound("community")
    await _remove(stores, viewer, "community", [community.id])


async def hide(stores: Stores, viewer: Viewer, post_id: int) -> None:
    await cards.open_one(stores, viewer, Ref(post_id), anew=True)
    async with stores.db.transaction() as conn:
        await _add(conn, viewer, "post", post_id)


async def unhide(stores: Stores, viewer: Viewer, post_id: int) -> None:
    await _remove(stores, viewer, "post", [post_id])


async def unhide_all(stores: Stores, viewer: Viewer) -> None:
    await _remove(stores, viewer, "post", list(viewer.filters.posts) if viewer.filters else [])


async def set_muted_words(stores: Stores, viewer: Viewer, typed: Iterable[str]) -> None:
    """Each is a word or a phrase. Blank ones and repeats are dropped."""
    cleaned = (text.line("muted_words", word, most=MAX_WORD) for word in typed)
    words = list({word.casefold(): word for word in cleaned if word}.values())
    if len(words) > MAX_WORDS:
        raise Invalid("muted_words", f"You can mute at most {MAX_WORDS} words; this is {len(words):,}.")
    async with stores.db.transaction() as conn:
        await accounts.update_attrs(conn, viewer.id, muted_words=words)


async def set_hide_nsfw(stores: Stores, viewer: Viewer, hide_nsfw: bool) -> None:
    async with stores.db.transaction() as conn:
        await accounts.update_attrs(conn, viewer.id, hide_nsfw=hide_nsfw)


async def muted(stores: Stores, viewer: Viewer) -> Muted:
    """By name. Of a muted community that has since closed its doors, show the name alone."""
    if viewer.filters is None:
        return Muted([], [])
    people = await accounts.by_ids(stores.db, viewer.filters.accounts)
    places = await communities.by_ids(stores.db, viewer.filters.communities)
    return Muted(
        sorted(people.values(), key=lambda account: account.name.lower()),
        sorted(places.values(), key=lambda community: community.name.lower()),
    )


async def _add(conn: Connection, viewer: Viewer, kind: FilterKind, target_id: int) -> None:
    most, wording = _LIMITS[kind]
    if await store.add_filter(conn, viewer.id, kind, target_id) > most:
        raise Conflict(f"You can {wording.format(most)}. Undo some in your settings first.")


async def _remove(stores: Stores, viewer: Viewer, kind: FilterKind, target_ids: list[int]) -> None:
    async with stores.db.transaction() as conn:
        await store.remove_filters(conn, viewer.id, kind, target_ids)
