"""Communities: what they are, finding them, joining them, and their settings and rules."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from http import HTTPStatus
from typing import Any, get_args

from msgspec import Raw, Struct

from hubbub.core.errors import Conflict, NotFound
from hubbub.core.ids import to_base36
from hubbub.features.access import gate
from hubbub.features.access.queries import community_named, community_to_moderate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.cards import queries as cards
from hubbub.features.communities.models import Community, CommunityType, Rule
from hubbub.features.listings.models import MAX_PAGE_SIZE
from hubbub.features.media.models import media_path
from hubbub.features.membership import actions, directories, queries, settings
from hubbub.features.membership.actions import NewCommunity
from hubbub.features.membership.settings import SettingsChange
from hubbub.reddit_api import names
from hubbub.reddit_api.calls import Calls
from hubbub.reddit_api.errors import unsupported
from hubbub.reddit_api.paging import Paging, listing, window
from hubbub.reddit_api.requests import BotRequest, encode
from hubbub.web.replies import PRIVATE, Reply

CALLS = Calls()

_TYPES: dict[str, CommunityType] = {each: each for each in get_args(CommunityType)}


class Settings(Struct):
    """Hubbub has one description, which both of Reddit's stand for."""

    sr: str
    title: str | None = None
    public_description: str | None = None
    description: str | None = None
    type: CommunityType | None = None
    over_18: bool | None = None
    comment_score_hide_mins: int | None = None


def community_out(community: Community, viewer: Viewer, origin: str) -> dict[str, object]:
    attrs, created = community.attrs, community.created_at.timestamp()
    mine = {
        "user_is_subscriber": community.id in viewer.joined,
        "user_is_moderator": gate.moderates(viewer, community.id),
        "user_is_banned": gate.is_banned(viewer, community.id),
        "user_is_contributor": community.id in viewer.approved,
    }
    data = {
        "id": to_base36(community.id),
        "name": names.fullname(names.COMMUNITY, community.id),
        "display_name": names.subreddit_of(community),
        "display_name_prefixed": community.path.strip("/"),
        "title": attrs.title or community.name,
        "url": community.path,
        "public_description": attrs.description,
        "description": attrs.description,
        "description_html": attrs.description_html or None,
        "icon_img": origin + media_path(attrs.icon, "thumb") if attrs.icon else "",
        "subreddit_type": "user" if community.is_profile else community.type,
        "submission_type": "any",
        "subscribers": community.members,
        "created": created,
        "created_utc": created,
        "over18": attrs.nsfw,
        "quarantine": False,
        "active_user_count": None,
    }
    return {"kind": names.COMMUNITY, "data": data | (mine if viewer.id else dict.fromkeys(mine))}


async def named_listing(request: BotRequest, viewer: Viewer, items: Sequence[bytes]) -> object:
    """`items`, and the communities that an info call names."""
    stores = request.stores
    ids = [id_ for name in request.items("id", MAX_PAGE_SIZE) if (id_ := names.id_in(names.COMMUNITY, name))]
    found = await directories.communities_among(stores, viewer, ids)
    found += await directories.communities_called(stores, viewer, request.items("sr_name", MAX_PAGE_SIZE))
    return listing([*map(Raw, items), *(community_out(each, viewer, request.origin) for each in found)])


@CALLS.get("/r/{sr}/about", needs="read")
async def about(request: BotRequest) -> object:
    viewer = await request.viewer()
    return community_out(await _home_named(request, viewer), viewer, request.origin)


async def _home_named(request: BotRequest, viewer: Viewer) -> Community:
    """A post on a profile names `u_name` as its subreddit, so bots ask about that too."""
    stores, sr = request.stores, request.text("sr")
    try:
        return await community_named(stores, viewer, sr)
    except NotFound:
        owner = await accounts.find(stores.db, sr[2:]) if sr.lower().startswith("u_") else None
        if owner and gate.can_read(viewer, profile := Community.profile_of(owner)):
            return profile
        raise


@CALLS.get("/r/{sr}/about/sticky", needs="read")
async def sticky(request: BotRequest) -> Reply[Any]:
    stores, viewer, slot = request.stores, await request.viewer(), request.clamped("num", 1, 1, MAX_PAGE_SIZE)
    community = await community_named(stores, viewer, request.text("sr"))
    for card in (await cards.listed_posts(stores, viewer, community.attrs.pinned))[slot - 1 : slot]:
        target = names.permalink(community.name, card.thing.ref)
        return Reply(HTTPStatus.FOUND.value, [(b"location", f"{target}.json".encode()), PRIVATE])
    raise NotFound("pinned post")


@CALLS.get("/subreddits", "/subreddits/popular", "/subreddits/default", "/subreddits/search", needs="read")
async def largest(request: BotRequest) -> object:
    viewer = await request.viewer()
    return await _list(
        request, viewer, partial(queries.directory, request.stores, viewer, words=request.text("q"))
    )


@CALLS.get("/subreddits/new", needs="read")
async def newest(request: BotRequest) -> object:
    viewer = await request.viewer()
    return await _list(request, viewer, partial(directories.newest, request.stores, viewer))


