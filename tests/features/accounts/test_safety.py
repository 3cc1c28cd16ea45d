"""Passwords, logins, tokens, email and two-factor login, through the API."""

import time
from concurrent.futures import ThreadPoolExecutor

import pyotp
import pytest

from tests.support import PASSWORD, Client, eventually, unique
from tests.support.client import expect
from tests.support.mailbox import Mailbox
from tests.support.pages import html, on_site

NEW = "another good password"


def attempt(site, name, password=PASSWORD, **more):
    return site.visitor().post("/v1/sessions", json={"username": name, "password": password, **more})


def log_in(site, name, password=PASSWORD, **more):
    return Client(site.url, name, expect(attempt(site, name, password, **more), 201)["token"])


def works(client):
    return client.get("/v1/me").status_code == 200


def enrol(member):
    app = pyotp.parse_uri(expect(member.post("/v1/me/two-factor", json={"password": PASSWORD}), 201)["uri"])
    first = app.now()
    codes = expect(member.post("/v1/me/two-factor/confirm", json={"code": first}), 200)["recovery_codes"]
    return app, first, codes


def finish_reset(site, link, password=NEW):
    body = {"ticket": link.rpartition("/")[2], "new_password": password}
    return site.visitor().post("/v1/password-resets/finish", json=body)


def verify(site, link):
    return site.visitor().post("/v1/email-verifications", json={"ticket": link.rpartition("/")[2]})


def set_email(member, address, password=PASSWORD):
    return member.put("/v1/me/email", json={"password": password, "email": address})


def ask_for_reset(site, who, **options):
    expect(site.visitor().post("/v1/password-resets", json={"account": who}, **options), 204)


@pytest.fixture(scope="module")
def admin(site):
    return site.admin()


@pytest.fixture(scope="module")
def mailing(module_site):
    mailbox = Mailbox()
    url = f"{mailbox.url}?from=help@example.net"
    return module_site(smtp_url=url, public_url="https://forum.example.org", site_name='Café, "Two"'), mailbox


def test_changing_the_password_ends_other_logins_and_tokens(site):
    member = site.member()
    other = log_in(site, member.name)
    bot = Client(site.url, token=expect(member.post("/v1/me/tokens", json={"name": "Bot"}), 201)["token"])
    for old, new, field in (("not it at all", NEW, "password"), (PASSWORD, "short", "new_password")):
        assert (
            expect(member.put("/v1/me/password", json={"password": old, "new_password": new}), 422)["field"]
            == field
        )
    assert list(map(works, (member, other, bot))) == [True, True, True]
    expect(member.put("/v1/me/password", json={"password": PASSWORD, "new_password": NEW}), 204)
    assert list(map(works, (member, other, bot))) == [True, False, False]
    expect(attempt(site, member.name), 401)
    log_in(site, member.name, NEW)


def test_logins_and_tokens_are_listed_and_revoked_by_their_owner_alone(site):
    member, stranger = site.member(), site.member()
    other = log_in(site, member.name)
    bot = Client(
        site.url, token=expect(member.post("/v1/me/tokens", json={"name": " My  bot "}), 201)["token"]
    )
    listed = member.read("/v1/sessions")["items"]
    assert [(s["kind"], s["name"], s["current"]) for s in listed] == [
        ("token", "My bot", False),
        ("login", "An app", False),
        ("login", "An app", True),
    ]
    expect(stranger.delete(f"/v1/sessions/{listed[0]['id']}"), 404)
    expect(member.delete("/v1/sessions/others"), 204)
    assert list(map(works, (member, other, bot))) == [True, False, True]
    expect(member.delete(f"/v1/sessions/{listed[0]['id']}"), 204)
    assert list(map(works, (member, bot))) == [True, False]


def test_two_factor_stays_off_until_it_is_confirmed(site):
    member = site.member()
    expect(member.post("/v1/me/two-factor", json={"password": "not it at all"}), 422)
    secret = expect(member.post("/v1/me/two-factor", json={"password": PASSWORD}), 201)["secret"]
    expect(member.post("/v1/me/two-factor/confirm", json={"code": "é"}), 422)
    assert member.read("/v1/me/two-factor") == {"enabled": False, "recovery_codes_left": 0}
    assert secret not in html(on_site(member), "/settings/two-factor")
    log_in(site, member.name)


