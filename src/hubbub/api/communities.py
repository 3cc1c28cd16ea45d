"""Communities, and joining them."""

from datetime import datetime

from litestar import delete, get, patch, post, put
from litestar.params import FromPath, FromQuery, JSONBody
from msgspec import Struct

from hubbub.api.requests import After, ApiRequest, IdempotencyKey, Limit
from hubbub.features.access.queries import community_named
from hubbub.features.communities.models import Community, CommunityType, Rule
from hubbub.features.listings.models import PAGE_SIZE
from hubbub.features.media.models import media_path
from hubbub.features.membership import actions, queries, settings
from hubbub.features.membership.actions import NewCommunity
from hubbub.web.replies import Reply


class CommunityOut(Struct):
    name: str
    title: str
    description: str
    description_html: str
    type: CommunityType
    icon_url: str | None
    members: int
    joined: bool
    rules: tuple[Rule, ...]
    nsfw: bool
    imported: bool
    hide_scores_hours: int
    created_at: datetime


class CommunityPage(Struct):
    communities: list[CommunityOut]
    after: str | None


class Moderators(Struct):
    moderators: list[str]


class Rules(Struct):
    rules: tuple[Rule, ...]


def community_out(community: Community, *, joined: bool) -> CommunityOut:
    attrs = community.attrs
    return CommunityOut(
        community.name,
        attrs.title or community.name,
        attrs.description,
        attrs.description_html,
        community.type,
        media_path(attrs.icon, "thumb") if attrs.icon else None,
        community.members,
        joined,
        attrs.rules,
        attrs.nsfw,
        attrs.imported,
        attrs.hide_scores_hours,
        community.created_at,
    )


@post("/v1/communities", summary="Create a community")
async def create(
    request: ApiRequest, data: JSONBody[NewCommunity], key: IdempotencyKey = None
) -> Reply[CommunityOut]:
    community = await actions.create_community(request.stores, await request.member(), data, key)
    return request.reply(community_out(community, joined=True), 201)


@get("/v1/communities", summary="Communities, largest first")
async def directory(
    request: ApiRequest, q: FromQuery[str] = "", limit: Limit = PAGE_SIZE, after: After = None
) -> Reply[CommunityPage]:
    viewer = await request.viewer()
    found, cursor = await queries.directory(request.stores, viewer, words=q, limit=limit, after=after)
    return request.reply(
        CommunityPage([community_out(c, joined=c.id in viewer.joined) for c in found], cursor)
    )


@get("/v1/communities/{name:str}", summary="A community")
async def about(request: ApiRequest, name: FromPath[str]) -> Reply[CommunityOut]:
    viewer = await request.viewer()
    community = await community_named(request.stores, viewer, name)
    return request.reply(community_out(community, joined=community.id in viewer.joined))


@get("/v1/communities/{name:str}/moderators", summary="A community's moderators, most senior first")
async def moderators(request: ApiRequest, name: FromPath[str]) -> Reply[Moderators]:
    community = await community_named(request.stores, await request.viewer(), name)
    return request.reply(
        Moderators([each.name for each in await queries.moderators(request.stores, community)])
    )


@put("/v1/communities/{name:str}/members/me", status_code=204, summary="Join a community")
async def join(request: ApiRequest, name: FromPath[str]) -> None:
    await actions.join(request.stores, await request.member(), name)


@delete("/v1/communities/{name:str}/members/me", summary="Leave a community")
async def leave(request: ApiRequest, name: FromPath[str]) -> None:
    await actions.leave(request.stores, await request.member(), name)


@patch("/v1/mod/communities/{name:str}", summary="Change a community's settings")
async def change_settings(
    request: ApiRequest, name: FromPath[str], data: JSONBody[settings.SettingsChange]
) -> Reply[CommunityOut]:
    viewer = await request.member()
    community = await settings.change_settings(request.stores, viewer, name, data)
    return request.reply(community_out(community, joined=community.id in viewer.joined))


@put("/v1/mod/communities/{name:str}/rules", summary="Replace a community's rules")
async def set_rules(request: ApiRequest, name: FromPath[str], data: JSONBody[Rules]) -> Reply[Rules]:
    return request.reply(
        Rules(await settings.set_rules(request.stores, await request.member(), name, data.rules))
    )


ROUTES = [create, directory, about, moderators, join, leave, change_settings, set_rules]
