"""What someone wrote outlives the loss of their login, or of their right to write there."""

import re
from html import unescape

from tests.support import eventually, unique
from tests.support.client import expect
from tests.support.moderating import Club
from tests.support.pages import on_site

WORDS = "An hour's <work>"


def multipart(fields):
    return {name: (None, value) for name, value in fields.items()}


def fields_in(page):
    """What the page's own form would send."""
    main = page.partition("<main")[2]
    found = dict(re.findall(r'<(?:input|button) [^>]*name="(\w+)"[^>]* value="([^"]*)"', main))
    found["body"] = re.search(r"<textarea[^>]*>\n?(.*?)</textarea>", main, re.DOTALL)[1]
    return {name: unescape(value) for name, value in found.items()}


def test_a_post_written_before_a_ban_is_kept_and_returns_to_its_form(site):
    club, writer = Club(site), site.member()
    browser, address, ban = on_site(writer), f"/r/{club.name}/submit", f"{club.tools}/bans/{writer.name}"
    expect(club.mod.put(ban, json={"reason": "Rude"}), 204)
    sent = multipart({"key": "k", "title": "Essay", "body": WORDS}) | {"file": ("a.png", b"x" * 1000)}
    refused = browser.post(address, files=sent)
    assert refused.status_code == 403
    assert "You are banned" in refused.text
    kept = fields_in(refused.text)
    assert (kept["title"], kept["body"]) == ("Essay", WORDS)

    expect(club.mod.delete(ban), 204)
    again = browser.post(address, files=multipart(kept))
    assert (again.status_code, fields_in(again.text)["body"]) == (200, WORDS)
    assert "NSFW" in again.text
    assert club.listed(writer) == []


def test_the_page_is_the_same_for_a_private_and_a_missing_community(site):
    browser, pages = on_site(site.member()), []
    for name in (Club(site, type="private").name, unique("c")):
        fields = {"key": "k", "body": WORDS}
        answers = [
            browser.post(f"/r/{name}/submit", files=multipart(fields)),
            browser.post(f"/r/{name}/modmail", data=fields),
        ]
        assert [(a.status_code, fields_in(a.text)["body"]) for a in answers] == [(404, WORDS)] * 2
        pages.append([a.text.replace(name, "") for a in answers])
    assert pages[0] == pages[1]


def test_text_sent_after_a_logout_can_be_sent_again(site):
    club, writer = Club(site), site.member()
    post, logged_out = writer.submit(club.name), on_site(site.visitor())
    fields = {"key": "k", "subject": "Hello", "body": WORDS}
    for address in (f"/do/{post['id']}/reply", f"/do/{post['id']}/edit", f"/r/{club.name}/modmail"):
        refused = logged_out.post(address, data=fields)
        assert "You are no longer logged in." in refused.text
        assert fields_in(refused.text) == fields
        assert on_site(writer).post(address, data=fields_in(refused.text)).status_code == 303
    eventually(lambda: writer.read(f"/v1/things/{post['id']}")["body"] == WORDS)
    address = f"/r/{club.name}/submit"
    assert fields_in(logged_out.post(address, files=multipart(fields)).text)["body"] == WORDS
    assert logged_out.post(address, files=multipart({"key": "k"})).headers["location"].startswith("/login")
