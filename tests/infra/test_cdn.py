"""What a site asks of its CDN. tests/cluster/test_varnish.py has the real one."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hubbub.infra.settings import SettingError, Settings
from tests.support import media
from tests.support.client import PASSWORD
from tests.support.waiting import eventually


class Purges(BaseHTTPRequestHandler):
    def do_PURGE(self):
        if self.server.is_up:
            self.server.purged += self.headers["Surrogate-Key"].split()
        self.send_response(200 if self.server.is_up else 503)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def cdn():
    with ThreadingHTTPServer(("127.0.0.1", 0), Purges) as server:
        server.purged, server.is_up = [], True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def site(module_site, cdn):
    return module_site(cdn_purge_url=f"http://127.0.0.1:{cdn.server_port}")


def keys_on(site, path):
    return set(site.visitor().get(path).headers["surrogate-key"].split())


def test_every_way_out_of_sight_purges_a_key_of_each_page_that_showed_it(site, cdn):
    admin, author, leaver, shy = site.admin(), site.member(), site.member(), site.member()
    removed, deleted, taken_down, commented, hidden, closed, kept = (
        author.submit(author.community()) for _ in range(7)
    )
    pictured = author.submit(hidden["community"], kind="image", media_id=media.upload(author))
    comment = author.comment(commented)
    posts = [removed, deleted, taken_down, commented, hidden, closed, leaver.submit(), shy.submit()]
    author.vote(kept, 0)
    site.settle()
    pages = [keys_on(site, f"/v1/posts/{post['id']}") for post in posts]
    pages.append(keys_on(site, pictured["media_url"]))
    assert not cdn.purged

    for response in (
        author.post(f"/v1/mod/things/{removed['id']}/remove", json={"reason": "No"}),
        author.delete(f"/v1/things/{deleted['id']}"),
        author.delete(f"/v1/things/{comment['id']}"),
        admin.post(f"/v1/admin/things/{taken_down['id']}/purge", json={"reason": "No"}),
        author.patch(f"/v1/mod/communities/{hidden['community']}", json={"type": "private"}),
        admin.put(f"/v1/admin/communities/{closed['community']}/closure", json={"reason": "No"}),
        leaver.post("/v1/me/deletion", json={"password": PASSWORD, "with_content": False}),
        shy.patch("/v1/me/preferences", json={"private": True}),
    ):
        assert response.is_success, response.text
    # The second purge comes when no web process can still have the old page.
    eventually(lambda: all(any(cdn.purged.count(key) >= 2 for key in keys) for keys in pages))
    assert keys_on(site, kept["permalink"]).isdisjoint(cdn.purged)


def test_a_cdn_that_is_down_holds_up_nothing_and_is_purged_later(site, cdn):
    author = site.member()
    post = author.submit()
    cdn.is_up = False
    assert author.delete(f"/v1/things/{post['id']}").is_success
    site.settle()
    eventually(lambda: "CDN purge failed" in site.logs())
    assert not site.sql("SELECT FROM dead_letters") and post["id"] not in cdn.purged
    cdn.is_up = True
    eventually(lambda: post["id"] in cdn.purged)


@pytest.mark.parametrize("value", ["cdn:6081", "http://user:secret@cdn", "http://a, ftp://b", "http:///"])
def test_a_wrong_address_is_named(value):
    with pytest.raises(SettingError, match="HUBBUB_CDN_PURGE_URL"):
        Settings.from_env({"HUBBUB_CDN_PURGE_URL": value})
