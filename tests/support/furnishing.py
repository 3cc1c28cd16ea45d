"""Adds to the sample site what it lacks for every page to have something on it."""

from tests.support.client import PASSWORD, expect
from tests.support.pages import on_site


def furnish(site):
    """Returns a visitor, a member, a moderator and an admin."""
    member, moderator, admin = site.member("marta"), site.member("moderator_with_name"), site.admin("ada")
    spammer = site.member("cheap_watches")
    moderator.community("garden", title="Gardening", description="Seeds, soil and slugs.")
    moderator.community("notices", type="restricted")
    tools = "/v1/mod/communities/garden"
    for name in ("garden", "notices", "AskAnyone"):
        member.join(name)
    steps = [
        (moderator, "PUT", f"{tools}/flair/post/help", {"text": "Help & advice"}),
        (moderator, "PUT", f"{tools}/flair/user/grower", {"text": "Grower"}),
        (moderator, "PUT", f"{tools}/automod", {"yaml": "title: watches\naction: filter"}),
        (moderator, "PUT", f"{tools}/members/marta", None),
        (member, "PUT", f"/v1/users/{moderator.name}/followers/me", None),
        (moderator, "PUT", "/v1/users/marta/followers/me", None),
        (member, "POST", "/v1/communities/garden/modmail", {"subject": "A seed swap", "body": "May I?"}),
        (member, "POST", "/v1/communities/notices/requests", {"message": "I have news."}),
        (admin, "POST", "/v1/admin/invites", {"note": "Friends"}),
    ]
    _take(steps)
    expect(
        on_site(member).post("/settings/feeds", data={"name": "mine", "communities": "garden notices"}), 303
    )
    own = member.submit("garden", "What is eating my garden?", body="Holes in every leaf.", flair_id="help")
    theirs = moderator.submit("garden", "A guide to compost", url="https://example.org/compost")
    on_profile = member.submit(None, "My first tomatoes")
    member.comment(on_profile, "More soon.")
    member.comment(own, "Thanks!", moderator.comment(own, "Slugs, u/marta. Try a copper ring."))
    spam = spammer.submit("garden", "Cheap watches")
    steps = [
        (member, "POST", f"/v1/things/{theirs['id']}/reports", {"reason": "The link is dead"}),
        (member, "PUT", f"/v1/me/saved/{theirs['id']}", None),
        (moderator, "PUT", f"{tools}/bans/{spammer.name}", {"reason": "Spam"}),
        (
            member,
            "POST",
            "/v1/takedown-requests",
            {"link": site.url + spam["permalink"], "explanation": "Mine"},
        ),
        (admin, "POST", "/v1/admin/sweeps", {"selection": {"usernames": [spammer.name]}, "void_votes": True}),
        (admin, "PATCH", "/v1/admin/site", {"signup": "approval"}),
        (
            site.visitor(),
            "POST",
            "/v1/accounts",
            {"username": "newcomer", "password": PASSWORD, "application": "x" * 300},
        ),
    ]
    _take(steps)
    site.settle()
    return {"visitor": site.visitor(), "member": member, "moderator": moderator, "admin": admin}


def _take(steps):
    for client, method, path, body in steps:
        answer = client.request(method, path, json=body)
        assert answer.is_success, f"{method} {path}: {answer.text}"