def _own_list(role: str, ids_of: Callable[[Viewer], Sequence[int] | frozenset[int]]) -> None:
    @CALLS.get(f"/subreddits/mine/{role}", needs="mysubreddits")
    async def own_list(request: BotRequest) -> object:
        viewer = await request.member()
        return await _list(
            request, viewer, partial(directories.newest, request.stores, viewer, ids_of(viewer))
        )


_own_list("subscriber", lambda viewer: viewer.joined)
_own_list("moderator", lambda viewer: viewer.moderates)
_own_list("contributor", lambda viewer: viewer.approved)


async def _list(
    request: BotRequest, viewer: Viewer, page: Callable[..., Awaitable[tuple[list[Community], str | None]]]
) -> object:
    found, after = await window(
        lambda limit, cursor: page(limit=limit, after=cursor),
        lambda community: names.fullname(names.COMMUNITY, community.id),
        Paging.of(request),
    )
    return listing([community_out(each, viewer, request.origin) for each in found], after)


@CALLS.post("/api/subscribe", needs="subscribe")
async def subscribe(request: BotRequest) -> object:
    viewer = await request.member()
    action = request.choice("action", {"sub": actions.join, "unsub": actions.leave})
    request.required("sr_name")
    for name in request.items("sr_name", MAX_PAGE_SIZE):
        await action(request.stores, viewer, name)
    return {}


@CALLS.post("/api/site_admin", needs="modconfig", codes={Conflict: "SUBREDDIT_EXISTS"})
async def create(request: BotRequest) -> None:
    viewer, is_nsfw = await request.member(), request.flag("over_18")
    if request.text("link_type", "any") != "any":
        raise unsupported("communities that take only one kind of post", "link_type")
    description = _joined(request.text("public_description"), request.text("description"))
    new = NewCommunity(
        request.text("name"), request.text("title"), description, request.choice("type", _TYPES, "public")
    )
    community = await actions.create_community(request.stores, viewer, new)
    if is_nsfw:
        moderator = await request.viewer()
        await settings.change_settings(request.stores, moderator, community.name, SettingsChange(nsfw=True))


@CALLS.get("/r/{sr}/about/edit", needs="modconfig")
async def read_settings(request: BotRequest) -> object:
    community = await community_to_moderate(request.stores, await request.member(), request.text("sr"))
    attrs = community.attrs
    data = {
        "subreddit_id": names.fullname(names.COMMUNITY, community.id),
        "title": attrs.title or community.name,
        "public_description": attrs.description,
        "description": attrs.description,
        "subreddit_type": community.type,
        "content_options": "any",
        "over_18": attrs.nsfw,
        "comment_score_hide_mins": attrs.hide_scores_hours * 60,
    }
    return {"kind": "subreddit_settings", "data": data}


@CALLS.serve("PATCH", "/api/v1/subreddit/update_settings", needs="modconfig", body="json")
async def change_settings(request: BotRequest) -> object:
    stores, viewer, given = request.stores, await request.member(), request.decoded(request.content, Settings)
    if others := request.decoded(request.content, dict[str, Raw]).keys() - {
        *Settings.__struct_fields__,
        "api_type",
    }:
        raise unsupported(f"setting {min(others)[:50]}")
    minutes = given.comment_score_hide_mins
    change = SettingsChange(
        given.title,
        _joined(given.public_description, given.description),
        given.type,
        given.over_18,
        None if minutes is None else -(-minutes // 60),
    )
    for community in await directories.communities_among(
        stores, viewer, [names.id_in(names.COMMUNITY, given.sr) or 0]
    ):
        await settings.change_settings(stores, viewer, community.name, change)
        return {}
    raise NotFound("community")


@CALLS.get("/r/{sr}/about/rules", needs="read")
async def rules(request: BotRequest) -> object:
    community = await community_named(request.stores, await request.viewer(), request.text("sr"))
    return {"rules": _rules_out(community, community.attrs.rules)}


@CALLS.post("/api/add_subreddit_rule", needs="modconfig")
async def add_rule(request: BotRequest) -> object:
    stores, viewer = request.stores, await request.member()
    community = await community_to_moderate(stores, viewer, request.text("r"))
    wanted = [*community.attrs.rules, Rule(request.text("short_name"), request.text("description"))]
    added = _rules_out(community, await settings.set_rules(stores, viewer, community.name, wanted))[-1:]
    return {"json": {"errors": [], "data": {"rules": encode(added).decode()}}}


def _rules_out(community: Community, given: Sequence[Rule]) -> list[dict[str, object]]:
    return [
        {
            "kind": "all",
            "short_name": rule.title,
            "violation_reason": rule.title,
            "description": rule.description,
            "priority": priority,
            "created_utc": community.created_at.timestamp(),
        }
        for priority, rule in enumerate(given)
    ]


def _joined(*descriptions: str | None) -> str | None:
    given = [each for each in descriptions if each is not None]
    return "\n\n".join(dict.fromkeys(filter(None, given))) if given else None
