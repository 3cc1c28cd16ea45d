"""Owners, from the names that people type."""

from typing import Literal

from hubbub.core.errors import NotFound
from hubbub.core.links import domain_of
from hubbub.features.accounts import store as accounts
from hubbub.features.listings.models import Owner
from hubbub.infra.stores import Stores


def of_domain(host: str) -> Owner:
    domain = domain_of(host)
    if domain is None:
        raise NotFound("domain")
    return Owner("domain", domain)


async def of_account(stores: Stores, name: str, kind: Literal["author", "commenter"]) -> Owner:
    return Owner(kind, (await accounts.by_name(stores.db, name)).id)
