"""RSS feeds, the sitemap and robots.txt."""

from xml.etree import ElementTree

import feedparser

from hubbub.features.search import public
from tests.support import eventually
from tests.support.client import expect
from tests.support.moderating import Club, mark
from tests.support.pages import on_site
from tests.support.searching import word
from tests.support.world import in_world


def feed(client, path):
    response = client.get(path)
    assert (response.status_code, response.headers["content-type"]) == (
        200,
        "application/rss+xml; charset=utf-8",
    )
    parsed = feedparser.parse(response.content)
    assert (parsed.version, parsed.bozo) == ("rss20", False)
    return parsed


def links(client, path):
    return [entry.link.removeprefix(str(client.base_url)) for entry in feed(client, path).entries]


def locations(client, path):
    response = client.get(path)
    assert response.status_code == 200, response.text
    found = ElementTree.fromstring(response.content).findall(
        "*/{http://www.sitemaps.org/schemas/sitemap/0.9}loc"
    )
    assert all(each.text.startswith(str(client.base_url)) for each in found)
    return [each.text.removeprefix(str(client.base_url)) for each in found]


def test_each_feed_lists_its_items_newest_first(site):
    club, visitor = Club(site), site.visitor()
    assert links(visitor, f"/r/{club.name}/.rss?t=all") == []
    first, second = club.mod.submit(club.name), club.mod.submit(club.name, url="https://example.org/?a=1&b=2")
    own = club.mod.submit(None)
    comments = [f"{first['permalink']}{club.mod.comment(first)['id']}/" for _ in range(2)][::-1]
    site.member().vote(first)
    site.settle()
    both = [second["permalink"], first["permalink"]]
    assert links(visitor, f"/r/{club.name}/.rss") == both
    assert links(visitor, f"/r/{club.name}/top/.rss") == both[::-1]
    assert set(both) <= set(links(visitor, "/r/all/.rss"))
    assert links(visitor, f"/u/{club.mod.name}/.rss") == [own["permalink"], *both]
    assert links(visitor, f"/u/{club.mod.name}/comments/.rss") == comments
    assert links(visitor, f"{first['permalink']}.rss") == [*comments, first["permalink"]]
    assert links(visitor, f"{own['permalink']}.rss") == [own["permalink"]]
    parsed = feed(visitor, f"/r/{club.name}/.rss")
    assert parsed.feed.link == f"{site.url}/r/{club.name}/"
    assert parsed.entries[0].author == f"u/{club.mod.name}"
    assert 'href="https://example.org/?a=1&amp;b=2"' in parsed.entries[0].summary
    for path in (
        "/r/nowhere_at_all/.rss",
        "/u/nobody_at_all/.rss",
        "/r/x/comments/p_1/.rss",
        "/r/all/odd/.rss",
    ):
        assert visitor.get(path).status_code == 404


def test_text_survives_and_spoilers_stay_hidden(site):
    club, secret = Club(site, title="Bell\x07", description="Form\x0cfeed\uffff"), word()
    body = f"a\x01b\x1b\ufffe ]]> &#1; r/{club.name} >!{secret}!< after <script>x</script>"
    post = club.mod.submit(club.name, 'It\'s 1 < 2 & "so\x08" 北京', body=body)
    club.mod.comment(post, "\x02")
    mark(club.mod, club.mod.submit(club.name, "\x03", body=secret), spoiler=True)
    site.settle()
    path, visitor = f"/r/{club.name}/.rss", site.visitor()
    entry = feed(visitor, path).entries[1]
    assert entry.title == 'It\'s 1 < 2 & "so" 北京'
    assert f'href="{site.url}/r/{club.name}' in entry.summary
    assert "after &lt;script&gt;" in entry.summary
    assert secret not in visitor.get(path).text
    assert len(links(visitor, f"{post['permalink']}.rss")) == 2


def test_a_login_changes_nothing_and_a_removal_needs_no_worker(new_site):
    site = new_site()
    club, secret, visitor = Club(site), Club(site, type="private"), site.visitor()
    post, private = club.mod.submit(club.name, word()), secret.mod.submit(secret.name, word())
    club.mod.comment(post)
    secret.mod.comment(private)
    site.settle()
    site.stop_worker()
    insider = on_site(secret.mod)
    for path in (f"/r/{secret.name}/.rss", f"{private['permalink']}.rss"):
        assert insider.get(path).status_code == 404
    assert links(insider, f"/u/{secret.mod.name}/.rss") == []
    assert links(insider, f"/u/{secret.mod.name}/comments/.rss") == []
    unscreened = club.mod.submit(club.name)
    assert links(on_site(club.mod), "/r/all/.rss") == [post["permalink"]]
    listed = locations(insider, "/sitemap.xml")
    assert listed == ["/", "/r/all", "/communities", f"/r/{club.name}/", post["permalink"]]
    assert unscreened["permalink"] not in listed

    response = insider.get("/r/all/.rss")
    known = {"If-None-Match": response.headers["etag"]}
    assert "public" in response.headers["cache-control"]
    assert post["id"] in response.headers["surrogate-key"]
    assert visitor.get("/r/all/.rss", headers=known).status_code == 304

    club.decide("remove", post, reason="No")
    paths = [
        "/r/all/.rss",
        f"/r/{club.name}/.rss",
        f"/u/{club.mod.name}/comments/.rss",
        f"{post['permalink']}.rss",
    ]
    eventually(lambda: all(post["title"] not in visitor.get(path).text for path in paths), 5)
    eventually(lambda: post["permalink"] not in locations(visitor, "/sitemap.xml"), 5)
    assert visitor.get("/r/all/.rss", headers=known).status_code == 200


def test_a_large_sitemap_is_an_index_of_bounded_files(new_site):
    site = new_site(worker=False)
    community, visitor = site.member().community(), site.visitor()
    in_world(site, lambda world: world.old_posts(community, [(1, 60 * n) for n in range(2500)]))
    first, *files = locations(visitor, "/sitemap.xml")
    assert f"/r/{community['name']}/" in locations(visitor, first)
    lists = [locations(visitor, path) for path in files]
    assert list(map(len, lists)) == [1000, 1000, 500]
    assert len({address for each in lists for address in each}) == 2500
    assert len(locations(visitor, f"/sitemap-posts.xml?start=0&end={public.LAST_TICK}")) == 2000
    expect(visitor.get("/sitemap-posts.xml?start=-1&end=5", headers={"Hubbub-Script": "1"}), 422)
    assert f"Sitemap: {site.url}/sitemap.xml" in visitor.get("/robots.txt").text
