import json
import re
from html import unescape
from html.parser import HTMLParser
from urllib.parse import urljoin

from hubbub.core.ids import parse_id
from tests.support import eventually, media, unique
from tests.support.client import expect
from tests.support.pages import comment_ids, html, on_site, post_ids

MARKUP = "\"'><img src=x onerror=alert(1)><script>alert(2)</script>"


def set_attrs(site, table, id_, **attrs):
    query = f"UPDATE {table} SET attrs = attrs || $2::text::jsonb, version = version + 1 WHERE id = $1"
    site.sql(query, id_, json.dumps(attrs))


def id_of(thing):
    return parse_id(thing["id"][0], thing["id"])


def community_id(site, community):
    return site.sql("SELECT id FROM communities WHERE name = $1", community["name"])[0]["id"]


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))


def test_each_viewer_gets_their_own_view_of_one_address(site):
    owner, fan, critic, visitor = site.member(), site.member(), site.member(), site.visitor()
    community = owner.community()
    post = owner.submit(community)
    fan.join(community)
    fan.vote(post, 1)
    critic.vote(post, -1)
    site.settle()
    for path in (f"/r/{community['name']}/", post["permalink"]):
        for _ in range(2):
            public, first, second = (on_site(each).get(path) for each in (visitor, fan, critic))
            assert "s-maxage=1" in public.headers["cache-control"]
            assert "cookie" in public.headers["vary"]
            assert "set-cookie" not in public.headers
            assert "aria-pressed" not in public.text
            assert fan.name not in public.text + second.text
            assert critic.name not in public.text + first.text
            assert first.headers["cache-control"].startswith("private")
            assert re.findall(r"name=(\w+) value=undo", first.text) == ["up"]
            assert re.findall(r"name=(\w+) value=undo", second.text) == ["down"]
            assert ">Leave<" in first.text
            assert ">Join<" in second.text
            assert "/moderate" not in public.text + first.text
        assert f"/do/{post['id']}/moderate" in html(on_site(owner), path)


def test_markup_in_any_text_stays_text(site):
    author = site.member()
    community = author.community(title=MARKUP, description=MARKUP)
    body = f"{MARKUP} [link](javascript:alert(3))"
    picture = author.submit(community, MARKUP, kind="image", media_id=media.upload(author), body=body)
    link = author.submit(community, MARKUP, url="https://example.org/?q=\"'><script>")
    text = author.submit(community, MARKUP, body=body)
    comment = author.comment(picture, body)
    site.settle()
    flair = {"text": MARKUP, "css_class": MARKUP}
    attached = [{"id": 1, "content_type": "image/png", "width": 1, "height": 1, "alt": MARKUP}]
    set_attrs(site, "posts", id_of(picture), flair=flair, author_flair=flair, media=attached)
    set_attrs(site, "comments", id_of(comment), author_flair=flair)
    set_attrs(
        site, "communities", community_id(site, community), rules=[{"title": MARKUP, "description": MARKUP}]
    )
    site.sql(
        "UPDATE accounts SET attrs = attrs || $2::text::jsonb, version = version + 1 WHERE name = $1",
        author.name,
        json.dumps({"bio": MARKUP}),
    )
    expect(author.post(f"/v1/mod/things/{text['id']}/remove", json={"reason": MARKUP}), 200)
    paths = [each["permalink"] for each in (picture, link, text)]
    paths += [f"/r/{community['name']}/", f"/u/{author.name}/", f"/u/{author.name}/comments/"]
    paths += [
        f"/communities?q={MARKUP}",
        "/communities?joined=1",
        f"/do/{comment['id']}/edit",
        "/domain/example.org/new",
    ]
    for path in paths:
        page = html(on_site(author), path)
        assert MARKUP in unescape(page), path
        for tag, attrs in Tags(page).found:
            assert tag != "script" or attrs["src"].startswith("/static/"), path
            assert "onerror" not in attrs, path
            assert not attrs.get("href", "").startswith("javascript:"), path


