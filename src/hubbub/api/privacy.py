"""Exporting and deleting an account, and claiming or erasing an imported author."""

from litestar import get, post
from litestar.params import FromPath, JSONBody
from litestar.response import Stream
from msgspec import Struct

from hubbub.api.accounts import Token
from hubbub.api.requests import ApiRequest
from hubbub.features.privacy import deletion, imported
from hubbub.web.downloads import ZIP, export_reply
from hubbub.web.replies import Reply

AUTHOR = "/v1/admin/imported/{name:str}"


class AccountDeletion(Struct):
    """`with_content` deletes your posts and comments too. `code` is for two-factor login."""

    password: str
    with_content: bool
    code: str = ""


class ClaimLink(Struct):
    path: str


class AuthorErasure(Struct):
    reason: str


class Claim(Struct):
    """`ticket` is the last part of the link. `username` is for an author whose name no member could have."""

    ticket: str
    password: str
    username: str = ""


@get("/v1/me/export", media_type=ZIP, summary="All of your data, as a ZIP file")
async def export(request: ApiRequest) -> Stream:
    return await export_reply(request)


@post("/v1/me/deletion", status_code=204, summary="Delete your account")
async def delete_account(request: ApiRequest, data: JSONBody[AccountDeletion]) -> None:
    viewer = await request.member()
    await request.limit("login", viewer.name)
    await deletion.delete_account(
        request.stores, viewer, data.password, data.code, with_content=data.with_content
    )


@post(f"{AUTHOR}/claim-link", summary="Issue a link by which someone claims an imported author")
async def issue_claim_link(request: ApiRequest, name: FromPath[str]) -> Reply[ClaimLink]:
    path = await imported.issue_claim_path(request.stores, await request.admin(), name)
    return request.reply(ClaimLink(path), 201)


@post(f"{AUTHOR}/erasure", status_code=204, summary="Erase an imported author and all their items")
async def erase_author(request: ApiRequest, name: FromPath[str], data: JSONBody[AuthorErasure]) -> None:
    await imported.erase_author(request.stores, await request.admin(), name, data.reason)


@post("/v1/claims", summary="Claim an imported author, with an admin's link")
async def claim(request: ApiRequest, data: JSONBody[Claim]) -> Reply[Token]:
    await request.limit("login")
    token = await imported.claim(request.stores, data.ticket, data.password, data.username, request.device)
    return request.reply(Token(token), 201)


ROUTES = [export, delete_account, issue_claim_link, erase_author, claim]
