"""Moderators, bans, mutes and approved members."""

import math
import time

from hubbub.features.access import gate
from hubbub.features.access.queries import community_named
from hubbub.features.accounts.models import Account
from hubbub.features.communities.models import Role, RoleHolder
from hubbub.features.listings.models import DAY
from hubbub.features.membership import bans, mutes, rosters, staff
from hubbub.reddit_api import names
from hubbub.reddit_api.calls import Calls
from hubbub.reddit_api.errors import Refusal, unsupported
from hubbub.reddit_api.paging import Paging, listing, window
from hubbub.reddit_api.requests import BotRequest

CALLS = Calls()
MUTE_DAYS = 3  # Reddit's, where a call names no term.

# An invitation appoints at once.
_ROLES: dict[str, Role] = {
    "banned": "banned",
    "muted": "muted",
    "contributor": "approved",
    "moderator": "moderator",
    "moderator_invite": "moderator",
}


def _person(account: Account, holder: RoleHolder) -> dict[str, object]:
    """PRAW knows it for an account by `date`, `id` and `name`."""
    return {"name": account.name, "id": _name_of((account, holder)), "date": holder.since.timestamp()}


def _name_of(pair: tuple[Account, RoleHolder]) -> str:
    return names.fullname(names.ACCOUNT, pair[0].id)


@CALLS.get("/r/{sr}/about/moderators", needs="read")
async def moderators(request: BotRequest) -> object:
    community = await community_named(request.stores, await request.viewer(), request.text("sr"))
    wanted = request.text("user").strip().lower()
    people = [
        _person(account, holder) | {"mod_permissions": ["all"]}
        for account, holder in await rosters.appointments(request.stores, community)
        if wanted in ("", account.name.lower())
    ]
    return {"kind": "UserList", "data": {"children": people}}


def _roster(name: str, role: Role) -> None:
    @CALLS.get(f"/r/{{sr}}/about/{name}", needs="read")
    async def roster(request: BotRequest) -> object:
        stores, viewer, sr, user = (
            request.stores,
            await request.member(),
            request.text("sr"),
            request.text("user"),
        )
        found, after = await window(
            lambda limit, cursor: rosters.holders(
                stores, viewer, sr, role, limit=limit, after=cursor, user=user
            ),
            _name_of,
            Paging.of(request),
        )
        people = [
            _person(account, holder) | {"note": holder.note or holder.reason, "days_left": _days_left(holder)}
            for account, holder in found
        ]
        return listing(people, after)


_roster("banned", "banned")
_roster("muted", "muted")
_roster("contributors", "approved")


def _days_left(holder: RoleHolder) -> int | None:
    return math.ceil((holder.until.timestamp() - time.time()) / DAY) if holder.until else None


@CALLS.post("/r/{sr}/api/friend", needs="modcontributors")
async def give_role(request: BotRequest) -> None:
    await _set_role(request, True)


@CALLS.post("/r/{sr}/api/unfriend", needs="modcontributors")
async def take_role(request: BotRequest) -> None:
    await _set_role(request, False)


async def _set_role(request: BotRequest, holds: bool) -> None:
    kind = request.text("type").strip().lower()
    role = _ROLES.get(kind)
    if role == "moderator":
        request.need("modothers")
    stores, viewer, sr, name = (
        request.stores,
        await request.member(),
        request.text("sr"),
        request.required("name"),
    )
    if role is None or (kind == "moderator_invite" and not holds):
        raise unsupported("such role. It has bans, mutes, contributors and moderators", "type")
    if role == "approved":
        await staff.set_approved(stores, viewer, sr, name, holds)
    elif role == "moderator":
        if holds and request.text("permissions", "+all").strip() not in ("+all", "all"):
            raise unsupported("moderators with only some permissions", "permissions")
        await staff.set_moderator(stores, viewer, sr, name, holds)
    elif role == "muted" and holds:
        await mutes.mute(
            stores, viewer, sr, name, request.text("note"), request.number("duration") or MUTE_DAYS
        )
    elif role == "muted":
        await mutes.unmute(stores, viewer, sr, name)
    elif holds:
        # Reddit keeps these two from whoever is banned.
        note = ": ".join(filter(None, (request.text("ban_reason"), request.text("note"))))
        await bans.ban(
            stores, viewer, sr, name, request.text("ban_message"), request.number("duration"), note
        )
    else:
        await bans.unban(stores, viewer, sr, name)


@CALLS.post("/r/{sr}/api/accept_moderator_invite", needs="modself")
async def accept_invitation(request: BotRequest) -> None:
    viewer = await request.member()
    community = await community_named(request.stores, viewer, request.text("sr"))
    if not gate.moderates(viewer, community.id):
        raise Refusal("NO_INVITE_FOUND", f"You have not been appointed a moderator of {community.name}.")
