"""What a token can do, and for how long."""

import io
import json
import subprocess
import sys
import zipfile

import praw
import pytest
from prawcore import InsufficientScope, OAuthException

from hubbub.core.errors import Unauthorized
from hubbub.features.apps import scopes, tokens
from hubbub.features.apps.models import Grant
from hubbub.reddit_api.oauth.scopes import ScopedSurface
from tests.support import oauth
from tests.support.client import expect
from tests.support.moderating import Club


def ask(site, token, path, method="GET", **form):
    return site.visitor().request(
        method, path, data=form or None, headers={"authorization": f"bearer {token}"}
    )


def test_praw_logs_in_again_when_its_token_ends(site):
    member = site.member()
    options = oauth.praw_options(site, member)
    reddit = praw.Reddit(**options)
    assert reddit.user.me().name == member.name
    expect(member.delete("/v1/sessions/others"), 204)
    assert reddit.user.me(use_cache=False).name == member.name
    with pytest.raises(OAuthException, match="invalid_grant"):
        praw.Reddit(**options | {"password": "wrong"}).user.me()


def test_client_credentials_read_as_a_visitor(site):
    public, private = Club(site), Club(site, type="private")
    app = oauth.register(private.mod)
    reddit = praw.Reddit(**oauth.app_options(site, app))
    assert reddit.subreddit(public.name).subscribers >= 0
    with pytest.raises(InsufficientScope):
        reddit.subreddit(public.name).subscribe()
    token = oauth.call(site, app, grant_type="client_credentials").json()["access_token"]
    expect(ask(site, token, f"/r/{private.name}/new"), 404)
    expect(ask(site, oauth.scoped_token(site, private.mod, "read"), f"/r/{private.name}/new"), 200)
    assert ask(site, token, f"/user/{private.mod.name}/saved").status_code in (401, 403)


def test_a_cached_page_holds_to_its_scope(site):
    club = Club(site)
    reader, blind = (oauth.scoped_token(site, club.mod, scope) for scope in ("read", "vote"))
    for _ in range(6):
        expect(ask(site, reader, f"/r/{club.name}/new"), 200)
        refused = ask(site, blind, f"/r/{club.name}/new")
        assert refused.status_code == 403
        assert refused.headers["www-authenticate"].endswith('error="insufficient_scope"')


def test_a_token_cannot_be_edited_into_a_stronger_one(site):
    member = site.member()
    app = oauth.register(member)
    token = oauth.call(site, app, grant_type="client_credentials").json()["access_token"].split(".")
    strong = oauth.password_grant(site, app, member).json()["access_token"].split(".")
    expect(ask(site, ".".join(strong), "/api/v1/me"), 200)
    for forged in (token[:2] + strong[2:], [*strong[:4], "zzzzzzz"], strong[:2]):
        expect(ask(site, ".".join(forged), "/api/v1/me"), 401)
    issued = oauth.trade(site, app, oauth.code_for(site, app, member))
    for other in (issued["refresh_token"], oauth.code_for(site, app, member)):
        expect(ask(site, other, "/api/v1/me"), 401)


def test_an_admins_app_is_no_admin(site):
    admin, public, private = site.admin(), Club(site), Club(site, type="private")
    token, post = oauth.scoped_token(site, admin), public.mod.submit(public.name)
    expect(ask(site, admin.token, f"/r/{private.name}/new"), 200)
    expect(ask(site, token, f"/r/{private.name}/new"), 404)
    ask(site, token, "/api/remove", "POST", id=f"t3_{post['id'][2:]}")
    assert public.now(post)["state"] == "visible"
    expect(ask(site, admin.token, "/api/remove", "POST", id=f"t3_{post['id'][2:]}"), 200)
    assert public.now(post)["state"] == "removed"


def test_an_export_lists_apps_and_grants_but_no_secret(site):
    member = site.member()
    app = oauth.register(member)
    oauth.password_grant(site, app, member, scope="vote")
    text = zipfile.ZipFile(io.BytesIO(member.get("/v1/me/export").content)).read("profile.json").decode()
    profile = json.loads(text)
    assert (profile["apps"][0]["client_id"], profile["allowed_apps"][0]["scopes"]) == (
        app["client_id"],
        ["vote"],
    )
    assert app["client_secret"] not in text


async def test_tokens_expire_are_cleared_and_are_only_so_many(stores, world, monkeypatch):
    account_id = (await world.members(1))[0].id

    async def issue(kind="access"):
        async with stores.db.transaction() as conn:
            return await tokens.issue(conn, kind, 7, account_id, Grant("g", [scopes.EVERYTHING]))

    async def works(token):
        try:
            return (await ScopedSurface("read").log_in(stores, token, None))[0].id == account_id
        except Unauthorized:
            return False

    oldest, refresh = await issue(), await issue("refresh")
    with monkeypatch.context() as patch:
        patch.setitem(tokens._LIFETIMES, "access", -1)
        expired = await issue()
    assert (await works(oldest), await works(expired)) == (True, False)
    await tokens.expire(stores.db)
    assert await stores.db.fetchval("SELECT count(*) FROM sessions WHERE app_id = 7") == 2
    newest = [await issue() for _ in range(tokens.MAX_HELD)]
    assert (await works(oldest), await works(newest[0])) == (False, True)
    assert await tokens.find(stores.db, 7, refresh)


def test_a_web_process_starts_without_oauthlib():
    check = "import sys, hubbub.runtime.webapp, hubbub.runtime.worker; sys.exit('oauthlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
