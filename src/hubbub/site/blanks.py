"""What differs by viewer on every page. These run on each logged-in request, so none calls a template."""

from functools import cache
from random import getrandbits
from urllib.parse import quote

from hubbub.features.access.viewer import Viewer
from hubbub.site.templating import render
from hubbub.web.pages import Blank

MOST_UNREAD_SHOWN = 99
_NAME = "\0"


def login_path(next_: str) -> str:
    return "/login" if next_ == "/" else f"/login?next={quote(next_)}"


def account_menu(next_: str, *, signup: bool) -> Blank:
    """`next_` is where a visitor returns after logging in."""
    login = login_path(next_)
    for_visitors = f'<a class="button quiet" href="{login}">Log in</a>'
    if signup:
        for_visitors += f'<a class="button primary" href="/signup{login.removeprefix("/login")}">Sign up</a>'
    fixed = for_visitors.encode()

    def fill(viewer: Viewer) -> bytes:
        if not viewer.id:
            return fixed
        unread = viewer.unread and min(viewer.unread, MOST_UNREAD_SHOWN + 1)
        return viewer.name.encode().join(_menu(viewer.is_admin, bool(viewer.moderates), unread))

    return fill


@cache
def _menu(is_admin: bool, moderates: bool, unread: int) -> list[bytes]:
    """The pieces that go between the mentions of the member's name."""
    count = f"{MOST_UNREAD_SHOWN}+" if unread > MOST_UNREAD_SHOWN else unread
    html = render("account_menu.html", name=_NAME, is_admin=is_admin, moderates=moderates, unread=count)
    return html.encode().split(_NAME.encode())


def form_key(viewer: Viewer) -> bytes:
    """Tells one showing of a form from the next. It is no secret: keys are kept apart by account."""
    return b"%x" % getrandbits(60) if viewer.id else b""


def by_login(*, member: str, visitor: str) -> Blank:
    for_members, for_visitors = member.encode(), visitor.encode()
    return lambda viewer: for_members if viewer.id else for_visitors
