import re
from concurrent.futures import ThreadPoolExecutor

from tests.support.pages import comment_ids, html, on_site


def key_in(page):
    return re.search(r'name="key" value="(\w+)"', page)[1]


def test_a_double_click_comments_once_and_other_words_again(site):
    author = site.member()
    post = author.submit(author.community())
    site.settle()
    browser = on_site(site.member())
    key = key_in(html(browser, post["permalink"]))
    assert key != key_in(html(browser, post["permalink"]))

    def send(body):
        return browser.post(f"/do/{post['id']}/reply", data={"key": key, "body": body}).headers["location"]

    with ThreadPoolExecutor() as pool:
        (address,) = set(pool.map(send, ["Once"] * 3))
    (comment,) = comment_ids(html(browser, address))
    assert address == f"{post['permalink']}#{comment}"
    assert len(comment_ids(html(browser, send("After going back")))) == 2


def test_a_refused_reply_keeps_its_text_even_if_the_parent_is_gone(site):
    author = site.member()
    post = author.submit()
    parent = author.comment(post)
    browser = on_site(site.member())
    long = browser.post(f"/do/{parent['id']}/reply", data={"body": "<b>" + "x" * 10_000})
    assert long.status_code == 422
    assert "&lt;b&gt;" + "x" * 10_000 + "</textarea>" in long.text
    assert 'aria-invalid="true"' in long.text
    assert long.text.count('role="alert"') == 1
    author.delete(f"/v1/things/{parent['id']}")
    late = browser.post(f"/do/{parent['id']}/reply", data={"body": "Words worth keeping"})
    assert "Words worth keeping</textarea>" in late.text
    assert "No such item" in late.text


def test_only_the_author_edits_or_deletes(site):
    author = site.member()
    post = author.submit(body="As it was")
    browser = on_site(site.member())
    for action in ("edit", "delete"):
        html(browser, f"/do/{post['id']}/{action}", 403)
        assert browser.post(f"/do/{post['id']}/{action}", data={"body": "Changed"}).status_code == 403
    assert author.read(f"/v1/things/{post['id']}")["body"] == "As it was"


def test_deleting_never_returns_to_the_page_that_went_with_it(site):
    author = site.member()
    community = author.community()
    post = author.submit(community)
    comment = author.comment(post)
    browser = on_site(author)
    for thing, page, lands in (
        (comment, f"{post['permalink']}{comment['id']}/", post["permalink"]),
        (post, post["permalink"], f"/r/{community['name']}/"),
    ):
        response = browser.post(f"/do/{thing['id']}/delete", data={"next": page})
        assert response.headers["location"] == lands
        html(browser, lands)


def test_a_vote_returns_to_its_anchor_and_can_be_undone(site):
    post, voter = site.member().submit(), site.member()
    for fields, direction in (({"up": ""}, 1), ({"down": ""}, -1), ({"down": "undo"}, 0)):
        response = on_site(voter).post(
            f"/do/{post['id']}/vote", data=fields, headers={"Referer": f"{site.url}/r/all/top?t=day"}
        )
        assert response.headers["location"] == f"/r/all/top?t=day#{post['id']}"
        assert voter.read(f"/v1/things/{post['id']}")["my_vote"] == direction
    assert on_site(voter).post(f"/do/{post['id']}/vote").status_code == 422


def test_a_preview_is_a_page_without_script_and_a_fragment_with_it(site):
    browser = on_site(site.member())
    fields = {"body": "**Bold** <script>"}
    fragment = browser.post("/preview", data=fields, headers={"Hubbub-Script": "1"}).text
    assert fragment.strip() == "<p><strong>Bold</strong> &lt;script&gt;</p>"
    assert fragment.strip() in browser.post("/preview", data=fields).text.partition("<main")[2]


def test_the_menu_of_a_hidden_post_offers_to_unhide_it(site):
    post, browser = site.member().submit(), on_site(site.member())
    for action in ("hide", "unhide", "hide"):
        address = f"/do/{post['id']}/{action}"
        assert f'action="{address}"' in html(browser, f"/do/{post['id']}/")
        assert "hidden" in browser.post(address).headers["set-cookie"]
