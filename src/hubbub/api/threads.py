"""Comment trees."""

from typing import Annotated

from litestar import get
from litestar.params import FromPath, FromQuery, QueryParameter

from hubbub.api.requests import After, ApiRequest
from hubbub.api.shapes import SliceOut, slice_page
from hubbub.core.errors import Invalid
from hubbub.core.ids import parse_id
from hubbub.features.access.viewer import Viewer
from hubbub.features.things.queries import post_id_of
from hubbub.features.threads import queries
from hubbub.features.threads.nodes import CommentSort
from hubbub.features.threads.queries import DEPTH, LIMIT, MAX_DEPTH, MAX_LIMIT
from hubbub.features.threads.walk import STUB_CHILDREN
from hubbub.web.pages import Page
from hubbub.web.replies import Reply


@get("/v1/posts/{id:str}/comments", summary="A slice of a post's comments")
async def thread(
    request: ApiRequest,
    id: FromPath[str],
    sort: FromQuery[CommentSort] = "best",
    limit: Annotated[int, QueryParameter(ge=1, le=MAX_LIMIT)] = LIMIT,
    depth: Annotated[int, QueryParameter(ge=1, le=MAX_DEPTH, description="How many levels.")] = DEPTH,
    root: Annotated[str | None, QueryParameter(description="A comment to start from.")] = None,
    context: Annotated[int, QueryParameter(ge=0, le=MAX_DEPTH, description="How many of its ancestors.")] = 0,
) -> Reply[SliceOut]:
    stores, post_id = request.stores, post_id_of(id)
    root_id = _comment_id("root", root) if root else None

    async def build(viewer: Viewer) -> Page:
        return slice_page(
            await queries.thread(
                stores, viewer, post_id, sort=sort, limit=limit, depth=depth, root=root_id, context=context
            )
        )

    return await request.page(build)


@get("/v1/posts/{id:str}/comments/more", summary="The comments that a stub hides")
async def more(
    request: ApiRequest,
    id: FromPath[str],
    children: Annotated[str, QueryParameter(description="The stub's `children`, with commas between.")] = "",
    after: After = None,
    sort: FromQuery[CommentSort] = "best",
) -> Reply[SliceOut]:
    stores, post_id = request.stores, post_id_of(id)
    ids = [_comment_id("children", child) for child in children.split(",") if child.strip()]
    if len(ids) > STUB_CHILDREN:
        raise Invalid("children", f"There are {len(ids)} children; the limit is {STUB_CHILDREN}.")

    async def build(viewer: Viewer) -> Page:
        return slice_page(await queries.more(stores, viewer, post_id, children=ids, after=after, sort=sort))

    return await request.page(build)


def _comment_id(field: str, text: str) -> int:
    comment_id = parse_id("c", text)
    if comment_id is None:
        raise Invalid(field, f"The value of {field} must be a comment id, such as c_1a2b3c.")
    return comment_id


ROUTES = [thread, more]
