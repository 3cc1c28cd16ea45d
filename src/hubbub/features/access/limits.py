"""How often anyone may do what. No person trying out a site should ever meet one of these."""

import time
from typing import Literal

from hubbub.core.ids import first_id_at
from hubbub.features.access.viewer import Viewer
from hubbub.features.sitewide import store as sitewide
from hubbub.infra.rate_limits import Allowance, Limit, RateLimiter
from hubbub.infra.stores import Stores

NEW_ACCOUNT_SECONDS = 86_400

# A whole office may share an address, and a page may bring 25 thumbnails.
ADDRESS_READS = Limit("requests", "address", 3000, 0.01)
ADDRESS_WRITES = Limit("writes", "address", 1500, 0.04)
ACCOUNT_READS = Limit("requests", "account", 1500, 0.02)

MemberAction = Literal["write", "post", "comment", "community", "report"]
# For established accounts, and for new ones.
_OF_MEMBERS: dict[MemberAction, tuple[Limit, Limit]] = {
    "write": (Limit("writes", "account", 400, 0.2), Limit("writes", "new account", 200, 0.5)),
    "post": (Limit("posts", "account", 50, 30), Limit("posts", "new account", 20, 120)),
    "comment": (Limit("comments", "account", 150, 2), Limit("comments", "new account", 60, 10)),
    "community": (Limit("communities", "account", 20, 600), Limit("communities", "new account", 8, 3600)),
    "report": (Limit("reports", "account", 60, 10), Limit("reports", "new account", 20, 60)),
}

OpenAction = Literal["login", "signup", "anonymous_form"]
_OF_ADDRESSES: dict[OpenAction, Limit] = {
    "login": Limit("login attempts", "address", 60, 5),
    "signup": Limit("sign-ups", "address", 30, 600),
    "anonymous_form": Limit("forms", "address", 6, 600),
}
# One address runs out long before the name does, so a stranger at one address cannot lock its owner out.
_GUESSES_BY_ADDRESS = Limit("login attempts for this name", "address", 10, 60)
_GUESSES_BY_ANYONE = Limit("login attempts for this name", "site", 100, 20)


async def spend_for_member(stores: Stores, viewer: Viewer, action: MemberAction) -> None:
    """Raises RateLimited. Admins are not limited."""
    if not stores.settings.rate_limits or viewer.is_admin:
        return
    is_new = viewer.id > first_id_at(time.time() - NEW_ACCOUNT_SECONDS)
    if is_new and viewer.attrs.invite is not None:
        is_new = not (await sitewide.cached(stores)).exempts(viewer.attrs.invite)
    limiter, limit = stores.part(RateLimiter), _OF_MEMBERS[action][is_new]
    if action == "write":
        limiter.spend(limit, viewer.id)
    else:
        await limiter.spend_exactly(limit, viewer.id)


def allowance_of(stores: Stores, viewer: Viewer, *, is_write: bool) -> Allowance | None:
    """What is left of an account's requests, or of its writes. None where it has no limit."""
    if not stores.settings.rate_limits:
        return None
    limiter = stores.part(RateLimiter)
    limits = (*_OF_MEMBERS["write"], ACCOUNT_READS) if is_write else (ACCOUNT_READS,)
    return next(filter(None, (limiter.allowance(limit, viewer.id) for limit in limits)), None)


async def spend_for_address(stores: Stores, address: str, action: OpenAction, username: str = "") -> None:
    """Raises RateLimited."""
    if not stores.settings.rate_limits:
        return
    limiter = stores.part(RateLimiter)
    await limiter.spend_exactly(_OF_ADDRESSES[action], address)
    if name := username.strip().lower()[:100]:
        await limiter.spend_exactly(_GUESSES_BY_ADDRESS, (name, address))
        await limiter.spend_exactly(_GUESSES_BY_ANYONE, name)
