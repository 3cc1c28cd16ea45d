"""The search page, with and without script."""

import time

import pytest
from playwright.sync_api import expect

from hubbub.features.cards.loader import TRUST_SECONDS
from tests.support.moderating import Club
from tests.support.pages import assert_sound, html, on_site, tab
from tests.support.searching import wait_to_find, word


@pytest.fixture(scope="module")
def topic(site):
    w = word()
    club = Club(site, description=f"All about {w}")
    posts = [club.mod.submit(club.name, f"Tide {n}", body=f"Reading <b>{w}</b> tables") for n in range(26)]
    site.member().submit(None, f"A {w} elsewhere")
    club.mod.comment(posts[0], f"I like {w} too, {'long' * 60}")
    site.settle()
    time.sleep(TRUST_SECONDS)  # Until then, a web process may hold an item as it was before screening.
    wait_to_find(club.mod, w, [{"name": club.name}], "communities")
    return w, club


@pytest.mark.parametrize("script", [True, False])
def test_searching_from_the_header(browser, site, topic, script):
    w, club = topic
    with tab(browser, site, site.member(), script=script) as page:
        page.goto("/")
        page.get_by_label("Search the site").fill(w)
        page.keyboard.press("Enter")
        expect(page.locator(".found")).to_have_count(25)
        expect(page.locator(".found h2 mark")).to_have_text(w)
        expect(page.locator(".excerpt").last).to_have_text(f"Reading <b>{w}</b> tables")
        page.get_by_role("link", name="Next page").click()
        expect(page.get_by_role("link", name="Tide 0", exact=True)).to_be_visible()

        page.get_by_text("Filters").click()
        page.get_by_label("Community", exact=True).fill("nowhere_at_all")
        page.get_by_role("button", name="Search").click()
        expect(page.get_by_role("alert")).to_contain_text("community")
        page.get_by_label("Community", exact=True).fill(f"r/{club.name}")
        page.get_by_role("button", name="Search").click()
        expect(page.locator(".found")).to_have_count(25)
        expect(page.locator(".found h2 mark")).to_have_count(0)

        tabs = page.get_by_label("What to search")
        tabs.get_by_role("link", name="Communities").click()
        expect(page.locator(".entry")).to_contain_text(f"r/{club.name}")
        tabs.get_by_role("link", name="Comments").click()
        page.get_by_role("link", name="Tide 0").click()
        expect(page.locator(".c .md")).to_contain_text(f"I like {w} too")


def test_the_pages_are_accessible_and_fit_a_phone(browser, site, topic):
    w, club = topic
    with tab(browser, site) as page:
        filtered = f"/search?q={w}&type=comments&community={club.name}"
        assert_sound(page, "/search", f"/search?q={w}", filtered, f"/search?q={w}&type=communities")


def test_what_was_typed_stays_text(site):
    visitor = on_site(site.visitor())
    assert "<img" not in html(visitor, '/search?q="><img src=x>')
    assert "Add a word" in html(visitor, "/search?q=-cats", 422)
    assert "year, month and day" in html(visitor, "/search?q=cats&before=soon", 422)
