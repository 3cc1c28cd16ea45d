"""An account's posts, comments and karma."""

from typing import Any, Literal

from litestar import get
from litestar.params import FromPath, FromQuery

from hubbub.core.errors import NotFound
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import follows
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.models import Account
from hubbub.features.communities.models import Community
from hubbub.features.listings import queries
from hubbub.features.listings.models import PAGE_SIZE, Owner, Sort, Window
from hubbub.site.areas import Link
from hubbub.site.buttons import block_button, follow_button
from hubbub.site.lists import list_page
from hubbub.site.reading.sorting import Sorting, sorting_of
from hubbub.site.requests import SiteRequest
from hubbub.site.templating import render
from hubbub.web.pages import Page, Part
from hubbub.web.replies import Reply

_SORTS: tuple[Sort, ...] = ("new", "hot", "top", "controversial")


@get("/u/{name:str}")
async def posts(
    request: SiteRequest,
    name: FromPath[str],
    sort: FromQuery[str] = "new",
    t: FromQuery[Window] = "all",
    after: FromQuery[str | None] = None,
) -> Reply[Any]:
    return await _profile(request, name, "author", sorting_of(sort, t), after)


@get("/u/{name:str}/comments")
async def comments(
    request: SiteRequest,
    name: FromPath[str],
    sort: FromQuery[str] = "new",
    t: FromQuery[Window] = "all",
    after: FromQuery[str | None] = None,
) -> Reply[Any]:
    return await _profile(request, name, "commenter", sorting_of(sort, t), after)


async def _profile(
    request: SiteRequest, name: str, kind: Literal["author", "commenter"], sorting: Sorting, after: str | None
) -> Reply[Any]:
    frame, stores = request.frame, request.stores

    async def build(viewer: Viewer) -> Page:
        account = await accounts.by_name(stores.db, name)
        if account.state == "deleted":
            raise NotFound("user")
        profile, owner = Community.profile_of(account), Owner(kind, account.id)
        tabs = [
            Link("Posts", profile.path, kind == "author"),
            Link("Comments", f"{profile.path}comments/", kind == "commenter"),
        ]
        address = next(tab.href for tab in tabs if tab.current)
        return await list_page(
            frame,
            viewer,
            await queries.page(stores, viewer, owner, sorting.order, limit=PAGE_SIZE, after=after),
            "reading/profile.html",
            slots={"actions": _actions(account)},
            community=profile,
            title=f"u/{account.name}",
            description=account.attrs.bio[:200],
            account=account,
            karma=await accounts.karma_of(stores.db, account.id),
            follows=(await follows.counts_of_one(stores.db, account.id))._asdict(),
            may_see_follows=gate.can_read(viewer, profile),
            sections=tabs,
            empty="No posts yet" if kind == "author" else "No comments yet",
            empty_hint=f"What {account.name} writes will be listed here.",
            **sorting.controls(address, f"{address}?sort=", _SORTS),
        )

    return await request.page(build)


def _actions(account: Account) -> list[Part]:
    account_id = account.id
    own, admins = (
        render("reading/profile_actions.html", account=account, is_own=is_own).encode()
        for is_own in (True, False)
    )
    return [
        lambda reader: own if reader.id == account_id else admins if reader.is_admin else b"",
        block_button(account),
        *([follow_button(account)] if account.state == "active" else []),
    ]


ROUTES = [posts, comments]
