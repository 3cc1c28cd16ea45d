"""Bans, members, moderators, settings and modmail."""

from tests.support.client import expect, unique
from tests.support.moderating import Club, ids, notices_of
from tests.support.waiting import eventually

POST = {"kind": "text", "title": "Hello"}


def users(page):
    return [item["user"] for item in page["items"]]


def test_a_ban_lasts_its_term_and_tells_its_reason(site):
    club, timed, lasting = Club(site), site.member(), site.member()
    expect(club.mod.put(f"{club.tools}/bans/{timed.name}", json={"reason": "Rude", "days": 3}), 204)
    expect(club.mod.put(f"{club.tools}/bans/{lasting.name}"), 204)
    expect(club.mod.put(f"{club.tools}/bans/{timed.name}", json={"days": 0}), 422)
    expect(timed.post(f"{club.path}/posts", json=POST), 403)
    assert notices_of(site, timed) == [("ban", f"You are banned from r/{club.name} for 3 days", "Rude")]
    first = club.mod.read(f"{club.tools}/bans", limit=1)
    assert users(first) + users(club.mod.read(f"{club.tools}/bans", after=first["after"])) == [
        timed.name,
        lasting.name,
    ]

    expect(club.mod.put(f"{club.tools}/bans/{timed.name}", json={"days": 1e-6}), 204)
    eventually(lambda: timed.post(f"{club.path}/posts", json=POST).status_code == 201)
    expect(lasting.post(f"{club.path}/posts", json=POST), 403)
    expect(club.mod.delete(f"{club.tools}/bans/{lasting.name}"), 204)
    lasting.submit(club.name)
    assert users(club.mod.read(f"{club.tools}/bans")) == []


def test_seniority_protects_moderators_and_a_ban_disarms_one(site):
    club, junior = Club(site), site.member()
    expect(club.mod.put(f"{club.tools}/moderators/{junior.name}"), 204)
    expect(junior.put(f"{club.tools}/bans/{club.mod.name}"), 403)
    expect(junior.delete(f"{club.tools}/moderators/{club.mod.name}"), 403)
    expect(club.mod.put(f"{club.tools}/bans/{club.mod.name}"), 403)
    expect(club.mod.put(f"{club.tools}/bans/{junior.name}"), 204)
    expect(junior.delete(f"{club.tools}/bans/{junior.name}"), 403)


def test_asking_to_join_does_not_reveal_a_private_community(site):
    club, wanted, unwanted = Club(site, type="private"), site.member(), site.member()
    for asker in (wanted, unwanted):
        expect(asker.post(f"{club.path}/requests", json={"message": "Please"}), 204)
    expect(wanted.post(f"/v1/communities/{unique()}/requests"), 204)
    expect(wanted.get(club.path), 404)
    assert users(club.mod.read(f"{club.tools}/requests")) == [wanted.name, unwanted.name]

    expect(club.mod.put(f"{club.tools}/members/{wanted.name}"), 204)
    expect(club.mod.delete(f"{club.tools}/requests/{unwanted.name}"), 204)
    assert wanted.read(club.path)["joined"]
    assert users(club.mod.read(f"{club.tools}/requests")) == []
    assert [kind for kind, *_ in notices_of(site, wanted)] == ["membership"]
    assert notices_of(site, unwanted) == []


def test_a_community_that_opens_or_turns_private_is_listed_anew(site):
    club, visitor, host = (
        Club(site, type="private", title="Kept"),
        site.visitor(),
        f"{unique('h')[2:]}.example",
    )
    post = club.mod.submit(club.name, url=f"https://{host}/")
    site.settle()

    def listed():
        return ids(visitor.read(f"/v1/domains/{host}/posts")["posts"])

    assert listed() == []
    changed = expect(club.mod.patch(club.tools, json={"type": "public", "description": "*Hi*"}), 200)
    assert (changed["type"], changed["title"], "<em>" in changed["description_html"]) == (
        "public",
        "Kept",
        True,
    )
    eventually(lambda: listed() == [post["id"]])
    expect(club.mod.patch(club.tools, json={"type": "private"}), 200)
    eventually(lambda: listed() == [])
    assert (
        expect(club.mod.patch(club.tools, json={"hide_scores_hours": 99}), 422)["field"]
        == "hide_scores_hours"
    )
    assert [entry["reason"] for entry in club.log()] == ["type: private", "description, type: public"]


def test_modmail_is_shared_by_the_moderators_and_hides_which_one_answered(site):
    club, junior, member = Club(site), site.member(), site.member()
    expect(club.mod.put(f"{club.tools}/moderators/{junior.name}"), 204)
    sent = {"json": {"subject": "A question", "body": "Why?"}, "headers": {"Idempotency-Key": "k"}}
    first, again = (expect(member.post(f"{club.path}/modmail", **sent), 201) for _ in range(2))
    assert first == again
    path = f"{club.path}/modmail/{first['conversation']['id']}"
    assert [kind for kind, *_ in notices_of(site, club.mod)] == ["modmail"]
    expect(site.member().get(path), 404)
    expect(member.get(f"{club.tools}/modmail"), 403)

    expect(junior.post(path, json={"body": "Because."}), 201)
    assert [text for *_, text in notices_of(site, member)] == ["Because."]
    assert [m["author"] for m in member.read(path)["messages"]] == [member.name, None]
    assert [m["author"] for m in club.mod.read(path)["messages"]] == [member.name, junior.name]

    expect(member.patch(path, json={"is_open": False}), 403)
    expect(club.mod.patch(path, json={"is_open": False}), 204)
    assert users(club.mod.read(f"{club.tools}/modmail")) == []
    expect(member.post(path, json={"body": "Thanks."}), 201)
    assert (
        users(club.mod.read(f"{club.tools}/modmail")) == users(member.read("/v1/me/modmail")) == [member.name]
    )
    assert len(notices_of(site, club.mod)) == 1
