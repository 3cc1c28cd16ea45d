"""Where a request comes from."""

from collections.abc import Callable
from functools import lru_cache, partial
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import NamedTuple

from litestar.types import Scope

from hubbub.infra.settings import Network
from hubbub.infra.stores import Stores


class Origin(NamedTuple):
    address: str  # For IPv6, the /64 that one subscriber holds whole.
    network: str


def origin_of(stores: Stores, scope: Scope) -> Origin:
    forwarded = b""
    for name, value in scope["headers"]:
        if name == b"x-forwarded-for":
            forwarded += b"," + value
    client = scope["client"]
    return stores.part(_known_origins)(client[0] if client else "", forwarded[-500:])


def _known_origins(stores: Stores) -> Callable[[str, bytes], Origin]:
    return lru_cache(maxsize=4096)(partial(_origin, stores.settings.trusted_proxies))


def _origin(proxies: tuple[Network, ...], peer: str, forwarded: bytes) -> Origin:
    """Each trusted proxy vouches for the hop before it, and no further: the rest may be made up."""
    address = _parsed(peer)
    for hop in reversed(forwarded.decode("latin-1").split(",")):
        earlier = _parsed(hop)
        if address is None or earlier is None or not any(address in proxy for proxy in proxies):
            break
        address = earlier
    if isinstance(address, IPv6Address):
        return Origin(_prefix(address, 64), _prefix(address, 48))
    return Origin(str(address), _prefix(address, 24)) if address else Origin("", "")


def _parsed(text: str) -> IPv4Address | IPv6Address | None:
    host = text.strip()
    if host.startswith("[") or host.count(":") == 1:  # Some proxies add the port.
        host = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    try:
        address = ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _prefix(address: IPv4Address | IPv6Address, bits: int) -> str:
    return str(ip_network((address.packed, bits), strict=False))
