"""Visits the website as one person, with plain requests or in Chromium, and checks how a page looks."""

import re
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from hubbub.site.requests import LOGIN_COOKIE
from tests.support.client import Client

PHONE = {"width": 360, "height": 740}
DESKTOP = {"width": 1280, "height": 800}
THEMES = ("light", "dark")
WAIT_MS = 15_000
# Only the violations come back: the passes are most of a report, and slow to carry out of the browser.
_RUN_AXE = "async (options) => (await axe.run(options)).violations"

expect.set_options(timeout=WAIT_MS)


def on_site(client):
    """The same person as an API client, with the website's cookie in place of the token."""
    browser = Client(str(client.base_url), client.name)
    if client.token:
        browser.headers["Cookie"] = f"{LOGIN_COOKIE}={client.token}"
    return browser


def html(client, path, status=200):
    response = client.get(path)
    assert response.status_code == status, f"{path}: {response.status_code} {response.text[-600:]}"
    return response.text


def comment_ids(page):
    return re.findall(r'<div class=(?:c|"c [^"]*") id=(c_\w+)>', page)


def post_ids(page):
    return re.findall(r"<article [^>]*id=(p_\w+)>", page)


@contextmanager
def tab(browser, site, member=None, *, script=True, viewport=DESKTOP, **options):
    """A Playwright page. A script error, or anything that the content security policy blocks, fails the test."""
    context = browser.new_context(base_url=site.url, java_script_enabled=script, viewport=viewport, **options)
    context.set_default_timeout(WAIT_MS)
    if member:
        context.add_cookies([{"name": LOGIN_COOKIE, "value": member.token, "url": site.url}])
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
    try:
        yield page
        assert not errors, errors
    finally:
        context.close()


def assert_accessible(page):
    """axe finds nothing serious or critical on the open page, in either theme."""
    page.evaluate(Axe().axe_script)
    for theme in THEMES:
        page.emulate_media(color_scheme=theme)
        # Only colours differ between the themes, so the second needs only the rules about them.
        only = {"runOnly": ["color-contrast", "link-in-text-block"]} if theme != THEMES[0] else {}
        found = page.evaluate(_RUN_AXE, {"resultTypes": ["violations"], **only})
        serious = [
            (each["id"], [(node["html"][:200], node["failureSummary"]) for node in each["nodes"][:3]])
            for each in found
            if each["impact"] in ("serious", "critical")
        ]
        assert not serious, f"{page.url} ({theme}): {serious}"


def assert_fits_a_phone(page):
    """The open page does not scroll sideways at 360 px."""
    before = page.viewport_size
    page.set_viewport_size(PHONE)
    width = page.evaluate("document.documentElement.scrollWidth")
    page.set_viewport_size(before)
    assert width <= PHONE["width"], f"{page.url} is {width} px wide"


def assert_sound(page, *paths):
    """Opens each path, and checks it with axe and at a phone's width."""
    for path in paths:
        response = page.goto(path)
        assert response.status == 200, f"{path}: {response.status}"
        assert_accessible(page)
        assert_fits_a_phone(page)