def test_what_is_deleted_or_private_is_on_no_page(site):
    author, other = site.member(), site.member()
    public, private = author.community(), author.community(type="private")
    secret, host = unique("secret"), f"{unique('h').replace('_', '')}.example.org"
    gone = author.submit(public, f"Gone {secret}", url=f"https://{host}/{secret}")
    hidden = author.submit(private, f"Private {secret}")
    author.comment(hidden, secret)
    parent = author.comment(gone, secret)
    answer = other.comment(gone, "An answer", parent)
    site.settle()
    paths = [
        gone["permalink"],
        f"/r/{public['name']}/",
        "/r/all/new",
        f"/domain/{host}/",
        f"/u/{author.name}/",
    ]
    paths += [f"/u/{author.name}/comments/", f"/u/{other.name}/comments/"]
    readers = [site.visitor(), on_site(other)]
    assert all(secret in html(readers[0], path) for path in paths)
    author.delete(f"/v1/things/{gone['id']}")
    author.delete(f"/v1/things/{parent['id']}")
    for reader in readers:
        eventually(lambda reader=reader: not any(secret in html(reader, path) for path in paths))
        assert comment_ids(html(reader, gone["permalink"])) == [parent["id"], answer["id"]]
        assert author.name not in html(reader, gone["permalink"]).partition('class="side"')[0]
        closed = [hidden["permalink"], f"/r/{private['name']}/", f"/poll/r/{private['name']}"]
        closed += [
            f"/poll/post/{hidden['id']}",
            f"/go/{hidden['id']}",
            f"/do/{hidden['id']}/",
            f"/do/{gone['id']}/",
        ]
        assert not any(secret in html(reader, path, 404) for path in closed)
        assert private["name"] not in html(reader, "/communities") + html(reader, "/")
    assert secret in html(on_site(author), hidden["permalink"])


def test_links_reach_every_comment_of_a_wide_and_deep_thread(site):
    author, visitor = site.member(), site.visitor()
    post = author.submit(author.community())
    comments = [author.comment(post) for _ in range(215)]
    for _ in range(20):
        comments.append(author.comment(post, parent=comments[-1]))
    comments += [author.comment(post, parent=comments[0]) for _ in range(15)]
    site.settle()
    for sort in ("", "?sort=old"):
        seen, waiting, labels = [], [post["permalink"] + sort], ""
        while waiting:
            path = waiting.pop()
            page = html(visitor, path)
            assert page.count("<details") == page.count("</details>")
            # A page that continues a thread starts with the comment that it continues from.
            seen += comment_ids(page)[1 if f"{post['id']}/c_" in path and "after=" not in path else 0 :]
            for href, label in re.findall(r'<a class=more href="([^"]+)">([^<]+)', page):
                waiting.append(urljoin(path, unescape(href)))
                labels += label
        assert sorted(seen) == sorted(each["id"] for each in comments)
        assert "Continue this thread" in labels
        assert "more comments" in labels


def test_a_comments_markup_is_lean(site):
    author, commenter = site.member(), site.member("c" + unique()[2:] + "abc")
    post = author.submit(author.community())
    comments = [commenter.comment(post) for _ in range(10)]
    site.settle()
    thread = re.search(
        r'<div class="thread"[^>]*>(.*?)</div>\n</section>', html(site.visitor(), post["permalink"]), re.S
    )
    assert len(comment_ids(thread[1])) == 10
    assert (len(thread[1]) - sum(len(each["body_html"]) for each in comments)) / 10 < 450


