"""Posting images in a real browser."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect as sees

from tests.support import media

HOSTILE = '"><script>alert(1)</script>'


@pytest.fixture
def open_as(site, browser):
    contexts = []

    def open_page(member, **options):
        contexts.append(browser.new_context(base_url=site.url, **options))
        contexts[-1].add_cookies([{"name": "hubbub_session", "value": member.token, "url": site.url}])
        return contexts[-1].new_page()

    yield open_page
    for context in contexts:
        context.close()


def chosen(name, data):
    return {"name": name, "mimeType": "image/png", "buffer": data}


@pytest.mark.parametrize("script", [True, False])
def test_posting_two_described_images(site, open_as, script):
    member = site.member()
    name = member.community(type="private")["name"]
    page = open_as(member, java_script_enabled=script)
    page.goto("/submit")
    page.get_by_role("link", name=f"r/{name}").click()
    page.get_by_label("Title").fill("Two flags")
    page.locator("[type=file]").set_input_files(
        [chosen("a.png", media.picture()), chosen("b.jpg", media.photo())]
    )
    page.get_by_label("Text (optional)").fill("**Bold words**")
    page.get_by_role("button", name="Preview").click()
    sees(page.locator("form strong")).to_have_text("Bold words")
    described = page.get_by_label("Alt text for")
    described.nth(0).fill("Side by side")
    described.nth(1).fill(HOSTILE)
    page.get_by_role("button", name="Post", exact=True).click()
    page.wait_for_url("**/comments/**")
    (post,) = member.read(f"/v1/communities/{name}/posts", sort="new")["posts"]
    assert [(each["width"], each["alt"]) for each in post["media"]] == [(600, "Side by side"), (400, HOSTILE)]
    sees(page.get_by_alt_text("Side by side")).to_have_js_property("naturalWidth", 600)
    sees(page.get_by_alt_text(HOSTILE)).to_have_count(1)


def test_an_oversized_file_is_stopped_before_it_is_sent(site, open_as):
    page = open_as(site.member())
    page.goto("/settings")
    field = page.locator("[type=file]")
    field.set_input_files(chosen("big.png", bytes(20_000_001)))
    sees(field).to_have_js_property("validationMessage", "big.png is over the limit of 20 MB.")


def test_a_video_plays_from_the_middle(site, open_as):
    member = site.member()
    clip = media.upload(member, media.video("webm", "libvpx-vp9", "libopus"), "video/webm")
    page = open_as(member)
    page.goto(member.submit(kind="video", media_id=clip)["permalink"])
    page.locator("video").evaluate(
        "video => { video.muted = true; video.currentTime = 0.5; return video.play() }"
    )
    sees(page.locator("video")).to_have_js_property("ended", True)


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_forms_are_accessible_and_fit_a_phone(site, open_as, theme):
    member = site.member()
    name = member.community()["name"]
    page = open_as(member, color_scheme=theme, viewport={"width": 360, "height": 700})

    def check():
        found = Axe().run(page).response["violations"]
        assert [each["id"] for each in found if each["impact"] in ("serious", "critical")] == [], page.url
        assert page.evaluate("document.documentElement.scrollWidth") == 360, page.url

    for address in ("/submit", "/communities/new", "/settings", f"/mod/{name}/icon", f"/r/{name}/submit"):
        page.goto(address)
        check()
    page.get_by_label("Title").fill("Refused")
    page.locator("[type=file]").set_input_files(
        [chosen("a" * 90, media.picture()), chosen("b" * 90, b"text")]
    )
    check()
    page.get_by_role("button", name="Post", exact=True).click()
    sees(page.get_by_role("alert")).to_contain_text("not in an accepted format")
    check()
