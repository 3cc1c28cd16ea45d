"""Accounts and their karma."""

from hubbub.core.ids import to_base36
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.models import Account
from hubbub.features.listings.models import MAX_PAGE_SIZE
from hubbub.features.media.models import media_path
from hubbub.features.membership.karma import karma_by_community
from hubbub.reddit_api import names
from hubbub.reddit_api.calls import Calls
from hubbub.reddit_api.requests import BotRequest

CALLS = Calls()


async def account_out(request: BotRequest, account: Account) -> dict[str, object]:
    """PRAW tells an object's kind by its keys, so none may be added lightly: `username` would break it."""
    karma, created = await accounts.karma_of(request.stores.db, account.id), account.created_at.timestamp()
    return {
        "id": to_base36(account.id),
        "name": account.name,
        "icon_img": _icon_of(request, account),
        "created": created,
        "created_utc": created,
        "link_karma": karma.posts,
        "comment_karma": karma.comments,
        "total_karma": karma.total,
        "is_employee": account.is_admin,
        "is_suspended": account.state == "suspended",
        "is_gold": False,
        "is_mod": None,
        "has_verified_email": None,
        "subreddit": None,
    }


@CALLS.get("/api/v1/me", needs="identity")
async def me(request: BotRequest) -> object:
    viewer = await request.member()
    own = {"is_mod": bool(viewer.moderates), "inbox_count": viewer.unread, "has_mail": viewer.unread > 0}
    return await account_out(request, await accounts.by_name(request.stores.db, viewer.name)) | own


@CALLS.get("/user/{name}/about", "/u/{name}/about", needs="read")
async def about(request: BotRequest) -> object:
    await request.viewer()
    account = await accounts.by_name(request.stores.db, request.text("name"))
    return {"kind": names.ACCOUNT, "data": await account_out(request, account)}


@CALLS.get("/api/user_data_by_account_ids", needs="read")
async def by_fullnames(request: BotRequest) -> object:
    await request.viewer()
    ids = [id_ for name in request.items("ids", MAX_PAGE_SIZE) if (id_ := names.id_in(names.ACCOUNT, name))]
    return {
        names.fullname(names.ACCOUNT, id_): {
            "name": account.name,
            "created_utc": account.created_at.timestamp(),
            "profile_img": _icon_of(request, account),
        }
        for id_, account in (await accounts.by_ids(request.stores.db, ids)).items()
    }


@CALLS.get("/api/v1/me/karma", needs="mysubreddits")
async def karma(request: BotRequest) -> object:
    earned = await karma_by_community(request.stores, await request.member())
    rows = [{"sr": home.name, "link_karma": k.posts, "comment_karma": k.comments} for home, k in earned]
    return {"kind": "KarmaList", "data": rows}


def _icon_of(request: BotRequest, account: Account) -> str:
    return request.origin + media_path(account.attrs.avatar, "thumb") if account.attrs.avatar else ""
