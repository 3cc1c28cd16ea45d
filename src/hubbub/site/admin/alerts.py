"""What an admin should know about how the site is set up. `admin/alerts.html` shows them."""

from collections.abc import Iterator
from datetime import UTC, datetime
from ipaddress import ip_address
from typing import Literal

from msgspec import Struct

from hubbub.features.backup import read_only
from hubbub.features.backup.shelf import Shelf
from hubbub.site import formats
from hubbub.site.requests import SiteRequest

BACKUPS_PATH = "/admin/backups"
_UNREAD_HEADERS = ("Forwarded", "X-Real-IP", "CF-Connecting-IP", "True-Client-IP")
_SHARED_LIMIT = "so all members share one rate limit."


class Alert(Struct, frozen=True):
    level: Literal["warn", "bad"]
    text: str
    href: str = ""


async def alerts(request: SiteRequest) -> list[Alert]:
    """For an admin's eyes. The proxy and the address are judged by this very request."""
    found = [
        *_about_backups(Shelf(request.stores.settings.data)),
        *_about_proxy(request),
        *_about_url(request),
    ]
    if await read_only.seconds_on(request.stores.db) is not None:
        found.insert(
            0, Alert("warn", "The site is read-only: nobody can post, vote or log in.", BACKUPS_PATH)
        )
    return found


def _about_backups(shelf: Shelf) -> Iterator[Alert]:
    if shelf.is_stale(datetime.now(UTC)):
        taken = shelf.newest_first()
        newest = f"the newest is from {formats.day(taken[0].taken_at)}" if taken else "there is none"
        yield Alert("bad", f"Nightly backups are stale: {newest}.", BACKUPS_PATH)
    if shelf.is_scheduled() and (failure := shelf.failure()):
        yield Alert("bad", f"The last nightly backup failed. {failure}", BACKUPS_PATH)


def _about_proxy(request: SiteRequest) -> Iterator[Alert]:
    if "x-forwarded-for" not in request.headers:
        if sent := [name for name in _UNREAD_HEADERS if name.lower() in request.headers]:
            yield Alert(
                "bad",
                f"Your proxy's {sent[0]} header is ignored, {_SHARED_LIMIT} Have it send X-Forwarded-For.",
            )
    elif request.client:
        peer = ip_address(request.client.host)
        peer = getattr(peer, "ipv4_mapped", None) or peer
        if not any(peer in proxy for proxy in request.stores.settings.trusted_proxies):
            yield Alert(
                "bad",
                f"The X-Forwarded-For header from {peer} is ignored, {_SHARED_LIMIT} "
                "If that is your proxy, add it to HUBBUB_TRUSTED_PROXIES.",
            )


def _about_url(request: SiteRequest) -> Iterator[Alert]:
    def forwarded(name: str) -> str:
        return request.headers.get(f"x-forwarded-{name}", "").partition(",")[0].strip().lower()

    public = request.stores.settings.public_url
    host = forwarded("host") or request.headers.get("host", "").lower()
    # A proxy that does not name the scheme leaves only the host to judge by.
    scheme = forwarded("proto") or (public or request.scope["scheme"]).partition(":")[0]
    in_use = f"{scheme}://{host.removesuffix(':443' if scheme == 'https' else ':80')}"
    if not public:
        yield Alert(
            "warn",
            "HUBBUB_PUBLIC_URL is not set, so no mail is sent and links may be wrong behind a proxy. "
            f"Set it to the address that members use. You came by {in_use}.",
        )
    elif public != in_use:
        yield Alert("warn", f"You came by {in_use}, but HUBBUB_PUBLIC_URL sends links and mail to {public}.")
