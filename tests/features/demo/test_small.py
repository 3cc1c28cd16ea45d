import stat

import pytest

from hubbub.features.media.models import media_path
from tests.support.client import Client, expect


@pytest.fixture(scope="module")
def demo(module_site):
    """Filled while it runs, after its front page was read empty."""
    site = module_site()
    assert expect(site.visitor().get("/v1/feed/all"), 200)["posts"] == []
    site.tokens = site.folder / "tokens"
    site.tokens.write_text("an older file, which anyone could read\n")
    site.tokens.chmod(0o644)
    site.cli("demo", "--size", "small", "--tokens", site.tokens)
    return site


def test_a_running_site_shows_it(demo, eventually):
    visitor = demo.visitor()

    def front_page():
        posts = expect(visitor.get("/v1/feed/all"), 200)["posts"]
        assert len(posts) == 25
        return posts

    posts = eventually(front_page)
    assert len({post["community"] for post in posts}) >= 6
    assert all(post["author"].startswith("sample_") for post in posts)
    busiest = max(posts, key=lambda post: post["num_comments"])
    thread = visitor.get(f"/v1/posts/{busiest['id']}/comments")
    assert thread.text.count('"depth"') == busiest["num_comments"]
    assert expect(visitor.get("/v1/communities/AskAnyone/posts"), 200)["posts"][0]["pinned"]
    assert demo.sql("SELECT FROM site WHERE (attrs -> 'has_sample_content')::bool")


def test_check_finds_no_drift(demo):
    demo.cli("check")


def test_tokens_are_private_and_the_only_way_in(demo):
    tokens = demo.tokens.read_text().splitlines()
    assert stat.S_IMODE(demo.tokens.stat().st_mode) == 0o600
    assert len(tokens) == len(demo.sql("SELECT FROM accounts WHERE password_hash IS NULL AND NOT is_admin"))
    with Client(demo.url, token=tokens[0]) as member:
        name = expect(member.get("/v1/me"), 200)["username"]
    assert (
        demo.visitor().post("/v1/sessions", json={"username": name, "password": "anything"}).status_code
        == 401
    )


def test_a_second_run_changes_nothing(demo):
    before = demo.tokens.read_text(), demo.sql("SELECT count(*) FROM posts")
    again = demo.cli("demo", "--tokens", demo.tokens, check=False)
    assert again.returncode == 1
    assert "already has sample content" in again.stderr
    demo.cli("demo", "--if-empty", "--tokens", demo.tokens)
    assert (demo.tokens.read_text(), demo.sql("SELECT count(*) FROM posts")) == before


def test_it_refuses_what_would_touch_real_members(new_site):
    site = new_site(worker=False)
    member = site.member("Sample_Otter")
    assert "sample_otter, which is taken" in site.cli("demo", check=False).stderr
    expect(member.post("/v1/communities", json={"name": "ours"}), 201)
    refused = site.cli("demo", check=False)
    assert refused.returncode == 1
    assert "already has content" in refused.stderr
    assert "Cannot write the tokens" in site.cli("demo", "--tokens", site.folder, check=False).stderr
    assert len(site.sql("SELECT FROM accounts")) == 1


def test_pictures_and_icons_are_served(demo):
    visitor = demo.visitor()
    posts = expect(visitor.get("/v1/feed/all?sort=top&limit=100"), 200)["posts"]
    pictures = [post["media"][0] for post in posts if post["kind"] == "image"]
    icons = [media_path(id_) for (id_,) in demo.sql("SELECT (attrs -> 'icon')::bigint FROM communities")]
    assert (len(pictures), len(icons)) == (4, 8)
    assert all(picture["alt"] for picture in pictures)
    for url in [picture["thumbnail_url"] for picture in pictures] + icons:
        assert visitor.get(url).headers["content-type"].startswith("image/")
