"""Limits, and input that is wrong in every way: each gets a clear refusal, and none a 500."""

import json
import random
import struct

import pytest

from hubbub.core import cursors
from tests.support import PASSWORD, unique


@pytest.fixture(scope="module")
def made(site):
    member = site.member()
    name = member.community()["name"]
    post = member.submit(name)
    return member, name, post["id"], member.comment(post)["id"]


def refusal(response, status=422):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    problem = response.json()
    assert problem["status"] == status
    return problem.get("field"), problem["detail"]


def test_text_is_taken_up_to_its_limit_in_characters(made):
    member, name, post, comment = made
    for method, path, fixed, field, most in [
        ("POST", f"/v1/communities/{name}/posts", {"kind": "text"}, "title", 300),
        ("POST", f"/v1/communities/{name}/posts", {"kind": "text", "title": "A"}, "body", 40_000),
        ("POST", f"/v1/posts/{post}/comments", {}, "body", 10_000),
        ("PATCH", f"/v1/things/{post}", {}, "body", 40_000),
        ("PATCH", f"/v1/things/{comment}", {}, "body", 10_000),
    ]:
        assert member.request(method, path, json={**fixed, field: "🦉" * most}).json()[field] == "🦉" * most
        named, detail = refusal(member.request(method, path, json={**fixed, field: "a" * (most + 1)}))
        assert named == field and f"{most:,}" in detail
    assert refusal(member.post("/v1/posts", json={"kind": "text", "title": " \n"}))[0] == "title"
    assert refusal(member.post(f"/v1/posts/{post}/comments", json={"body": " \r\n"}))[0] == "body"
    assert "1 MB" in refusal(member.post("/v1/posts", json={"kind": "text", "title": "a" * 10**6}), 413)[1]


def test_names_and_passwords(site, made):
    member, visitor = made[0], site.visitor()

    def sign_up(name, password=PASSWORD):
        return visitor.post("/v1/accounts", json={"username": name, "password": password})

    longest = unique("A-").ljust(20, "x")
    assert [sign_up(longest, "p" * 1024).status_code, sign_up("x-9", "p" * 8).status_code] == [201, 201]
    assert refusal(sign_up(longest.swapcase()), 409)[0] == "username"
    assert visitor.read(f"/v1/users/{longest.swapcase()}")["username"] == longest
    assert {refusal(sign_up(name))[0] for name in ("ab", "a" * 21, "a b c", "émile", "a\nbc")} == {"username"}
    assert {refusal(sign_up(unique(), "p" * length))[0] for length in (7, 1025)} == {"password"}
    longest = member.community(unique("C").ljust(21, "x"))["name"]
    assert visitor.read(f"/v1/communities/{longest.swapcase()}")["name"] == longest
    assert refusal(member.post("/v1/communities", json={"name": longest.swapcase()}), 409)[0] == "name"
    for name in ("ab", "a" * 22, "a-b", "all"):
        assert refusal(member.post("/v1/communities", json={"name": name}))[0] == "name"


def test_a_wrong_field_is_named(made):
    member, _, post, comment = made
    thread = f"/v1/posts/{post}/comments"
    for path, field, good, bad in [
        ("/v1/feed/all", "limit", 100, 101),
        ("/v1/feed/all", "limit", 1, 0),
        ("/v1/feed/all", "sort", "rising", "best"),
        ("/v1/feed/all", "t", "year", "decade"),
        (thread, "limit", 500, 501),
        (thread, "depth", 100, 101),
        (f"{thread}/more", "children", ",".join([comment] * 100), ",".join([comment] * 101)),
    ]:
        member.read(path, **{field: good})
        assert refusal(member.get(path, params={field: bad}))[0] == field
    for direction in (2, "up", 0.5, None, True):
        assert refusal(member.put(f"/v1/things/{post}/vote", json={"direction": direction}))[0] == "direction"
    assert refusal(member.post("/v1/posts", json={"kind": "text"}))[0] == "title"
    assert refusal(member.post("/v1/posts", json={"kind": "poll", "title": "A"}))[0] == "kind"
    assert refusal(member.post("/v1/posts", json={"kind": "link", "title": "A"}))[0] == "url"
    refusal(member.get("/v1/nothing"), 404)
    refusal(member.put("/v1/feed/all"), 405)


def test_script_is_refused_or_stays_text(made):
    member, name, post, _ = made
    for url in (
        "javascript:alert(1)",
        " JaVa\tScript:alert(1)",
        "data:text/html,x",
        "javascript://a.b/%0Aalert(1)",
    ):
        assert refusal(member.post("/v1/posts", json={"kind": "link", "title": "A", "url": url}))[0] == "url"
    markup = """<script>alert("1")</script> <img src=x onerror='alert(1)'> [a](javascript:alert(1))"""
    assert member.submit(name, markup)["title"] == markup
    html = member.comment(post, markup)["body_html"]
    assert "&lt;script&gt;" in html and not any(live in html for live in ("<script", "<img", 'href="java'))


