"""What the script adds to pages that already work without it."""

import re

from playwright.sync_api import expect

from hubbub.site.requests import NOTICE_COOKIE
from tests.support import eventually
from tests.support.pages import tab


def test_a_vote_shows_at_once_and_rolls_back_when_refused(site, browser):
    author, voter = site.member(), site.member()
    post = author.submit(author.community())
    site.settle()
    with tab(browser, site, voter) as page:
        page.goto(post["permalink"])
        up, down = page.get_by_role("button", name="Upvote"), page.get_by_role("button", name="Downvote")
        score = page.locator(".votes b")
        up.click()
        assert (score.inner_text(), up.get_attribute("aria-pressed")) == ("2", "true")
        eventually(lambda: page.title() and voter.read(f"/v1/things/{post['id']}")["my_vote"] == 1)
        author.delete(f"/v1/things/{post['id']}")
        down.click()
        expect(page.get_by_role("alert")).to_have_text("No such item.")
        expect(score).to_have_text("2")
        expect(up).to_have_attribute("aria-pressed", "true")
        expect(down).to_have_attribute("aria-pressed", "false")


def test_a_visitors_vote_leads_to_the_login_page(site, browser):
    post = site.member().submit()
    with tab(browser, site) as page:
        page.goto(post["permalink"])
        page.get_by_role("button", name="Upvote").click()
        page.wait_for_url(re.compile(rf"/login\?next=.*{post['id']}"))


def test_endless_scrolling_survives_back(site, browser):
    author = site.member()
    community = author.community()
    posts = [author.submit(community) for _ in range(60)]
    site.settle()
    with tab(browser, site) as page:
        page.goto(f"/r/{community['name']}/new")
        for count in (50, 60):
            page.locator(".post").last.scroll_into_view_if_needed()
            expect(page.locator(".post")).to_have_count(count)
        expect(page.get_by_role("link", name="Next page")).to_have_count(0)
        link = page.get_by_role("link", name=posts[4]["title"])
        link.click()
        page.wait_for_url(f"**{posts[4]['permalink']}")
        page.go_back()
        expect(link).to_be_in_viewport()
        expect(page.locator(".post")).to_have_count(60)


def test_more_comments_load_in_place_and_threads_fold(site, browser):
    author = site.member()
    post = author.submit()
    for _ in range(205):
        last = author.comment(post)
    answer = author.comment(post, "An answer to fold away", last)
    site.settle()
    with tab(browser, site) as page:
        page.goto(post["permalink"] + "?sort=old")
        page.get_by_role("link", name="6 more comments").click()
        expect(page.locator(".c")).to_have_count(206)
        assert page.url.endswith("?sort=old")
        page.locator(f"#{last['id']} summary").first.click()
        expect(page.locator(f"#{answer['id']}")).to_be_hidden()


def test_pills_tell_of_new_posts_and_comments(site, browser):
    author = site.member()
    community = author.community()
    post = author.submit(community)
    site.settle()
    for path, write, text in (
        (post["permalink"], lambda: author.comment(post), "2 new comments"),
        (f"/r/{community['name']}/", lambda: author.submit(community), "2 new posts"),
    ):
        with tab(browser, site) as page:
            page.clock.install()
            page.goto(path)
            written = [write(), write()]
            site.settle()
            page.clock.fast_forward(30_000)
            page.get_by_role("link", name=text).click()
            expect(page.locator(f"#{written[0]['id']}")).to_be_visible()


def test_keys_move_open_and_send(site, browser):
    author = site.member()
    community = author.community()
    older, _ = author.submit(community), author.submit(community)
    site.settle()
    with tab(browser, site, author) as page:
        page.goto(f"/r/{community['name']}/new")
        expect(page.locator("time").first).to_have_text(re.compile("just now|1m ago"))
        for key in ("j", "j", "k", "j", "Enter"):
            page.keyboard.press(key)
        page.wait_for_url(f"**{older['permalink']}")
        page.get_by_label("Add a comment").press_sequentially("jk **bold**")
        page.get_by_role("button", name="Preview").click()
        expect(page.locator(".preview strong")).to_have_text("bold")
        page.get_by_label("Add a comment").press("Control+Enter")
        expect(page.locator(".c.op .md")).to_have_text("jk bold")
        expect(page.get_by_label("Add a comment")).to_have_value("")


def test_a_refused_reply_stays_in_its_box(site, browser):
    author = site.member()
    post = author.submit()
    comment = author.comment(post)
    site.settle()
    with tab(browser, site, site.member()) as page:
        page.goto(post["permalink"])
        page.get_by_role("link", name="Reply").click()
        page.get_by_label("Your reply").fill("Words worth keeping")
        author.delete(f"/v1/things/{comment['id']}")
        page.get_by_role("button", name="Reply").click()
        expect(page.get_by_role("alert")).to_contain_text("No such item")
        expect(page.get_by_label("Your reply")).to_have_value("Words worth keeping")


def test_joining_and_the_menu_need_no_reload(site, browser):
    author, member = site.member(), site.member()
    community = author.community()
    author.submit(community)
    site.settle()
    with tab(browser, site, member) as page:
        page.goto(f"/r/{community['name']}/")
        page.evaluate("window.sameLoad = true")
        page.get_by_role("button", name="Join").click()
        expect(page.get_by_role("button", name="Leave")).to_be_visible()
        assert member.read(f"/v1/communities/{community['name']}")["joined"]
        page.get_by_role("link", name="More", exact=True).click()
        expect(page.get_by_role("link", name="Report")).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.get_by_role("link", name="Report")).to_have_count(0)
        assert page.evaluate("window.sameLoad")


def test_a_notice_shows_once_on_a_shared_page(site, browser):
    with tab(browser, site) as page:
        page.context.add_cookies([{"name": NOTICE_COOKIE, "value": "%3Cb%3ESent%2B.", "url": site.url}])
        page.goto("/r/all")
        expect(page.get_by_role("alert")).to_have_text("<b>Sent+.")
        page.reload()
        assert not page.get_by_role("alert").count()


def test_saving_and_hiding_happen_in_place(site, browser):
    author, member = site.member(), site.member()
    community = author.community()
    kept, hidden = author.submit(community), author.submit(community)
    site.settle()
    with tab(browser, site, member) as page:
        page.goto(f"/r/{community['name']}/")
        page.locator(f"#{kept['id']}").get_by_role("button", name="Save").click()
        expect(page.get_by_role("button", name="Unsave")).to_be_visible()
        assert member.read(f"/v1/things/{kept['id']}")["saved"]
        page.locator(f"#{hidden['id']}").get_by_role("link", name="More", exact=True).click()
        page.get_by_role("button", name="Hide").click()
        expect(page.get_by_role("alert")).to_have_text("The post is hidden.")
        page.reload()
        expect(page.locator(".post")).to_have_count(1)


def test_control_enter_presses_the_button_of_a_form_that_has_no_primary_one(site, browser):
    member = site.member()
    with tab(browser, site, site.admin()) as page:
        page.goto(f"/admin/members/{member.name}")
        page.get_by_label("Reason, for the log").press("Control+Enter")
        expect(page.get_by_role("button", name="End the suspension")).to_be_visible()
