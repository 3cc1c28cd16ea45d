"""The pages of feeds, follows and filters, as a member uses them without script."""

from tests.support import eventually
from tests.support.client import expect
from tests.support.pages import assert_sound, html, on_site, post_ids, tab


def test_a_newcomer_follows_someone_and_keeps_a_feed(browser, new_site):
    site = new_site()
    author, newcomer = site.member(), site.member()
    community = author.community()["name"]
    post = author.submit(community, "Tide tables")
    with tab(browser, site, newcomer, script=False) as page:
        eventually(lambda: page.goto("/following") and page.get_by_role("button", name="Follow").count())
        page.get_by_role("button", name="Follow").click()
        assert post_ids(page.content().replace('"', "")) == [post["id"]]
        page.goto("/best")
        assert f"You follow u/{author.name}" in page.inner_text(".below")

        page.goto("/settings/feeds")
        page.get_by_label("Name").fill("Sea")
        page.get_by_label("Communities").fill(f"r/{community}, nowhere")
        page.get_by_role("button", name="Save").click()
        assert "nowhere" in page.inner_text("#field-error")
        page.get_by_label("Communities").fill(f"r/{community}")
        page.get_by_role("button", name="Save").click()
        assert page.url.endswith("/f/sea/")
        assert page.get_by_role("link", name="Tide tables").count() == 1

        page.goto("/settings/filters")
        page.get_by_label("Username").fill(f" u/{author.name} ")
        page.get_by_role("button", name="Block").click()
        assert post_ids(html(on_site(newcomer), "/f/sea/")) == []
        page.get_by_role("button", name="Unblock").click()
        page.get_by_label("Muted words").fill("other\nTIDE")
        page.get_by_role("button", name="Save").click()
        assert newcomer.read("/v1/me/preferences")["muted_words"] == ["other", "TIDE"]
        assert post_ids(html(on_site(newcomer), "/f/sea/new")) == []


def test_requests_saves_and_hides_by_form_on_sound_pages(browser, site):
    owner, asker, fan = site.member(), site.member(), site.member()
    post = asker.submit(asker.community())["id"]
    mine = on_site(owner)
    assert on_site(site.visitor()).get("/following").headers["location"].startswith("/login")
    for client, path, fields in (
        (on_site(fan), f"/u/{owner.name}/follow", {}),
        (mine, "/settings/privacy", {"private": "on"}),
        (on_site(asker), f"/u/{owner.name}/follow", {}),
        (mine, f"/do/{post}/save", {}),
        (mine, f"/do/{post}/hide", {}),
        (mine, "/settings/ranking/reset", {}),
    ):
        expect(client.post(path, data=fields), 303)
    assert post_ids(html(mine, "/saved")) == post_ids(html(mine, "/hidden")) == [post]
    with tab(browser, site, owner) as page:
        assert_sound(page, "/hidden", "/settings/privacy")
        page.get_by_role("button", name="Approve").click()
        page.goto(f"/u/{owner.name}/followers")
        page.locator("li", has_text=fan.name).get_by_role("button", name="Remove").click()
        page.goto("/hidden")
        page.get_by_role("button", name="Unhide", exact=True).click()
        page.get_by_text("No hidden posts").wait_for()
    assert [user["username"] for user in owner.read(f"/v1/users/{owner.name}/followers")["users"]] == [
        asker.name
    ]
