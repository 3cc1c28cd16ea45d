"""Vote checks on a running site."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import eventually


def scores(client, posts):
    return [client.read(f"/v1/things/{post['id']}")["score"] for post in posts]


def vote_together(ring, posts):
    with ThreadPoolExecutor(25) as pool:
        return [reply for post in posts for reply in pool.map(lambda member: member.vote(post), ring)]  # noqa: B023


def on_network(site, count, network):
    members = [site.member() for _ in range(count)]
    for number, member in enumerate(members):
        member.headers["X-Forwarded-For"] = f"{network}.{number + 1}"
    return members


@pytest.mark.timeout(300)
def test_a_ring_counts_for_nothing_an_office_counts_and_admins_can_revise(new_site):
    site = new_site(vote_checks="on")
    author, admin = site.member(), site.admin()
    community = author.community()
    posts = [author.submit(community) for _ in range(5)]
    ring, office = on_network(site, 50, "198.51.100"), on_network(site, 20, "203.0.113")

    chance, expected = random.Random(4), [1] * len(posts)
    for member in office:
        for index in chance.sample(range(len(posts)), chance.randint(1, 3)):
            direction = chance.choice((1, 1, -1))
            member.vote(posts[index], direction)
            expected[index] += direction
    assert vote_together(ring, posts[:4]) == [{"my_vote": 1}] * 200

    site.settle()
    assert scores(author, posts) == expected
    assert author.read("/v1/me")["karma"] == sum(expected) - len(posts)
    # Nothing tells the ring: its later votes are stored, shown as cast, and still count for nothing.
    assert ring[0].vote(posts[4]) == {"my_vote": 1}
    site.settle()
    assert ring[0].read(f"/v1/things/{posts[4]['id']}")["my_vote"] == 1
    assert scores(author, posts) == expected

    suspects = f"/v1/admin/things/{posts[0]['id']}/suspect-votes"
    assert author.get(suspects).status_code == 403
    listed = admin.read(suspects)["items"]
    assert {vote["username"] for vote in listed} == {member.name for member in ring}
    assert not any(vote["counts"] for vote in listed)
    assert (
        admin.put(suspects, json={"usernames": [m.name for m in ring[1:4]], "counts": True}).status_code
        == 204
    )
    assert admin.delete(f"/v1/admin/suspect-voters/{ring[0].name}").status_code == 204
    assert admin.post(f"/v1/admin/things/{posts[0]['id']}/recount").status_code == 204
    site.settle()
    assert scores(author, posts) == [expected[0] + 4, *(score + 1 for score in expected[1:])]
    assert len(admin.read("/v1/admin/suspect-voters")["items"]) == 49


def test_observing_records_verdicts_and_counts_every_vote(new_site):
    site = new_site(vote_checks="observe")
    admin = site.admin()
    community = admin.community()
    posts = [admin.submit(community) for _ in range(4)]
    vote_together(on_network(site, 20, "198.51.100"), posts)
    eventually(lambda: len(admin.read("/v1/admin/suspect-voters")["items"]) == 20)
    site.settle()
    assert scores(admin, posts) == [21] * 4

    cookie = {"Cookie": f"hubbub_session={admin.token}"}
    voter = admin.read("/v1/admin/suspect-voters")["items"][0]["username"]
    assert voter in admin.get("/admin/votes", headers=cookie).text
    page = admin.get("/admin/votes", params={"item": posts[0]["permalink"]}, headers=cookie).headers[
        "location"
    ]
    assert admin.get(page, headers=cookie).text.count(">Counts<") == 20
    assert admin.post(page, data={"action": "void", "username": voter}, headers=cookie).status_code == 303
    site.settle()
    assert scores(admin, posts) == [20, 21, 21, 21]
