import time

import pytest

from tests.support import archives
from tests.support.client import PASSWORD, Client, expect, unique
from tests.support.pages import html, on_site
from tests.support.traces import traces_of


@pytest.fixture(scope="module")
def site(module_site):
    return module_site()


@pytest.fixture(scope="module")
def admin(site):
    return site.admin()


def imported(site, tmp_path, records):
    site.cli("import", archives.write(tmp_path / f"{unique()}.jsonl", records))
    site.settle()


def ticket_for(admin, name):
    return expect(admin.post(f"/v1/admin/imported/{name}/claim-link"), 201)["path"].rpartition("/")[2]


def claim(site, ticket, **fields):
    return site.visitor().post("/v1/claims", json={"ticket": ticket, "password": PASSWORD, **fields})


def test_a_link_hands_over_an_author_once_and_imports_notify_nobody(site, admin, tmp_path):
    name, place, namesake = unique("old"), unique("sub"), site.member()
    post = archives.post("a1", place, author=name, score=40)
    imported(site, tmp_path, [post, archives.comment("a2", post, author=namesake.name, score=7)])
    expect(namesake.post(f"/v1/admin/imported/{name}/claim-link"), 403)
    expect(admin.post(f"/v1/admin/imported/{admin.name}/claim-link"), 409)
    expect(admin.post("/v1/admin/imported/nobody/claim-link"), 404)

    replaced, ticket = ticket_for(admin, name), ticket_for(admin, name.upper())
    expect(claim(site, replaced), 404)
    assert expect(claim(site, ticket, password="short"), 422)["field"] == "password"
    with Client(site.url, name, expect(claim(site, ticket), 201)["token"]) as owner:
        expect(claim(site, ticket), 404)
        html(site.visitor(), f"/claim/{ticket}", 404)
        expect(admin.post(f"/v1/admin/imported/{name}/erasure", json={"reason": "No"}), 409)
        assert owner.read("/v1/me")["karma"] == 40
        recent = archives.comment("a3", post, body=f"u/{namesake.name}", created_utc=int(time.time()) - 60)
        imported(site, tmp_path, [post, recent, archives.comment("a4", post, author=name, score=2)])
        assert owner.read("/v1/me")["karma"] == 42
        assert site.sql("SELECT * FROM notices") == []
        (own,) = archives.posts_of(owner, place)
        expect(owner.patch(f"/v1/things/{own['id']}", json={"body": "Mine now"}), 200)

    ticket, new_name = ticket_for(admin, namesake.name), unique("new")
    expect(claim(site, ticket), 422)
    expect(claim(site, ticket, username=namesake.name), 409)
    expect(claim(site, ticket, username=new_name), 201)
    assert admin.read(f"/v1/users/{new_name}")["karma"] == 7
    assert namesake.read("/v1/me")["karma"] == 0


def test_later_imports_honour_an_erased_author_and_item(site, admin, tmp_path):
    name, place, word = unique("old"), unique("sub"), unique("zq").replace("_", "")
    post, other = archives.post("b1", place), archives.post("b5", place, title=word, selftext=word)
    records = [
        post,
        other,
        archives.post("b2", place, author=name, title=word),
        archives.comment("b3", post, author=name, body=word),
        archives.comment("b4", post, parent="b3"),
    ]
    imported(site, tmp_path, records)
    ticket = ticket_for(admin, name)
    (item,) = (p for p in archives.posts_of(admin, place) if p["title"] == word and p["author"] == "poster")
    expect(admin.post(f"/v1/admin/things/{item['id']}/purge", json={"reason": "Asked"}), 204)
    form = {"name": name, "do": "erase", "reason": "Asked"}
    assert on_site(admin).post("/admin/imported", data=form).status_code == 422
    assert on_site(admin).post("/admin/imported", data=form | {"sure": "on"}).status_code == 303
    expect(claim(site, ticket), 404)
    site.settle()
    assert traces_of(site, word) == set()

    newer = [record | {"retrieved_on": archives.NEW, "score": 9} for record in records]
    imported(site, tmp_path, [*newer, archives.comment("b6", post, author=name, body=word)])
    assert traces_of(site, word) == set()
    expect(admin.get(f"/v1/users/{name}"), 404)
    (left,) = archives.posts_of(admin, place)
    assert archives.shape(admin, left["id"]) == {"b4": ("[deleted]", 1)}
    site.cli("check")