def test_a_permalink_shows_its_context_and_the_poster(site):
    author, other, visitor = site.member(), site.member(), site.visitor()
    post = author.submit(title="A title to share", body="What it says >!and hides!<")
    first = other.comment(post)
    second = author.comment(post, parent=first)
    site.settle()
    assert post["permalink"].startswith(f"/u/{author.name}/comments/")
    assert comment_ids(html(visitor, f"{post['permalink']}{second['id']}/")) == [second["id"]]
    page = visitor.get(f"/go/{second['id']}", follow_redirects=True).text
    assert comment_ids(page) == [first["id"], second["id"]]
    assert re.findall(r'class="c op[^>]* id=(\w+)', page) == [second["id"]]
    graph = {attrs["property"]: attrs["content"] for _, attrs in Tags(page).found if "property" in attrs}
    assert graph["og:title"] == "A title to share"
    assert graph["og:description"] == "What it says"
    assert graph["og:url"] == site.url + post["permalink"]


def test_a_thread_obeys_its_communitys_and_moderators_settings(site):
    author = site.member()
    community = author.community()
    post = author.submit(community)
    comments = [author.comment(post)["id"] for _ in range(3)]
    site.settle()
    set_attrs(site, "posts", id_of(post), locked=True, nsfw=True, suggested_sort="old")
    set_attrs(site, "communities", community_id(site, community), hide_scores_hours=1, pinned=[id_of(post)])
    page = html(on_site(site.member()), post["permalink"])
    assert comment_ids(page) == comments
    assert comment_ids(html(site.visitor(), post["permalink"] + "?sort=new")) == comments[::-1]
    assert "<textarea" not in page
    assert page.count("The score is hidden") == 4
    assert all(f">{badge}</span>" in page for badge in ("locked", "NSFW", "pinned"))
    assert page.count(post["body"]) == 1, "the text is behind the veil, and in no description"
    assert "<textarea" in html(on_site(author), post["permalink"])


def test_listings_page_by_links_and_the_front_page_follows_joins(site):
    author, reader = site.member(), site.member()
    community = author.community()
    posts = [author.submit(community)["id"] for _ in range(30)]
    site.settle()
    browser = on_site(reader)
    first = html(browser, f"/r/{community['name'].upper()}/new")
    second = html(browser, unescape(re.search(r'rel="next" href="([^"]+)"', first)[1]))
    assert post_ids(first) + post_ids(second) == posts[::-1]
    assert 'rel="next"' not in second
    assert "joined a community yet" in html(browser, "/")
    assert browser.post(f"/r/{community['name']}/join").status_code == 303
    assert set(post_ids(html(browser, "/"))) <= set(posts)
    assert f"/r/{community['name']}/leave" in html(browser, "/communities?joined=1")
    browser.post(f"/r/{community['name']}/leave")
    assert f"/r/{community['name']}/join" in html(browser, f"/communities?q={community['name']}")
    html(browser, f"/r/{community['name']}/loudest", 404)
    assert "value of t" in html(browser, f"/r/{community['name']}/top?t=decade", 422)


def test_profiles_show_comments_with_their_posts_and_say_what_kind_they_are(site):
    author, commenter, visitor = site.member(), site.member(), site.visitor()
    post = author.submit(author.community())
    commenter.comment(post)
    site.settle()
    site.sql("UPDATE accounts SET state = 'imported', version = version + 1 WHERE name = $1", commenter.name)
    page = html(visitor, f"/u/{commenter.name}/comments/")
    assert post["title"] in page
    assert "imported archive" in page
    assert "<small>imported</small>" in html(visitor, post["permalink"])
    assert "No posts yet" in html(visitor, f"/u/{commenter.name}/")
    site.sql(
        "UPDATE accounts SET attrs = attrs || '{\"private\": true}', version = version + 1 WHERE name = $1",
        commenter.name,
    )
    assert "This profile is private" in html(visitor, f"/u/{commenter.name}/?sort=top")


def test_an_excerpt_skips_code_and_tables(site):
    author = site.member()
    post = author.submit(body="Before.\n\n    some_code()\n\ncell|cell\n-|-\n1|2\n\nAfter.")
    assert post["id"] in (page := html(on_site(author), f"/u/{author.name}/"))
    assert "<p>Before. After.</p>" in page
