"""Apps, their tokens, and PRAW pointed at a test site."""

from urllib.parse import parse_qsl, urlsplit

import httpx

from tests.support.client import PASSWORD, expect

REDIRECT = "http://127.0.0.1:9/back"


def register(member, type="script", redirect_uri=REDIRECT, name="Bot"):
    new = {"name": name, "type": type, "redirect_uri": redirect_uri}
    return expect(member.post("/v1/me/apps", json=new), 201)


def app_options(site, app):
    """Arguments of `praw.Reddit` that keep it on this site. Alone, they read as a visitor."""
    return {
        "client_id": app["client_id"],
        "client_secret": app["client_secret"],
        "user_agent": "hubbub tests",
        "oauth_url": site.url,
        "reddit_url": site.url,
        "check_for_updates": False,
    }


def praw_options(site, member):
    """Arguments of `praw.Reddit` or `asyncpraw.Reddit` for a new script of this member's."""
    return {**app_options(site, register(member)), "username": member.name, "password": PASSWORD}


def call(site, app, path="access_token", **form):
    return httpx.post(f"{site.url}/api/v1/{path}", data=form, auth=(app["client_id"], app["client_secret"]))


def password_grant(site, app, member, password=PASSWORD, **form):
    return call(site, app, grant_type="password", username=member.name, password=password, **form)


def scoped_token(site, member, scope="*"):
    return password_grant(site, register(member), member, scope=scope).json()["access_token"]


def consent(site, app, member, method="POST", allow="1", headers=(), **changes):
    """The site's answer when the member opens the consent page, or presses a button on it."""
    query = {
        "client_id": app["client_id"],
        "redirect_uri": app["redirect_uri"],
        "response_type": "code",
        "scope": "identity read",
        "state": "s",
        "duration": "permanent",
        **changes,
    }
    return httpx.request(
        method,
        f"{site.url}/api/v1/authorize",
        params=query,
        data={"allow": allow} if method == "POST" else None,
        headers={"cookie": f"hubbub_session={member.token}", **dict(headers)},
    )


def answer_in(address):
    return dict(parse_qsl(urlsplit(address).query))


def code_for(site, app, member, **changes):
    return answer_in(consent(site, app, member, **changes).headers["location"])["code"]


def trade(site, app, code, **form):
    form = {"redirect_uri": app["redirect_uri"], **form}
    return call(site, app, grant_type="authorization_code", code=code, **form).json()
