"""Addresses that people submit."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

import idna

from hubbub.core import text
from hubbub.core.errors import Invalid

MAX_URL = 2048

# A colon followed by digits alone is a port, as in "example.com:8080/x", not a scheme.
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:(?!\d+(/|$))")
_HOST = re.compile(r"(?=.{1,253}$)[a-z0-9_-]+(\.[a-z0-9_-]+)*|[0-9a-f]*:[0-9a-f:.]+")
_CONTROL = re.compile(r"[\x00-\x1f\x7f\\]")


class Link(NamedTuple):
    url: str
    domain: str


def parse_link(typed: str) -> Link:
    """The address as it is stored, and the domain it is listed under."""
    address = text.block("url", typed.strip(), most=MAX_URL, required=True).replace(" ", "%20")
    if _CONTROL.search(address):
        raise Invalid("url", "The url holds a control character or a backslash.")
    if not _SCHEME.match(address):
        address = "https://" + address.removeprefix("//")
    try:
        parts = urlsplit(address)
        port = parts.port
    except ValueError:
        raise Invalid("url", "The url's host or port is not valid.") from None
    if parts.scheme not in ("http", "https"):
        raise Invalid("url", "The url must start with http:// or https://.")
    if parts.username is not None:
        raise Invalid("url", "The url must not hold a user name or password.")
    host = _ascii_host(parts.hostname or "")
    if host is None:
        raise Invalid("url", "The url has no valid host name.")
    netloc = (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")
    return Link(parts._replace(netloc=netloc).geturl(), host.removeprefix("www."))


def domain_of(host: str) -> str | None:
    """The name under which links to `host` are listed, or None if it is no host name."""
    name = _ascii_host(host.strip())
    return name and name.removeprefix("www.")


def _ascii_host(host: str) -> str | None:
    name = host.lower().removesuffix(".")
    if not name.isascii():
        try:
            name = idna.encode(name, uts46=True).decode()
        except idna.IDNAError:
            return None
    return name if _HOST.fullmatch(name) else None
