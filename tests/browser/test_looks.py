"""Awkward content and passing states pass axe in both themes, and fit a phone."""

import json
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from hubbub.core.ids import parse_id
from tests.support import media, unique
from tests.support.pages import PHONE, assert_accessible, assert_fits_a_phone, assert_sound, tab

WIDE_TABLE = "\n".join("|".join([cell] * 14) for cell in ("Heading", "---", "Something"))
AWKWARD = f"{WIDE_TABLE}\n\n    {'code ' * 60}\n\n{'long' * 60} [a link](https://example.org) >!a spoiler!<\n\n> A quote"


@pytest.fixture(scope="module")
def busy(module_site):
    site = module_site(site_name="A site with rather a long name")
    owner, member = site.member("owner_with_long_name"), site.member()
    community = owner.community("a_long_community_name", title="Wide " * 12, description=AWKWARD)
    member.join(community)
    text = owner.submit(community, "Unbroken" * 20, body=AWKWARD)
    link = member.submit(community, url="https://example.org/" + "path" * 50)
    gallery = owner.submit(community, kind="image", media_ids=[media.upload(owner) for _ in range(3)])
    video = owner.submit(community, kind="video", media_id=media.upload(owner, media.video(), "video/mp4"))
    chain = [owner.comment(text, AWKWARD)]
    for depth in range(20):
        chain.append((member, owner)[depth % 2].comment(text, AWKWARD if depth == 19 else None, chain[-1]))
    site.settle()
    owner.delete(f"/v1/things/{chain[2]['id']}")
    owner.post(f"/v1/mod/things/{chain[3]['id']}/remove", json={"reason": "Off topic"})
    member.vote(text, 1)
    member.vote(link, -1)
    states = {
        "locked": True,
        "nsfw": True,
        "spoiler": True,
        "flair": {"text": "Flair"},
        "distinguished": "moderator",
    }
    merge = "SET attrs = attrs || $1::text::jsonb"
    revise = f"{merge}, version = version + 1"
    site.sql(f"UPDATE posts {revise} WHERE id = $2", json.dumps(states), parse_id("p", video["id"]))
    site.sql(
        f"UPDATE communities {revise}",
        json.dumps({"rules": [{"title": "Be kind", "description": "Always."}]}),
    )
    site.sql(f"UPDATE site {merge}", json.dumps({"has_sample_content": True}))
    site.settle()
    posts = [each["permalink"] for each in (text, link, gallery, video)]
    deep = f"{text['permalink']}{chain[-1]['id']}/?context=20"
    return SimpleNamespace(site=site, owner=owner, member=member, posts=posts, chain=chain, deep=deep)


def test_a_visitors_pages(busy, browser):
    with tab(browser, busy.site) as page:
        assert_sound(
            page, "/", "/r/a_long_community_name/top", "/communities", "/domain/example.org/", *busy.posts
        )
        assert_sound(
            page, f"/u/{busy.owner.name}/", f"/u/{busy.member.name}/comments/", "/communities?q=none"
        )
        assert page.goto("/nowhere").status == 404
        assert_accessible(page)
        assert_fits_a_phone(page)


def test_a_members_pages(busy, browser):
    own = f"/do/{busy.chain[0]['id']}/"
    empty = busy.owner.community(unique())
    with tab(browser, busy.site, busy.member) as page:
        assert_sound(page, "/")
    with tab(browser, busy.site, busy.owner) as page:
        assert_sound(page, f"/r/{empty['name']}/", own, own + "reply", own + "delete", busy.deep)
        page.get_by_role("link", name="Reply").last.click()
        page.get_by_label("Your reply").wait_for()
        page.get_by_role("link", name="More", exact=True).last.click()
        page.locator(".popup").wait_for()
        assert_accessible(page)


def test_a_chain_20_deep_leaves_room_to_read_on_a_phone(busy, browser):
    with tab(browser, busy.site, busy.owner, viewport=PHONE) as page:
        page.goto(busy.deep)
        expect(page.locator(".c")).to_have_count(21)
        page.get_by_role("link", name="Reply").last.click()
        page.get_by_label("Your reply").wait_for()
        page.get_by_role("link", name="More", exact=True).last.click()
        page.locator(".popup").wait_for()
        assert_fits_a_phone(page)
        assert page.locator(".c .md").last.bounding_box()["width"] > 200


def test_a_spoiler_shows_on_focus_without_script(busy, browser):
    with tab(browser, busy.site, script=False) as page:
        page.goto(busy.posts[0])
        spoiler = page.locator(".whole .md-spoiler-text")
        expect(spoiler).to_have_css("color", "rgba(0, 0, 0, 0)")
        spoiler.click()
        expect(spoiler).not_to_have_css("color", "rgba(0, 0, 0, 0)")
