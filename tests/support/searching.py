"""Searching through the API."""

import secrets

from tests.support.waiting import eventually


def word():
    """One that no other text holds, and that stemming leaves alone."""
    return f"w{secrets.token_hex(5)}0"


def search(client, q, type="posts", **params):
    return client.read("/v1/search", q=q, type=type, **params)


def found(client, q, type="posts", **params):
    """The ids, or for communities the names, on all pages."""
    keys = []
    while True:
        page = search(client, q, type, **params)
        keys += [each["name" if type == "communities" else "id"] for each in page[type]]
        if not page["after"]:
            return keys
        params["after"] = page["after"]


def wait_to_find(client, q, things, type="posts", timeout=15, **params):
    def check():
        assert sorted(found(client, q, type, **params)) == sorted(t.get("id") or t["name"] for t in things)
        return True

    eventually(check, timeout)
