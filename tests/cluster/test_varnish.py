"""deploy/hubbub.vcl, run by Varnish in front of three pools."""

import signal
import struct
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest

from hubbub.features.media.formats import MAX_VIDEO_BYTES
from hubbub.site.requests import LOGIN_COOKIE
from hubbub.web.surfaces import PUBLIC
from tests.cluster.parts import spare_port
from tests.cluster.varnish import DEPLOY, Varnish, objections
from tests.support import media
from tests.support.client import Client, expect, unique
from tests.support.waiting import eventually

POOLS = ("threads", "listings", "writes")
PROMISED_SECONDS = 5


@pytest.fixture(scope="module")
def port():
    return spare_port()


@pytest.fixture(scope="module")
def site(module_site, port):
    """Its only trusted proxy is Varnish, and other loopback addresses play the clients."""
    url = f"http://127.0.0.1:{port}"
    site = module_site(cdn_purge_url=url, trusted_proxies="127.0.0.1")
    site.start_web()
    site.env["HUBBUB_RATE_LIMITS"] = "on"
    site.start_web()
    return site


@pytest.fixture(scope="module")
def cdn(site, port, tmp_path_factory):
    pools = {pool: [url] for pool, url in zip(POOLS, site.webs, strict=True)}
    with Varnish(tmp_path_factory.mktemp("varnish"), port=port, **pools) as varnish:
        yield varnish


@pytest.fixture
def visitor(cdn):
    with Client(cdn.url) as client:
        yield client


@pytest.fixture
def author(site):
    return site.member()


def from_address(cdn, address):
    return httpx.Client(
        base_url=cdn.url, transport=httpx.HTTPTransport(local_address=address), trust_env=False
    )


def is_hit(response):
    return " " in response.headers["x-varnish"]


def cached(client, path, **options):
    return eventually(lambda: is_hit(response := client.get(path, **options)) and response)


def test_the_pools_file_that_ships_compiles(tmp_path):
    assert not objections(DEPLOY, tmp_path)


@pytest.mark.parametrize(
    ("pool", "requests"),
    {
        "threads": [
            "GET /r/a/comments/1/", "GET /u/a/comments/p_1/c_1", "GET /v1/posts/p_1/comments/more",
            "GET /poll/post/p_1", "GET /comments/1.json", "GET /r/a/comments/1/b/.json",
            "GET /user/a/comments/1/b", "POST /api/morechildren/",
        ],
        "listings": [
            "GET /", "HEAD /r/a/new", "GET /v1/feed/home", "GET /u/a/comments", "GET /u/a/comments/.rss",
            "GET /r/a/hot.json", "GET /r/a/comments/.json", "GET /api/v1/me", "GET /search?q=/comments/1",
        ],
        "writes": [
            "PUT /v1/things/p_1/vote", "POST /v1/posts/p_1/comments", "DELETE /v1/things/p_1",
            "POST /do/p_1/vote", "POST /api/comment/", "POST /api/v1/access_token",
        ],
        "media": ["GET /media/1/thumb", "GET /media/1/full"],
    }.items(),
)  # fmt: skip
def test_requests_go_to_their_pool(cdn, visitor, pool, requests):
    before = cdn.requests_to(pool)
    for count, request in enumerate(requests, start=1):
        assert visitor.request(*request.split()).status_code < 500
        eventually(lambda count=count: cdn.requests_to(pool) == before + count, 5)


def test_a_crowd_shares_one_fetch_a_second_whatever_its_encodings_and_cookies(cdn, author, visitor):
    post = author.submit(author.community(), body="Words. " * 500)
    encodings = ["gzip", "gzip, br", "br, gzip;q=0.5", "identity", "br", "gzip;q=0"]

    def read(n):
        headers = {"Accept-Encoding": encodings[n % 6], "Cookie": f"other={n}"}
        response = visitor.get(post["permalink"], headers=headers)
        assert post["title"] in response.text and ("content-encoding" in response.headers) == (n % 6 < 3)

    before, began = cdn.requests_to("threads"), time.monotonic()
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(read, range(300)))
    assert 2 <= cdn.requests_to("threads") - before <= 2 * (time.monotonic() - began + 1)
    tag = cached(visitor, post["permalink"]).headers["etag"]
    eventually(lambda: visitor.get(post["permalink"], headers={"If-None-Match": tag}).status_code == 304)


