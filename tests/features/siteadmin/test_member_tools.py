"""Links that an admin hands out, and removing a member's avatar."""

import pytest

from tests.support import PASSWORD, media, unique
from tests.support.client import expect
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def chief(site):
    return site.admin()


@pytest.mark.parametrize("ending", ["demoted", "left"])
def test_an_admins_links_end_with_their_office(site, chief, ending):
    admin, visitor, author = site.member(), site.visitor(), site.member(unique("old"))
    site.sql("UPDATE accounts SET state = 'imported', version = version + 1 WHERE name = $1", author.name)
    expect(chief.put(f"/v1/admin/members/{admin.name}/admin"), 204)

    def link(issuer, path):
        return expect(issuer.post(path), 201)["path"].rpartition("/")[2]

    def reset(ticket):
        return visitor.post(
            "/v1/password-resets/finish", json={"ticket": ticket, "new_password": "a new one!"}
        )

    theirs = link(admin, f"/v1/admin/members/{chief.name}/reset-link")
    claim = link(admin, f"/v1/admin/imported/{author.name}/claim-link")
    others = link(chief, f"/v1/admin/members/{site.member().name}/reset-link")
    assert visitor.get(f"/claim/{claim}").status_code == 200
    if ending == "demoted":
        expect(chief.delete(f"/v1/admin/members/{admin.name}/admin"), 204)
    else:
        expect(admin.post("/v1/me/deletion", json={"password": PASSWORD, "with_content": False}), 204)
    expect(reset(theirs), 404)
    assert visitor.get(f"/claim/{claim}").status_code == 404
    expect(reset(others), 204)


def test_an_admin_removes_an_avatar(site, chief):
    member, visitor = site.member(), site.visitor()
    picture = media.upload(member)
    assert member.put("/v1/me/avatar", json={"media_id": picture}).is_success
    address = visitor.read(f"/v1/users/{member.name}")["avatar_url"]
    assert visitor.get(address).status_code == 200
    expect(chief.delete(f"/v1/admin/members/{member.name}/avatar"), 204)
    assert visitor.read(f"/v1/users/{member.name}")["avatar_url"] is None
    eventually(lambda: visitor.get(address).status_code == 404)
    assert ("remove_avatar", member.name) in [
        (line["action"], line["user"]) for line in chief.read("/v1/admin/log")["items"]
    ]
