"""`hubbub import`, with its results read through the API."""

import signal
from pathlib import Path

import pytest

from tests.support.archives import NEW, OLD, comment, counted, post, posts_of, shape, whole_thread, write
from tests.support.client import PASSWORD, expect, unique
from tests.support.commands import HUBBUB, Running, environment, hubbub

SAMPLE = Path(__file__).parents[4] / "shared/data/sample-archive"


@pytest.fixture
def visitor(archive_site):
    return archive_site.visitor()


@pytest.fixture
def name():
    return unique("r")


@pytest.mark.skipif(not SAMPLE.is_dir(), reason="../shared/data/sample-archive is absent")
def test_the_sample_archive(archive_site, visitor):
    files = sorted(SAMPLE.iterdir())
    archive_site.cli("import", *files)
    again = archive_site.cli("import", *files)
    assert (counted(again, "already here"), counted(again, "comments added")) == (2691, 0)
    posts = posts_of(visitor, "matchday", sort="top", t="all")
    assert (len(posts), [p["score"] for p in posts[:4]]) == (23, [1266, 442, 363, 212])
    reached = [c["id"] for p in posts for c in whole_thread(visitor, p["id"]) if c["state"] == "visible"]
    assert len(reached) == len(set(reached)) == sum(p["num_comments"] for p in posts) == 2668


def test_content_is_kept_and_served_at_once(archive_site, load, visitor, name):
    author, moderator = unique("a"), archive_site.member()
    first = post(f"{name}1", name, author=author, score=40, over_18=True, link_flair_text="Q &amp; A")
    load([first], "--moderator", moderator.name.upper())
    (shown,) = posts_of(visitor, name)
    assert whole_thread(visitor, shown["id"]) == []
    withdrawn = {"_meta": {"was_deleted_later": True}, "body": "secret"}
    load(
        [
            comment("b", first, "a", author=author, score=-3, body="&gt; quoted", edited=OLD + 600),
            comment("a", first, **withdrawn),
            post(f"{name}2", name, created_utc=NEW, is_self=False, url=f"https://{name}.org/x"),
            post(f"{name}3", name, selftext="[removed]"),
        ]
    )
    link, text = posts_of(visitor, name)
    assert [p["id"] for p in visitor.read(f"/v1/domains/{name}.org/posts")["posts"]] == [link["id"]]
    assert (text["created_at"], text["score"], text["num_comments"]) == ("2017-07-14T02:40:00Z", 40, 1)
    assert (text["author"], text["author_imported"], text["nsfw"], text["flair"]) == (
        author,
        True,
        True,
        "Q & A",
    )
    gone, reply = whole_thread(visitor, text["id"])
    assert (gone["body"], gone["author"], reply["score"]) == ("[deleted]", None, -3)
    assert "<blockquote>" in reply["body_html"] and reply["edited_at"] == "2017-07-14T02:50:00Z"
    assert not archive_site.sql("SELECT FROM comments WHERE body || body_html LIKE '%secret%'")

    assert visitor.read(f"/v1/users/{author}")["karma"] == 37
    credentials = {"username": author.upper(), "password": PASSWORD}
    assert visitor.post("/v1/accounts", json=credentials).status_code == 409
    assert visitor.post("/v1/sessions", json=credentials).status_code == 401
    expect(moderator.post(f"/v1/mod/things/{link['id']}/remove", json={"reason": "Old"}), 200)


def test_a_member_gains_nothing_from_an_author_of_the_same_name(archive_site, load, visitor, name):
    member = archive_site.member()
    authors = [member.name, "AutoModerator", "two words/é"]
    load([post(f"{name}{n}", name, author=author, score=9) for n, author in enumerate(authors)])
    posts = {p["author"]: p for p in posts_of(visitor, name)}
    assert set(posts) == {f"{member.name}~imported", "AutoModerator~imported", "two_words__~imported"}
    marked = f"{member.name}~imported"
    assert (member.read("/v1/me")["karma"], visitor.read(f"/v1/users/{marked}")["karma"]) == (0, 9)
    assert len(visitor.read(f"/v1/users/{marked}/posts")["posts"]) == 1
    assert member.delete(f"/v1/things/{posts[marked]['id']}").status_code == 403


