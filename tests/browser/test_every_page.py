"""Crawls the sample site as each kind of person. A new page is covered as soon as something links to it."""

import pytest

from tests.support.crawling import Crawl, routes
from tests.support.furnishing import furnish
from tests.support.pages import assert_sound, on_site, tab

# Keeps these tests together and in order, since the ones with a browser run last.
pytestmark = pytest.mark.usefixtures("browser")

# Reached from a mail, the terminal or a finished form, or known to programs. Their own tests visit them.
UNLINKED = {
    "/setup/{ticket}",
    "/admin/welcome",
    "/admin/welcome/community",
    "/signup/waiting",
    "/reset/{ticket}",
    "/verify-email/{ticket}",
    "/claim/{ticket}",
    "/api/v1/authorize",
    "/robots.txt",
    "/sitemap.xml",
    "/sitemap-communities.xml",
    "/sitemap-posts.xml",
}
ROLES = ("visitor", "member", "moderator", "admin")


@pytest.fixture(scope="module")
def demo(module_site):
    site = module_site()
    site.cli("demo", "--size", "small")
    site.people = furnish(site)
    site.crawls = {role: Crawl(on_site(site.people[role]), "/") for role in ROLES}
    return site


@pytest.mark.parametrize("role", ROLES)
def test_no_link_is_dead(demo, role):
    assert demo.crawls[role].faults == []


def test_something_leads_to_every_page(demo):
    reached = set().union(*(crawl.reached for crawl in demo.crawls.values()))
    assert routes("GET").keys() - reached == UNLINKED


@pytest.mark.parametrize("role", ROLES)
def test_each_page_passes_axe_and_fits_a_phone(demo, browser, role):
    """Each handler's page once, as the first role that reaches it."""
    handlers, first = routes("GET"), {}
    for each in ROLES:
        for route, address in demo.crawls[each].pages.items():
            first.setdefault(handlers[route], (each, address))
    addresses = [address for each, address in first.values() if each == role]
    assert addresses
    with tab(browser, demo, None if role == "visitor" else demo.people[role]) as page:
        assert_sound(page, *addresses)


@pytest.mark.parametrize("role", ROLES)
def test_no_form_is_dead(demo, role):
    crawl = demo.crawls[role]
    crawl.faults.clear()
    assert "/do/{id}/vote" in crawl.send_forms()
    assert crawl.faults == []
