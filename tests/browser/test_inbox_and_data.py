import zipfile

import pytest
from playwright.sync_api import expect

from tests.support import archives
from tests.support.client import PASSWORD, unique
from tests.support.pages import assert_accessible, assert_fits_a_phone, assert_sound, tab


@pytest.mark.parametrize("script", [True, False])
def test_reading_answering_and_muting_in_the_inbox(browser, site, script):
    ann, bob, mod = site.member(), site.member(), site.member()
    name = mod.community()["name"]
    post, removed = ann.submit(name, title="Which kettle?"), ann.submit(name)
    mod.post(f"/v1/mod/things/{removed['id']}/remove", json={"reason": "Off topic"}).raise_for_status()
    ann.patch("/v1/me/preferences", json={"private": True}).raise_for_status()
    bob.put(f"/v1/users/{ann.name}/followers/me").raise_for_status()
    bob.submit(name, body=f"Ask u/{ann.name}")
    reply = bob.comment(post, "The **blue** one")
    site.settle()
    with tab(browser, site, ann, script=script) as page:
        page.goto("/")
        page.get_by_role("link", name="Inbox 4 unread").click()
        expect(page.locator(".note.unread")).to_have_count(4)
        expect(page.locator(".bell b")).to_have_count(0)
        if script:
            assert_accessible(page)
            assert_fits_a_phone(page)
        page.locator(f"#{reply['id']}").get_by_role("button", name="Upvote").click()
        expect(page.locator(f"#{reply['id']} [name=up]")).to_have_attribute("aria-pressed", "true")
        page.get_by_role("button", name="Mute this post").click()
        expect(page.get_by_role("button", name="Unmute this post")).to_be_visible()
        expect(page.locator(".note.unread")).to_have_count(0)
        page.get_by_role("button", name="Approve").click()
        page.get_by_text("now follows you").wait_for()
        page.goto("/inbox")
        page.locator(f"#{reply['id']}").get_by_role("link", name="Reply").click()
        page.locator("textarea[name=body]").fill("Thank you")
        page.locator("form.compose button.primary").click()
        page.wait_for_url("**/comments/**")
        page.goto("/inbox?unread=true")
        expect(page.get_by_text("You are all caught up")).to_be_visible()
    site.settle()
    assert "Thank you" in bob.get("/v1/inbox").text


def test_claiming_exporting_and_deleting_an_account(browser, site, tmp_path):
    name = unique("old")
    site.cli(
        "import", archives.write(tmp_path / "a.jsonl", [archives.post(unique()[2:], unique(), author=name)])
    )
    with tab(browser, site, site.admin()) as page:
        assert_sound(page, "/admin/imported")
        page.get_by_label("Name", exact=True).fill(name)
        page.get_by_role("button", name="Find").click()
        page.get_by_role("button", name="Issue a link").click()
        link = page.get_by_label("Their link").input_value()
        assert_accessible(page)
    with tab(browser, site) as page:
        assert_sound(page, link)
        page.get_by_label("Choose a password").fill(PASSWORD)
        page.get_by_role("button", name="Claim it").click()
        page.get_by_role("link", name="Export or delete").click()
        assert_sound(page, "/settings/data")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download").click()
        assert b"Post " in zipfile.ZipFile(download.value.path()).read("posts.jsonl")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Delete my account").click()
        expect(page.get_by_role("alert")).to_contain_text("Choose what happens")
        page.get_by_role("radio", name="Their text, images").check()
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Delete my account").click()
        expect(page.get_by_text("Your account is deleted.")).to_be_visible()
    assert site.visitor().get(f"/v1/users/{name}").status_code == 404