def test_community_names(archive_site, load, visitor, name):
    archive_site.member().community(name)
    names = ["de", "Reddit.com", "REDDIT.COM", "all", name]
    records = [post(f"{name}{n}", subreddit, created_utc=OLD + n) for n, subreddit in enumerate(names)]
    result = load(records, check=False)
    assert result.returncode == 1
    assert "r/all is reserved" in result.stderr and f"use --into {name}" in result.stderr
    assert [len(posts_of(visitor, community)) for community in ("de", "reddit.com", name)] == [1, 2, 0]
    assert visitor.read("/v1/communities/reddit.com")["name"] == "Reddit.com"
    load(records[3:], "--into", name.upper())
    assert len(posts_of(visitor, name)) == 2


def test_private_archives_stay_private(archive_site, load, visitor, name):
    owner = archive_site.member()
    public = owner.community()["name"]
    hidden = post(f"{name}1", name, subreddit_type="private", created_utc=NEW)
    load([post(f"{name}0", name, subreddit_type="public"), hidden], "--moderator", owner.name)
    assert visitor.get(f"/v1/communities/{name}/posts").status_code == 404
    assert len(posts_of(owner, name)) == 2

    other = post(f"{name}2", f"{name}x", subreddit_type="private")
    assert "--publish-private" in load([other], "--into", public, check=False).stderr
    assert posts_of(visitor, public) == []
    load([other], "--into", public, "--publish-private")
    late = load([comment("a", other, subreddit_type="private")], check=False)
    assert (late.returncode, counted(late, "skipped: private")) == (1, 1)
    assert [p["num_comments"] for p in posts_of(visitor, public)] == [0]


@pytest.mark.parametrize("option", ["--moderator", "--into"])
def test_an_unknown_name_stops_it_before_anything_is_written(load, visitor, name, option):
    result = load([post(name, name)], option, "nobody_here", check=False)
    assert result.returncode == 1 and f"{option}: " in result.stderr and "nobody_here" in result.stderr
    assert visitor.get(f"/v1/communities/{name}").status_code == 404


def test_comments_wait_for_their_post_and_parents_fill_their_placeholders(archive_site, load, visitor, name):
    head = post(name, name)
    late = [comment("c", head, "b", created_utc=OLD + 90), comment("z", head, created_utc=OLD + 80)]
    result = load(late)
    assert counted(result, "comments skipped") == 2 and f"t3_{name}" in result.stdout
    load([*late, head])
    (shown,) = posts_of(visitor, name)
    assert shape(visitor, shown["id"]) == {"c": ("[deleted]", 1), "z": (None, 0)}

    (orphan,) = (c for c in whole_thread(visitor, shown["id"]) if c["body"] == "c")
    member = archive_site.member()
    member.comment(shown, "mine", orphan)
    load([comment("b", head, "a"), comment("a", head)])
    assert shape(member, shown["id"]) == {
        "a": (None, 0),
        "b": ("a", 1),
        "c": ("b", 2),
        "mine": ("c", 3),
        "z": (None, 0),
    }
    assert [c["body"] for c in whole_thread(visitor, shown["id"], "old")] == ["a", "b", "c", "mine", "z"]


