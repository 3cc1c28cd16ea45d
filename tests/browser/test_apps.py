"""An app is registered, allowed and revoked in a browser, with PRAW as its client."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import praw
import pytest
from playwright.sync_api import expect
from prawcore import InsufficientScope, OAuthException

from tests.support import PASSWORD, oauth
from tests.support.pages import assert_accessible, assert_fits_a_phone, tab


class Landing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("content-type", "text/plain")
        self.end_headers()
        self.wfile.write(b"The app")


@contextmanager
def apps_own_site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Landing) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/back?from=hubbub"
        finally:
            server.shutdown()


def test_an_app_from_registering_to_revoking(site, browser):
    owner, member = site.member(), site.member()
    with apps_own_site() as back, tab(browser, site, owner) as theirs, tab(browser, site) as page:
        theirs.goto("/settings/apps")
        theirs.get_by_label("Name", exact=True).fill("<b>Digest</b>")
        theirs.get_by_label("Web app").check()
        theirs.get_by_role("button", name="Register").click()
        expect(theirs.locator("#field-error")).to_contain_text("must not be empty")
        theirs.get_by_label("Redirect address").fill(back)
        theirs.get_by_role("button", name="Register").click()
        app = {
            "client_id": theirs.inner_text("#client-id"),
            "client_secret": theirs.inner_text("#client-secret"),
        }
        assert_accessible(theirs)
        assert_fits_a_phone(theirs)
        options = oauth.app_options(site, app)
        reddit = praw.Reddit(**options, redirect_uri=back)

        page.goto(reddit.auth.url(scopes=["identity", "read"], state="a&b"))
        page.get_by_label("Username").fill(member.name)
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_role("button", name="Log in").click()
        expect(page.get_by_role("heading", level=1)).to_contain_text("<b>Digest</b>")
        assert_accessible(page)
        assert_fits_a_phone(page)
        page.get_by_role("button", name="Allow").click()
        page.wait_for_url(lambda address: address.startswith(back))
        answer = oauth.answer_in(page.url)
        assert answer["state"] == "a&b"

        bot = praw.Reddit(**options, refresh_token=reddit.auth.authorize(answer["code"]))
        assert bot.user.me().name == member.name
        assert bot.auth.scopes() == {"identity", "read"}
        with pytest.raises(InsufficientScope):
            list(bot.inbox.all())

        page.goto("/settings/apps")
        page.get_by_role("button", name="Revoke").click()
        expect(page.get_by_text("access is revoked")).to_be_visible()
        with pytest.raises(OAuthException, match="invalid_grant"):
            bot.user.me(use_cache=False)

        theirs.locator("summary", has_text="Delete").click()
        theirs.get_by_role("button", name="Delete the app").click()
        expect(theirs.get_by_text("The app is deleted")).to_be_visible()
        assert owner.read("/v1/me/apps")["items"] == []
