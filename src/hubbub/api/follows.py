"""Following accounts, follow requests and suggestions."""

from litestar import delete, get, put
from litestar.params import FromPath
from msgspec import Struct

from hubbub.api.communities import CommunityOut, community_out
from hubbub.api.requests import After, ApiRequest, Limit
from hubbub.features.accounts import follows
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.models import Account
from hubbub.features.feeds.suggestions import suggestions
from hubbub.features.listings.models import PAGE_SIZE
from hubbub.features.preferences import following
from hubbub.features.preferences.following import Relation
from hubbub.web.replies import Reply


class PersonOut(Struct):
    username: str
    bio: str


class PeoplePage(Struct):
    users: list[PersonOut]
    after: str | None


class FollowList(PeoplePage):
    count: int


class Follows(Struct):
    followers: int
    following: int
    private: bool
    my_follow: Relation


class SuggestionsOut(Struct):
    users: list[PersonOut]
    communities: list[CommunityOut]


@put("/v1/users/{name:str}/followers/me", status_code=204, summary="Follow an account, or ask a private one")
async def follow(request: ApiRequest, name: FromPath[str]) -> None:
    await following.follow(request.stores, await request.member(), name)


@delete("/v1/users/{name:str}/followers/me", summary="Unfollow, or withdraw your request")
async def unfollow(request: ApiRequest, name: FromPath[str]) -> None:
    await following.unfollow(request.stores, await request.member(), name)


@get("/v1/users/{name:str}/follows", summary="An account's follow counts, and whether you follow it")
async def summary(request: ApiRequest, name: FromPath[str]) -> Reply[Follows]:
    viewer, account = await request.viewer(), await accounts.by_name(request.stores.db, name)
    counts = await follows.counts_of_one(request.stores.db, account.id)
    return request.reply(Follows(*counts, account.attrs.private, following.relation_to(viewer, account.id)))


@get("/v1/users/{name:str}/followers", summary="An account's followers, newest first")
async def followers(
    request: ApiRequest, name: FromPath[str], limit: Limit = PAGE_SIZE, after: After = None
) -> Reply[FollowList]:
    return await _list(request, name, "followers", limit, after)


@get("/v1/users/{name:str}/following", summary="Whom an account follows, newest first")
async def followed(
    request: ApiRequest, name: FromPath[str], limit: Limit = PAGE_SIZE, after: After = None
) -> Reply[FollowList]:
    return await _list(request, name, "following", limit, after)


@delete("/v1/me/followers/{name:str}", summary="Remove a follower")
async def remove_follower(request: ApiRequest, name: FromPath[str]) -> None:
    await following.remove_follower(request.stores, await request.member(), name)


@get("/v1/me/follow-requests", summary="Who has asked to follow you")
async def requests(request: ApiRequest, limit: Limit = PAGE_SIZE, after: After = None) -> Reply[PeoplePage]:
    found = await following.requests(request.stores, await request.member(), limit=limit, after=after)
    return request.reply(PeoplePage(_people_out(found.accounts), found.after))


@put("/v1/me/follow-requests/{name:str}", status_code=204, summary="Approve a follow request")
async def approve(request: ApiRequest, name: FromPath[str]) -> None:
    await following.answer_request(request.stores, await request.member(), name, approve=True)


@delete("/v1/me/follow-requests/{name:str}", summary="Decline a follow request")
async def decline(request: ApiRequest, name: FromPath[str]) -> None:
    await following.answer_request(request.stores, await request.member(), name, approve=False)


@get("/v1/suggestions", summary="Accounts to follow and communities to join")
async def suggested(request: ApiRequest) -> Reply[SuggestionsOut]:
    people, places = await suggestions(request.stores, await request.viewer())
    return request.reply(
        SuggestionsOut(_people_out(people), [community_out(c, joined=False) for c in places])
    )


async def _list(
    request: ApiRequest, name: str, side: follows.Side, limit: int, after: str | None
) -> Reply[FollowList]:
    stores = request.stores
    viewer, account = await request.viewer(), await accounts.by_name(stores.db, name)
    found = await following.people(stores, viewer, account, side, limit=limit, after=after)
    counts = await follows.counts_of_one(stores.db, account.id)
    return request.reply(FollowList(_people_out(found.accounts), found.after, getattr(counts, side)))


def _people_out(people: list[Account]) -> list[PersonOut]:
    return [PersonOut(account.name, account.attrs.bio) for account in people]


ROUTES = [
    follow,
    unfollow,
    summary,
    followers,
    followed,
    remove_follower,
    requests,
    approve,
    decline,
    suggested,
]
