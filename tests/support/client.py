"""An API client that acts as one person, with factories for what tests need."""

import secrets
import ssl

import httpx

PASSWORD = "correct horse battery"
# Sites under test speak plain HTTP, and loading the trusted certificates would take 20 ms for each client.
_NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def unique(prefix="n"):
    """A name nobody has, valid for an account or a community."""
    return f"{prefix[:10]}_{secrets.token_hex(4)}"


def _key(thing, field):
    return thing[field] if isinstance(thing, dict) else thing


def expect(response, status):
    """The JSON of a response, which must have this status."""
    request = response.request
    assert response.status_code == status, f"{request.method} {request.url.path}: {response.text[:1000]}"
    return response.json() if response.content else None


class Client(httpx.Client):
    """`get`, `post` and the rest are httpx's and return responses. The factories check the status and return JSON.

    Where a factory takes a community, a post or a comment, its JSON will do as well as its name or id.
    """

    def __init__(self, url, name=None, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=url, headers=headers, timeout=30, trust_env=False, verify=_NO_CERTIFICATES)
        self.name = name
        self.token = token
        self.password = PASSWORD

    def through(self, url):
        """The same person, on another web process."""
        return Client(url, self.name, self.token)

    def read(self, path, **params):
        return expect(self.get(path, params=params or None), 200)

    def community(self, name=None, **fields):
        return expect(self.post("/v1/communities", json={"name": name or unique("c"), **fields}), 201)

    def join(self, community):
        expect(self.put(f"/v1/communities/{_key(community, 'name')}/members/me"), 204)

    def submit(self, community=None, title=None, **fields):
        """A text post, or a link post if given `url`. With no community, it goes on the author's profile."""
        path = f"/v1/communities/{_key(community, 'name')}/posts" if community else "/v1/posts"
        kind = fields.setdefault("kind", "link" if "url" in fields else "text")
        if kind == "text":
            fields.setdefault("body", f"Some words, {unique()}.")
        return expect(self.post(path, json={"title": title or f"A post, {unique()}", **fields}), 201)

    def comment(self, post, body=None, parent=None):
        fields = {"body": body or f"A comment, {unique()}."}
        if parent:
            fields["parent_id"] = _key(parent, "id")
        return expect(self.post(f"/v1/posts/{_key(post, 'id')}/comments", json=fields), 201)

    def vote(self, thing, direction=1):
        return expect(self.put(f"/v1/things/{_key(thing, 'id')}/vote", json={"direction": direction}), 200)
