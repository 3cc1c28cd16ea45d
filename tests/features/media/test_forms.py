"""The forms that create posts and communities, and set pictures, as a browser without script sends them."""

import html
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import eventually, media
from tests.support.client import expect, unique
from tests.support.media import path, picture


@pytest.fixture
def member(site):
    """Sends the site's cookie as well as its token."""
    member = site.member()
    member.headers["Cookie"] = f"hubbub_session={member.token}"
    return member


def send(client, address, *files, **fields):
    parts = [("file", (name, data, "application/octet-stream")) for name, data in files]
    return client.post(address, data=fields, files=parts or {"file": ("", b"")})


def posted(client, response):
    assert response.status_code == 303, marked(response)
    return client.read(f"/v1/posts/{response.headers['location'].split('/')[-2]}")


def marked(response):
    """The field at fault, and why."""
    field = re.search(r'name="([\w-]+)"[^>]*aria-invalid="true"', response.text)
    reason = re.search(r'<p id="field-error"[^>]*>(.*?)</p>', response.text)
    return field and field[1], reason and html.unescape(reason[1])


def kept(response):
    return re.findall(r'name="kept" value="(\w+)"', response.text)


def test_what_is_filled_in_decides_the_kind(member):
    address = f"/r/{member.community()['name']}/submit"
    text = posted(member, send(member, address, title=" Café ", body="a\r\nb", spoiler="on"))
    assert (text["kind"], text["title"], text["body"], text["spoiler"]) == ("text", "Café", "a\nb", True)
    assert (
        posted(member, send(member, address, title="T", url=" example.org "))["url"] == "https://example.org"
    )
    clip = posted(member, send(member, f"/u/{member.name}/submit", ("a.bin", media.video()), title="T"))
    assert (clip["kind"], clip["community"]) == ("video", None)
    assert marked(send(member, address, ("a.png", picture()), title="T", url="example.org"))[0] == "url"
    assert marked(send(member, address, ("a", picture()), ("b", media.video()), title="T"))[0] == "file"


def test_a_refused_form_keeps_its_text_and_its_good_files(site, member):
    address = f"/r/{member.community(type='private')['name']}/submit"
    hostile = '"><script>alert(1)</script>'
    files = ("a.png", picture()), ("<b>.svg", b"<svg/>" * 100_000), ("c.png", picture(width=80))
    refused = send(member, address, *files, title="Kept", body="My words", alt=["First", "Lost", hostile])
    assert (refused.status_code, marked(refused)[0]) == (422, "file")
    assert marked(refused)[1].startswith("<b>.svg: The file's content is not in an accepted format")
    assert all(typed in refused.text for typed in ('value="Kept"', "My words", 'value="First"'))
    assert hostile in html.unescape(refused.text)
    assert "<script>alert" not in refused.text
    first, last = kept(refused)
    by_cookie = site.visitor().get(path(last, "thumb"), headers={"Cookie": member.headers["Cookie"]})
    assert by_cookie.status_code == 200

    again = {"kept": [first, last], "remove": first, f"alt-{last}": hostile}
    untitled = send(member, address, title=" ", **again)
    assert (marked(untitled)[0], kept(untitled)) == ("title", [last])
    post = posted(member, send(member, address, title="Kept", **again))
    assert [(each["id"], each["alt"]) for each in post["media"]] == [(last, hostile)]
    assert "already posted" in marked(send(member, address, title="Twice", **again))[1]


def test_an_oversized_file_loses_nothing_typed_after_it(member):
    parts = [("file", ("big.png", picture().ljust(21_000_000, b"\0"))), ("title", (None, "Still here"))]
    refused = member.post(f"/u/{member.name}/submit", files=parts)
    assert (refused.status_code, "20 MB" in marked(refused)[1], "Still here" in refused.text) == (
        413,
        True,
        True,
    )


def test_a_form_that_was_cut_short_posts_nothing(member):
    request = member.build_request(
        "POST", f"/u/{member.name}/submit", data={"title": "T"}, files={"file": ("a", picture())}
    )
    cut = member.post(
        request.url, content=request.read()[:-60], headers={"Content-Type": request.headers["content-type"]}
    )
    assert cut.status_code == 400
    assert member.read(f"/v1/users/{member.name}/posts", sort="new")["posts"] == []


def test_preview_posts_nothing(member):
    page = send(member, f"/u/{member.name}/submit", ("a.png", picture()), body="**Bold**", preview="on")
    assert (page.status_code, "<strong>Bold</strong>" in page.text, len(kept(page))) == (200, True, 1)
    assert member.read(f"/v1/users/{member.name}/posts", sort="new")["posts"] == []


