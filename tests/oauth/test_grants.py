"""Registering apps, and each way in which they get and lose tokens."""

import base64
import hashlib
from concurrent.futures import ThreadPoolExecutor

import httpx
import pyotp
import pytest

from hubbub.features.apps import registry, tokens
from tests.support import PASSWORD, oauth
from tests.support.client import expect


@pytest.fixture(scope="module")
def owner(site):
    return site.member()


@pytest.fixture(scope="module")
def app(owner):
    return oauth.register(owner, "web")


def refresh(site, app, issued, **form):
    return oauth.call(
        site, app, grant_type="refresh_token", refresh_token=issued["refresh_token"], **form
    ).json()


def is_stored(site, token):
    query = "SELECT FROM sessions WHERE account_id = $1 AND token_hash = $2"
    return bool(site.sql(query, *tokens.access_of(token).credential))


def granted(site, app, member, **changes):
    return oauth.trade(site, app, oauth.code_for(site, app, member, **changes))


def test_an_app_is_registered_listed_and_deleted_by_its_owner_alone(site):
    member, other = site.member(), site.member()
    app = oauth.register(member, name="  Tide \n bot ", redirect_uri=None)
    (listed,) = member.read("/v1/me/apps")["items"]
    assert listed == {key: value for key, value in app.items() if key != "client_secret"}
    assert listed["name"] == "Tide bot"
    assert app["client_secret"] not in str([tuple(row) for row in site.sql("SELECT apps::text FROM apps")])
    assert other.read("/v1/me/apps")["items"] == []
    expect(other.delete(f"/v1/me/apps/{app['client_id']}"), 404)
    token = oauth.password_grant(site, app, member).json()["access_token"]
    assert is_stored(site, token)
    expect(member.delete(f"/v1/me/apps/{app['client_id']}"), 204)
    assert not is_stored(site, token)
    assert oauth.password_grant(site, app, member).status_code == 401


@pytest.mark.parametrize(
    "address",
    [
        "",
        "javascript:alert(1)",
        "/back",
        "https://a.example/#x",
        "https://a.example@b.example/",
        "http://[1]/",
        "https://é.example/",
        "https://a.example/a b",
    ],
)
def test_a_web_app_needs_a_plain_redirect_address(owner, address):
    answer = owner.post("/v1/me/apps", json={"name": "App", "type": "web", "redirect_uri": address})
    assert expect(answer, 422)["field"] == "redirect_uri"


def test_an_account_has_only_so_many_apps(site):
    member = site.member()
    for _ in range(registry.MAX_APPS):
        oauth.register(member)
    assert (
        "at most" in expect(member.post("/v1/me/apps", json={"name": "A", "type": "script"}), 409)["detail"]
    )


def test_the_password_grant_is_for_a_scripts_owner(site, owner, app):
    script = oauth.register(owner)
    answer = oauth.password_grant(site, script, owner)
    assert answer.headers["cache-control"] == "no-store"
    assert answer.json() | {"access_token": ""} == {
        "access_token": "",
        "token_type": "bearer",
        "expires_in": 3600,
        "scope": "*",
    }
    assert oauth.password_grant(site, script, owner, "wrong").json()["error"] == "invalid_grant"
    assert oauth.password_grant(site, script, site.member()).json()["error"] == "invalid_grant"
    assert oauth.password_grant(site, app, owner).json()["error"] == "unauthorized_client"
    assert oauth.password_grant(site, script, owner, scope="read,vote").json()["scope"] == "read vote"
    assert oauth.password_grant(site, script, owner, scope="root").json()["error"] == "invalid_scope"
    assert oauth.password_grant(site, script | {"client_secret": "x"}, owner).status_code == 401


def test_the_password_grant_needs_the_second_factor(site):
    member = site.member()
    app = oauth.register(member)
    secret = expect(member.post("/v1/me/two-factor", json={"password": PASSWORD}), 201)["secret"]
    confirmed = member.post("/v1/me/two-factor/confirm", json={"code": pyotp.TOTP(secret).now()})
    code = expect(confirmed, 200)["recovery_codes"][0]
    for typed in (PASSWORD, f"{PASSWORD}:", f"{PASSWORD}:000000", f"wrong:{code}"):
        assert oauth.password_grant(site, app, member, typed).json()["error"] == "invalid_grant"
    assert "access_token" in oauth.password_grant(site, app, member, f"{PASSWORD}:{code}").json()
    assert "error" in oauth.password_grant(site, app, member, f"{PASSWORD}:{code}").json()


