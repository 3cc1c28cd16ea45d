"""Flair on posts and people, and its templates."""

from uuid import uuid4

from hubbub.core.errors import NotFound
from hubbub.features.access.queries import community_named, community_to_moderate
from hubbub.features.access.viewer import Viewer
from hubbub.features.communities.flair import Flair, FlairKind, Template
from hubbub.features.listings.models import SERVED
from hubbub.features.membership import flair, wearers
from hubbub.features.membership.flair import Choice, Offer
from hubbub.features.moderation.marks import Marks, mark
from hubbub.reddit_api.calls import Calls
from hubbub.reddit_api.errors import Refusal, unsupported
from hubbub.reddit_api.requests import BotRequest

CALLS = Calls()

_KINDS: dict[str, FlairKind] = {"link_flair": "post", "user_flair": "user"}
# What every template is said to have. PRAW sends these back when it changes one.
_PLAIN = {"background_color": ("", "transparent"), "text_color": ("", "dark")}


async def _offer(request: BotRequest, viewer: Viewer) -> Offer:
    community = await community_named(request.stores, viewer, request.text("sr"))
    return await flair.offer(request.stores, viewer, community)


@CALLS.post("/r/{sr}/api/flair", "/r/{sr}/api/deleteflair", needs="modflair")
async def give(request: BotRequest) -> None:
    await _wear(request)


@CALLS.post("/r/{sr}/api/selectflair", needs="flair")
async def select(request: BotRequest) -> None:
    await _wear(request)


async def _wear(request: BotRequest) -> None:
    stores, viewer = request.stores, await request.member()
    choice = Choice(request.text("flair_template_id"), request.text("text"), request.text("css_class"))
    if request.text("link"):
        await mark(stores, viewer, await request.ref("link"), Marks(flair=choice))
    else:
        name = request.required("name")
        whose = None if name.lower() == viewer.name.lower() else name
        await flair.set_user_flair(stores, viewer, request.text("sr"), whose, choice)


@CALLS.post("/r/{sr}/api/flairtemplate_v2", needs="modflair")
async def save_template(request: BotRequest) -> object:
    viewer = await request.member()
    for field, plain in _PLAIN.items():
        if request.text(field).strip().lower() not in plain:
            raise unsupported("flair colours", field)
    kind = await _kind_of_template(request, viewer)
    template = Template(
        request.text("flair_template_id") or str(uuid4()),
        request.text("text"),
        request.text("css_class"),
        request.flag("mod_only"),
        request.flag("text_editable"),
    )
    return _template_out(
        await flair.save_template(request.stores, viewer, request.text("sr"), kind, template)
    )


async def _kind_of_template(request: BotRequest, viewer: Viewer) -> FlairKind:
    """To change a template, PRAW sends its id and not its kind."""
    template_id = request.text("flair_template_id").strip()
    if request.text("flair_type") or not template_id:
        return request.choice("flair_type", _KINDS, "user_flair")
    community = await community_to_moderate(request.stores, viewer, request.text("sr"))
    offer = await flair.offer(request.stores, viewer, community)
    if any(each.id == template_id for each in offer.post):
        return "post"
    if any(each.id == template_id for each in offer.user):
        return "user"
    raise Refusal("INVALID_OPTION", "This community has no such flair template.", "flair_template_id")


@CALLS.post("/r/{sr}/api/deleteflairtemplate", needs="modflair")
async def delete_template(request: BotRequest) -> None:
    stores, viewer, sr = request.stores, await request.member(), request.text("sr")
    template_id = request.required("flair_template_id")
    try:
        await flair.delete_template(stores, viewer, sr, "post", template_id)
    except NotFound:
        await flair.delete_template(stores, viewer, sr, "user", template_id)


@CALLS.get("/r/{sr}/api/link_flair_v2", needs="flair")
async def post_templates(request: BotRequest) -> object:
    return [_template_out(each) for each in (await _offer(request, await request.viewer())).post]


@CALLS.get("/r/{sr}/api/user_flair_v2", needs="flair")
async def user_templates(request: BotRequest) -> object:
    return [_template_out(each) for each in (await _offer(request, await request.viewer())).user]


@CALLS.post("/r/{sr}/api/flairselector", needs="flair")
async def choices(request: BotRequest) -> object:
    offer = await _offer(request, await request.member())
    is_for_post = bool(request.text("link")) or request.flag("is_newlink")
    worn = None if is_for_post else offer.mine
    offered = [
        _flair_out(Flair(each.text, each.css_class, each.id)) | {"flair_text_editable": each.editable}
        for each in (offer.post if is_for_post else offer.user)
    ]
    return {"current": _flair_out(worn) if worn else {}, "choices": offered}


@CALLS.get("/r/{sr}/api/flairlist", needs="modflair")
async def list_wearers(request: BotRequest) -> object:
    found, after = await wearers.page(
        request.stores,
        await request.member(),
        request.text("sr"),
        user=request.text("name"),
        limit=request.clamped("limit", SERVED, 1, SERVED),
        after=request.text("after"),
    )
    users = [{"user": account.name} | _flair_out(worn) for account, worn in found]
    return {"users": users} | ({"next": after} if after else {})


def _flair_out(worn: Flair | None) -> dict[str, object]:
    return {
        "flair_template_id": worn and worn.template_id,
        "flair_text": worn and worn.text,
        "flair_css_class": worn and worn.css_class,
    }


def _template_out(template: Template) -> dict[str, object]:
    return {
        "id": template.id,
        "type": "text",
        "text": template.text,
        "css_class": template.css_class,
        "text_editable": template.editable,
        "mod_only": template.moderators_only,
        "background_color": "",
        "text_color": "dark",
        "allowable_content": "text",
        "max_emojis": 0,
    }
