"""A newcomer's first visit, by clicks alone."""

import pytest
from playwright.sync_api import expect

from tests.support import PASSWORD, media, unique
from tests.support.pages import tab


@pytest.mark.parametrize("script", [True, False], ids=["with script", "without script"])
def test_from_signing_up_to_deleting(site, browser, script):
    name, community = unique("walker"), unique("walks")
    with tab(browser, site, script=script) as page:
        main = page.get_by_role("main")

        def press(label, within=main):
            within.get_by_role("button", name=label, exact=True).first.click()

        def follow(label, within=main):
            within.get_by_role("link", name=label, exact=True).first.click()

        page.goto("/communities")
        follow("Sign up", page.get_by_role("banner"))
        page.get_by_label("Username").fill(name)
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_label("Password", exact=True).press("Enter")
        page.wait_for_url("**/communities")

        follow("Create a community")
        page.get_by_label("Name", exact=True).fill(community)
        press("Create community")
        follow("Write the first post")
        page.get_by_label("Title").fill("Red and blue")
        photo = {"name": "halves.png", "mimeType": "image/png", "buffer": media.picture()}
        page.locator("input[type=file]").set_input_files(photo)
        page.get_by_label("Alt text").fill("Two halves")
        press("Post")
        expect(page.get_by_role("img", name="Two halves")).to_have_js_property("naturalWidth", 600)
        page.wait_for_load_state()
        thread, loads = page.url, []
        page.on("load", loads.append)

        page.get_by_label("Add a comment").fill("The *first* word")
        press("Comment")
        first, answer = page.locator(".thread > .c"), page.locator(".c .c")
        expect(first.locator("em")).to_have_text("first")
        follow("Reply", first)
        page.get_by_label("Your reply").fill("An answer")
        press("Reply")
        expect(answer).to_contain_text("An answer")

        down = answer.get_by_role("button", name="Downvote")
        with page.expect_response("**/vote"):
            down.click()
        expect(down).to_have_attribute("aria-pressed", "true")

        follow("Edit", answer)
        expect(page.get_by_label("Your text")).to_have_value("An answer")
        page.get_by_label("Your text").fill("A better answer")
        press("Save", page.locator(".compose"))
        expect(answer.locator(".md")).to_have_text("A better answer")

        follow("Delete", first)
        press("Delete comment")
        expect(first.locator("header").first).to_have_text("[deleted]")
        assert bool(loads) != script, "script saves every reload"

        page.goto(thread)
        expect(main).not_to_contain_text("The first word")
        expect(answer.locator(".md")).to_have_text("A better answer")
        expect(down).to_have_attribute("aria-pressed", "true")

        follow("Delete", page.locator(".whole"))
        press("Delete post")
        page.wait_for_url(f"**/r/{community}/")
        expect(main).to_contain_text("No posts yet")

        page.locator(".me summary").click()
        press("Log out", page)
        expect(page.get_by_role("banner").get_by_role("link", name="Log in")).to_be_visible()
