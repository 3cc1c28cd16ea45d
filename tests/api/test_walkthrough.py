"""One pass through the API, as a new member would make it."""

from tests.support import eventually


def test_a_member_posts_comments_and_votes(site):
    author, reader, visitor = site.member(), site.member(), site.visitor()
    community = author.community(title="Match day")
    name = community["name"]
    post = author.submit(community, "First", url="WWW.Example.org/a b")
    assert (post["score"], post["my_vote"], post["url"]) == (1, 1, "https://www.example.org/a%20b")
    assert [p["id"] for p in author.read(f"/v1/communities/{name}/posts", sort="new")["posts"]] == [
        post["id"]
    ]

    top = reader.comment(post, "**Hello**")
    reply = author.comment(post, parent=top)
    assert (top["body_html"].strip(), reply["depth"]) == ("<p><strong>Hello</strong></p>", 1)
    assert reader.vote(post) == {"my_vote": 1}
    reader.vote(reply, -1)
    reader.join(community)

    def everyone_sees_it():
        (listed,) = visitor.read(f"/v1/communities/{name}/posts")["posts"]
        assert (listed["score"], listed["num_comments"], listed["my_vote"]) == (2, 2, 0)
        (first,) = reader.read(f"/v1/posts/{post['id']}/comments")["comments"]
        assert [(c["id"], c["score"], c["my_vote"]) for c in first["replies"]] == [(reply["id"], 0, -1)]
        assert [(p["id"], p["my_vote"]) for p in reader.read("/v1/feed/home")["posts"]] == [(post["id"], 1)]
        assert [c["id"] for c in visitor.read(f"/v1/users/{reader.name}/comments")["comments"]] == [top["id"]]
        assert post["id"] in [p["id"] for p in visitor.read("/v1/domains/example.org/posts")["posts"]]
        return visitor.read(f"/v1/users/{author.name}")["post_karma"] == 1

    eventually(everyone_sees_it)

    assert author.post(f"/v1/mod/things/{top['id']}/remove", json={"reason": "Off topic"}).status_code == 200
    (logged,) = author.read(f"/v1/mod/communities/{name}/log")["items"]
    assert (logged["action"], logged["thing_id"], logged["reason"]) == ("remove", top["id"], "Off topic")
    eventually(lambda: visitor.read(f"/v1/posts/{post['id']}/comments")["comments"][0]["body"] == "[removed]")
    assert "/v1/feed/home" in visitor.read("/openapi.json")["paths"]
