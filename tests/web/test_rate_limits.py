"""Rate limits, with a site's default settings."""

import pytest

from hubbub.features.access import limits
from tests.support import PASSWORD, eventually, unique


@pytest.fixture(scope="module")
def limited(module_site):
    site = module_site(rate_limits=True)
    site.second_url = site.start_web()
    return site


def guess(client, name, address):
    return client.post(
        "/v1/sessions",
        json={"username": name, "password": "not the password"},
        headers={"X-Forwarded-For": address},
    )


def allowed_before_refusal(attempt, most=200):
    for count in range(most):
        response = attempt(count)
        if response.status_code == 429:
            assert int(response.headers["retry-after"]) > 0
            assert "Too many" in response.json()["detail"]
            return count
    raise AssertionError("never refused")


def test_guessing_is_limited_across_processes_and_leaves_the_owner_alone(limited):
    name = limited.member().name
    clients = [limited.visitor(), limited.visitor().through(limited.second_url)]
    assert (
        allowed_before_refusal(
            lambda n: guess(clients[n % 2], name.swapcase() if n % 3 else name, "192.0.2.1")
        )
        == 10
    )
    right = {"username": name, "password": PASSWORD}
    assert (
        clients[0].post("/v1/sessions", json=right, headers={"X-Forwarded-For": "192.0.2.2"}).status_code
        == 201
    )


def test_only_the_hop_that_a_trusted_proxy_names_counts(limited):
    name, visitor = unique(), limited.visitor()
    assert allowed_before_refusal(lambda n: guess(visitor, name, f"198.51.100.{n}, 192.0.2.3")) == 10
    assert allowed_before_refusal(lambda n: guess(visitor, name, f"2001:db8::{n + 1}")) == 10
    assert not [key for key in limited.valkey("KEYS", "*") if b"192.0.2" in key or name.encode() in key]


def test_a_forwarding_header_from_anyone_else_is_ignored_and_valkey_is_not_needed(new_site):
    site = new_site(rate_limits=True, trusted_proxies="192.0.2.0/24", worker=False)
    site.stop_valkey()
    visitor = site.visitor()
    assert allowed_before_refusal(lambda n: guess(visitor, "someone", f"198.51.100.{n}")) == 10
    site.start_valkey()


def test_a_flood_of_sign_ups_from_one_address_is_stopped(limited):
    visitor = limited.visitor()
    visitor.headers["X-Forwarded-For"] = "192.0.2.4"

    def sign_up(_):
        return visitor.post("/v1/accounts", json={"username": unique(), "password": PASSWORD})

    assert allowed_before_refusal(sign_up) == 30


def test_a_newcomer_can_try_everything_but_not_flood(limited):
    member = limited.member()
    community = member.community()
    posts = [member.submit(community) for _ in range(10)]
    for post in posts * 3:
        member.vote(member.comment(post), -1)

    def new_post(_):
        return member.post(
            f"/v1/communities/{community['name']}/posts", json={"kind": "text", "title": "More"}
        )

    assert allowed_before_refusal(new_post) == 10

    def vote(n):
        return member.put(f"/v1/things/{posts[0]['id']}/vote", json={"direction": n % 2})

    assert allowed_before_refusal(vote, 1000) > 50


def test_reads_are_limited_by_what_all_processes_saw_without_a_call_each(limited):
    def script_calls():
        return limited.valkey("INFO", "commandstats").get("cmdstat_evalsha", {}).get("calls", 0)

    visitor = limited.visitor()
    visitor.headers["X-Forwarded-For"] = "192.0.2.5"
    known, calls = set(limited.valkey("KEYS", "*:limit:*")), script_calls()
    assert {visitor.get("/v1/feed/all").status_code for _ in range(300)} == {200}
    assert script_calls() - calls < 100

    def refused_once_others_have_spent_it():
        for key in set(limited.valkey("KEYS", "*:limit:*")) - known:
            limited.valkey("HSET", key, "level", -limits.ADDRESS_READS.burst)
        return visitor.get("/v1/feed/all").status_code == 429

    eventually(refused_once_others_have_spent_it)
