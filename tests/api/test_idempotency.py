"""A repeated request creates nothing twice."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import unique


@pytest.mark.parametrize("what", ["community", "post", "profile post", "comment"])
def test_repeats_even_concurrent_ones_return_the_first_result(site, what):
    member, text = site.member(), unique()
    name = member.community()["name"]
    path, fixed, field, table = {
        "community": ("/v1/communities", {"type": "private"}, "name", "communities"),
        "post": (f"/v1/communities/{name}/posts", {"kind": "text"}, "title", "posts"),
        "profile post": ("/v1/posts", {"kind": "text"}, "title", "posts"),
        "comment": (f"/v1/posts/{member.submit(name)['id']}/comments", {}, "body", "comments"),
    }[what]

    def send(value):
        return member.post(path, json={**fixed, field: value}, headers={"Idempotency-Key": "key"})

    with ThreadPoolExecutor(12) as threads:
        responses = [*threads.map(send, [text] * 12), send(text)]
    assert {response.status_code for response in responses} == {201}
    assert len({response.json()["created_at"] for response in responses}) == 1
    assert len(site.sql(f"SELECT FROM {table} WHERE {field} = $1", text)) == 1
    other = send(unique())
    assert (other.status_code, other.json()["field"]) == (422, "Idempotency-Key")


def test_a_repeat_shows_the_vote_as_it_is_by_then(site):
    member = site.member()
    path = f"/v1/posts/{member.submit(member.community()['name'])['id']}/comments"
    plain = member.post(path, json={"body": "No key"}).json()
    first = member.post(path, json={"body": "Hello"}, headers={"Idempotency-Key": "key"}).json()
    member.put(f"/v1/things/{first['id']}/vote", json={"direction": 0})
    repeat = member.post(path, json={"body": "Hello"}, headers={"idempotency-key": "key"}).json()
    assert repeat["id"] == first["id"]
    assert [each["my_vote"] for each in (plain, first, repeat)] == [1, 1, 0]


def test_a_key_is_one_accounts_is_not_spent_by_a_refusal_and_replays_through_the_gate(site):
    owner, member = site.member(), site.member()
    name = owner.community(type="restricted")["name"]

    def send(client, key="key"):
        post = {"kind": "text", "title": "Hello"}
        return client.post(f"/v1/communities/{name}/posts", json=post, headers={"Idempotency-Key": key})

    assert send(member).status_code == 403
    owner.put(f"/v1/mod/communities/{name}/members/{member.name}")
    mine = send(member).json()
    assert send(owner).json()["id"] != mine["id"]
    member.delete(f"/v1/things/{mine['id']}")
    assert send(member).status_code == 404
    assert "255" in send(member, "k" * 256).json()["detail"]
