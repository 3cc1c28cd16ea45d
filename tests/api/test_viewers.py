"""Each viewer gets their own view, and caches are told so."""

from tests.support import eventually, unique
from tests.support.reading import posts


def test_one_address_gives_each_viewer_their_own_votes(site):
    author, fan, critic, visitor = site.member(), site.member(), site.member(), site.visitor()
    community = author.community()
    post = author.submit(community)
    comment = author.comment(post)
    for item in (post, comment):
        fan.vote(item, 1)
        critic.vote(item, -1)
    site.settle()
    for path, pick in {
        f"/v1/communities/{community['name']}/posts": lambda page: page["posts"][0],
        f"/v1/posts/{post['id']}": lambda page: page,
        f"/v1/posts/{post['id']}/comments": lambda page: page["comments"][0],
    }.items():
        assert [pick(client.read(path))["my_vote"] for client in (visitor, fan, critic) * 2] == [0, 1, -1] * 2


def test_only_logged_out_responses_may_be_shared(site):
    member, visitor = site.member(), site.visitor()
    post = member.submit(member.community())
    site.settle()
    path = f"/v1/posts/{post['id']}"
    headers = visitor.get(path).headers
    assert "s-maxage=1, stale-while-revalidate=1" in headers["cache-control"]
    assert "authorization" in headers["vary"] and post["id"] in headers["surrogate-key"].split()
    assert "set-cookie" not in headers
    known = {"If-None-Match": headers["etag"]}
    unchanged = visitor.get(path, headers=known)
    assert (unchanged.status_code, unchanged.content, unchanged.headers["etag"]) == (
        304,
        b"",
        headers["etag"],
    )
    assert (visitor.head(path).status_code, visitor.head(path).content) == (200, b"")
    for response in (member.get(path, headers=known), member.get("/v1/me"), visitor.get("/v1/posts/p_1")):
        assert "private" in response.headers["cache-control"] and response.status_code != 304
    member.patch(f"/v1/things/{post['id']}", json={"body": "Changed"})
    eventually(lambda: visitor.get(path, headers=known).status_code == 200)


def test_a_private_community_looks_like_none(site):
    owner, outsider = site.member(), site.member()
    name, secret = owner.community(type="private")["name"], unique("secret")
    post = owner.submit(name, secret, url=f"https://{secret}.example/")
    comment = owner.comment(post, secret)
    site.settle()
    hidden = [f"/v1/communities/{name}{tail}" for tail in ("", "/posts", "/moderators")]
    hidden += [
        f"/v1/posts/{post['id']}{tail}" for tail in ("", "/comments", f"/comments?root={comment['id']}")
    ]
    hidden += [
        f"/v1/posts/{post['id']}/comments/more?children={comment['id']}",
        f"/v1/things/{comment['id']}",
    ]
    lists = [f"/v1/users/{owner.name}/posts", f"/v1/users/{owner.name}/comments", f"/v1/communities?q={name}"]
    for path in hidden + lists:
        assert owner.get(path).status_code == 200
    assert posts(owner, lists[0]) == [post["id"]]
    lists += ["/v1/feed/all?sort=new", "/v1/feed/home", f"/v1/domains/{secret}.example/posts"]
    for client in (site.visitor(), outsider):
        for path in hidden + lists:
            response = client.get(path)
            assert response.status_code == (404 if path in hidden else 200), path
            assert not any(
                word in response.text + str(response.headers) for word in (secret, name, post["id"])
            )
        assert client.get(hidden[0]).json() == client.get("/v1/communities/never_made").json()
        assert client.get(hidden[3]).json() == client.get("/v1/posts/p_1").json()
        assert client.get("/v1/feed/all", params={"after": post["id"]}).status_code == 422
    for response in (
        outsider.get(f"/v1/mod/communities/{name}/log"),
        outsider.put(f"/v1/communities/{name}/members/me"),
        outsider.post(f"/v1/communities/{name}/posts", json={"kind": "text", "title": "Hello"}),
        outsider.post(f"/v1/posts/{post['id']}/comments", json={"body": "Hello"}),
        outsider.put(f"/v1/things/{comment['id']}/vote", json={"direction": 1}),
        outsider.patch(f"/v1/things/{comment['id']}", json={"body": "Hello"}),
        outsider.delete(f"/v1/things/{comment['id']}"),
        outsider.post(f"/v1/mod/things/{post['id']}/remove", json={}),
    ):
        assert response.status_code == 404, response.request


def test_only_approved_members_post_in_a_restricted_community_and_only_authors_edit(site):
    owner, member = site.member(), site.member()
    name = owner.community(type="restricted")["name"]
    post = owner.submit(name)
    comment = member.comment(post)
    assert (
        member.post(f"/v1/communities/{name}/posts", json={"kind": "text", "title": "A"}).status_code == 403
    )
    assert member.post(f"/v1/mod/things/{post['id']}/remove", json={}).status_code == 403
    assert owner.patch(f"/v1/things/{comment['id']}", json={"body": "Mine"}).status_code == 403
    assert owner.delete(f"/v1/things/{comment['id']}").status_code == 403
    owner.put(f"/v1/mod/communities/{name}/members/{member.name}")
    member.submit(name)
