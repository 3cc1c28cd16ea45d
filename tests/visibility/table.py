"""Reads routes.txt, and says what its words mean. None of this asks the gate: it is a second opinion.

A blank in an address or a body is filled with each subject of its kind in turn: `{post}`, `{comment}`, `{thing}`
(either), `{media}`, `{community}` or `{author}`. `{=text}` is that text, `{pawn}` an account with no role, `{me}`
the caller, `{fresh}` an unused name and `{mail}` a member's conversation with the community's moderators.
"""

import re
from pathlib import Path
from typing import NamedTuple

BLANK = re.compile(r"{(=[^}]+|\w+)}")


def moderates(person, place):
    return person.is_admin or (person.moderates and not place.is_profile)


def reads(person, place):
    return not place.is_private or place.name in person.admitted or moderates(person, place)


def opens(person, item):
    if item.state == "deleted" or not reads(person, item.place):
        return False
    return item.state not in ("held", "removed") or person is item.author or moderates(person, item.place)


def lists(person, item):
    return item.state not in ("held", "removed") and opens(person, item) and not person.hid(item)


def _takes_part(person, subject):
    return person.is_active and not (person.is_banned and not subject.place.is_profile)


# Who may use a route, given that they can see its subject.
WHO = {
    "anyone": lambda person, subject: True,
    "login": lambda person, subject: person.is_logged_in,
    "active": lambda person, subject: person.is_active,
    "participant": _takes_part,
    "author": lambda person, subject: person is subject.item.author and _takes_part(person, subject),
    "owner": lambda person, subject: person is subject.item.author,
    "follower": lambda person, subject: reads(person, subject.author.profile),
    "correspondent": lambda person, subject: person.role == "member" or moderates(person, subject.place),
    "moderator": lambda person, subject: moderates(person, subject.place),
    "admin": lambda person, subject: person.is_admin,
}

# Notes that name the items which a route must show to a person, out of those within its subject.
SHOWS = {
    "item": lambda person, item, subject: item is subject.item and opens(person, item),
    "replies": lambda person, item, subject: (
        not item.is_post and item.post_id == subject.item.id and lists(person, item)
    ),
    "posts": lambda person, item, subject: item.is_post and lists(person, item),
    "comments": lambda person, item, subject: not item.is_post and lists(person, item),
    "all": lambda person, item, subject: item.is_post and item.state == "visible" and lists(person, item),
    "links": lambda person, item, subject: item.kind == "link" and SHOWS["all"](person, item, subject),
    "news": lambda person, item, subject: person.is_regular and SHOWS["all"](person, item, subject),
    "joined": lambda person, item, subject: (
        item.is_post and item.place.name in person.joined and lists(person, item)
    ),
    "custom": lambda person, item, subject: (
        item.is_post and not item.place.is_profile and lists(person, item)
    ),
    "followed": lambda person, item, subject: (
        item.is_post and item.author.name in person.follows and lists(person, item)
    ),
    # A member's best feed leaves out what they have seen.
    "popular": lambda person, item, subject: not person.is_logged_in and SHOWS["all"](person, item, subject),
    "mentions": lambda person, item, subject: person.is_regular and lists(person, item),
    "saved": lambda person, item, subject: person.is_regular and opens(person, item),
    "hidden": lambda person, item, subject: person.hid(item) and opens(person, item),
    "export": lambda person, item, subject: person is item.author and item.state != "deleted",
    "queue": lambda person, item, subject: item.state == "held" and moderates(person, item.place),
}
# Notes that name a community's text which the route must show, and who may see that text.
SECRETS = {
    "about": reads,
    "automod": moderates,
    "mail": lambda person, place: person.role == "member" or moderates(person, place),
    "report": moderates,
}
OTHER_NOTES = {
    "own": "A profile also shows its owner their held and removed items.",
    "ids": "It shows items by their ids alone.",
    "file": "It sends an item's picture.",
    "thread": "An item that is gone keeps its place there while it has replies.",
    "public": "It answers everyone as a visitor, so it may be cached whoever asks.",
    "people": "It names accounts and ids for reasons of its own.",
    "stored": "It shows admins deleted text that is still stored, so that they can purge it.",
    "dead": "Its address leads nowhere, so those who may use it get 404.",
    "batch": "It takes many items, and tells of each refusal inside its answer.",
    "reddit": "It is a call of Reddit's API. Every line of reddit_routes.txt has this note.",
    "upload": "Its form is sent as multipart.",
}


class Route(NamedTuple):
    method: str
    address: str
    who: str
    notes: frozenset
    body: str

    def __str__(self):
        return f"{self.method} {self.address}{' (Reddit)' * ('reddit' in self.notes)}"

    @property
    def is_api(self):
        return (
            "reddit" in self.notes
            or self.address.endswith("_token")
            or self.address.startswith(("/v1/", "/metrics", "/healthz", "/readyz", "/openapi.json", "/docs"))
        )

    @property
    def blanks(self):
        return set(BLANK.findall(self.address + self.body))

    def allows(self, person, subject):
        return any(WHO[who](person, subject) for who in self.who.split("|"))


def shape_of(method, address):
    return method, re.sub(r"{[^}]*}", "{}", address.partition("?")[0])


def _route(method, address, who, notes="-", body=""):
    notes = frozenset(notes.split(",")) - {"-"}
    assert notes <= {*SHOWS, *SECRETS, *OTHER_NOTES}, f"{address} has an unknown note: {notes}"
    return Route(method, address, who, notes, body)


def _table(name, *notes):
    lines = Path(__file__).with_name(name).read_text().splitlines()
    routes = [_route(*line.split(maxsplit=4)) for line in lines if line and not line.startswith("#")]
    return [route._replace(notes=route.notes | {*notes}) for route in routes]


ROUTES, REDDIT_ROUTES = _table("routes.txt"), _table("reddit_routes.txt", "reddit")
READS = [route for route in ROUTES + REDDIT_ROUTES if route.method == "GET" or "export" in route.notes]
WRITES = [route for route in ROUTES + REDDIT_ROUTES if route.method != "GET"]