# As JSON source, since some of them are nothing that Python's encoder would write.
ODD_VALUES = [
    *map(
        json.dumps,
        ["\0", "a\0b", "\ud800", "", "\u202e\U0010ffff", "http://[", "http://a:99999/", [], {}, None],
    ),
    *map(
        json.dumps, ["http://\u00ad/", "http://xn--/", "http://a／b/", "c_" + "z" * 13, 2**63, -(2**63) - 1]
    ),
    "9" * 5000,
    "1e999",
    "NaN",
    "[" * 5000 + "]" * 5000,
]
ODD_TEXT = [
    "%00",
    "%ed%a0%80",
    "%ff",
    "%0d%0a",
    "%25",
    "9" * 5000,
    "-1",
    "1e3",
    "%7D:%7B",
    "p_1y2p0ij32e8e7",
    "c_1",
]


def test_odd_bodies_never_give_a_500(made):
    member, name, post, comment = made
    account = {"username": unique(), "password": "short"}
    for method, path, good in [
        ("POST", "/v1/accounts", account),
        ("POST", "/v1/sessions", account),
        ("POST", "/v1/communities", {"name": name, "title": "A", "description": "A", "type": "public"}),
        ("POST", "/v1/posts", {"kind": "link", "title": "A", "url": "a.example", "body": "A"}),
        ("POST", f"/v1/posts/{post}/comments", {"body": "A", "parent_id": comment}),
        ("PATCH", f"/v1/things/{comment}", {"body": "A"}),
        ("PUT", f"/v1/things/{post}/vote", {"direction": 1}),
        ("POST", f"/v1/mod/things/{post}/approve", {"reason": "A"}),
    ]:
        bodies = [b"", b"{", b"\xff\xfe", json.dumps(good).encode("utf-16"), *map(str.encode, ODD_VALUES)]
        for field in (*good, "unknown"):
            template = json.dumps({**good, field: "?"}).encode()
            bodies += [template.replace(b'"?"', odd) for odd in (b'"\xff"', *map(str.encode, ODD_VALUES))]
        for body in bodies:
            response = member.request(
                method, path, content=body, headers={"Content-Type": "application/json"}
            )
            assert response.status_code < 500, (path, body[:100])


def test_odd_addresses_headers_and_cursors_never_give_a_500(site, made):
    member, name, post, comment = made
    thread, chance = f"/v1/posts/{post}/comments", random.Random(1)
    paths = [
        "/v1/users/?",
        "/v1/users/?/posts",
        "/v1/communities/?/posts",
        "/v1/domains/?/posts",
        "/v1/things/?",
    ]
    asked = [path.replace("?", odd) for path in paths for odd in ODD_TEXT]
    lists = ["/v1/feed/all", "/v1/feed/home", "/v1/communities", f"/v1/mod/communities/{name}/log"]
    for path, fields in {
        **dict.fromkeys(lists, ("limit", "after", "q")),
        thread: ("limit", "depth", "root", "context", "sort"),
        f"{thread}/more": ("children", "after"),
    }.items():
        asked += [f"{path}?{field}={odd}" for field in fields for odd in ODD_TEXT]
    numbers = {"B": [0, 1, 255], "H": [0, 65535], "Q": [0, 2**64 - 1], "q": [0, 1, -1, 2**63 - 1, -(2**63)]}
    numbers["d"] = [0.0, float("inf"), float("-inf"), float("nan")]
    for path, kind, layout in [
        ("/v1/feed/all?sort=new&", b"L", "Bdq"),
        ("/v1/feed/home?", b"S", "QHqH"),
        ("/v1/feed/home?", b"F", "qq"),
        (f"{thread}/more?", b"T", "qdq"),
        (f"{thread}/more?children={comment}&", b"H", "qdqqqqq"),
    ]:
        for _ in range(30):
            packed = struct.pack(">" + layout, *(chance.choice(numbers[code]) for code in layout))
            asked.append(f"{path}after={cursors.encode(kind + packed)}")
    for path in asked:
        assert member.get(path).status_code < 500, path[:100]
    for value in (b"Bearer", b"Bearer \xff", b"Basic abc", b"Bearer " + b"z" * 13 + b".a"):
        assert site.visitor().get("/v1/feed/all", headers={"Authorization": value}).status_code == 401
    response = member.post(thread, json={"body": "A"}, headers={"Idempotency-Key": b"\x85\xff"})
    assert response.status_code < 500