def test_a_double_click_posts_once(member):
    address = f"/u/{member.name}/submit"
    with ThreadPoolExecutor(2) as pool:
        clicks = list(pool.map(lambda _: send(member, address, ("a", picture()), title="T", key="k"), "12"))
    assert posted(member, clicks[0])["id"] == posted(member, clicks[1])["id"]
    assert len(member.read(f"/v1/users/{member.name}/posts", sort="new")["posts"]) == 1


def test_a_repeated_link_is_pointed_out_unless_its_post_is_hidden(site, member):
    name = member.community()["name"]
    address, first = f"/r/{name}/submit", {"title": "The first", "url": "https://example.org/a", "key": "k"}
    post = posted(member, send(member, address, **first))
    eventually(lambda: site.visitor().read(f"/v1/communities/{name}/posts")["posts"])
    assert posted(member, send(member, address, **first))["id"] == post["id"]
    warned = send(member, address, title="Again", url="EXAMPLE.org/a")
    assert (warned.status_code, marked(warned)[0]) == (409, "url")
    assert all(shown in warned.text for shown in (post["permalink"], "The first", "Post anyway"))
    second = posted(
        member, send(member, address, title="Again", url="EXAMPLE.org/a", known_repost="EXAMPLE.org/a")
    )
    for each in (post, second):
        expect(member.post(f"/v1/mod/things/{each['id']}/remove", json={"reason": "No"}), 200)
    posted(member, send(member, address, title="Third", url="example.org/a"))


def test_flair_is_offered_and_checked(site, member):
    name = site.member().community()["name"]
    site.sql(
        """
        INSERT INTO flair_templates (community_id, kind, id, text, css_class, moderators_only, editable)
        SELECT community_id, 'post', flair, flair || ' <flair>', '', flair = 'staff', false
        FROM community_names, unnest(ARRAY['news', 'staff']) AS flair WHERE name = $1
        """,
        name,
    )
    address = f"/r/{name}/submit"
    page = member.get(address).text
    assert ("news &lt;flair&gt;" in page, "staff &lt;" in page) == (True, False)
    assert marked(send(member, address, title="T", flair_id="staff"))[0] == "flair_id"
    assert posted(member, send(member, address, title="T", flair_id="news"))["flair"] == "news <flair>"


def test_only_places_that_take_the_post_are_offered(site, member):
    other, word = site.member(), unique("w")
    public, restricted, private = (
        other.community(type=kind, title=word)["name"] for kind in ("public", "restricted", "private")
    )
    page = member.get("/submit", params={"q": word, "title": "A & B"}).text
    assert re.findall(r'href="/r/(\w+)/submit\?title=A\+%26\+B"', page) == [public]
    closed = [f"/r/{restricted}/submit", f"/r/{private}/submit", f"/u/{other.name}/submit"]
    assert [member.get(address).status_code for address in closed] == [403, 404, 403]
    assert [send(member, address, title="T").status_code for address in closed] == [403, 404, 403]
    assert site.visitor().get("/submit").headers["location"].startswith("/login")


def test_creating_a_community(member):
    name = unique("c")
    fields = {"name": f" r/{name}", "description": "About us", "type": "private", "key": "k"}
    assert {member.post("/communities/new", data=fields).headers["location"] for _ in "12"} == {f"/r/{name}/"}
    assert member.read(f"/v1/communities/{name}")["type"] == "private"
    taken = member.post("/communities/new", data=fields | {"key": "other"})
    assert (taken.status_code, marked(taken)[0], "About us" in taken.text) == (409, "name", True)


def test_a_bio_an_avatar_and_an_icon_are_set_and_removed(site, member):
    for address in ("/settings", f"/mod/{member.community()['name']}/icon"):
        assert marked(send(member, address, ("a.mp4", media.video()), bio="Hi"))[0] == "file"
        assert send(member, address, ("a.png", picture()), bio=" Hello\r\n").status_code == 303
        (shown,) = re.findall(r'class="avatar large" src="([^"]+)"', member.get(address).text)
        assert site.visitor().get(shown).status_code == 200
        assert send(member, address, remove="on", bio="Hello").status_code == 303
        assert shown not in member.get(address).text
    assert member.read("/v1/me")["bio"] == "Hello"
    assert marked(send(member, "/settings", bio="x" * 501))[0] == "bio"


def test_an_admin_turns_uploads_off(new_site):
    site = new_site(worker=False)
    admin = site.admin()
    admin.headers["Cookie"] = f"hubbub_session={admin.token}"
    assert (
        marked(admin.post("/admin/uploads", data={"account_bytes": "9" * 18, "site_bytes": "1"}))[0]
        == "account_bytes"
    )
    assert admin.post("/admin/uploads", data={"account_bytes": "0", "site_bytes": "5"}).status_code == 303
    assert admin.read("/v1/admin/media")["site_bytes"] == 5_000_000
    assert "quota" in marked(send(admin, "/settings", ("a.png", picture())))[1]