def test_the_password_grant_shares_the_login_limit(new_site):
    site = new_site(worker=False, rate_limits=True)
    member = site.member()
    app = oauth.register(member)
    statuses = [oauth.password_grant(site, app, member, "wrong").status_code for _ in range(12)]
    assert statuses[0] == 200
    assert statuses[-1] == oauth.password_grant(site, app, member).status_code == 429
    expect(site.visitor().post("/v1/sessions", json={"username": member.name, "password": PASSWORD}), 429)


@pytest.mark.parametrize("state", ["suspended", "pending"])
def test_only_active_accounts_get_tokens(site, app, state):
    member, guest = site.member(), site.member()
    script = oauth.register(member)
    theirs, guests = granted(site, app, member), granted(site, script, guest)
    site.sql("UPDATE accounts SET state = $2, version = version + 1 WHERE name = $1", member.name, state)
    assert oauth.password_grant(site, script, member).json()["error"] == "invalid_grant"
    assert oauth.call(site, script, grant_type="client_credentials").json()["error"] == "invalid_grant"
    assert refresh(site, app, theirs)["error"] == refresh(site, script, guests)["error"] == "invalid_grant"
    assert oauth.consent(site, app, member).status_code == 403


def test_a_code_works_once_and_its_second_use_ends_the_grant(site, app):
    code = oauth.code_for(site, app, site.member())
    issued = oauth.trade(site, app, code)
    assert issued["scope"] == "identity read"
    assert oauth.trade(site, app, code)["error"] == refresh(site, app, issued)["error"] == "invalid_grant"
    assert not is_stored(site, issued["access_token"])


def test_of_concurrent_trades_one_succeeds(site, app, owner):
    code = oauth.code_for(site, app, owner)
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: oauth.trade(site, app, code), range(4)))
    assert sum("access_token" in answer for answer in answers) == 1


def test_a_code_is_bound_to_its_app_its_address_and_its_time(site, app, owner):
    member = site.member()
    code = oauth.code_for(site, app, member, duration="temporary")
    assert oauth.trade(site, oauth.register(owner, "web"), code)["error"] == "invalid_grant"
    assert oauth.trade(site, app, code, redirect_uri=f"{oauth.REDIRECT}/x")["error"] == "invalid_request"
    assert refresh(site, app, {"refresh_token": code})["error"] == "invalid_grant"
    issued = oauth.trade(site, app, code)
    assert "refresh_token" not in issued
    assert oauth.trade(site, app, issued["access_token"])["error"] == "invalid_grant"
    late = oauth.code_for(site, app, member)
    site.sql(
        "UPDATE sessions SET expires_at = now() WHERE account_id = $1 AND app_id > 0",
        int(late.split(".")[0], 36),
    )
    assert oauth.trade(site, app, late)["error"] == "invalid_grant"
    assert member.read("/v1/me/allowed-apps")["items"] == []


def test_a_code_with_a_challenge_needs_its_verifier(site, app, owner):
    verifier = "v" * 43
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
    code = oauth.code_for(site, app, owner, code_challenge=challenge, code_challenge_method="S256")
    for wrong in ("", "w" * 43, "é"):
        assert "error" in oauth.trade(site, app, code, code_verifier=wrong)
    assert "access_token" in oauth.trade(site, app, code, code_verifier=verifier)
    assert "error" in oauth.trade(site, app, oauth.code_for(site, app, owner), code_verifier=verifier)


@pytest.mark.parametrize(
    "changes",
    [
        {"redirect_uri": f"{oauth.REDIRECT}/x"},
        {"redirect_uri": "http://127.0.0.1:9/"},
        {"scope": "root"},
        {"scope": ""},
        {"state": ""},
        {"state": ["a", "b"]},
        {"duration": "long"},
        {"response_type": "token"},
        {"response_type": "none"},
        {"code_challenge": "\u00e9"},
    ],
    ids=str,
)
def test_a_faulty_consent_link_leads_nowhere(site, app, owner, changes):
    for method in ("GET", "POST"):
        answer = oauth.consent(site, app, owner, method, **changes)
        assert answer.status_code == 400
        assert "faulty link" in answer.text


