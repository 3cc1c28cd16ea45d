"""The one wiki page: the AutoModerator config."""

import html

from hubbub.core.errors import NotFound
from hubbub.features.access import gate
from hubbub.features.access.queries import community_named
from hubbub.features.moderation import editor
from hubbub.reddit_api import names
from hubbub.reddit_api.calls import Calls
from hubbub.reddit_api.errors import unsupported
from hubbub.reddit_api.requests import BotRequest

CALLS = Calls()
PAGE = "config/automoderator"


@CALLS.get("/r/{sr}/wiki/pages", needs="wikiread")
async def pages(request: BotRequest) -> object:
    viewer = await request.viewer()
    community = await community_named(request.stores, viewer, request.text("sr"))
    return {"kind": "wikipagelisting", "data": [PAGE] if gate.moderates(viewer, community.id) else []}


@CALLS.get("/r/{sr}/wiki/{page}", needs="wikiread")
async def read(request: BotRequest) -> object:
    if request.text("page").lower() != PAGE:
        raise NotFound(f"wiki page. Hubbub has only {PAGE}")
    config = await editor.read_config(
        request.stores, await request.member(), request.text("sr"), request.number("v")
    )
    saved = next((each for each in config.versions if each.version == config.version), None)
    data = {
        "content_md": config.yaml,
        "content_html": f"<pre>{html.escape(config.yaml)}</pre>",
        "revision_id": str(config.version),
        "revision_by": {"kind": names.ACCOUNT, "data": {"name": saved.author}}
        if saved and saved.author
        else None,
        "revision_date": saved and saved.created_at.timestamp(),
        "may_revise": True,
    }
    return {"kind": "wikipage", "data": data}


@CALLS.post("/r/{sr}/api/wiki/edit", needs="wikiedit")
async def edit(request: BotRequest) -> None:
    """A bot reads no remarks, so a config with a faulty rule is refused whole."""
    viewer = await request.member()
    if request.text("page").strip().lower() != PAGE:
        raise unsupported(f"wiki pages other than {PAGE}", "page")
    if "content" not in request.fields:
        request.required("content")
    await editor.save_config(
        request.stores,
        viewer,
        request.text("sr"),
        request.text("content"),
        whole=True,
        previous=request.number("previous"),
    )
