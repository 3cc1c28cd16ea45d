"""Search, through the API."""

import time

import pytest

from hubbub.features.cards.loader import TRUST_SECONDS
from tests.support import archives, eventually
from tests.support.client import expect
from tests.support.moderating import Club, edit, ids, mark
from tests.support.searching import found, search, wait_to_find, word

TEXTS = {
    "run": "She was running past the old mills",
    "cafe": "Crème brûlée at the Café in Łódź, Straße 5",
    "hamlet": "To be, or not to be",
    "reversed": "The mills are old, not to be run",
    "chinese": "我喜欢北京烤鸭和iPhone手机",
    "japanese": "東京タワーでラーメンを食べました。猫が好き",
    "korean": "서울에서 김치를 먹었다",
    "russian": "Ёлка стоит в Москве",
    "arabic": "مَرْحَبًا بالعالم",
    "hindi": "हिन्दी भाषा",
    "thai": "ฉันชอบกินข้าวผัด",
    "code": "I don't write C++ or `snake_case`",
}


@pytest.fixture(scope="module")
def library(site):
    club = Club(site)
    posts = {club.mod.submit(club.name, "Item", body=body)["id"]: name for name, body in TEXTS.items()}
    site.settle()
    return lambda q: {posts[id_] for id_ in found(club.mod, q, community=club.name)}


@pytest.mark.parametrize(
    ("q", "names"),
    [
        ("RUNS mill", "run reversed"),
        ('"old mill"', "run"),
        ("“old mills”", "run"),
        ('"old mill', "run"),
        ('mills -"old mills"', "reversed"),
        ("mills -past", "reversed"),
        ('"to be or not to be"', "hamlet"),
        ("how to run a mill", "run reversed"),
        ('"item she"', ""),
        ("creme BRULEE lodz strasse", "cafe"),
        ("cafe\u0301", "cafe"),
        ("ｃａｆｅ", "cafe"),
        ("北京", "chinese"),
        ("京", "chinese japanese"),
        ("北京烤鸭 iphone", "chinese"),
        ("京北", ""),
        ("ラーメン", "japanese"),
        ("ﾗｰﾒﾝ", "japanese"),
        ("京 -東京", "chinese"),
        ("김치", "korean"),
        ("елка МОСКВЕ", "russian"),
        ("مرحبا", "arabic"),
        ("हिन्दी", "hindi"),
        ("ข้าว", "thai"),
        ("c++ don’t snake", "code"),
        ("c#", ""),
        ("'); & | ! <-> :* \\ @s64", ""),
        ("🙂", ""),
    ],
)
def test_what_a_query_finds(library, q, names):
    assert library(q) == set(names.split())


@pytest.mark.parametrize(
    ("params", "status", "words"),
    [
        ({"q": " "}, 422, "Type something"),
        ({"q": "-cats"}, 422, "Add a word"),
        ({"q": "x" * 513}, 422, "512"),
        ({"q": "x-" * 65}, 422, "64"),
        ({"q": "x", "after": "nonsense"}, 422, "cursor"),
        ({"q": "x", "type": "people"}, 422, "type"),
        ({"q": "x", "before": "soon"}, 422, "before"),
        ({"q": "x", "community": "nowhere_at_all"}, 404, "community"),
        ({"q": "x", "author": "nobody_at_all"}, 404, "user"),
    ],
)
def test_bad_input_is_named(site, params, status, words):
    assert words in str(expect(site.visitor().get("/v1/search", params=params), status))


def test_sorts_filters_and_pages(site):
    club, other, w = Club(site), site.member(), word()
    titled = club.mod.submit(club.name, f"About {w}")
    rest = [club.mod.submit(club.name, "Other", body=f"It has {w} in it") for _ in range(4)]
    elsewhere = other.submit(None, "Other", body=f"It has {w} in it")
    other.vote(rest[1])
    site.settle()
    time.sleep(TRUST_SECONDS)  # Until then, a web process may hold an item as it was before screening.
    newest = ids([elsewhere, *rest[::-1], titled])
    assert found(other, w, sort="new", limit=2) == newest
    assert found(other, w, limit=2) == [titled["id"], *newest[:-1]]
    assert found(other, w, sort="top", limit=2) == [rest[1]["id"], *(i for i in newest if i != rest[1]["id"])]
    assert search(other, w, sort="top")["posts"][0]["my_vote"] == 1
    assert found(other, w, sort="new", community=f" r/{club.name.upper()} ") == newest[1:]
    assert found(other, w, author=f"u/{other.name}", t="hour") == [elsewhere["id"]]
    assert found(other, w, before="2020-01-01") == found(other, w, before="0001-01-01") == []
    assert len(found(other, w, before="9999-12-31")) == 6