def test_consent_cannot_be_framed_or_sent_by_another_site(site, app, owner):
    page = oauth.consent(site, app, owner, "GET")
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert oauth.consent(site, app, owner, headers={"sec-fetch-site": "cross-site"}).status_code == 403
    declined = oauth.consent(site, app, owner, allow="", state="a b&c=é").headers["location"]
    assert declined.startswith(f"{oauth.REDIRECT}?")
    assert oauth.answer_in(declined) == {"error": "access_denied", "state": "a b&c=é"}


def test_a_refresh_can_narrow_but_never_widen(site, app, owner):
    issued = granted(site, app, owner)
    assert refresh(site, app, issued, scope="read")["scope"] == "read"
    assert refresh(site, app, issued, scopes="vote")["scope"] == "identity read"
    for wider in ("read vote", "*"):
        assert refresh(site, app, issued, scope=wider)["error"] == "invalid_scope"
    assert refresh(site, app, granted(site, app, owner, scope="*"), scope="vote")["scope"] == "vote"


def test_revoking_a_refresh_token_ends_its_access_tokens_and_no_others(site, app, owner):
    first, second = granted(site, app, owner), granted(site, app, owner)
    expect(oauth.call(site, oauth.register(owner), "revoke_token", token=first["refresh_token"]), 200)
    expect(oauth.call(site, app, "revoke_token", token=first["access_token"]), 200)
    assert not is_stored(site, first["access_token"])
    renewed = refresh(site, app, first)["access_token"]
    expect(oauth.call(site, app, "revoke_token", token=first["refresh_token"]), 200)
    assert not is_stored(site, renewed)
    assert refresh(site, app, first)["error"] == "invalid_grant"
    assert is_stored(site, second["access_token"])


ENDINGS = {
    "revoked": lambda member, app: member.delete(f"/v1/me/allowed-apps/{app['client_id']}"),
    "logged out elsewhere": lambda member, app: member.delete("/v1/sessions/others"),
    "password changed": lambda member, app: member.put(
        "/v1/me/password", json={"password": PASSWORD, "new_password": "another good one"}
    ),
    "account deleted": lambda member, app: leave(member),
}


def leave(member):
    return member.post("/v1/me/deletion", json={"password": PASSWORD, "with_content": False})


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_member_ends_what_they_allowed(site, app, ending):
    member = site.member()
    issued, code = granted(site, app, member), oauth.code_for(site, app, member)
    (allowed,) = member.read("/v1/me/allowed-apps")["items"]
    assert allowed["scopes"] == ["identity", "read"]
    assert len(member.read("/v1/sessions")["items"]) == 1
    assert ENDINGS[ending](member, app).is_success
    assert not is_stored(site, issued["access_token"])
    assert refresh(site, app, issued)["error"] == oauth.trade(site, app, code)["error"] == "invalid_grant"


def test_apps_go_with_their_owner(site):
    owner, member = site.member(), site.member()
    app = oauth.register(owner, "web")
    issued = granted(site, app, member)
    assert leave(owner).is_success
    assert not is_stored(site, issued["access_token"])
    assert refresh(site, app, issued)["error"] == "invalid_client"


def test_nothing_that_an_app_holds_is_a_login(site, app):
    member = site.member()
    issued = granted(site, app, member, scope="*")
    for token in (issued["access_token"], issued["refresh_token"], oauth.code_for(site, app, member)):
        for path in ("/v1/me", "/v1/me/apps", "/v1/feed/all"):
            expect(site.visitor().get(path, headers={"authorization": f"Bearer {token}"}), 401)
        page = site.visitor().get("/settings/apps", headers={"cookie": f"hubbub_session={token}"})
        assert page.headers["location"].startswith("/login")


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"\xff",
        b"grant_type=%ff",
        b"grant_type=password",
        b"grant_type=authorization_code&code=%00",
        b"grant_type=refresh_token&refresh_token=.",
        b"grant_type=password&username=%00&password=x",
        b"a=1&" * 99,
    ],
)
def test_a_malformed_token_request_gets_a_reason(site, owner, body):
    app = oauth.register(owner)
    answer = httpx.post(
        f"{site.url}/api/v1/access_token", content=body, auth=(app["client_id"], app["client_secret"])
    )
    assert answer.status_code in (200, 400)
    assert answer.json()["error_description"]
