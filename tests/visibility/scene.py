"""A site with someone in every role, and posts and comments in every state, each marked by words of its own.

Everything begins in the open, so that it reaches lists, feeds, inboxes, saves and the search index before it is hidden.
"""

import time
from dataclasses import dataclass, field
from typing import NamedTuple

from hubbub.features.accounts.store import UNCACHED_SECONDS
from tests.support import media
from tests.support.searching import word
from tests.visibility.table import SECRETS, opens, reads

STATES = ("visible", "held", "removed", "deleted", "private", "private_profile")
REGULARS = ("outsider", "member", "banned", "moderator", "admin", "banned_moderator", "suspended")
TRIGGER = "holdme"
# What a rule writes about an item can quote it, and must be hidden along with it.
RULES = """
# {secret}
type: any
body: {trigger}
action: filter
action_reason: "{{{{title}}}} {{{{body}}}}"
message: "{{{{title}}}} {{{{body}}}}"
modmail_subject: "{{{{title}}}} {{{{body}}}}"
modmail: "{{{{title}}}} {{{{body}}}}"
"""


@dataclass(eq=False)
class Place:
    name: str
    is_profile: bool = False
    is_private: bool = False
    mail: str = ""
    secrets: dict = field(default_factory=lambda: {kind: word() for kind in SECRETS})


@dataclass(eq=False)
class Person:
    """What a role means, as plain facts."""

    role: str
    client: object = None
    name: str = "nobody"
    token: str | None = None
    is_logged_in: bool = False
    is_active: bool = False
    is_admin: bool = False
    is_banned: bool = False
    moderates: bool = False
    admitted: set = field(default_factory=set)
    joined: set = field(default_factory=set)
    follows: set = field(default_factory=set)
    profile: Place | None = None

    @classmethod
    def of(cls, role, client, **facts):
        profile = Place(client.name, is_profile=True)
        return cls(role, client, client.name, client.token, True, True, profile=profile, **facts)

    @property
    def is_regular(self):
        """Follows every author, saved every item, and is mentioned in each."""
        return self.role in REGULARS

    def hid(self, item):
        return self.role == "hider" and item.is_post

    def do(self, method, path, **body):
        answer = self.client.request(method, path, json=body or None)
        assert answer.is_success, f"{self.role}: {method} {path}: {answer.text}"
        return answer.json() if answer.content else None


@dataclass(eq=False)
class Item:
    kind: str
    author: Person
    place: Place
    state: str = "visible"
    id: str = ""
    post_id: str = ""
    media: str = ""
    has_replies: bool = False
    words: dict = field(default_factory=lambda: {part: word() for part in ("title", "link", "body", "alt")})

    def __str__(self):
        return f"the {self.state} {self.kind}{' with replies' * self.has_replies}"

    @property
    def is_post(self):
        return self.kind != "comment"


class Subject(NamedTuple):
    """What a route's blanks are filled with, and what stands in for it to show how a missing one is answered."""

    values: dict
    item: Item | None = None
    place: Place | None = None
    author: Person | None = None

    def __str__(self):
        return str(self.item or (self.author and self.author.role) or (self.place and self.place.name) or "")

    def holds(self, item):
        if self.item:
            return True
        return self.place in (None, item.place) and self.author in (None, item.author)

    def is_hidden_from(self, person):
        return not opens(person, self.item) if self.item else self.place and not reads(person, self.place)

    def missing_for(self, person):
        values = dict(self.values)
        if not self.item:
            return values | {"community": "nowhere"}
        if not reads(person, self.place):
            values["post"] = "p_2missing"
        values |= {"thing": f"{self.item.id[0]}_1missing", "media": "1missing"}
        return values | {"post" if self.item.is_post else "comment": values["thing"]}


def values_of(item):
    own = {"thing": item.id, "post": item.post_id, "community": "plaza"}
    return (
        own | ({"media": item.media} if item.media else {}) | ({} if item.is_post else {"comment": item.id})
    )