def test_excerpts_are_escaped_and_keep_spoilers(site):
    club, w, secret = Club(site), word(), word()
    body = "filler " * 200 + f"<img src=x> {w} >!{secret}!< end " + "more " * 200
    post = club.mod.submit(club.name, f"<b>{w}</b> & co", body=body)
    comment = club.mod.comment(post, f"去{w}吃北京烤鸭")
    site.settle()
    (result,) = search(club.mod, w)["posts"]
    assert result["title_html"] == f"&lt;b&gt;<mark>{w}</mark>&lt;/b&gt; &amp; co"
    assert f"filler &lt;img src=x&gt; <mark>{w}</mark> end more" in result["excerpt_html"]
    assert len(result["excerpt_html"]) < 300
    assert found(club.mod, secret) == []
    (result,) = search(club.mod, f"{w} 北京", "comments")["comments"]
    assert (result["id"], result["excerpt_html"]) == (
        comment["id"],
        f"去<mark>{w}</mark>吃<mark>北京</mark>烤鸭",
    )
    mark(club.mod, post, spoiler=True)
    eventually(lambda: search(club.mod, w)["posts"][0]["excerpt_html"] == "")


def test_the_index_follows_edits_removal_and_deletion(site):
    club, author, old, new = Club(site), site.member(), word(), word()
    post = author.submit(club.name, body=old)
    comment = author.comment(post, old)
    wait_to_find(site.visitor(), old, [comment], "comments", timeout=5)

    def held(w):
        site.settle()
        query = "SELECT FROM search_{} WHERE words::text LIKE '%' || $1 || '%'"
        return [len(site.sql(query.format(kind), w)) for kind in ("posts", "comments")]

    edit(author, post, new)
    assert (held(old), held(new)) == ([0, 1], [1, 0])
    club.decide("remove", post, reason="No")
    assert held(new) == [0, 0]
    club.decide("approve", post)
    assert held(new) == [1, 0]
    for thing in (post, comment):
        assert author.delete(f"/v1/things/{thing['id']}").is_success
    assert held(old) == held(new) == [0, 0]


def test_nothing_tells_of_hidden_matches_even_with_the_worker_stopped(new_site):
    site, w = new_site(), word()
    club, secret, reader, pest = Club(site), Club(site, type="private"), site.member(), site.member()
    removed, blocked = club.mod.submit(club.name, w), pest.submit(club.name, w)
    private = secret.mod.submit(secret.name, w)
    shown = club.mod.submit(club.name, w)
    site.settle()
    site.stop_worker()
    club.decide("remove", removed, reason="No")
    expect(reader.put(f"/v1/me/blocks/{pest.name}"), 204)
    pest.submit(club.name, w)
    for sort in ("new", "top", "relevance"):
        page = search(reader, w, sort=sort, limit=1)
        assert (ids(page["posts"]), page["after"]) == ([shown["id"]], None)
    wait_to_find(site.visitor(), w, [shown, blocked], timeout=5)
    wait_to_find(secret.mod, w, [shown, blocked, private], timeout=5)
    expect(reader.get("/v1/search", params={"q": w, "community": secret.name}), 404)


def test_communities(site):
    founder, w, later = site.member(), word(), word()
    public = founder.community(f"Tea{w.title()}", description=f"Brewing théières, {w}")
    private = founder.community(type="private", title=w)
    wait_to_find(founder, w, [public, private], "communities", timeout=5)
    visitor = site.visitor()
    assert found(visitor, w, "communities", limit=1) == [public["name"]]
    assert found(visitor, f"tea{w[:6]} brew theiere", "communities") == [public["name"]]
    assert (
        "<mark>Brewing</mark>"
        in search(visitor, f"{w} brew", "communities")["communities"][0]["excerpt_html"]
    )
    expect(founder.patch(f"/v1/mod/communities/{public['name']}", json={"description": later}), 200)
    wait_to_find(visitor, later, [public], "communities", timeout=5)


def test_imported_content_of_any_size_is_found(new_site, tmp_path):
    site = new_site(worker=False)
    many = " ".join(f"w{n:x}x" for n in range(60_000))
    han = "".join(chr(0x4E00 + n * n // 7 % 20_011) for n in range(430_000))
    posts = [
        archives.post("a", "essays", selftext=f"opening words {many[:300_000]} closing"),
        archives.post("b", "essays", selftext=han),
        archives.post("c", "essays", selftext="é" * 430_000),
    ]
    records = [*posts, archives.comment("d", posts[0], body="An imported reply")]
    site.cli("import", archives.write(tmp_path / "dump.jsonl", records))
    assert site.sql("SELECT error FROM dead_letters") == []
    visitor = site.visitor()
    for q, kind in [
        ('"opening words"', "posts"),
        ("w5000x", "posts"),
        (han[500:504], "posts"),
        ("replies", "comments"),
    ]:
        assert len(found(visitor, q, kind)) == 1, q
    assert found(visitor, "essay", "communities") == ["essays"]
    assert found(visitor, "replies", "comments", t="year") == []