def test_each_code_works_once(site):
    member = site.member()
    app, first, codes = enrol(member)
    expect(member.post("/v1/me/two-factor", json={"password": PASSWORD}), 409)
    for code in ("", first, app.at(int(time.time()) + 300)):
        assert expect(attempt(site, member.name, code=code), 401)["field"] == "code"
    assert expect(attempt(site, member.name, "not it at all", code=codes[0]), 401)["field"] == "password"
    later = app.at(int(time.time()) + 30)
    for code in (f"{later[:3]} {later[3:]}", f" {codes[0].upper()}\n"):
        with ThreadPoolExecutor() as pool:
            tries = [pool.submit(attempt, site, member.name, code=code) for _ in range(3)]
        assert sorted(each.result().status_code for each in tries) == [201, 401, 401]
    assert member.read("/v1/me/two-factor")["recovery_codes_left"] == 9

    both = {"password": PASSWORD, "code": codes[1]}
    renewed = expect(member.post("/v1/me/two-factor/recovery-codes", json=both), 201)["recovery_codes"]
    expect(member.post("/v1/me/two-factor/end", json=both | {"code": codes[2]}), 422)
    expect(member.post("/v1/me/two-factor/end", json=both | {"code": renewed[0]}), 204)
    log_in(site, member.name)


def test_a_reset_link_works_once_and_leaves_two_factor_on(site, admin):
    member = site.member()
    enrol(member)
    replaced, link = (
        expect(admin.post(f"/v1/admin/members/{member.name}/reset-link"), 201)["path"] for _ in "12"
    )
    expect(finish_reset(site, replaced), 404)
    expect(finish_reset(site, link, "short"), 422)
    html(site.visitor(), link)
    expect(finish_reset(site, link), 204)
    expect(finish_reset(site, link, "a third password"), 404)
    assert not works(member)
    assert expect(attempt(site, member.name, NEW), 401)["field"] == "code"
    expect(admin.delete(f"/v1/admin/members/{member.name}/two-factor"), 204)
    log_in(site, member.name, NEW)


def test_the_command_line_lets_a_locked_out_admin_back_in(site):
    member = site.member()
    enrol(member)
    site.cli("admin", "reset-password", member.name, "--end-two-factor", input=f"{NEW}\n")
    log_in(site, member.name, NEW)


def test_with_no_mail_server_members_are_told_to_ask_an_admin(site):
    assert "Ask an admin" in html(site.visitor(), "/reset")
    assert (
        "Ask an admin"
        in expect(site.visitor().post("/v1/password-resets", json={"account": "x"}), 409)["detail"]
    )
    expect(set_email(site.member(), "me@example.org"), 409)


@pytest.mark.parametrize("address", ["https://other.example/", "//other.example", "/\\other.example"])
def test_logging_in_never_leads_off_the_site(site, address):
    form = {"username": site.member().name, "password": PASSWORD, "next": address}
    assert site.visitor().post("/login", data=form).headers["location"] == "/"


def test_only_a_verified_address_gets_a_reset_link_and_it_names_the_public_url(mailing):
    site, mailbox = mailing
    member, first, second = site.member(), f"{unique()}@example.org", f"{unique()}+x@example.org"
    for bad in ("nobody", "a@example.org\nBcc: b@example.org", "a@example.org, b@example.org"):
        assert expect(set_email(member, bad), 422)["field"] == "email"
    expect(set_email(member, first, "not it at all"), 422)
    with mailbox.listening():
        expect(set_email(member, first), 204)
        outdated = mailbox.take_link(first)
        ask_for_reset(site, member.name)
        expect(set_email(member, f" {second} "), 204)
        link = mailbox.take_link(second)
        expect(verify(site, outdated), 404)
        expect(finish_reset(site, link), 404)
        expect(verify(site, link), 204)
        assert member.read("/v1/me/email") == {"verified": second, "unverified": None}
        for who in (member.name, second, "no_such_name", first):
            ask_for_reset(site, who, headers={"Host": "other.example"})
        site.settle()
    (message,) = mailbox.messages
    (sender,) = message["From"].addresses
    assert (sender.display_name, sender.addr_spec) == ('Café, "Two"', "help@example.net")
    link = mailbox.take_link(second)
    assert link.startswith("https://forum.example.org/reset/")
    assert link.rpartition("/")[2] not in site.logs()
    expect(set_email(member, ""), 204)
    expect(finish_reset(site, link), 404)


def test_mail_waits_out_an_outage_and_a_refused_address_holds_up_no_other(mailing):
    site, mailbox = mailing
    expect(set_email(site.member(), "nobody@example.org"), 204)
    expect(set_email(site.member(), "patient@example.org"), 204)
    eventually(lambda: "mail is waiting" in site.logs())
    with mailbox.listening():
        expect(verify(site, mailbox.take_link("patient@example.org")), 204)
        site.settle()
    (parked,) = site.sql("SELECT error FROM dead_letters")
    assert "550" in parked["error"]
    assert "nobody@" not in site.logs()