def test_what_was_changed_or_erased_here_stays_so(archive_site, load, visitor, name):
    site, moderator = archive_site, archive_site.member()
    head, erased, claimed = post(name, name), unique("e"), unique("k")
    authors = {"kept": claimed, "removed": "x_1", "purged": "x_1", "edited": "x_1", "theirs": erased}
    first = [comment(id_, head, author=author, score=0) for id_, author in authors.items()]
    load([head, *first], "--moderator", moderator.name)
    (shown,) = posts_of(visitor, name)
    by_body = {c["body"]: c for c in whole_thread(visitor, shown["id"])}
    expect(moderator.post(f"/v1/mod/things/{by_body['removed']['id']}/remove", json={"reason": "No"}), 200)
    moderator.vote(by_body["kept"])
    for statement in (
        "UPDATE comments SET revision = 2, screened = 2 WHERE body = 'edited'",
        "DELETE FROM comment_posts WHERE id IN (SELECT id FROM comments WHERE body = 'purged')",
        "DELETE FROM search_comments WHERE id IN (SELECT id FROM comments WHERE body = 'purged')",
        "DELETE FROM comments WHERE body = 'purged'",
        f"UPDATE posts SET num_comments = num_comments - 1 WHERE title = 'Post {name}'",
        f"UPDATE accounts SET state = 'deleted' WHERE name = '{erased}'",
        f"UPDATE accounts SET state = 'active' WHERE name = '{claimed}'",
    ):
        site.sql(statement)

    later = [c | {"body": f"{c['id']} again", "retrieved_on": NEW} for c in first]
    later[0]["score"] = 10
    result = load(
        [
            *later,
            comment("more", head, author=erased),
            comment("answer", head, "more", author=claimed),
            comment("below", head, "purged"),
        ]
    )
    assert (counted(result, "left alone"), counted(result, "updated")) == (5, 1)
    load([later[2] | {"retrieved_on": NEW + 1}])
    assert shape(visitor, shown["id"]) == {
        "kept again": (None, 0),
        "edited": (None, 0),
        "theirs": (None, 0),
        "answer": ("[deleted]", 1),
        "below": ("[deleted]", 1),
    }
    assert visitor.read(f"/v1/users/{claimed}")["karma"] == 12

    load([later[0] | {"author": "[deleted]"}])
    assert visitor.read(f"/v1/users/{claimed}")["karma"] == 1


def test_a_chain_5000_deep_from_its_far_end(load, visitor, name):
    head = post(name, name)
    chain = [comment(f"c{n}", head, n and f"c{n - 1}", created_utc=NEW - n) for n in range(5000)]
    load([*chain[::-1], head])
    (shown,) = posts_of(visitor, name)
    assert shape(visitor, shown["id"]) == {f"c{n}": (f"c{n - 1}" if n else None, n) for n in range(5000)}


def test_a_truncated_file_fails_and_keeps_what_it_could_read(archive_site, visitor, name, tmp_path):
    head = post(name, name)
    path = write(tmp_path / "a.gz", [head, b"oops", *(comment(f"c{n}", head) for n in range(5000))])
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    result = archive_site.cli("import", path, check=False)
    assert result.returncode == 1 and "is truncated" in result.stderr and "a.gz, line 2" in result.stdout
    assert 0 < posts_of(visitor, name)[0]["num_comments"] == counted(result, "comments added") < 5000
    path.write_bytes(whole)
    assert counted(archive_site.cli("import", path), "bad lines") == 1
    assert posts_of(visitor, name)[0]["num_comments"] == 5000


def test_killed_midway_and_run_twice_at_once(new_site, tmp_path):
    site = new_site(worker=False)
    heads = [post(f"p{n}", "killed") for n in range(10)]
    replies = [
        comment(f"c{n}", head, n // 2 and f"c{n // 2}", author=f"a{n % 50}")
        for head in heads
        for n in range(2000)
    ]
    path = write(tmp_path / "a.zst", heads + replies)

    def start(log):
        return Running([*HUBBUB, "import", path], tmp_path / log, env=site.env)

    def total():
        return site.sql("SELECT count(*) FROM comments")[0][0]

    running = start("killed.log")
    running.wait_until(total)
    running.stop(signal.SIGKILL)
    assert total() < len(replies)
    for again in [start("one.log"), start("two.log")]:
        assert again.process.wait(120) == 0, again.output
    assert total() == len(replies)
    assert [p["num_comments"] for p in posts_of(site.visitor(), "killed")] == [2000] * 10
    assert site.visitor().read("/v1/users/a7")["karma"] == 400
    site.cli("check")


def test_with_no_site_running(tmp_path):
    path, env = write(tmp_path / "a.xz", [post("p1", "alone")]), environment(data=tmp_path / "data")
    assert counted(hubbub("import", path, env=env), "posts added") == 1
    assert counted(hubbub("import", path, env=env), "already here") == 1
