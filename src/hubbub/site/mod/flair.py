"""Posts by flair, choosing your own flair, and the moderators' templates."""

import uuid
from typing import Any

from litestar import get, post
from litestar.params import FromPath, FromQuery

from hubbub.features.access import gate
from hubbub.features.access.queries import community_named, community_to_moderate
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards.models import CardPage
from hubbub.features.communities.flair import FlairKind, Template
from hubbub.features.listings.models import PAGE_SIZE
from hubbub.features.membership import flair
from hubbub.features.membership.flaired import posts_with_flair
from hubbub.features.things.models import Thing
from hubbub.site.areas import Link, Tab
from hubbub.site.forms import Form
from hubbub.site.lists import list_page
from hubbub.site.mod.people import user_in
from hubbub.site.mod.views import Done, View, show, submit
from hubbub.site.reading.sidebars import about_community, flair_of
from hubbub.site.requests import SiteRequest
from hubbub.web.pages import Page
from hubbub.web.replies import Reply

MINE = "/r/{name:str}/flair/me"
TEMPLATES = "/mod/{name:str}/flair"


@get("/r/{name:str}/flair")
async def by_flair(
    request: SiteRequest, name: FromPath[str], text: FromQuery[str] = "", after: FromQuery[str | None] = None
) -> Reply[Any]:
    frame, text = request.frame, text.strip()

    async def build(viewer: Viewer) -> Page:
        community = await community_named(frame.stores, viewer, name)
        found: CardPage[Thing] = CardPage([], None)
        if text:
            found = await posts_with_flair(
                frame.stores, viewer, community, text, limit=PAGE_SIZE, after=after
            )
        offered = (await flair_of(frame.stores, community))["post_flair"]
        tabs = [
            Link(each, frame.link(text=each, after=None), each.lower() == text.lower()) for each in offered
        ]
        return await list_page(
            frame,
            viewer,
            found,
            "mod/flaired.html",
            flairs=tabs,
            text=text,
            **await about_community(frame.stores, viewer, community),
        )

    return await request.page(build)


@get(MINE)
async def my_flair(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    return await show(request, _mine, name)


@post(MINE)
async def wear(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    async def act(viewer: Viewer, form: Form) -> Done:
        choice = _choice_in(form)
        # The page shows their own wording, which must not follow them to another flair.
        if choice.flair_id != form.text("was_flair_id") and choice.flair_text == form.text("was_flair_text"):
            choice = flair.Choice(choice.flair_id)
        await flair.set_user_flair(request.stores, viewer, name, None, choice)
        return Done("Saved. It shows on what you write here from now on.")

    return await submit(request, act, _mine, name)


@get(TEMPLATES)
async def templates(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    return await show(request, _templates, name)


@post(TEMPLATES)
async def change_templates(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    stores, path = request.stores, request.frame.path

    async def act(viewer: Viewer, form: Form) -> Done:
        if form.text("do") == "give":
            user = await user_in(request, form)
            await flair.set_user_flair(stores, viewer, name, user, _choice_in(form))
            return Done(f"The flair of {user} is saved.", path)
        kind = form.choice("kind", FlairKind)
        if form.text("do") == "drop":
            await flair.delete_template(stores, viewer, name, kind, form.text("id"))
            return Done("The flair is deleted.", path)
        # From the form's key, so that a double click makes one template.
        made_up = str(uuid.UUID(form.key[:32]) if form.key else uuid.uuid4())
        template = Template(
            form.text("id").strip() or made_up,
            form.text("text"),
            form.text("css_class"),
            form.checked("moderators_only"),
            form.checked("editable"),
        )
        await flair.save_template(stores, viewer, name, kind, template, replace=not form.checked("new"))
        return Done("The flair is saved.", path)

    return await submit(request, act, _templates, name)


def _choice_in(form: Form) -> flair.Choice:
    return flair.Choice(form.text("flair_id"), form.text("flair_text"))


async def _mine(request: SiteRequest, viewer: Viewer, name: str) -> View:
    community = await community_named(request.stores, viewer, name)
    gate.enforce(gate.refusal_to_take_part(viewer, community))
    offer = await flair.offer(request.stores, viewer, community)
    options = [("", "No flair"), *((t.id, t.text) for t in offer.user)]
    worn = offer.mine
    reworded = worn and any(
        t.id == worn.template_id and t.editable and t.text != worn.text for t in offer.user
    )
    context = {"community": community, "offer": offer, "options": options, "reworded": reworded}
    return View("mod/my_flair.html", context)


async def _templates(request: SiteRequest, viewer: Viewer, name: str) -> View:
    community = await community_to_moderate(request.stores, viewer, name)
    offer, query = await flair.offer(request.stores, viewer, community), request.query_params
    kind = "user" if query.get("kind") == "user" else "post"
    context = {
        "offer": offer,
        "kind": kind,
        "editing": next((t for t in getattr(offer, kind) if t.id == query.get("id")), None),
        "options": [("", "No template"), *((t.id, t.text) for t in offer.user)],
        "user": query.get("user", ""),
    }
    return View("mod/flair.html", context)


ROUTES = [by_flair, my_flair, wear, templates, change_templates]
TABS = [Tab("mod", "Flair", "/mod/{name}/flair", order=51)]
