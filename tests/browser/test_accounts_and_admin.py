"""First run, getting in and getting back in, and the admin pages, in Chromium with no script."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pyotp
import pytest
from playwright.sync_api import expect

from hubbub.features.accounts import admins
from hubbub.infra.stores import open_stores
from tests.support import PASSWORD, eventually, pages, unique
from tests.support.commands import free_port
from tests.support.mailbox import Mailbox


@pytest.fixture
def tab(browser):
    with ExitStack() as stack:
        yield lambda site, script=False: stack.enter_context(pages.tab(browser, site, script=script))


def send(page, button, **fields):
    for name, value in fields.items():
        page.locator(f"main [name={name}]").fill(value)
    page.locator("main").get_by_role("button", name=button, exact=True).click()
    page.wait_for_load_state()


def says(page, text):
    expect(page.locator("main")).to_contain_text(text)


def log_in(page, name, then="/settings/password", password=PASSWORD):
    page.goto(then)
    send(page, "Log in", username=name, password=password)


def log_out(page):
    page.locator(".me > summary").click()
    page.get_by_role("button", name="Log out", exact=True).click()
    expect(page.locator(".account")).to_contain_text("Log in")


def setup_path(site):
    async def issue():
        async with open_stores(site.settings) as stores:
            return await admins.setup_path(stores)

    # Playwright's event loop holds this thread.
    with ThreadPoolExecutor() as pool:
        return pool.submit(asyncio.run, issue()).result()


def test_first_run_leads_to_a_named_site_that_invited_people_can_join(new_site, tab):
    site = new_site()
    page, link = tab(site), setup_path(site)
    page.goto(link)
    send(page, "Create account", username="no good", password=PASSWORD)
    says(page, "A username is 3 to 20")
    send(page, "Create account", username="founder", password=PASSWORD)
    page.get_by_label("Only people with an invite").check()
    page.get_by_label("Only admins").check()
    send(page, "Continue", name="Knit & <Purl>")
    send(page, "Create community", name="socks", title="Socks")
    assert page.url.endswith("/r/socks/")
    assert site.visitor().read("/v1/site") == {
        "name": "Knit & <Purl>",
        "signup": "invite",
        "signups_paused": False,
        "community_creators": "admins",
    }
    assert site.visitor().read("/v1/communities/socks")["title"] == "Socks"

    page.goto("/admin/pages/contact")
    send(page, "Save", body="Write to **the founder**.")
    page.goto("/admin/invites")
    send(page, "Make link", note="Friends", max_uses="1")
    invite = page.locator("main code").inner_text()

    guest = tab(site)
    assert guest.goto(link).status == 404
    guest.goto("/about/contact")
    expect(guest.locator("main strong")).to_have_text("the founder")
    guest.goto(f"{invite}&next=/about/terms")
    send(guest, "Sign up", username="friend", password=PASSWORD)
    assert guest.url.endswith("/about/terms")
    assert guest.goto("/admin/").status == 403
    guest.goto("/about/privacy")
    log_out(guest)
    assert guest.url.endswith("/about/privacy")
    assert not site.sql("SELECT FROM sessions s JOIN accounts a ON a.id = account_id WHERE name = 'friend'")
    guest.goto(invite)
    says(guest, "This invite is used up")


def test_a_forgotten_password_is_reset_by_mail_once(new_site, tab):
    port = free_port()
    with Mailbox().listening() as mailbox:
        site = new_site(web=False, smtp_url=mailbox.url, public_url=f"http://127.0.0.1:{port}")
        site.start_web(port=port)
        name, page = site.member().name, tab(site)
        log_in(page, name, "/settings/email")
        send(page, "Send a link to verify it", email="me@example.org", password=PASSWORD)
        page.goto(mailbox.take_link("me@example.org"))
        send(page, "Confirm")
        says(page, "me@example.org verified")

        elsewhere = tab(site)
        elsewhere.goto("/login")
        elsewhere.get_by_role("link", name="Forgot your password?").click()
        send(elsewhere, "Send me a link", account="Me@Example.org")
        link = mailbox.take_link("me@example.org")
    elsewhere.goto(link)
    send(elsewhere, "Change password", new_password="a brand new one")
    says(elsewhere, "Your password is changed")
    elsewhere.goto(link)
    says(elsewhere, "This link no longer works")
    log_in(page, name, password="a brand new one")
    says(page, "Change your password")


def test_two_factor_login_asks_for_a_code_and_returns_to_the_page(site, tab):
    name, page = site.member().name, tab(site)
    log_in(page, name, "/settings/two-factor")
    send(page, "Set up", password=PASSWORD)
    app = pyotp.TOTP(page.locator("#secret").inner_text())
    send(page, "Turn on", code="12")
    says(page, "That code is wrong")
    expect(page.locator("#secret")).to_have_text(app.secret)
    send(page, "Turn on", code=app.now())
    recovery = page.locator("#recovery-codes").inner_text().split()

    for code in (app.at(int(time.time()) + 30), recovery[0]):
        page = tab(site)
        log_in(page, name, "/settings/logins")
        assert not page.context.cookies()
        send(page, "Log in", code="12")
        says(page, "That code is wrong")
        send(page, "Log in", code=code)
        says(page, "Chrome on")
        assert page.url.endswith("/settings/logins")
    page.goto("/settings/two-factor")
    send(page, "Turn off", password=PASSWORD, code=recovery[1])
    says(page, "Two-factor login is off")


def test_an_admin_approves_sweeps_undoes_and_purges(new_site, tab):
    site = new_site()
    admin, spammer, innocent, visitor = site.admin(), site.member(), site.member(), site.visitor()
    community = admin.community()
    spam = spammer.submit(community, "Cheap watches")
    page, guest = tab(site), tab(site)

    log_in(page, admin.name, "/admin/settings")
    page.get_by_label("Anyone an admin approves").check()
    send(page, "Save")
    guest.goto("/signup")
    send(guest, "Sign up", username="hopeful", password=PASSWORD, application="I <3 socks")
    says(guest, "An admin approves each new account")
    page.goto("/admin/members?group=pending")
    page.get_by_label("I <3 socks").check()
    send(page, "Approve ticked")
    says(page, "1 account approved")

    site.settle()
    page.goto(f"/admin/members/{spammer.name}")
    page.get_by_role("link", name="all accounts from its network").click()
    says(page, "3 accounts found")
    page.get_by_label(f"Spare {innocent.name}").check()
    page.get_by_label("Spare hopeful").check()
    send(page, "Start the sweep")
    site.settle()
    page.reload()
    says(page, "1 of 1 account finished, and 1 item removed")
    assert [member.read("/v1/me")["state"] for member in (spammer, innocent)] == ["suspended", "active"]
    send(page, "Undo")
    site.settle()
    assert spammer.read("/v1/me")["state"] == "active"

    page.goto(f"/admin/communities/{community['name']}")
    send(page, "Appoint", username=innocent.name)
    assert innocent.get(f"/v1/mod/communities/{community['name']}/log").status_code == 200

    guest.goto("/takedown")
    send(guest, "Send request", link=site.url + spam["permalink"], explanation="These are fakes")
    page.goto("/admin/takedowns")
    page.get_by_role("link", name="Review and purge").click()
    says(page, "Cheap watches")
    send(page, "Purge for good", reason="Counterfeits")
    says(page, "Tick the box")
    page.get_by_label("cannot be undone").check()
    send(page, "Purge for good")
    eventually(lambda: "Cheap watches" not in visitor.get(f"/v1/posts/{spam['id']}").text)
    page.goto("/admin/log")
    says(page, "Counterfeits")


def test_the_pages_that_no_crawl_reaches_are_accessible_and_fit_a_phone(new_site, tab):
    site = new_site()
    first_run = setup_path(site)
    page = tab(site, script=True)

    def check(path=None):
        assert path is None or page.goto(path).ok, path
        pages.assert_accessible(page)
        pages.assert_fits_a_phone(page)

    check(first_run)
    admin = site.admin()
    admin.patch("/v1/admin/site", json={"signup": "approval", "launch_hours": 4})
    site.visitor().post(
        "/v1/accounts", json={"username": unique(), "password": PASSWORD, "application": "x" * 300}
    )
    check("/signup/waiting")
    log_in(page, admin.name)
    for path in (
        "/admin/welcome",
        "/admin/welcome/community",
        "/admin/members?group=pending",
        "/settings/logins",
    ):
        check(path)
    send(page, "Make a token", name="My bot")
    check()
    page.goto("/settings/two-factor")
    send(page, "Set up", password=PASSWORD)
    check()
