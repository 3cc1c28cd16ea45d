"""Writing to a community's moderators, and their shared mailbox."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath, FromQuery

from hubbub.core.errors import Invalid
from hubbub.features.access.queries import community_named
from hubbub.features.access.viewer import Viewer
from hubbub.features.listings.models import PAGE_SIZE
from hubbub.features.moderation import modmail
from hubbub.site.areas import Link, Tab
from hubbub.site.forms import Form
from hubbub.site.mod.views import Done, View, cursor, link_after, show, submit
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply

WRITE = "/r/{name:str}/modmail"
CONVERSATION = ["/r/{name:str}/modmail/{id:str}", "/mod/{name:str}/modmail/{id:str}"]


@get(WRITE)
async def write_form(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    return await show(request, _write, name)


@post(WRITE)
async def write(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    async def act(viewer: Viewer, form: Form) -> Done:
        new = modmail.NewMail(form.text("subject"), form.text("body"))
        id_ = await modmail.write(request.stores, viewer, name, new, form.key)
        return Done("Sent. The answer will come to your inbox.", f"{request.frame.path.rstrip('/')}/{id_}")

    return await submit(request, act, _write, name)


@get(CONVERSATION)
async def conversation(request: SiteRequest, name: FromPath[str], id: FromPath[str]) -> Reply[Any]:
    return await show(request, _conversation, name, id)


@post(CONVERSATION)
async def answer(request: SiteRequest, name: FromPath[str], id: FromPath[str]) -> Reply[Any]:
    async def act(viewer: Viewer, form: Form) -> Done:
        if (do := form.text("do")) in ("archive", "reopen"):
            if form.text("body").strip():
                raise Invalid("body", "This answer is not sent yet. Send it or clear it first.")
            await modmail.set_open(request.stores, viewer, name, id, do == "reopen")
            return Done("Archived." if do == "archive" else "Reopened.", f"/mod/{name}/modmail")
        await modmail.answer(request.stores, viewer, name, id, form.text("body"), form.key)
        return Done("Sent.")

    return await submit(request, act, _conversation, name, id)


@get(["/modmail", "/mod/{name:str}/modmail"])
async def mailbox(request: SiteRequest, archived: FromQuery[bool] = False) -> Reply[Any]:
    return await show(request, _mailbox, request.path_params.get("name"), archived)


async def _write(request: SiteRequest, viewer: Viewer, name: str) -> View:
    community = await community_named(request.stores, viewer, name)
    return View("mod/write.html", {"community": community, "most": modmail.MAX_SUBJECT})


async def _conversation(request: SiteRequest, viewer: Viewer, name: str, id_: str) -> View:
    exchange = await modmail.read(request.stores, viewer, name, id_)
    in_area = exchange.as_moderator and request.frame.path.startswith("/mod/")
    return View("mod/conversation.html", {"exchange": exchange, "in_area": in_area})


async def _mailbox(request: SiteRequest, viewer: Viewer, name: str | None, archived: bool) -> View:
    found = await modmail.mailbox(
        request.stores, viewer, name, is_open=not archived, limit=PAGE_SIZE, after=cursor(request)
    )
    path = request.frame.path
    context = {
        "name": name,
        "conversations": found.items,
        "folders": [Link("Open", path, not archived), Link("Archived", f"{path}?archived=true", archived)],
        "next_page": link_after(request, found.after),
    }
    return View("mod/mailbox.html", context)


ROUTES = [write_form, write, conversation, answer, mailbox]
TABS = [Tab("mod", "Modmail", "/mod/{name}/modmail", order=20)]
