"""Follows, private accounts, the best feed, filters, saves and custom feeds, through the API."""

import pytest

from tests.support import eventually
from tests.support.client import expect


def ids(client, path, key="posts", **params):
    return [item["id"] for item in client.read(path, **params)[key]]


def names(client, path):
    return [user["username"] for user in client.read(path)["users"]]


def follow(client, other, status=204):
    expect(client.put(f"/v1/users/{other.name}/followers/me"), status)


def prefer(client, **changes):
    return expect(client.patch("/v1/me/preferences", json=changes), 200)


def test_following_and_its_lists(site):
    author, first, second = site.member(), site.member(), site.member()
    open_post, _ = author.submit(author.community()), author.submit(author.community(type="private"))
    for fan in (first, second, second):
        follow(fan, author)
    follow(author, author, 422)
    eventually(lambda: ids(first, "/v1/feed/following") == [open_post["id"]])
    on_profile = author.submit()
    eventually(lambda: ids(first, "/v1/feed/following") == [on_profile["id"], open_post["id"]])
    assert ids(first, "/v1/feed/following", after=on_profile["id"]) == [open_post["id"]]
    page = first.read(f"/v1/users/{author.name}/followers", limit=1)
    assert (page["count"], page["users"][0]["username"]) == (2, second.name)
    assert names(first, f"/v1/users/{author.name}/followers?after={page['after']}") == [first.name]
    assert names(author, f"/v1/users/{first.name}/following") == [author.name]
    expect(first.delete(f"/v1/users/{author.name}/followers/me"), 204)
    assert ids(first, "/v1/feed/following") == []
    summary = first.read(f"/v1/users/{author.name}/follows")
    assert summary == {"followers": 1, "following": 0, "private": False, "my_follow": "none"}
    expect(site.visitor().get("/v1/feed/following"), 401)
    expect(first.get("/v1/feed/following?after=nonsense"), 422)
    expect(first.get(f"/v1/users/{author.name}/followers?after=QX________8AAAAAAAAAAA"), 422)


def test_your_own_acts_show_without_the_worker_or_valkey(new_site):
    site = new_site()
    author, reader = site.member(), site.member()
    theirs = author.submit()["id"]
    site.settle()
    assert ids(reader, "/v1/feed/following") == []
    site.stop_worker()
    mine = []
    for _ in ("with Valkey", "without"):
        follow(reader, author)
        mine.insert(0, reader.submit()["id"])
        assert ids(reader, "/v1/feed/following") == [*mine, theirs]
        assert theirs in ids(reader, "/v1/feed/best")
        expect(reader.delete(f"/v1/users/{author.name}/followers/me"), 204)
        assert ids(reader, "/v1/feed/following") == mine
        if len(mine) == 1:
            site.stop_valkey()
    site.start_valkey()


def test_a_private_account(site):
    owner, old, asker, other = (site.member() for _ in range(4))
    path = f"/v1/posts/{owner.submit()['id']}"
    follow(old, owner)
    assert prefer(owner, private=True)["private"]
    follow(asker, owner)
    follow(other, owner)
    assert asker.read(f"/v1/users/{owner.name}/follows")["my_follow"] == "requested"
    eventually(lambda: asker.get(path).status_code == 404)
    eventually(lambda: len(ids(old, "/v1/feed/following")) == 1)
    assert ids(asker, "/v1/feed/following") == []
    expect(asker.get(f"/v1/users/{owner.name}/followers"), 404)
    assert names(owner, "/v1/me/follow-requests") == [other.name, asker.name]

    expect(owner.put(f"/v1/me/follow-requests/{asker.name}"), 204)
    expect(owner.delete(f"/v1/me/follow-requests/{other.name}"), 204)
    expect(owner.put(f"/v1/me/follow-requests/{other.name}"), 404)
    assert len(ids(asker, "/v1/feed/following")) == 1
    expect(other.get(path), 404)
    expect(owner.delete(f"/v1/me/followers/{old.name}"), 204)
    expect(old.get(path), 404)

    follow(other, owner)
    prefer(owner, private=False)
    assert names(old, f"/v1/users/{owner.name}/followers") == [other.name, asker.name]