def test_nothing_logged_in_or_private_is_stored(site, cdn, author, visitor):
    secret = author.submit(author.community(type="private"), kind="image", media_id=media.upload(author))
    public = author.submit(author.community())
    mark = unique()
    cookie = f"{LOGIN_COOKIE}={author.token}"
    pages = [
        "/",
        "/inbox",
        secret["permalink"],
        public["permalink"],
        secret["media_url"].replace("full", "thumb"),
    ]
    calls = ["/v1/me", "/v1/feed/all", f"/v1/posts/{secret['id']}", f"/v1/posts/{public['id']}"]
    hits = cdn.counters()["MAIN.cache_hit"]
    asked = 0
    for paths, headers in (
        (pages, [("Cookie", f"a=b; {cookie}")]),
        (pages, [("Cookie", "a=b"), ("Cookie", cookie)]),
        (calls, [("Authorization", f"bearer {author.token}")]),
        (["/login", "/signup"], []),
    ):
        for path in paths * 2:
            response = visitor.get(path, params={"mark": mark}, headers=headers)
            assert response.status_code == 200 and not is_hit(response), path
            asked += 1
    for path in (pages[2], pages[4], calls[2]):
        assert visitor.get(path, params={"mark": mark}).status_code == 404
        asked += 1

    def stored_in():
        return cdn.fetches("%{VSL:Storage}x", f'BereqURL ~ "{mark}"')

    # With `shortlived=0`, only what is thrown away once it has been sent passes through Transient.
    assert set(eventually(lambda: len(found := stored_in()) == asked and found)) == {"malloc Transient"}
    assert cdn.counters()["MAIN.cache_hit"] == hits
    cached(visitor, "/", params={"mark": mark})
    eventually(lambda: "malloc s0" in stored_in())
    assert author.name in visitor.get("/", params={"mark": mark}, headers={"Cookie": cookie}).text


def test_a_removal_goes_with_no_worker_and_no_purge(site, cdn, author, visitor):
    post = author.submit(author.community(), kind="image", media_id=media.upload(author))
    site.settle()
    paths = [post["permalink"], f"/v1/posts/{post['id']}", post["media_url"].replace("full", "thumb")]
    listing = f"/r/{post['community']}/new"
    site.stop_worker()
    try:
        for path in (*paths, listing):
            assert cached(visitor, path).status_code == 200
        author.post(f"/v1/mod/things/{post['id']}/remove", json={"reason": "No"}).raise_for_status()
        deadline = time.monotonic() + PROMISED_SECONDS
        while time.monotonic() < deadline:  # Readers keep every layer's copy as old as it may be.
            [visitor.get(path) for path in (*paths, listing)]
            time.sleep(0.1)
        assert [visitor.get(path).status_code for path in (*paths[1:], post["media_url"])] == [404] * 3
        assert post["title"] not in visitor.get(listing).text + visitor.get(paths[0]).text
    finally:
        site.start_worker()


def test_with_its_pool_gone_a_page_is_not_kept_and_other_pools_serve(site, cdn, author, visitor):
    post = author.submit(author.community())
    cached(visitor, post["permalink"])
    site.stop_web(site.url, signal.SIGTERM)
    try:
        time.sleep(2)
        assert expect(visitor.get(post["permalink"]), 503)["detail"]
        assert visitor.get("/r/all").status_code == 200
    finally:
        site.env["HUBBUB_RATE_LIMITS"] = "off"
        site.start_web(port=httpx.URL(site.url).port)
    eventually(lambda: visitor.get(post["permalink"]).status_code == 200)


def test_only_allowed_addresses_purge_and_only_directly(cdn, author, visitor):
    post = author.submit(author.community())
    key = {"Surrogate-Key": f"other {post['id']}"}
    with from_address(cdn, "127.0.0.2") as stranger:
        for headers in (key, key | {"X-Forwarded-For": "127.0.0.1"}):
            assert stranger.request("PURGE", "/", headers=headers).status_code == 403
    assert visitor.request("PURGE", "/", headers=key | {"X-Forwarded-For": "192.0.2.1"}).status_code == 403
    assert visitor.request("PURGE", "/").status_code == 400

    def is_purged():
        cached(visitor, post["permalink"])
        return visitor.request("PURGE", "/", headers=key).reason_phrase != "Purged 0"

    eventually(is_purged)
    assert not is_hit(visitor.get(post["permalink"]))


