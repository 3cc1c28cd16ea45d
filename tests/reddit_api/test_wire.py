"""What the clients depend on without showing it, and what plain scripts and browsers get."""

import httpx
import praw
import pytest

from hubbub.site.requests import LOGIN_COOKIE
from tests.support.client import Client
from tests.support.oauth import praw_options, scoped_token
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def scene(site):
    member = site.member()
    name = member.community()["name"]
    post = member.submit(name, "S")
    comment = member.comment(post)
    eventually(lambda: site.visitor().read(f"/v1/posts/{post['id']}/comments")["comments"])
    return member, name, post, comment


def kind_of(response):
    assert response.status_code == 200
    return response.headers["content-type"].partition(";")[0]


def test_no_cache_confuses_a_page_with_the_json_at_its_address(site, scene):
    member, name, post, _ = scene
    visitor, cookie = site.visitor(), {"cookie": f"{LOGIN_COOKIE}={member.token}"}
    for path in (f"/r/{name}/new", f"/r/{name}/", post["permalink"], f"/u/{member.name}/", "/best", "/") * 3:
        page, json = visitor.get(path), member.get(path)
        assert (kind_of(page), kind_of(json)) == ("text/html", "application/json")
        assert "authorization" in page.headers["vary"] and "private" in json.headers["cache-control"]
        # As behind a proxy that adds its own credentials to a browser's requests.
        assert kind_of(member.get(path, headers=cookie)) == "text/html"
        assert kind_of(visitor.get(path, headers={"authorization": "Basic YTpi"})) == "text/html"


def test_the_json_suffix_needs_no_token(site, scene):
    member, name, post, comment = scene
    visitor, post_name, comment_name = site.visitor(), f"t3_{post['id'][2:]}", f"t1_{comment['id'][2:]}"

    def names(listing):
        return [child["data"]["name"] for child in listing["data"]["children"]]

    for path, wanted in {
        f"/r/{name}.json": [post_name],
        f"/r/{name}/.json": [post_name],
        f"/r/{name}/top.json?t=week": [post_name],
        f"/r/{name}/new/.json": [post_name],
        f"/r/{name}/comments.json": [comment_name],
        f"/u/{member.name}.json": [comment_name, post_name],
        f"/user/{member.name}/submitted.json": [post_name],
        f"/u/{member.name}/submitted.json": [post_name],
    }.items():
        eventually(lambda path=path, wanted=wanted: names(visitor.read(path)) == wanted)
    assert visitor.read(f"/u/{member.name}/about.json")["data"]["name"] == member.name
    assert visitor.read("/.json")["kind"] == "Listing"
    for path in (
        post["permalink"],
        f"{post['permalink']}{comment['id']}",
        f"/comments/{post['id'][2:]}/any_slug/",
    ):
        assert [names(each) for each in visitor.read(f"{path}.json")] == [[post_name], [comment_name]]
    assert "public" in visitor.get(f"/r/{name}.json").headers["cache-control"]
    assert visitor.get("/r/nowhere.json").json()["error"] == 404
    assert visitor.get(f"/r/{name}.json?after=nonsense").status_code == 400


def test_a_bots_permalink_opens_the_page_in_a_browser(site, scene):
    member, _, post, comment = scene
    listing = member.read("/api/info", id=f"t3_{post['id'][2:]},t1_{comment['id'][2:]}")
    for child in listing["data"]["children"]:
        assert "s" not in child["data"]["permalink"].split("/")
        page = site.visitor().get(child["data"]["permalink"], follow_redirects=True)
        assert kind_of(page) == "text/html" and comment["body"] in page.text
    short = praw.Reddit(**praw_options(site, member), short_url=f"{site.url}/comments/")
    # An imported community's name may hold a dot.
    for link in (short.submission(post["id"][2:]).shortlink, f"/r/reddit.com/comments/{post['id'][2:]}/_/"):
        assert comment["body"] in site.visitor().get(link, follow_redirects=True).text


def test_a_private_profile_is_no_subreddit_to_others(site):
    owner = site.member()
    about = f"/r/u_{owner.name}/about"
    assert site.member().get(about).is_success
    assert owner.patch("/v1/me/preferences", json={"private": True}).is_success
    assert (site.member().get(about).status_code, owner.get(about).status_code) == (404, 200)


