"""Suspect votes, for admins."""

from litestar import delete, get, post, put
from litestar.params import FromPath, JSONBody
from msgspec import Struct

from hubbub.api.requests import ApiRequest
from hubbub.features.things.queries import locate
from hubbub.features.trust import review
from hubbub.features.trust.review import SuspectVote, SuspectVoter
from hubbub.web.replies import Reply


class SuspectVotes(Struct):
    items: list[SuspectVote]


class SuspectVoters(Struct):
    items: list[SuspectVoter]


class Ruling(Struct):
    """A `counts` of null leaves these votes to the checks again."""

    usernames: list[str]
    counts: bool | None


@get("/v1/admin/things/{id:str}/suspect-votes", summary="An item's suspect votes")
async def suspect_votes(request: ApiRequest, id: FromPath[str]) -> Reply[SuspectVotes]:
    viewer = await request.admin()
    ref = await locate(request.stores.db, id)
    return request.reply(SuspectVotes(await review.suspect_votes(request.stores, viewer, ref)))


@put("/v1/admin/things/{id:str}/suspect-votes", status_code=204, summary="Revise the verdicts on votes")
async def rule(request: ApiRequest, id: FromPath[str], data: JSONBody[Ruling]) -> None:
    viewer = await request.admin()
    await review.rule(
        request.stores, viewer, await locate(request.stores.db, id), data.usernames, data.counts
    )


@post("/v1/admin/things/{id:str}/recount", status_code=204, summary="Judge an item's votes again")
async def recount(request: ApiRequest, id: FromPath[str]) -> None:
    await review.recount(request.stores, await request.admin(), await locate(request.stores.db, id))


@get("/v1/admin/suspect-voters", summary="Accounts that the vote checks flag")
async def suspect_voters(request: ApiRequest) -> Reply[SuspectVoters]:
    return request.reply(SuspectVoters(await review.suspect_voters(request.stores, await request.admin())))


@delete("/v1/admin/suspect-voters/{name:str}", summary="Clear a flagged account")
async def clear_voter(request: ApiRequest, name: FromPath[str]) -> None:
    await review.clear_voter(request.stores, await request.admin(), name)


ROUTES = [suspect_votes, rule, recount, suspect_voters, clear_voter]