def test_a_block_ends_follows_both_ways(site):
    one, other = site.member(), site.member()
    follow(one, other)
    follow(other, one)
    expect(one.put(f"/v1/me/blocks/{other.name}"), 204)
    assert one.read("/v1/me/blocks") == {"users": [other.name]}
    summary = other.read(f"/v1/users/{one.name}/follows")
    assert (summary["followers"], summary["following"]) == (0, 0)
    follow(other, one, 403)
    follow(one, other, 409)
    expect(one.put(f"/v1/me/blocks/{one.name}"), 422)
    expect(one.delete(f"/v1/me/blocks/{other.name}"), 204)
    follow(other, one)


@pytest.mark.parametrize("feed", ["home", "following", "best"])
def test_filters_apply_and_lift_at_once(site, feed):
    author, reader = site.member(), site.member()
    community = author.community()
    post = author.submit(community, "The Finale, (spoiled)", nsfw=True)["id"]
    reader.join(community)

    def is_shown():
        return post in ids(reader, f"/v1/feed/{feed}", limit=100)

    for path in (
        f"/v1/me/blocks/{author.name}",
        f"/v1/me/mutes/{community['name']}",
        f"/v1/me/hidden/{post}",
    ):
        follow(reader, author)
        eventually(is_shown)
        expect(reader.put(path), 204)
        assert not is_shown()
        expect(reader.delete(path), 204)
    for on, off in (
        ({"muted_words": [" finale ", ""]}, {"muted_words": ["fin"]}),
        ({"hide_nsfw": True}, {"hide_nsfw": False}),
    ):
        assert is_shown()
        prefer(reader, **on)
        assert not is_shown()
        prefer(reader, **off)
    assert is_shown()


def test_limits_are_named(site):
    member = site.member()
    refusal = expect(
        member.patch("/v1/me/preferences", json={"muted_words": [f"w{n}" for n in range(101)]}), 422
    )
    assert "100" in refusal["detail"]
    post = member.submit()["id"]
    site.sql(
        """
        INSERT INTO filters (account_id, kind, target_id)
        SELECT account_id, 'post', generate_series(1, 2000) FROM account_names WHERE name = $1
        """,
        member.name,
    )
    assert "2,000" in expect(member.put(f"/v1/me/hidden/{post}"), 409)["detail"]
    prefer(member, hide_nsfw=False)
    expect(member.delete("/v1/me/hidden"), 204)
    expect(member.put(f"/v1/me/hidden/{post}"), 204)
    assert ids(member, "/v1/me/hidden") == [post]


def test_saves(site):
    author, reader = site.member(), site.member()
    post = author.submit(author.community())
    comment = author.comment(post)
    for thing in (comment, post, post):
        expect(reader.put(f"/v1/me/saved/{thing['id']}"), 204)
    page = reader.read("/v1/me/saved", limit=1)
    assert [(item["id"], item["saved"]) for item in page["items"]] == [(post["id"], True)]
    assert ids(reader, "/v1/me/saved", "items", after=page["after"]) == [comment["id"]]
    expect(reader.put(f"/v1/me/saved/{author.submit(author.community(type='private'))['id']}"), 404)
    expect(reader.delete(f"/v1/me/saved/{post['id']}"), 204)
    expect(author.delete(f"/v1/things/{comment['id']}"), 204)
    eventually(lambda: ids(reader, "/v1/me/saved", "items") == [])


