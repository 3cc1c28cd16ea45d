"""What differs by viewer on every page. These run on each logged-in request, so none calls a template."""

from functools import cache, lru_cache
from random import getrandbits
from urllib.parse import quote

from hubbub.features.access.viewer import Viewer
from hubbub.features.communities.models import Community
from hubbub.site.forms import Form
from hubbub.site.templating import layout_of, render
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


def comment_form(post_id: str, *, here: str) -> Blank:
    """The form under a post. A visitor is asked to log in."""
    pieces = [piece.replace(_NAME.encode(), post_id.encode()) for piece in _comment_form()]
    prompt = render("reading/login_prompt.html", login=login_path(here)).encode()
    return lambda viewer: form_key(viewer).join(pieces) if viewer.id else prompt


@cache
def _comment_form() -> list[bytes]:
    """The pieces that go around its key."""
    html = render("posting/composer.html", form=Form(), id=_NAME, action="reply", label="Add a comment")
    return [piece for piece in layout_of(html) if isinstance(piece, bytes)]


def join_button(community: Community) -> Blank:
    join, leave = _join_buttons(community.name)
    community_id = community.id
    return lambda viewer: leave if community_id in viewer.joined else join


@lru_cache(maxsize=1024)
def _join_buttons(name: str) -> list[bytes]:
    return [render("join_button.html", name=name, joined=joined).encode() for joined in (False, True)]