class Scene:
    def __init__(self, site):
        self.site = site
        self.visitor = Person("visitor")
        self.pawn = site.member("pawn")
        self.people = {"visitor": self.visitor}
        for role in (*REGULARS, "hider"):
            client = (site.admin if role == "admin" else site.member)(f"the_{role}")
            self.people[role] = Person.of(role, client, is_admin=role == "admin")
        self.authors = {state: Person.of(f"{state} author", site.member(word())) for state in STATES}
        self.places = self.plaza, self.backroom = Place("plaza"), Place("backroom")
        self.items = []
        for place in self.places:
            self._found(place)
        self._befriend()
        for state in STATES:
            self._write(state)
        self._keep()
        site.settle()

    def __getitem__(self, role):
        return self.people[role]

    def of_state(self, state):
        return [item for item in self.items if item.author is self.authors[state]]

    def subjects(self, route):
        blanks, base = route.blanks, {"pawn": self.pawn.name}
        if blanks & {"thing", "post", "comment", "media"}:
            return [
                Subject(base | values_of(item), item, item.place)
                for item in self.items
                if ("comment" not in blanks or not item.is_post)
                and ("media" not in blanks or item.media)
                and (blanks & {"thing", "comment"} or item.is_post)
            ]
        if "community" in blanks:
            return [Subject(base | {"community": p.name, "mail": p.mail}, place=p) for p in self.places]
        if "author" in blanks:
            return [Subject(base | {"author": each.name}, author=each) for each in self.authors.values()]
        return [Subject(base)]

    def hold(self):
        """By edits that the rules filter. What will be deleted is held first, so that the rules quote it."""
        for item in (*self.of_state("held"), *self.of_state("deleted")):
            item.author.do("PATCH", f"/v1/things/{item.id}", body=f"{self._body(item)} {TRIGGER}")
            item.state = "held"
        self.site.settle()

    def hide(self):
        """The changes that need no worker."""
        moderator = self["moderator"]
        for item in self.of_state("removed"):
            moderator.do("POST", f"/v1/mod/things/{item.id}/remove", reason="Off topic")
        for item in self.of_state("deleted"):
            item.author.do("DELETE", f"/v1/things/{item.id}")
        moderator.do("PATCH", "/v1/mod/communities/backroom", type="private")
        owner = self.authors["private_profile"]
        owner.do("PATCH", "/v1/me/preferences", private=True)
        for role in set(REGULARS) - {"member"}:
            owner.do("DELETE", f"/v1/me/followers/{self[role].name}")
            self[role].follows.remove(owner.name)
        owner.admitted.add(owner.name)
        self["member"].admitted.add(owner.name)
        self.backroom.is_private = owner.profile.is_private = True
        for state in STATES:
            for item in self.of_state(state):
                item.state = state
        for place in self.places:
            for role in ("banned", "banned_moderator"):
                moderator.do("PUT", f"/v1/mod/communities/{place.name}/bans/{self[role].name}")
                self[role].is_banned, self[role].moderates, self[role].admitted = True, False, set()
        self["admin"].do("PUT", f"/v1/admin/members/{self['suspended'].name}/suspension", reason="Spam")
        self["suspended"].is_active = self["suspended"].moderates = False

    def add_latecomers(self):
        admin = self["admin"]
        admin.do("PATCH", "/v1/admin/site", signup="approval")
        self.people["pending"] = Person.of("pending", self.site.member("the_pending"))
        self["pending"].is_active = False
        self["pending"].do("PUT", "/v1/me/feeds/both", communities=["plaza"])
        token = admin.do("POST", "/v1/me/tokens", name="Lost")["token"]
        (lost,) = (each for each in admin.do("GET", "/v1/sessions")["items"] if each["name"] == "Lost")
        admin.do("DELETE", f"/v1/sessions/{lost['id']}")
        self.people["revoked"] = Person("revoked", token=token)

    def rest(self):
        """Until shared pages serve everyone again: whoever has just changed something passes them by."""
        self.site.settle()
        time.sleep(UNCACHED_SECONDS)

    def _found(self, place):
        moderator, member, tools = self["moderator"], self["member"], f"/v1/mod/communities/{place.name}"
        moderator.client.community(place.name, description=f"{place.secrets['about']} everywhere")
        moderator.joined.add(place.name)
        moderator.do("PUT", f"{tools}/flair/post/topic", text="Topic")
        rules = RULES.format(secret=place.secrets["automod"], trigger=TRIGGER)
        assert moderator.do("PUT", f"{tools}/automod", yaml=rules)["loaded"] == 1
        for role in ("moderator", "banned_moderator", "suspended"):
            moderator.do("PUT", f"{tools}/moderators/{self[role].name}")
            self[role].moderates = True
        for person in (member, self["banned"], self.authors["private"]) if place is self.backroom else ():
            moderator.do("PUT", f"{tools}/members/{person.name}")
            person.admitted.add(place.name)
        letter = dict.fromkeys(("subject", "body"), place.secrets["mail"])
        place.mail = member.do("POST", f"/v1/communities/{place.name}/modmail", **letter)["conversation"][
            "id"
        ]

    def _befriend(self):
        for person in (*self.people.values(), *self.authors.values()):
            if person.is_logged_in:
                person.do("PUT", "/v1/me/feeds/both", communities=["plaza", "backroom"])
            if person.is_regular:
                person.joined |= {"plaza", "backroom"} if person.role == "member" else {"plaza"}
                for name in person.joined:
                    person.client.join(name)
                for author in self.authors.values():
                    person.do("PUT", f"/v1/users/{author.name}/followers/me")
                    person.follows.add(author.name)

    def _body(self, item):
        return f"{item.words['body']} everywhere " + " ".join(f"u/{self[role].name}" for role in REGULARS)

    def _write(self, state):
        author = self.authors[state]
        place = {"private": self.backroom, "private_profile": author.profile}.get(state, self.plaza)
        link, image = Item("link", author, place), Item("image", author, place, has_replies=True)
        upload = media.upload(author.client, media.picture(width=8, height=8))
        image.media = media.path(upload).split("/")[2]
        for post, fields in (
            (link, {"url": f"https://example.org/{link.words['link']}"}),
            (image, {"kind": "image", "media_id": upload, "alt_texts": [image.words["alt"]]}),
        ):
            where, flair = (None, None) if place.is_profile else (place.name, "topic")
            made = author.client.submit(
                where, post.words["title"], body=self._body(post), flair_id=flair, **fields
            )
            post.id = post.post_id = made["id"]
        self.items += (link, image)
        host = next(item for item in self.items if item.place is place and item.kind == "image")
        self["member"].client.comment(image.id, "A reply")
        for has_replies in (False, True):
            comment = Item("comment", author, place, post_id=host.id, has_replies=has_replies)
            comment.id = author.client.comment(host.id, self._body(comment))["id"]
            self.items.append(comment)
        self["member"].client.comment(host.id, "A reply", comment.id)
        if state in ("visible", "private"):
            self.pawn.post(f"/v1/things/{link.id}/reports", json={"reason": place.secrets["report"]})

    def _keep(self):
        for item in self.items:
            for role in REGULARS:
                self[role].do("PUT", f"/v1/me/saved/{item.id}")
            if item.is_post:
                self["hider"].do("PUT", f"/v1/me/hidden/{item.id}")
