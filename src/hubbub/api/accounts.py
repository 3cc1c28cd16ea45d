"""Accounts and logins."""

from datetime import datetime

from litestar import delete, get, post
from litestar.params import FromPath, JSONBody
from msgspec import Struct

from hubbub.api.requests import ApiRequest
from hubbub.core.ids import format_id
from hubbub.features.accounts import actions, store, tokens
from hubbub.features.accounts.models import AccountState
from hubbub.features.media.models import media_path
from hubbub.features.siteadmin import admission
from hubbub.features.siteadmin.admission import NewAccount
from hubbub.infra.stores import Stores
from hubbub.web.replies import Reply


class Credentials(Struct):
    """`code` is for accounts with two-factor login: one from the app, or a recovery code."""

    username: str
    password: str
    code: str | None = None


class Token(Struct):
    token: str


class UserOut(Struct):
    id: str
    username: str
    karma: int
    post_karma: int
    comment_karma: int
    created_at: datetime
    bio: str
    avatar_url: str | None
    is_admin: bool
    imported: bool
    state: AccountState


async def user_out(stores: Stores, name: str) -> UserOut:
    account = await store.by_name(stores.db, name)
    karma = await store.karma_of(stores.db, account.id)
    return UserOut(
        format_id("u", account.id),
        account.name,
        karma.total,
        karma.posts,
        karma.comments,
        account.created_at,
        account.attrs.bio,
        media_path(account.attrs.avatar, "thumb") if account.attrs.avatar else None,
        account.is_admin,
        account.state == "imported",
        account.state,
    )


@post("/v1/accounts", summary="Sign up")
async def sign_up(request: ApiRequest, data: JSONBody[NewAccount]) -> Reply[Token]:
    await request.limit("signup")
    token = await admission.sign_up(request.stores, data, await request.network(), request.device)
    return request.reply(Token(token), 201)


@post("/v1/sessions", summary="Log in")
async def log_in(request: ApiRequest, data: JSONBody[Credentials]) -> Reply[Token]:
    await request.limit("login", data.username)
    token = await actions.log_in(
        request.stores, data.username, data.password, data.code or "", request.device
    )
    return request.reply(Token(token), 201)


@delete("/v1/sessions/current", summary="Log out")
async def log_out(request: ApiRequest) -> None:
    await request.member()
    await tokens.close_session(request.stores.db, request.credential)


@get("/v1/me", summary="Your account")
async def me(request: ApiRequest) -> Reply[UserOut]:
    return request.reply(await user_out(request.stores, (await request.member()).name))


@get("/v1/users/{name:str}", summary="An account")
async def user(request: ApiRequest, name: FromPath[str]) -> Reply[UserOut]:
    await request.viewer()
    return request.reply(await user_out(request.stores, name))


ROUTES = [sign_up, log_in, log_out, me, user]