def test_the_worker_purges_a_removed_picture(site, cdn, author, visitor):
    post = author.submit(author.community(), kind="image", media_id=media.upload(author))
    thumb = post["media_url"].replace("full", "thumb")
    assert post["id"] in cached(visitor, thumb).headers["surrogate-key"].split()
    author.delete(f"/v1/things/{post['id']}").raise_for_status()
    eventually(lambda: visitor.get(thumb).status_code == 404)
    eventually(lambda: cdn.answers("%s", f'ReqHeader:Surrogate-Key ~ "{post["id"]}"') == ["200", "200"])


def test_each_client_has_its_own_limit_whatever_header_it_sends(cdn):
    guess = {"username": unique(), "password": "not the password"}
    with from_address(cdn, "127.0.0.2") as first, from_address(cdn, "127.0.0.3") as second:
        statuses = [
            first.post("/v1/sessions", json=guess, headers={"X-Forwarded-For": f"192.0.2.{n}"}).status_code
            for n in range(12)
        ]
        assert (statuses[0], statuses[-1]) == (401, 429)
        expect(second.post("/v1/sessions", json=guess), 401)


def test_the_largest_upload_and_video_ranges_pass_through(site, cdn, visitor):
    video = media.video()
    padding = MAX_VIDEO_BYTES - len(video)
    author = site.admin()
    with author.through(cdn.url) as client:
        media_id = media.upload(
            client, video + struct.pack(">I4s", padding, b"free").ljust(padding, b"\0"), "video/mp4"
        )
        assert "accepted format" in expect(media.send(client, bytes(1000)), 422)["detail"]
    path = author.submit(kind="video", media_id=media_id)["media_url"]
    part = visitor.get(path, headers={"Range": "bytes=10-99"})
    assert (part.status_code, part.content) == (206, author.get(path).content[10:100])


class OddOrigin(BaseHTTPRequestHandler):
    """Answers after `wait` seconds, or `first_wait` the first time, with the rest of the query as its headers."""

    seen = set()

    def do_GET(self):
        headers = dict(parse_qsl(urlsplit(self.path).query))
        first_wait = headers.pop("first_wait", 0)
        time.sleep(float(headers.pop("wait", 0 if self.path in self.seen else first_wait)))
        self.seen.add(self.path)
        self.send_response(200)
        for header in {"Content-Length": "0", **headers}.items():
            self.send_header(*header)
        self.end_headers()

    def log_message(self, *_):
        pass


def test_nothing_is_kept_longer_than_the_origin_allows_counted_from_the_request(tmp_path):
    public = {"Cache-Control": PUBLIC[1].decode()}
    # What each is given: lifetime, grace and keep, in seconds. None if it is not stored.
    cases = [
        (public, "1 1 0"),
        (public | {"wait": 1.2}, "1 0 0"),
        (public | {"wait": 2.2}, None),
        (public | {"first_wait": 2.2}, "1 1 0"),
        (public | {"Set-Cookie": "a=b"}, None),
        ({"Cache-Control": "public, max-age=60"}, "60 0 0"),
        ({"Cache-Control": "private, max-age=60"}, None),
        ({}, None),
    ]
    with ThreadingHTTPServer(("127.0.0.1", 0), OddOrigin) as origin, ExitStack() as stack:
        threading.Thread(target=origin.serve_forever, daemon=True).start()
        stack.callback(origin.shutdown)
        pools = {pool: [f"http://127.0.0.1:{origin.server_port}"] for pool in POOLS}
        cdn = stack.enter_context(Varnish(tmp_path, **pools))
        client = stack.enter_context(Client(cdn.url))
        for n, (params, kept) in enumerate(cases):
            expect(client.get(f"/{n}/", params=params), 200)
            source, *lifetimes, _, verdict = eventually(lambda n=n: cdn.last_record("TTL", f"/{n}/")).split()
            assert (source, " ".join(lifetimes) if verdict == "cacheable" else None) == ("VCL", kept), params
