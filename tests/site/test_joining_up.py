"""What one feature's pages offer of another's."""

from tests.support import eventually, unique
from tests.support.client import expect
from tests.support.moderating import Club
from tests.support.pages import html, on_site, post_ids


def test_the_front_page_sorts_and_polls_only_joined_communities(site):
    member, author, blocked = site.member(), site.member(), site.member()
    joined, other = author.community(), author.community()
    member.join(joined)
    expect(member.put(f"/v1/me/blocks/{blocked.name}"), 204)
    blocked.submit(joined)
    older, elsewhere, newer = (author.submit(place)["id"] for place in (joined, other, joined))
    site.settle()

    def polled(client):
        return [line.split()[0] for line in html(on_site(client), "/poll/home").splitlines()]

    eventually(lambda: polled(member) == [newer, older])
    eventually(lambda: elsewhere in polled(author))
    assert polled(site.visitor()) == []
    assert 'data-poll="/poll/home"' in html(on_site(member), "/")
    eventually(lambda: post_ids(html(on_site(member), "/home/new")) == [newer, older])
    both = f"/r/{joined['name']}+{other['name']}/new"
    eventually(lambda: post_ids(html(on_site(member), both)) == [newer, elsewhere, older])


def test_a_profile_offers_each_reader_their_own_actions(site):
    owner, fan = site.member(), site.member()
    path = f"/u/{owner.name}/"
    assert f'action="{path}follow"' in html(on_site(fan), path)
    expect(on_site(fan).post(f"{path}follow"), 303)
    page = html(on_site(fan), path)
    assert f'action="{path}unfollow"' in page
    assert f'action="{path}block"' in page
    assert "Followers</a></dt><dd>1<" in page
    assert "/admin/" not in page
    own = html(on_site(owner), path)
    assert f'href="{path}submit"' in own
    assert f'action="{path}' not in own


def test_a_private_community_and_a_missing_one_offer_the_same_request(site):
    private, missing = Club(site, type="private").name, unique("c")
    outsider = on_site(site.member())
    pages = [html(outsider, f"/r/{name}/", 404).replace(name, "NAME") for name in (private, missing)]
    assert pages[0] == pages[1]
    assert 'href="/r/NAME/request"' in pages[0]


def test_an_items_menu_follows_the_readers_role(site):
    author = site.member()
    menu = f"/do/{author.submit(Club(site).name)['id']}/"
    site.settle()
    mine = on_site(author)
    assert f'href="{menu}moderate"' in html(mine, menu)
    assert f'action="{menu}mute"' in html(mine, menu)
    expect(mine.post(f"{menu}mute"), 303)
    assert f'action="{menu}unmute"' in html(mine, menu)
    theirs = html(on_site(site.member()), menu)
    assert not any(word in theirs for word in (f"{menu}moderate", f"{menu}mute", "/admin/"))
    assert "/admin/takedowns/purge?link=" in html(on_site(site.admin()), menu)


def test_a_post_read_on_the_site_leaves_the_best_feed(site):
    author, reader = site.member(), site.member()
    community = author.community()
    reader.join(community)
    post = author.submit(community)
    site.settle()
    eventually(lambda: post["id"] in post_ids(html(on_site(reader), "/best")))
    html(on_site(reader), post["permalink"])
    eventually(lambda: post["id"] not in post_ids(html(on_site(reader), "/best")))


def test_the_admins_overview_warns_of_a_faulty_setup(site):
    page = on_site(site.admin()).get("/admin/", headers={"X-Real-IP": "192.0.2.1"}).text
    assert "X-Real-IP header is ignored" in page
