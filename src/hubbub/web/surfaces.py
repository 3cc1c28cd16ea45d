"""What differs between the interfaces that serve pages."""

from collections.abc import Callable, Mapping

from hubbub.core.errors import Unauthorized
from hubbub.features.access.limits import ACCOUNT_READS
from hubbub.features.access.overlay import NO_MARKS, Marks, Overlays, Scope
from hubbub.features.access.viewer import VISITOR, Viewer
from hubbub.features.accounts.tokens import Credential, credential_of
from hubbub.infra.rate_limits import RateLimiter
from hubbub.infra.stores import Stores
from hubbub.web.replies import PRIVATE, Headers

RequestHeaders = Mapping[bytes, bytes]

LOGIN_COOKIE = "hubbub_session"
_LOGIN_COOKIE = LOGIN_COOKIE.encode() + b"="

# With a process's own 2 s, this keeps every cache layer together inside the 5 s that a removal may take.
PUBLIC = (b"cache-control", b"public, max-age=0, s-maxage=1, stale-while-revalidate=1")


class Surface:
    def __init__(
        self,
        content_type: bytes,
        *,
        token_in: Callable[[RequestHeaders], str | None],
        token_header: bytes,
        refuses_bad_tokens: bool,
        headers: Headers = (),
    ) -> None:
        """Unless it `refuses_bad_tokens`, a request with one is served as a visitor's."""
        self.token_in = token_in
        self.refuses_bad_tokens = refuses_bad_tokens
        always = [
            (b"content-type", content_type),
            (b"vary", b"accept-encoding, " + token_header),
            (b"x-content-type-options", b"nosniff"),
            *headers,
        ]
        self.public_headers: Headers = [*always, PUBLIC]
        self.private_headers: Headers = [*always, PRIVATE]

    def headers_for(self, stores: Stores, viewer: Viewer) -> Headers:
        """Of a page for this viewer alone."""
        return self.private_headers

    async def log_in(self, stores: Stores, token: str | None, scope: Scope | None) -> tuple[Viewer, Marks]:
        """The token's viewer, with their marks in `scope`. A write passes None, and reads less."""
        return (VISITOR, NO_MARKS) if token is None else await self.check(stores, credential_of(token), scope)

    async def check(
        self, stores: Stores, credential: Credential, scope: Scope | None
    ) -> tuple[Viewer, Marks]:
        if found := await stores.part(Overlays).login((credential, scope)):
            if stores.settings.rate_limits:
                stores.part(RateLimiter).spend(ACCOUNT_READS, found[0].id)
            return found
        if self.refuses_bad_tokens:
            raise Unauthorized("The token is not valid. It may have been revoked.")
        return VISITOR, NO_MARKS


def bearer_token(headers: RequestHeaders) -> str | None:
    header = headers.get(b"authorization")
    if header is None:
        return None
    scheme, _, token = header.decode("latin-1").strip().partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def is_from_program(headers: RequestHeaders) -> bool:
    """A proxy that guards the site may add a token to a browser's requests, which their login cookie gives away."""
    has_token = headers.get(b"authorization", b"")[:7].lower() == b"bearer "
    return has_token and _LOGIN_COOKIE not in headers.get(b"cookie", b"")
