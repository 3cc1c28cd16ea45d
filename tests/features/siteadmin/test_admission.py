"""Sign-up modes, invites, approval, members, settings and the admin log."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from hubbub.runtime.discovery import declared_in_modules
from tests.support import PASSWORD, Client, eventually, unique
from tests.support.client import expect
from tests.support.pages import html, on_site


@pytest.fixture(scope="module")
def own(module_site):
    site = module_site()
    return site, site.admin()


@pytest.fixture
def site(own):
    configure(own[1], signup="open", signups_paused=False, hold_new_accounts=False, launch_hours=0)
    return own[0]


@pytest.fixture
def admin(own):
    return own[1]


def configure(admin, **changes):
    return expect(admin.patch("/v1/admin/site", json=changes), 200)


def attempt(site, name=None, **more):
    return site.visitor().post(
        "/v1/accounts", json={"username": name or unique(), "password": PASSWORD, **more}
    )


def sign_up(site, **more):
    name = unique()
    return Client(site.url, name, expect(attempt(site, name, **more), 201)["token"])


def invite(admin, **fields):
    return expect(admin.post("/v1/admin/invites", json=fields), 201)["code"]


def test_every_admin_route_refuses_members_and_visitors(site):
    member, visitor = site.member(), site.visitor()
    # Good enough for every handler that reads its body before it checks who asks.
    bodies = {
        "approvals": {"usernames": [], "approved": True},
        "pages": {"body": ""},
        "sweeps": {"selection": {}},
    }
    ours = ("hubbub.api.administration", "hubbub.api.cleanup", "hubbub.site.admin.")
    handlers = [h for package in ("api", "site") for h in declared_in_modules(f"hubbub.{package}", "ROUTES")]
    routes = [
        (method, re.sub(r"\{\w+:str}", "p_1", path))
        for handler in handlers
        if handler.fn.__module__.startswith(ours)
        for path in handler.paths
        for method in handler.http_methods
        if "/admin" in path
    ]
    assert len(routes) > 50
    for method, path in routes:
        if path.startswith("/v1/"):
            body = {} if path.endswith("preview") else bodies.get(path.split("/")[3], {})
            found = [client.request(method, path, json=body).status_code for client in (member, visitor)]
            assert found == [403, 401], (method, path)
        else:
            found = [on_site(client).request(method, path).status_code for client in (member, visitor)]
            assert found == [403, 303], (method, path)


@pytest.mark.parametrize(
    ("changes", "plain", "invited"),
    [
        ({"signup": "open"}, "active", "active"),
        ({"signup": "approval"}, "pending", "active"),
        ({"signup": "invite"}, 403, "active"),
        ({"signup": "closed"}, 403, 403),
        ({"signups_paused": True}, 403, 403),
    ],
)
def test_who_gets_in(site, admin, changes, plain, invited):
    configure(admin, **changes)

    def outcome(**more):
        name = unique()
        response = attempt(site, name, **more)
        return admin.read(f"/v1/users/{name}")["state"] if response.is_success else response.status_code

    assert (outcome(), outcome(invite=invite(admin))) == (plain, invited)


def test_an_invite_admits_no_more_than_its_number_and_ends(site, admin):
    configure(admin, signup="invite")
    code, revoked, expired = invite(admin, max_uses=3), invite(admin), invite(admin)
    expect(attempt(site, admin.name, invite=code), 409)
    with ThreadPoolExecutor() as pool:
        statuses = sorted(pool.map(lambda _: attempt(site, invite=f" {code.upper()} ").status_code, range(6)))
    assert statuses == [201] * 3 + [422] * 3
    expect(admin.delete(f"/v1/admin/invites/{revoked}"), 204)
    site.sql("UPDATE invites SET expires_at = now() WHERE code = $1", expired)
    for typed, cause in ((code, "used up"), (revoked, "revoked"), (expired, "expired"), ("x\0", "No invite")):
        assert cause in expect(attempt(site, invite=typed), 422)["detail"]


def test_accounts_are_approved_and_declined_in_bulk(site, admin):
    configure(admin, signup="approval")
    welcome, also, unwelcome = (sign_up(site, application="Let me in") for _ in range(3))
    expect(welcome.post("/v1/communities", json={"name": unique()}), 403)
    waiting = admin.read("/v1/admin/members", group="pending")["items"]
    assert (waiting[0]["username"], waiting[0]["application"]) == (unwelcome.name, "Let me in")
    for names, approved, count in (
        ([welcome.name, also.name], True, 2),
        ([unwelcome.name, also.name], False, 1),
    ):
        verdict = {"usernames": names, "approved": approved}
        assert expect(admin.post("/v1/admin/approvals", json=verdict), 200) == {"count": count}
    welcome.community()
    also.community()
    expect(unwelcome.get("/v1/me"), 401)
    expect(attempt(site, unwelcome.name), 201)


def test_promoting_and_suspending_take_effect_at_once_and_are_logged(site, admin):
    member = site.member()
    at = f"/v1/admin/members/{member.name}"
    assert [m["username"] for m in admin.read("/v1/admin/members", q=member.name[:-1].upper())["items"]] == [
        member.name
    ]
    expect(admin.put(f"{at}/admin"), 204)
    member.read("/v1/admin/overview")
    assert len(admin.read("/v1/admin/members", group="admins")["items"]) == 2
    expect(admin.put(f"{at}/suspension", json={}), 403)
    expect(member.delete(f"{at}/admin"), 403)
    expect(admin.delete(f"{at}/admin"), 204)
    expect(admin.put(f"{at}/suspension", json={"reason": "Rude"}), 204)
    expect(member.post("/v1/communities", json={"name": unique()}), 403)
    expect(admin.put(f"{at}/admin"), 403)
    expect(admin.delete(f"{at}/suspension"), 204)
    member.community()
    logged = [
        (e["admin"], e["action"], e["reason"])
        for e in admin.read("/v1/admin/log")["items"]
        if e["user"] == member.name
    ]
    assert logged == [
        (admin.name, "reinstate", ""),
        (admin.name, "suspend", "Rude"),
        (admin.name, "demote", ""),
        (admin.name, "promote", ""),
    ]


def test_long_lists_are_paged_without_gaps(site, admin):
    made = {invite(admin) for _ in range(55)}
    first = admin.read("/v1/admin/invites")
    codes = [
        i["code"] for i in first["items"] + admin.read("/v1/admin/invites", after=first["after"])["items"]
    ]
    assert len(codes) == len(set(codes))
    assert made <= set(codes)


def test_a_closed_community_is_hidden_from_all_but_admins_until_reopened(site, admin):
    owner = site.member()
    name = owner.community()["name"]
    post = f"/v1/posts/{owner.submit(name)['id']}"
    expect(admin.put(f"/v1/admin/communities/{name}/closure", json={"reason": "Scams"}), 204)
    expect(owner.post(f"/v1/communities/{name}/posts", json={"kind": "text", "title": "Hi"}), 404)
    eventually(lambda: owner.get(post).status_code == 404)
    admin.read(post)
    expect(admin.delete(f"/v1/admin/communities/{name}/closure"), 204)
    eventually(lambda: owner.get(post).status_code == 200)


def test_new_accounts_are_held_unless_invited_during_a_launch(site, admin):
    community, code = admin.community(), invite(admin)
    stranger, guest = site.member(), sign_up(site, invite=code)

    def states():
        posts = [member.submit(community) for member in (stranger, guest)]
        site.settle()
        return [admin.read(f"/v1/posts/{post['id']}")["state"] for post in posts]

    configure(admin, hold_new_accounts=True)
    assert states() == ["held", "held"]
    assert configure(admin, launch_hours=2)["launch_until"]
    assert states() == ["held", "visible"]


def test_settings_are_checked_and_pages_hold_only_safe_markup(site, admin):
    for bad in ({"name": " "}, {"name": "x" * 101}, {"launch_hours": -1}, {"signup": "maybe"}, {"nmae": "x"}):
        assert admin.patch("/v1/admin/site", json=bad).status_code in (400, 422), bad
    assert on_site(admin).post("/admin/settings", data={"signup": "maybe"}).status_code == 422
    usual = admin.read("/v1/site/pages/terms")["body"]
    expect(admin.put("/v1/admin/pages/terms", json={"body": "*Be* <script>kind</script>"}), 204)
    assert "<em>Be</em> &lt;script&gt;kind" in html(site.visitor(), "/about/terms")
    expect(admin.put("/v1/admin/pages/terms", json={"body": " "}), 204)
    assert admin.read("/v1/site/pages/terms")["body"] == usual
    expect(admin.put("/v1/admin/pages/other", json={"body": "x"}), 404)


def test_floods_of_sign_ups_guesses_and_requests_are_limited(new_site):
    site = new_site(worker=False, rate_limits=True)
    visitor = site.visitor()

    def accepted(path, form):
        statuses = [visitor.post(path, data=form()).status_code for _ in range(33)]
        assert statuses[-1] == 429, path
        return statuses.index(429)

    assert accepted("/signup", lambda: {"username": unique(), "password": PASSWORD}) == 30
    expect(attempt(site), 429)
    assert accepted("/login", lambda: {"username": "someone", "password": "a guess"}) == 10
    assert accepted("/takedown", lambda: {"link": "/", "explanation": "Mine"}) == 6
    expect(visitor.post("/v1/takedown-requests", json={"link": "/", "explanation": "Mine"}), 429)
