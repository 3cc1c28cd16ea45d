"""What fills the blanks of one request. Each is a property, which first makes whatever it names."""

import base64
import json
import time
from datetime import timedelta
from functools import cached_property
from typing import Any
from urllib.parse import urlencode, urlsplit

import pyotp

from bench.client import send
from bench.sweep import wire
from bench.sweep.scene import PASSWORD, VISITOR
from bench.sweep.subjects import FEED_COMMUNITIES, Subjects
from hubbub.core.ids import format_id, parse_id, to_base36
from hubbub.features.accounts import admins, emails, follows, tokens, two_factor
from hubbub.features.trust import verdicts

PICTURE = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
PATIENCE_SECONDS = 60
_HOUR = timedelta(hours=1)
_REDIRECT = "http://127.0.0.1/back"


class Blanks(Subjects):
    @property
    def setup_ticket(self) -> str:
        self._scene.sql("UPDATE accounts SET is_admin = false, version = version + 1 WHERE is_admin")
        return self._ticket(admins.SETUP, 0)

    @property
    def claim_ticket(self) -> str:
        return self._as_admin("POST", f"/imported/{self.imported}/claim-link")["path"].rpartition("/")[2]

    @property
    def reset_ticket(self) -> str:
        return self._ticket(emails.RESET, self._pawn.id)

    @property
    def email_ticket(self) -> str:
        query = "INSERT INTO account_emails (account_id, unverified) VALUES ($1, $2)"
        self._scene.sql(query, self._pawn.id, f"{self.pawn}@example.org")
        return self._ticket(emails.VERIFY, self._pawn.id)

    @property
    def feed(self) -> str:
        self._as_caller("PUT", "/v1/me/feeds/swept", {"communities": self._community_names(FEED_COMMUNITIES)})
        return "swept"

    @property
    def session(self) -> str:
        self._as_caller("POST", "/v1/me/tokens", {"name": "Other"})
        return self._as_caller("GET", "/v1/sessions")["items"][0]["id"]

    @property
    def code(self) -> str:
        return pyotp.TOTP(self._scene.write(two_factor.begin, self.caller.id)).now()

    @property
    def recovery_code(self) -> str:
        return self._scene.write(two_factor.confirm, self.caller.id, self.code)[0]

    @property
    def requester(self) -> str:
        self._scene.write(follows.add_many, [(self._pawn.id, self.caller.id)], pending=True)
        return self.pawn

    @property
    def follower(self) -> str:
        self._scene.write(follows.add_many, [(self._pawn.id, self.caller.id)])
        return self.pawn

    @cached_property
    def _app(self) -> dict[str, str]:
        new = {"name": "Bot", "type": "script", "redirect_uri": _REDIRECT}
        return self._as_caller("POST", "/v1/me/apps", new)

    @property
    def app_login(self) -> dict[str, str]:
        pair = f"{self.client_id}:{self._app['client_secret']}"
        return {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}

    @property
    def client_id(self) -> str:
        return self._app["client_id"]

    @cached_property
    def app_token(self) -> str:
        form = urlencode({"grant_type": "password", "username": self.me, "password": PASSWORD}).encode()
        grant = wire.Message(
            "POST", "/api/v1/access_token", self.app_login | {"Content-Type": wire.FORM}, form
        )
        return send(self._scene.site.port, grant).json()["access_token"]

    @property
    def allowed_client_id(self) -> str:
        return self.app_token and self.client_id

    @property
    def consent(self) -> str:
        asked = {"response_type": "code", "scope": "read", "state": "s", "duration": "permanent"}
        return urlencode({"client_id": self.client_id, "redirect_uri": _REDIRECT, **asked})

    @cached_property
    def _upload_path(self) -> str:
        link = self._as_caller("POST", "/v1/media", {"content_type": "image/png", "size": len(PICTURE)})
        return urlsplit(link["upload_url"]).path

    @property
    def announced(self) -> str:
        return self._upload_path.split("/")[-2]

    @property
    def secret(self) -> str:
        return self._upload_path.split("/")[-1]

    @property
    def upload(self) -> str:
        return send(self._scene.site.port, wire.Message("PUT", self._upload_path, {}, PICTURE)).json()[
            "media_id"
        ]

    @property
    def media(self) -> str:
        author = Blanks(self._scene, self._case._replace(view="typical"))
        media_id = author.upload
        post = {"kind": "image", "title": "A picture", "media_id": media_id}
        post_id = parse_id("p", author._as_caller("POST", "/v1/posts", post)["id"])
        self._wait_for("SELECT listed FROM posts WHERE id = $1", post_id)
        return to_base36(parse_id("m", media_id))

    @cached_property
    def mail(self) -> str:
        letter = {"subject": "Hello", "body": "May I?"}
        sent = self._scene.api(self._pawn, "POST", f"/v1/communities/{self.community}/modmail", letter)
        return sent["conversation"]["id"]

    @cached_property
    def private_community(self) -> str:
        owner, name = self._scene.spare(), self._scene.fresh_name()
        self._scene.api(owner, "POST", "/v1/communities", {"name": name, "type": "private"})
        if self._case.route.who == "moderator":
            self.caller = owner
        return name

    @property
    def community_fullname(self) -> str:
        query = "SELECT community_id FROM community_names WHERE name = lower($1)"
        return f"t5_{to_base36(self._scene.value(query, self.community))}"

    @property
    def pinning_community(self) -> str:
        self._as_moderator(
            "PATCH", f"/v1/things/{format_id('p', self._spot.post_id)}/marks", {"pinned": True}
        )
        return self.community

    @property
    def removed(self) -> str:
        self._as_moderator("POST", f"/v1/mod/things/{format_id('c', self._spot.comment_id)}/remove", {})
        return self.comment

    @property
    def own_post(self) -> str:
        post = self._as_caller(
            "POST", f"/v1/communities/{self.community}/posts", {"kind": "text", "title": "Mine"}
        )
        return self._id("p", parse_id("p", post["id"]))

    @property
    def flair(self) -> str:
        self._as_moderator("PUT", f"/v1/mod/communities/{self.community}/flair/post/topic", {"text": "Topic"})
        return "topic"

    @property
    def queued(self) -> str:
        rows = self._scene.sql(
            """
            SELECT comment_id FROM reviews JOIN community_names USING (community_id)
            WHERE name = lower($1) AND is_queued AND comment_id <> 0 LIMIT 100
            """,
            self.community,
        )
        return json.dumps([format_id("c", row[0]) for row in rows])

    @property
    def stub(self) -> str:
        """The query that follows the thread's last stub, which hides its later top-level comments."""
        stubs = self._as_caller("GET", f"/v1/posts/{self.post}/comments")["more"]
        stub = next(each for each in stubs if not each["parent_id"] or each["parent_id"] == self.post)
        return urlencode({"children": ",".join(stub["children"]), "after": stub["after"]})

    @property
    def applicant(self) -> str:
        self._scene.api(self._pawn, "POST", f"/v1/communities/{self.private_community}/requests", {})
        return self.pawn

    @property
    def pending(self) -> str:
        return self._scene.spare("pending").name

    @property
    def imported(self) -> str:
        return self._scene.spare("imported").name

    @property
    def suspect(self) -> str:
        self._scene.write(verdicts.flag, {self._pawn.id: ["burst"]})
        return self.pawn

    @property
    def invite(self) -> str:
        return self._as_admin("POST", "/invites", {})["code"]

    @property
    def sweep(self) -> str:
        sweep = self._as_admin("POST", "/sweeps", {"selection": {"usernames": [self.pawn]}, "suspend": True})
        return sweep["id"]

    @property
    def takedown(self) -> str:
        self._scene.api(VISITOR, "POST", "/v1/takedown-requests", {"link": "here", "explanation": "Mine"})
        return to_base36(self._scene.value("SELECT max(id) FROM takedown_requests"))

    def _ticket(self, purpose: str, account_id: int) -> str:
        return self._scene.write(tokens.issue_ticket, purpose, _HOUR, account_id)

    def _as_caller(self, method: str, path: str, body: object = None) -> Any:
        return self._scene.api(self.caller, method, path, body)

    def _as_moderator(self, method: str, path: str, body: object = None) -> Any:
        return self._scene.api(self._moderator, method, path, body)

    def _as_admin(self, method: str, path: str, body: object = None) -> Any:
        return self._scene.api(self._scene.admin, method, f"/v1/admin{path}", body)

    def _wait_for(self, query: str, *args: object) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self._scene.value(query, *args) and time.monotonic() < deadline:
            time.sleep(0.02)
