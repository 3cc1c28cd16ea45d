"""The request that the website's handlers take, and its replies."""

import re
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from hubbub.core.errors import Problem, Unauthorized
from hubbub.features.access.overlay import marks_of
from hubbub.features.access.viewer import Viewer
from hubbub.site.forms import Form
from hubbub.site.frame import Frame
from hubbub.web.failures import headers_for
from hubbub.web.pages import Page
from hubbub.web.replies import PRIVATE, Headers, Reply, compressed_reply
from hubbub.web.requests import HubbubRequest
from hubbub.web.surfaces import LOGIN_COOKIE, RequestHeaders, Surface

LOGIN_SECONDS = 365 * 86_400
NOTICE_COOKIE = "hubbub_notice"
NOTICE_SECONDS = 10
MAX_ADDRESS = 2000

CONTENT_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    b"media-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

_LOGIN = re.compile(rb"(?:^|; ?)%b=([^;]+)" % LOGIN_COOKIE.encode())
# Browsers read a backslash as a slash, and drop tabs and line ends, so either could lead to another site.
_LOCAL = re.compile(r"/(?!/)[^\\\x00-\x1f\x7f]*")
_KEPT_IN_ADDRESSES = "/?#&=%+:@,~"
_ENTRANCES = ("/login", "/signup", "/logout")


def _login_token(headers: RequestHeaders) -> str | None:
    cookies = headers.get(b"cookie")
    found = cookies and _LOGIN.search(cookies)
    return found[1].decode("latin-1") if found else None


HTML = Surface(
    b"text/html; charset=utf-8",
    token_in=_login_token,
    # With a token, many of the same addresses give Reddit's JSON.
    token_header=b"cookie, authorization",
    refuses_bad_tokens=False,
    headers=[(b"content-security-policy", CONTENT_POLICY), (b"referrer-policy", b"same-origin")],
)


def local_address(text: str | None) -> str | None:
    """`text` if it is an address on this site, and so safe to redirect to."""
    return text if text and len(text) <= MAX_ADDRESS and _LOCAL.fullmatch(text) else None


class SiteRequest(HubbubRequest):
    """`member()` and `admin()` send a visitor to the login page, and back again afterwards."""

    __slots__ = ()
    surface = HTML

    @property
    def frame(self) -> Frame:
        scope, stores = self.scope, self.stores
        origin = stores.settings.public_url or f"{scope['scheme']}://{self.headers.get('host', '')}"
        # One leading slash, or links made from the path would name another host.
        path = "/" + quote(scope["raw_path"].partition(b"?")[0], _KEPT_IN_ADDRESSES).lstrip("/")
        query = quote(scope["query_string"], _KEPT_IN_ADDRESSES)
        here = f"{path}?{query}" if query else path
        return Frame(stores, origin, path, query, self.next() if path.startswith(_ENTRANCES) else here)

    @property
    def from_script(self) -> bool:
        """The site's script sent it, and wants a fragment or a problem document rather than a page."""
        return "hubbub-script" in self.headers

    @property
    def came_from(self) -> str | None:
        """The page of this site whose link or form led here."""
        try:
            page = urlsplit(self.headers.get("referer", ""))
        except ValueError:
            return None
        ours = page.netloc == self.headers.get("host") or self.headers.get("sec-fetch-site") == "same-origin"
        return local_address(f"{page.path}?{page.query}".removesuffix("?")) if ours else None

    def next(self, form: Form | None = None, default: str = "/") -> str:
        """Where the form's `next` field, or else the query's, says to go. It never leaves this site."""
        asked = (form and form.text("next")) or self.query_params.get("next")
        return local_address(asked) or default

    def back(self, form: Form | None = None, default: str = "/", anchor: str = "") -> str:
        """Like `next`, but failing that it is the page that the request came from."""
        address = self.next(form, self.came_from or default)
        return f"{address.partition('#')[0]}#{anchor}" if anchor else address

    async def read_form(self) -> Form:
        try:
            fields = list((await self.form()).multi_items())
            # A part may name a character set that is unknown, or that can spell half a character.
            "".join(value for _, value in fields if isinstance(value, str)).encode()
        except (LookupError, UnicodeError):
            raise Problem("The form's text is not UTF-8.") from None
        return Form(fields, self.scope["path"])

    async def render(
        self, template: str, viewer: Viewer, /, *, status: int = 200, headers: Headers = (), **context: Any
    ) -> Reply[Any]:
        """A page for this viewer alone. The template also gets `viewer`."""
        if (notice := self.cookies.get(NOTICE_COOKIE)) and not self.from_script:
            context.setdefault("notice", unquote(notice))
            headers = [*headers, self._cookie(NOTICE_COOKIE, "", 0)]
        page = await self.frame.page(template, viewer=viewer, **context)
        return await self.show(page, viewer, status=status, headers=headers)

    async def refuse(
        self, form: Form, problem: Problem, template: str, viewer: Viewer, /, **context: Any
    ) -> Reply[Any]:
        """The form again, with what was typed, the reason, and the field at fault marked."""
        form.mark(problem)
        # A 401 promises a WWW-Authenticate challenge, which a form is not.
        status = 422 if isinstance(problem, Unauthorized) else problem.status.value
        return await self.render(
            template, viewer, status=status, headers=headers_for(problem), form=form, **context
        )

    async def show(
        self, page: Page, viewer: Viewer, *, status: int = 200, headers: Headers = ()
    ) -> Reply[Any]:
        """A Page that was built for this viewer, past the page cache."""
        marks = await marks_of(self.stores, viewer, page.scope) if page.cards else {}
        return self.html(b"".join(page.for_viewer(viewer, marks)), status, headers)

    def html(self, body: bytes, status: int = 200, headers: Headers = ()) -> Reply[Any]:
        return compressed_reply(dict(self.scope["headers"]), status, [*HTML.private_headers, *headers], body)

    def redirect(self, address: str, *, notice: str = "", headers: Headers = ()) -> Reply[Any]:
        """A 303. The next page shows the `notice`: `render` does, or on a shared page, script."""
        if notice and not self.from_script:
            headers = [*headers, self._cookie(NOTICE_COOKIE, quote(notice), NOTICE_SECONDS)]
        return Reply(303, [(b"location", quote(address, _KEPT_IN_ADDRESSES).encode()), PRIVATE, *headers])

    def logged_in(self, token: str, address: str = "/", *, notice: str = "") -> Reply[Any]:
        return self.redirect(
            address, notice=notice, headers=[self._cookie(LOGIN_COOKIE, token, LOGIN_SECONDS)]
        )

    def logged_out(self, address: str = "/", *, notice: str = "") -> Reply[Any]:
        """Drops the cookie. Closing the session is the caller's job."""
        return self.redirect(address, notice=notice, headers=[self._cookie(LOGIN_COOKIE, "", 0)])

    def _cookie(self, name: str, value: str, seconds: int) -> tuple[bytes, bytes]:
        # A browser names the scheme that it used in Origin, whatever a proxy made of it since.
        origin = self.headers.get("origin") or self.stores.settings.public_url or self.scope["scheme"]
        secure = "; Secure" if origin.startswith("https") else ""
        hidden = "; HttpOnly" if name == LOGIN_COOKIE else ""
        cookie = f"{name}={value}; Path=/; Max-Age={seconds}; SameSite=Lax{hidden}{secure}"
        return b"set-cookie", cookie.encode()
