"""Flair templates, people's flair, and posts by flair."""

from litestar import delete, get, put
from litestar.params import FromPath, FromQuery, JSONBody
from msgspec import Struct
from msgspec.structs import astuple

from hubbub.api.requests import After, ApiRequest, Limit
from hubbub.api.shapes import PostPage, list_page
from hubbub.features.access.queries import community_named
from hubbub.features.access.viewer import Viewer
from hubbub.features.communities.flair import Flair, FlairKind, Template
from hubbub.features.listings.models import PAGE_SIZE
from hubbub.features.membership import flair as actions
from hubbub.features.membership.flair import Choice, Offer
from hubbub.features.membership.flaired import posts_with_flair
from hubbub.web.pages import Page
from hubbub.web.replies import Reply

FLAIR = "/v1/communities/{name:str}/flair"
TEMPLATE = "/v1/mod/communities/{name:str}/flair/{kind:str}/{id:str}"


class TemplateFields(Struct):
    text: str
    css_class: str = ""
    moderators_only: bool = False
    editable: bool = False


class Worn(Struct):
    flair: Flair | None


@get(FLAIR, summary="The flair you may choose here, and your own")
async def offer(request: ApiRequest, name: FromPath[str]) -> Reply[Offer]:
    viewer = await request.viewer()
    community = await community_named(request.stores, viewer, name)
    return request.reply(await actions.offer(request.stores, viewer, community))


@get(f"{FLAIR}/posts", summary="The posts whose flair has this text, newest first")
async def posts(
    request: ApiRequest,
    name: FromPath[str],
    text: FromQuery[str],
    limit: Limit = PAGE_SIZE,
    after: After = None,
) -> Reply[PostPage]:
    stores = request.stores

    async def build(viewer: Viewer) -> Page:
        community = await community_named(stores, viewer, name)
        found = await posts_with_flair(stores, viewer, community, text, limit=limit, after=after)
        return list_page(found, community=community)

    return await request.page(build)


@put(f"{FLAIR}/me", summary="Choose your flair")
async def wear(request: ApiRequest, name: FromPath[str], data: JSONBody[Choice]) -> Reply[Worn]:
    return request.reply(
        Worn(await actions.set_user_flair(request.stores, await request.member(), name, None, data))
    )


@put("/v1/mod/communities/{name:str}/user-flair/{user:str}", summary="Give someone flair")
async def give(
    request: ApiRequest, name: FromPath[str], user: FromPath[str], data: JSONBody[Choice]
) -> Reply[Worn]:
    return request.reply(
        Worn(await actions.set_user_flair(request.stores, await request.member(), name, user, data))
    )


@put(TEMPLATE, summary="Add or change a template, under an id of your choosing")
async def save_template(
    request: ApiRequest,
    name: FromPath[str],
    kind: FromPath[FlairKind],
    id: FromPath[str],
    data: JSONBody[TemplateFields],
) -> Reply[Template]:
    template = Template(id, *astuple(data))
    return request.reply(
        await actions.save_template(request.stores, await request.member(), name, kind, template)
    )


@delete(TEMPLATE, summary="Delete a template")
async def delete_template(
    request: ApiRequest, name: FromPath[str], kind: FromPath[FlairKind], id: FromPath[str]
) -> None:
    await actions.delete_template(request.stores, await request.member(), name, kind, id)


ROUTES = [offer, posts, wear, give, save_template, delete_template]
