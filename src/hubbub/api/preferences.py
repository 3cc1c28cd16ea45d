"""Blocks, mutes, hidden posts, saves and a member's switches."""

from typing import Any

from litestar import delete, get, patch, put
from litestar.params import FromPath, JSONBody
from msgspec import Struct

from hubbub.api.requests import After, ApiRequest, Limit
from hubbub.api.shapes import PostPage, list_page
from hubbub.features.access.viewer import Viewer
from hubbub.features.feeds import affinity
from hubbub.features.listings.models import PAGE_SIZE
from hubbub.features.preferences import filters, following, kept
from hubbub.features.things.queries import locate, post_id_of
from hubbub.web.members_only import for_members
from hubbub.web.pages import Page
from hubbub.web.replies import Reply


class Preferences(Struct):
    private: bool
    personalised: bool
    hide_nsfw: bool
    muted_words: tuple[str, ...]


class PreferenceChanges(Struct, forbid_unknown_fields=True):
    private: bool | None = None
    personalised: bool | None = None
    hide_nsfw: bool | None = None
    muted_words: list[str] | None = None


class Blocks(Struct):
    users: list[str]


class Mutes(Struct):
    communities: list[str]


class SavedPage(Struct):
    """Each item is a post or a comment, as the prefix of its `id` tells."""

    items: list[dict[str, Any]]
    after: str | None


@get("/v1/me/preferences", summary="Your preferences")
async def preferences(request: ApiRequest) -> Reply[Preferences]:
    return await _preferences(request)


@patch("/v1/me/preferences", summary="Change some of your preferences")
async def change(request: ApiRequest, data: JSONBody[PreferenceChanges]) -> Reply[Preferences]:
    stores, viewer = request.stores, await request.member()
    if data.muted_words is not None:  # First, since it alone can be refused.
        await filters.set_muted_words(stores, viewer, data.muted_words)
    if data.hide_nsfw is not None:
        await filters.set_hide_nsfw(stores, viewer, data.hide_nsfw)
    if data.private is not None:
        await following.set_private(stores, viewer, data.private)
    if data.personalised is not None:
        await affinity.set_personalised(stores, viewer, data.personalised)
    return await _preferences(request)


@get("/v1/me/blocks", summary="The accounts you have blocked")
async def blocks(request: ApiRequest) -> Reply[Blocks]:
    found = await filters.muted(request.stores, await request.member())
    return request.reply(Blocks([account.name for account in found.accounts]))


@put("/v1/me/blocks/{name:str}", status_code=204, summary="Block an account")
async def block(request: ApiRequest, name: FromPath[str]) -> None:
    await filters.block(request.stores, await request.member(), name)


@delete("/v1/me/blocks/{name:str}", summary="Unblock an account")
async def unblock(request: ApiRequest, name: FromPath[str]) -> None:
    await filters.unblock(request.stores, await request.member(), name)


@get("/v1/me/mutes", summary="The communities you have muted")
async def mutes(request: ApiRequest) -> Reply[Mutes]:
    found = await filters.muted(request.stores, await request.member())
    return request.reply(Mutes([community.name for community in found.communities]))


@put("/v1/me/mutes/{name:str}", status_code=204, summary="Mute a community")
async def mute(request: ApiRequest, name: FromPath[str]) -> None:
    await filters.mute(request.stores, await request.member(), name)


@delete("/v1/me/mutes/{name:str}", summary="Unmute a community")
async def unmute(request: ApiRequest, name: FromPath[str]) -> None:
    await filters.unmute(request.stores, await request.member(), name)


@get("/v1/me/hidden", summary="The posts you have hidden, latest first")
async def hidden(request: ApiRequest, limit: Limit = PAGE_SIZE, after: After = None) -> Reply[PostPage]:
    stores = request.stores

    async def build(viewer: Viewer) -> Page:
        return list_page(await kept.hidden(stores, viewer, limit=limit, after=after))

    return await request.page(for_members(build), personal=True)


@delete("/v1/me/hidden", summary="Unhide every post")
async def unhide_all(request: ApiRequest) -> None:
    await filters.unhide_all(request.stores, await request.member())


@put("/v1/me/hidden/{id:str}", status_code=204, summary="Hide a post")
async def hide(request: ApiRequest, id: FromPath[str]) -> None:
    await filters.hide(request.stores, await request.member(), post_id_of(id))


@delete("/v1/me/hidden/{id:str}", summary="Unhide a post")
async def unhide(request: ApiRequest, id: FromPath[str]) -> None:
    await filters.unhide(request.stores, await request.member(), post_id_of(id))


@get("/v1/me/saved", summary="The posts and comments you have saved, latest first")
async def saved(request: ApiRequest, limit: Limit = PAGE_SIZE, after: After = None) -> Reply[SavedPage]:
    stores = request.stores

    async def build(viewer: Viewer) -> Page:
        return list_page(await kept.saved(stores, viewer, limit=limit, after=after), "items")

    return await request.page(for_members(build), personal=True)


@put("/v1/me/saved/{id:str}", status_code=204, summary="Save a post or a comment")
async def save(request: ApiRequest, id: FromPath[str]) -> None:
    await kept.save(request.stores, await request.member(), await locate(request.stores.db, id))


@delete("/v1/me/saved/{id:str}", summary="Unsave a post or a comment")
async def unsave(request: ApiRequest, id: FromPath[str]) -> None:
    await kept.unsave(request.stores, await request.member(), id)


async def _preferences(request: ApiRequest) -> Reply[Preferences]:
    attrs = (await request.member()).attrs
    return request.reply(Preferences(attrs.private, attrs.personalised, attrs.hide_nsfw, attrs.muted_words))


ROUTES = [
    *(preferences, change, blocks, block, unblock, mutes, mute, unmute),
    *(hidden, unhide_all, hide, unhide, saved, save, unsave),
]