def test_readers_of_different_things_get_different_best_feeds(site):
    authors = [site.member(), site.member()]
    places = [author.community() for author in authors]
    posts = [[author.submit(place) for _ in range(8)] for author, place in zip(authors, places, strict=True)]
    viewer, voter = site.member(), site.member()
    for reader in (viewer, voter):
        for place in places:
            reader.join(place)
    for post in posts[0][:4]:
        viewer.read(f"/v1/posts/{post['id']}")
    expect(viewer.post(f"/v1/posts/{posts[0][0]['id']}/clicks"), 204)
    voter.vote(posts[1][0])
    voter.vote(posts[1][1])
    voter.comment(posts[1][2])

    def leads_with(reader, place, seen):
        feed = [
            p for p in reader.read("/v1/feed/best")["posts"] if p["community"] in [c["name"] for c in places]
        ]
        assert feed[0]["why"] == f"You have been reading r/{place['name']}"
        return not {p["id"] for p in feed} & {p["id"] for p in seen}

    eventually(lambda: leads_with(viewer, places[0], posts[0][:4]))
    eventually(lambda: leads_with(voter, places[1], posts[1][:3]))
    expect(viewer.delete("/v1/me/affinity"), 204)
    prefer(voter, personalised=False)
    for reader in (viewer, voter):
        assert not any("reading" in post["why"] for post in reader.read("/v1/feed/best")["posts"])


def test_paging_while_votes_land_repeats_nothing(new_site):
    site = new_site()
    author, reader, voter = site.member(), site.member(), site.member()
    places = [author.community()["name"] for _ in range(2)]
    posts = [author.submit(places[n % 2])["id"] for n in range(12)]
    follow(reader, author)
    for place in places:
        reader.join(place)
    expect(reader.put("/v1/me/feeds/both", json={"communities": places}), 200)
    site.settle()
    feeds = ["/v1/feed/home?", "/v1/feed/best?", "/v1/feed/following?", "/v1/me/feeds/both/posts?sort=top&"]
    seen, cursors = {feed: [] for feed in feeds}, dict.fromkeys(feeds, "")
    for turn in range(3):
        for feed in feeds:
            page = reader.read(f"{feed}limit=4&after={cursors[feed]}")
            seen[feed] += [post["id"] for post in page["posts"]]
            cursors[feed] = page["after"]
        for post in posts:
            voter.vote(post, 1 if post in posts[3 * turn : 3 * turn + 3] else -1)
        site.settle()
    assert all(sorted(each) == sorted(posts) for each in seen.values())
    assert not any(cursors.values())


def test_custom_feeds_and_several_communities(site):
    author, reader = site.member(), site.member()
    one, two, secret = (author.community(type=kind)["name"] for kind in ("public", "public", "private"))
    posts = [author.submit(name)["id"] for name in (one, two, one, secret)]
    several = f"/v1/feed/communities?sort=new&names={one}+{two.upper()}+{secret}"
    eventually(lambda: ids(site.visitor(), several) == posts[2::-1])
    assert ids(author, several) == posts[::-1]
    made = expect(reader.put("/v1/me/feeds/Mine", json={"communities": [f"r/{one}", two, one]}), 200)
    assert (
        reader.read("/v1/me/feeds")
        == {"feeds": [made]}
        == {"feeds": [{"name": "mine", "communities": [one, two]}]}
    )
    assert sorted(ids(reader, "/v1/me/feeds/mine/posts")) == sorted(posts[:3])
    expect(author.get("/v1/me/feeds/mine/posts"), 404)
    assert secret in expect(reader.put("/v1/me/feeds/x", json={"communities": [secret]}), 422)["detail"]
    expect(reader.delete("/v1/me/feeds/mine"), 204)
    expect(reader.get("/v1/me/feeds/mine/posts"), 404)


def test_suggestions_leave_out_what_you_have_and_what_is_private(new_site):
    site = new_site(worker=False)
    star, hermit, fan, newcomer = (site.member() for _ in range(4))
    public, _ = star.community(), star.community(type="private")
    follow(fan, star)
    follow(fan, hermit)
    prefer(hermit, private=True)
    found = newcomer.read("/v1/suggestions")
    assert [user["username"] for user in found["users"]] == [star.name]
    assert [community["name"] for community in found["communities"]] == [public["name"]]
    fan.join(public)
    assert fan.read("/v1/suggestions") == {"users": [], "communities": []}
