"""Documents for programs, which are the same whatever cookie comes with the request."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from hubbub.features.cards.models import Card
from hubbub.features.communities.models import Community
from hubbub.site.requests import SiteRequest
from hubbub.web.page_cache import PageCache
from hubbub.web.pages import Page
from hubbub.web.replies import Reply
from hubbub.web.surfaces import Surface


def surface(content_type: bytes) -> Surface:
    return Surface(
        content_type,
        token_in=lambda headers: None,
        token_header=b"host",
        refuses_bad_tokens=False,
        headers=[(b"content-security-policy", b"default-src 'none'; style-src 'unsafe-inline'")],
    )


def document(body: bytes, cards: Sequence[Card[Any]] = (), community: Community | None = None) -> Page:
    """The cards add no bytes. They name the posts whose removal must purge it from a CDN."""
    return Page([body, *cards], _nothing, community=community)


async def serve(request: SiteRequest, kind: Surface, build: Callable[[], Awaitable[Page]]) -> Reply[Any]:
    return await request.stores.part(PageCache).serve(request.scope, kind, lambda visitor: build())


def _nothing(card: Card[Any], marks: int) -> bytes:
    return b""
