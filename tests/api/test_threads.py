"""Comment trees, through the API."""

from hubbub.core.ids import format_id, parse_id
from tests.support import Client, eventually
from tests.support.reading import every_comment, flat, ids
from tests.support.world import in_world


def post_with(site, parents, **options):
    author = site.member()
    post = author.submit(author.community())
    made = in_world(site, lambda world: world.old_comments(parse_id("p", post["id"]), parents, **options))
    return author, post, [format_id("c", id_) for id_ in made]


def test_the_five_sorts(new_site):
    site = new_site(vote_checks="off")
    author = site.member()
    post = author.submit(author.community())
    voters = [Client(site.url, *login) for login in in_world(site, lambda world: world.logins(59))]
    lone, sure, split = comments = [author.comment(post) for _ in range(3)]
    for comment, ups, downs in ((sure, 10, 1), (split, 40, 20)):
        for voter, direction in zip(voters, [1] * (ups - 1) + [-1] * downs, strict=False):
            voter.vote(comment, direction)
    site.settle()
    for sort, expected in {
        "best": [sure, split, lone],
        "top": [split, sure, lone],
        "controversial": [split, sure, lone],
        "old": comments,
        "new": comments[::-1],
    }.items():
        assert ids(every_comment(site.visitor(), post["id"], sort)) == ids(expected), sort


def test_900_top_level_comments_are_each_reached_once(site):
    _, post, made = post_with(site, [None] * 900)
    visitor = site.visitor()
    for sort in ("best", "new"):
        assert sorted(ids(every_comment(visitor, post["id"], sort))) == sorted(made)
    piece = visitor.read(f"/v1/posts/{post['id']}/comments", sort="old", limit=500)
    (stub,) = piece["more"]
    assert ids(piece["comments"]) == made[:500]
    assert (stub["parent_id"], stub["count"], stub["children"]) == (None, 400, made[500:600])


def test_a_chain_5000_deep_is_written_read_and_deleted(site):
    author, post, made = post_with(site, [None, *range(4997)])
    for _ in range(2):
        last = author.comment(post, parent=made[-1])
        made.append(last["id"])
    assert last["depth"] == 4999
    site.settle()
    visitor, path = site.visitor(), f"/v1/posts/{post['id']}/comments"
    assert ids(every_comment(visitor, post["id"], depth=100)) == made
    assert ids(flat(visitor.read(path, root=made[-1], context=100)["comments"])) == made[-101:]
    for id_ in made[-2:]:
        assert author.delete(f"/v1/things/{id_}").status_code == 204
    site.settle()
    assert author.read(f"/v1/posts/{post['id']}")["num_comments"] == 4998
    eventually(lambda: visitor.read(path, limit=1)["more"][0]["count"] == 4997)
    assert author.delete(f"/v1/things/{post['id']}").status_code == 204


def test_a_gone_comment_keeps_its_place_only_while_it_has_replies(site):
    moderator, author, visitor = site.member(), site.member(), site.visitor()
    post = moderator.submit(moderator.community())
    chain = [author.comment(post, "Top")]
    for body in ("Deleted", "Removed", "Leaf"):
        chain.append(author.comment(post, body, chain[-1]))
    author.delete(f"/v1/things/{chain[1]['id']}")
    moderator.post(f"/v1/mod/things/{chain[2]['id']}/remove", json={})
    site.settle()

    def seen(client):
        return [(c["body"], c["author"], c["state"]) for c in every_comment(client, post["id"])]

    top, leaf = ("Top", author.name, "visible"), ("Leaf", author.name, "visible")
    assert seen(visitor) == [top, ("[deleted]", None, "deleted"), ("[removed]", None, "removed"), leaf]
    assert seen(moderator) == [top, ("[deleted]", None, "deleted"), ("Removed", author.name, "removed"), leaf]
    assert moderator.read(f"/v1/things/{chain[2]['id']}")["body"] == "Removed"
    assert moderator.get(f"/v1/things/{chain[1]['id']}").status_code == 404
    author.delete(f"/v1/things/{chain[3]['id']}")
    eventually(lambda: seen(visitor) == [top])
    assert visitor.read(f"/v1/posts/{post['id']}")["num_comments"] == 1


def test_ids_from_another_thread_reach_nothing(site):
    author, post, (mine, reply) = post_with(site, [None, 0])
    _, _, (foreign,) = post_with(site, [None])
    path = f"/v1/posts/{post['id']}/comments"
    assert author.get(path, params={"root": foreign}).status_code == 404
    assert author.read(f"{path}/more", children=foreign) == {"comments": [], "more": []}
    assert author.get(f"{path}/more", params={"children": f"{mine},{reply}"}).status_code == 422
    for parent in (foreign, "c" + post["id"][1:], "p_1"):
        assert author.post(path, json={"body": "Hello", "parent_id": parent}).json()["field"] == "parent_id"
    for disguised in ("p" + mine[1:], "c" + post["id"][1:]):
        assert author.get(f"/v1/things/{disguised}").status_code == 404
        assert author.put(f"/v1/things/{disguised}/vote", json={"direction": 1}).status_code == 404


def test_in_a_long_thread_your_new_reply_is_under_its_parent_wherever_that_is(new_site):
    site = new_site()
    _, post, made = post_with(site, [None] * 450, seconds_ago=3600)
    site.settle()
    site.stop_worker()
    for parent in (made[420], made[3], None):
        writer = site.member()
        reply = writer.comment(post, parent=parent)
        for _ in range(2):  # The second time, the process knows where the reply belongs.
            found = ids(every_comment(writer, post["id"], "old"))
            assert sorted(found) == sorted([*made, reply["id"]])
            assert found.index(reply["id"]) == (found.index(parent) + 1 if parent else 0)