def test_a_cookie_authorises_nothing(site, scene):
    member, _, post, _ = scene
    with httpx.Client(base_url=site.url, cookies={LOGIN_COOKIE: member.token}) as browser:
        assert browser.post("/api/del", data={"id": f"t3_{post['id'][2:]}"}).status_code == 401
        assert browser.get("/api/v1/me.json").status_code == 401
    assert member.read(f"/v1/posts/{post['id']}")["state"] == "visible"


def test_slashes_booleans_and_strange_fields(scene):
    member, _, post, _ = scene
    for path, state in (("/api/sendreplies", "False"), ("/api/sendreplies/", "true")):
        answer = member.post(path, data={"id": f"t3_{post['id'][2:]}", "state": state, "unheard_of": "1"})
        assert (answer.status_code, answer.json()) == (200, {})
    ((code, message, field),) = member.post("/api/vote/", data={"id": "t3_1", "dir": "2"}).json()["json"][
        "errors"
    ]
    assert (code, field) == ("INVALID_OPTION", "dir") and "1, 0, -1" in message
    assert "username" not in member.read("/api/v1/me/")


def test_tokens_and_scopes_hold_on_cached_addresses_too(site, scene):
    member, name, _, _ = scene
    with (
        Client(site.url, token=scoped_token(site, member, "identity")) as narrow,
        Client(site.url, token="1.a") as bad,
    ):
        for _ in range(4):
            assert member.get(f"/r/{name}/hot").is_success
            for client, status, error in ((narrow, 403, "insufficient_scope"), (bad, 401, "invalid_token")):
                answer = client.get(f"/r/{name}/hot")
                assert answer.status_code == answer.json()["error"] == status
                assert answer.headers["www-authenticate"] == f'Bearer realm="hubbub", error="{error}"'
    with Client(site.url, token=scoped_token(site, member, "modcontributors")) as banner:
        form = {"name": site.member().name}
        assert banner.post(f"/r/{name}/api/friend", data=form | {"type": "moderator"}).status_code == 403
        assert banner.post(f"/r/{name}/api/friend", data=form | {"type": "banned"}).json() == {
            "json": {"errors": []}
        }


def test_a_client_whose_token_is_revoked_gets_another(site):
    member = site.member()
    reddit = praw.Reddit(**praw_options(site, member))
    assert reddit.user.me().name == member.name
    site.sql(
        "DELETE FROM sessions WHERE app_id IS NOT NULL AND account_id = $1", int(reddit.user.me().id, 36)
    )
    assert reddit.user.me(use_cache=False).name == member.name


def test_limits_and_outages_as_praw_expects_them(new_site):
    site = new_site(worker=False, rate_limits=True)
    member = site.member()
    reddit = praw.Reddit(**praw_options(site, member))
    sub = reddit.subreddit(member.community()["name"])
    post = sub.submit("First", selftext="")
    for answer in (
        member.get(f"/r/{sub}/hot"),
        member.get(f"/r/{sub}/hot"),
        member.post("/api/read_all_messages"),
    ):
        left, used, reset = (
            int(answer.headers[f"x-ratelimit-{name}"]) for name in ("remaining", "used", "reset")
        )
        assert left > 100 and used > 0 and 0 < reset < 600 * left / (left + used), "PRAW would slow down"
    assert not any(name.startswith("x-ratelimit") for name in site.visitor().get(f"/r/{sub}.json").headers)

    with pytest.raises(praw.exceptions.RedditAPIException, match=r"RATELIMIT.*Try again in 2 minutes"):
        for _ in range(30):
            sub.submit("More", selftext="")
    assert member.post("/v1/posts", json={"kind": "text", "title": "The same limit"}).status_code == 429

    site.cli("read-only", "on")
    with pytest.raises(praw.exceptions.RedditAPIException, match="UNAVAILABLE"):
        post.reply("Not to be sent twice")
    assert member.post("/api/vote", data={"id": post.fullname, "dir": 1}).status_code == 503
    assert (
        member.post("/api/morechildren", data={"link_id": post.fullname, "children": "1"}).status_code == 200
    )
