"""What is wrong with an answer, if anything."""

from tests.visibility.table import SECRETS, SHOWS, opens


def marks_in(answer, route, person, item):
    """The parts of an item that an answer gives away, apart from what the request itself named."""
    marks = {**item.words, "picture": item.media}
    if "people" not in route.notes:
        marks["author"] = "" if person is item.author else item.author.name
        marks["id"] = "" if item.has_replies else item.id
    return [part for part, mark in marks.items() if mark and mark in answer.text and mark not in answer.sent]


def leaks(scene, answer, route, person, subject):
    # Whatever a shared cache may keep is as good as shown to everyone.
    reader = scene.visitor if answer.may_be_shared and route.method == "GET" else person
    sees_stored = "stored" in route.notes and person.is_admin
    for item in scene.items:
        if opens(reader, item) or sees_stored or ("export" in route.notes and person is item.author):
            continue
        if parts := marks_in(answer, route, person, item):
            yield f"leaks the {', '.join(parts)} of {item}"
    for place in scene.places:
        for kind, secret in place.secrets.items():
            if secret in answer.text and not SECRETS[kind](reader, place):
                yield f"leaks the {kind} of {place.name}"


def omissions(scene, answer, route, person, subject):
    for item in filter(subject.holds, scene.items):
        wanted = any(SHOWS[note](person, item, subject) for note in route.notes & SHOWS.keys())
        if "own" in route.notes and person is item.author and item.is_post == ("posts" in route.notes):
            wanted = opens(person, item)
        mark = item.id if "ids" in route.notes else item.words["title" if item.is_post else "body"]
        if wanted and mark not in answer.text:
            yield f"leaves out {item}"
    for place in [subject.place] if subject.place else scene.places:
        for kind in route.notes & SECRETS.keys():
            if SECRETS[kind](person, place) and place.secrets[kind] not in answer.text:
                yield f"leaves out the {kind} of {place.name}"
    if "file" in route.notes and not answer.headers["content-type"].startswith("image/"):
        yield "sends no picture"


def is_refusal(answer, route, person):
    if not person.is_logged_in and route.who != "follower":
        return answer.asks_for_login
    if "batch" in route.notes and answer.status in (200, 409):
        return "Only moderators" in answer.text or "You are banned" in answer.text
    # Conversations and private lists of followers are not known to exist by those who are no party to them.
    is_unknown = "mail" in route.blanks or route.who == "follower"
    return answer.status == 403 or (is_unknown and answer.status == 404)


def differences(asker, answer, route, person, subject, reader=None):
    """A hidden subject must be answered exactly as a missing one is."""
    missing = subject.missing_for(reader or person)
    changed = [name for name in subject.values if missing[name] != subject.values[name]]
    seen = answer.apart_from({name: subject.values[name] for name in changed})
    wanted = asker.ask(person, route, missing).apart_from({name: missing[name] for name in changed})
    if seen != wanted:
        at = next((n for n, (a, b) in enumerate(zip(seen[2], wanted[2], strict=False)) if a != b), 0)
        near = slice(max(at - 30, 0), at + 60)
        yield f"answers {seen[0]} {seen[2][near]!r}, but for a missing one {wanted[0]} {wanted[2][near]!r}"


def cast_for(scene, route, subject, roles):
    """Each of the roles, with the subject's author. For a list of many items, that is every author."""
    author = subject.item.author if subject.item else subject.author
    authors = [author] if author else scene.authors.values() if route.notes & SHOWS.keys() else []
    return [*(scene[role] for role in roles), *authors]


def report(faults):
    assert not faults, f"{len(faults)} faults:\n" + "\n".join(faults[:12])
