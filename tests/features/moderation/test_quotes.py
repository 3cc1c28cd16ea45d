"""A rule's comment quotes an item only while that item is on show."""

import pytest

from hubbub.features.accounts import store as accounts
from hubbub.features.privacy.deletion import close
from tests.support.client import expect, unique
from tests.support.moderating import Club
from tests.support.waiting import eventually
from tests.support.world import in_world

QUOTE = "comment: 'For {{author}}: {{title}} {{body}} {{match}} {{url}} {{domain}}'"


@pytest.fixture(scope="module")
def site(module_site):
    return module_site()


def secret():
    return unique("zz").replace("_", "")


def replies(site, post):
    """What the rules' comments on this post hold, wherever it is stored."""
    query = "SELECT comments::text FROM comments WHERE post_id = $1 AND author_id = 1"
    return [text for (text,) in site.sql(query, int(post["id"][2:], 36))]


async def leave(world, name):
    async with world.db.transaction() as conn:
        await close(conn, (await accounts.by_name(conn, name)).id, with_content=True)


@pytest.mark.parametrize("action", ["filter", "remove"])
def test_an_item_that_a_rule_hides_is_never_quoted(site, action):
    club, author, word = Club(site), site.member(), secret()
    club.automod(f"title+body (regex): 'zz\\w+'\naction: {action}\n{QUOTE}")
    link = author.submit(club.name, word, url=f"https://{word}.example/")
    post = author.submit(club.name)
    author.comment(post, word)
    site.settle()
    for each in (link, post):
        (reply,) = replies(site, each)
        assert f"For {author.name}: …" in reply
        assert word not in reply
    if action == "filter":
        assert "rule at line 1" in str(club.queue())


@pytest.mark.parametrize("how", ["removed", "deleted", "post removed", "account deleted"])
def test_a_quote_goes_with_its_item_even_with_the_worker_stopped(site, how):
    club, author, visitor, word = Club(site), site.member(), site.visitor(), secret()
    club.automod(f"type: comment\nbody (regex): 'zz\\w+'\n{QUOTE}")
    post = author.submit(club.name)
    comment = author.comment(post, word)
    site.settle()

    def shown():
        return (
            visitor.get("/v1/users/AutoModerator/comments?sort=new").text
            + visitor.get(f"/v1/posts/{post['id']}/comments?x={how[0]}").text
        )

    eventually(lambda: f"{word} {word}" in shown())
    site.stop_worker()
    try:
        if how == "deleted":
            expect(author.delete(f"/v1/things/{comment['id']}"), 204)
        elif how == "account deleted":
            in_world(site, lambda world: leave(world, author.name))
        else:
            club.decide("remove", comment if how == "removed" else post)
        (reply,) = replies(site, post)
        assert word not in reply
        eventually(lambda: f"{word} {word}" not in shown())
    finally:
        site.start_worker()
    site.settle()
    assert len(replies(site, post)) == 1
    eventually(lambda: "AutoModerator" not in visitor.get(f"/v1/search?type=comments&q={word}").text)
    if how in ("removed", "deleted"):
        assert f"For {author.name}" in shown()
