"""An admin who moderates, and real things for requests to name, so that bad input gets past the first check."""

import os
import re

from hubbub.features.accounts import tokens
from hubbub.site.requests import LOGIN_COOKIE
from tests.support import media
from tests.support.client import PASSWORD, expect, unique
from tests.support.world import in_world

# For a long run, the share of all cases to try: 1 is every one. Unset, each field gets one or two.
SHARE = float(os.environ.get("BAD_INPUT", "0"))
# A pattern for the routes to try, such as "POST /v1/".
ONLY = os.environ.get("BAD_INPUT_ROUTES", "")
SEED = int(os.environ.get("BAD_INPUT_SEED", "1"))

# What a path's parameter names, by the word before it. The first that matches counts.
_PATHS = [
    (r"/(users|u|members|followers|blocks|follow-requests|suspect-voters)/{name}$|{user}$", "user"),
    (r"/(pages|about)/{name}$", "page"),
    (r"/(feeds|f)/{name}$", "feed"),
    (r"/media/{name}$", "file"),
    (r"{name}$", "community"),
    (r"/modmail/{id}$", "conversation"),
    (r"/sweeps/{id}$", "sweep"),
    (r"/takedown[\w-]*/{id}$", "takedown"),
    (r"/{kind}/{id}$", "flair_id"),
    (r"/media/{id}$", "media_id"),
    (r"/{kind}$", "flair_kind"),
    (r"/{code}$", "invite"),
    (r"/{size}$", "file_size"),
    (r"{id}$", "post"),
]
_SAME_AS = {
    "user": ("username", "usernames", "account", "network_of", "moderator", "recipient", "to"),
    "community": ("communities", "names"),
    "post": ("ids", "item"),
    "comment": ("parent_id", "root", "children"),
    "media_id": ("media_ids",),
    "password": ("new_password",),
}
_FIXED = {
    "password": PASSWORD,
    "days": "1",
    "page": "terms",
    "feed": "mine",
    "flair_id": "news",
    "flair_kind": "post",
    "file_size": "thumb",
    "sort": "new",
    "host": "site.example",
    "url": "https://site.example/a",
    "email": "someone@site.example",
    "content_type": "image/png",
    "yaml": "title: word\naction: report",
    "since": "2020-01-01T00:00:00Z",
    "until": "2020-01-02T00:00:00Z",
}


class Scene:
    def __init__(self, site):
        self.site = site
        first = site.member()
        ((self._hash,),) = site.sql("SELECT password_hash FROM accounts WHERE name = $1", first.name)
        ((self._site_attrs,),) = site.sql("SELECT attrs FROM site")
        self._picture = media.upload(first)
        assert first.put("/v1/me/avatar", json={"media_id": self._picture}).is_success
        self._former = {}
        self._cast()

    @property
    def login(self):
        return {
            "Authorization": f"Bearer {self.admin.token}",
            "Cookie": f"{LOGIN_COOKIE}={self.admin.token}",
        }

    def value(self, name, default="word"):
        """A real value for the field or query parameter of this name."""
        name = next((same for same, others in _SAME_AS.items() if name in others), name)
        return self.values.get(name, default)

    def in_path(self, template, name):
        if template == "/u/{name}/submit":
            return self.admin.name
        up_to = template[: template.index(f"{{{name}}}") + len(name) + 2]
        return str(self.value(next((kind for pattern, kind in _PATHS if re.search(pattern, up_to)), name)))

    def path(self, template, **given):
        return re.sub(r"{(\w+)}", lambda m: given.get(m[1]) or self.in_path(template, m[1]), template)

    def mend(self):
        """Makes everything anew if a request that was accepted has removed any of it."""
        if self._state() == self._as_made:
            return
        self._former |= {value: name for name, value in self.values.items() if name not in _FIXED}
        self.site.close_clients()
        self._cast()

    def renewed(self, value):
        """What stands now for a value from an earlier scene."""
        return self.values[self._former[value]] if value in self._former else value

    def _state(self):
        return self.site.sql(
            """
            SELECT (SELECT attrs FROM site),
                ARRAY(SELECT (state, password_hash)::text FROM accounts WHERE name = ANY ($1) ORDER BY id)
            """,
            [self.admin.name, self.values["user"]],
        ), [(each.status_code, each.json().get("state")) for each in map(self.admin.get, self._witnesses)]

    def _cast(self):
        async def people(world):
            made = await world.members(3)
            await world.db.execute("UPDATE site SET attrs = $1", self._site_attrs)
            await world.db.execute(
                "UPDATE accounts SET password_hash = $2, is_admin = (id = $3) WHERE id = ANY ($1)",
                [each.id for each in made],
                self._hash,
                made[0].id,
            )
            return [(each.name, await tokens.open_session(world.db, each.id)) for each in made]

        admin, other, spammer = (self.site._client(*each) for each in in_world(self.site, people))
        name = admin.community()["name"]
        other.join(name)
        expect(admin.put(f"/v1/mod/communities/{name}/flair/post/news", json={"text": "News"}), 200)
        post = admin.submit(name, url=f"{_FIXED['url']}/{unique()}")
        comment = admin.comment(post, parent=other.comment(post))

        def made(client, path, key="id", **fields):
            return expect(client.post(path, json=fields), 201)[key]

        assert admin.put("/v1/me/feeds/mine", json={"communities": [name]}).is_success
        assert other.post(f"/v1/things/{post['id']}/reports", json={"reason": "Odd"}).is_success
        assert admin.post(
            "/v1/takedown-requests", json={"link": post["permalink"], "explanation": "A"}
        ).is_success
        self.admin = admin
        self.values = _FIXED | {
            "user": other.name,
            "link": post["permalink"],
            "ticket": made(admin, f"/v1/admin/members/{other.name}/reset-link", "path").rpartition("/")[2],
            "community": name,
            "post": post["id"],
            "comment": comment["id"],
            "media_id": self._picture,
            "file": media.path(self._picture).split("/")[2],
            "conversation": made(
                other, f"/v1/communities/{name}/modmail", "conversation", subject="A", body="A"
            )["id"],
            "invite": made(admin, "/v1/admin/invites", "code"),
            "sweep": made(admin, "/v1/admin/sweeps", selection={"usernames": [spammer.name]}, suspend=True),
            "takedown": admin.read("/v1/admin/takedown-requests")["items"][0]["id"],
        }
        self._witnesses = [
            f"/v1/things/{post['id']}",
            f"/v1/things/{comment['id']}",
            f"/v1/communities/{name}",
            f"/v1/mod/communities/{name}/bans",
            "/v1/me/feeds/mine/posts",
            "/v1/admin/site",
        ]
        self._as_made = self._state()
