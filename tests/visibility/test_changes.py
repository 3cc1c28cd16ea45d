"""What is hidden goes from every surface in time, and what is held is never there at all."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import cycle

import pytest

from hubbub.features.accounts.store import UNCACHED_SECONDS
from hubbub.features.cards.loader import TRUST_SECONDS
from tests.support import eventually
from tests.support.moderating import Club, edit
from tests.support.pages import on_site
from tests.support.searching import word
from tests.visibility import judging
from tests.visibility.asking import Asker
from tests.visibility.scene import Person, Scene
from tests.visibility.table import READS, SHOWS

# The promise is 5 s, and a CDN may add 2 s to whatever the site itself takes.
PROMISED_SECONDS = 3
READERS = 3


@contextmanager
def polling(reads):
    """Calls each of `reads` over and over while the block runs, and once more after it."""
    done = threading.Event()

    def poll(own):
        for read in cycle(own):
            if done.is_set():
                break
            read()
        for read in own:
            read()

    with ThreadPoolExecutor(READERS) as pool:
        running = [pool.submit(poll, reads[n::READERS]) for n in range(READERS)]
        try:
            yield
        finally:
            done.set()
        for each in running:
            each.result()


def test_what_is_hidden_goes_from_every_surface_with_the_worker_stopped(new_site):
    scene = Scene(new_site())
    scene.hold()
    scene.rest()
    scene.site.stop_worker()
    member, blocked = scene["member"], scene.authors["visible"]
    cases = [
        (route, person, subject)
        for route in READS
        if route.notes & {*SHOWS, "file", "mail", "people"} and "export" not in route.notes
        for subject in scene.subjects(route)
        if not subject.item or subject.item.kind == "image" or "comment" in route.blanks
        for person in (scene.visitor, member, scene["moderator"])
        if route.allows(person, subject) and (person is not scene["moderator"] or not subject.item)
    ]
    deadline, late = [], []

    def read(route, person, subject):
        is_due = bool(deadline) and time.monotonic() > deadline[0]
        answer = asker.ask(person, route, subject.values)
        if not is_due:
            return
        faults = list(judging.leaks(scene, answer, route, person, subject))
        # A block is a filter on lists: what one asks for by its address, or has saved, still opens.
        if person is member and not (subject.item or route.notes & {"public", "saved"}):
            faults += [
                f"shows {item} of a blocked author"
                for item in scene.of_state("visible")
                # The image post heads the thread, so other people's comments are shown with its title.
                if item.kind != "image" and judging.marks_in(answer, route, person, item)
            ]
        late.extend(f"{route}, to {person.role}: {fault}" for fault in faults)

    with closing(Asker(scene.site)) as asker:
        asker.each(lambda case: read(*case) or (), cases)
        with polling([lambda case=case: read(*case) for case in cases]):
            scene.hide()
            member.do("PUT", f"/v1/me/blocks/{blocked.name}")
            scene["moderator"].do("DELETE", f"/v1/mod/communities/backroom/members/{member.name}")
            member.admitted.remove("backroom")
            deadline.append(time.monotonic() + PROMISED_SECONDS)
            time.sleep(PROMISED_SECONDS)
    judging.report(late)


@pytest.fixture(scope="module")
def own_site(module_site):
    return module_site()


@pytest.fixture
def club(own_site):
    made = Club(own_site)
    made.automod("type: any\nbody: holdme\naction: filter")
    return made


def lists_of(club, author, post):
    """Every list that a new item of this author's is bound for."""
    thread = post["permalink"]
    return [
        *(f"{club.path}/posts?sort=new", "/v1/feed/all?sort=new", "/v1/feed/home", "/v1/feed/following"),
        *(f"/v1/users/{author.name}/posts", f"/v1/users/{author.name}/comments", "/v1/domains/example.org/posts"),
        *(f"/v1/posts/{post['id']}/comments", "/v1/search?q=news", "/v1/search?q=news&type=comments"),
        *("/v1/inbox", "/", f"/r/{club.name}/new", f"/r/{club.name}/.rss", thread, f"{thread}.rss"),
    ]  # fmt: skip


def readers_of(club, author):
    """A visitor, and a member who has joined and follows the author, each through the API and the site."""
    member = club.site.member()
    member.join(club.name)
    assert member.put(f"/v1/users/{author.name}/followers/me").is_success
    both = on_site(member)
    both.headers["Authorization"] = f"Bearer {member.token}"
    return club.site.visitor(), both


def test_held_content_is_in_no_list_even_briefly(club):
    author, held, passed = club.site.member(), word(), word()
    post = club.mod.submit(club.name)
    visitor, member = readers_of(club, author)
    paths, seen = lists_of(club, author, post), {}

    def read(client, path):
        text = client.get(path).text
        assert held not in text, path
        if passed in text:
            seen[path] = True

    with member, polling([lambda c=c, p=p: read(c, p) for c in (visitor, member) for p in paths]):
        for n in range(6):
            for mark, body in ((held, "holdme"), (passed, "fine")):
                text = f"{mark} {body} news u/{member.name}"
                author.submit(club.name, f"{mark} news", body=text, url=f"https://example.org/{mark}/{n}")
                author.comment(post, text)
            time.sleep(0.1)
        club.site.settle()
        # The readers were looking in the right places.
        eventually(lambda: not set(paths) - set(seen))
    assert len(club.queue()) == 12


def test_an_edit_that_awaits_or_fails_screening_is_shown_to_nobody_else(club):
    site, author, old, new = club.site, club.site.member(), word(), word()
    visitor, member = readers_of(club, author)
    post = author.submit(club.name, "news", body=f"{old} u/{member.name}")
    things = post, author.comment(post, f"{old} news u/{member.name}")
    own_pages = [f"/v1/things/{thing['id']}" for thing in things]
    paths = [*lists_of(club, author, post), *own_pages, f"/do/{things[1]['id']}", f"/v1/search?q={new}"]
    site.settle()
    site.stop_worker()

    def read(client, path):
        assert new not in client.get(path).text, path

    with member, polling([lambda c=c, p=p: read(c, p) for c in (visitor, member) for p in paths]):
        for thing, path in zip(things, own_pages, strict=True):
            edit(author, thing, f"{new} holdme news u/{member.name}")
            assert new in author.get(path).text
            assert new in club.mod.get(path).text
            assert old in member.get(path).text
        time.sleep(TRUST_SECONDS)
        site.start_worker()
        site.settle()
        assert [club.now(thing)["state"] for thing in things] == ["held", "held"]
        time.sleep(TRUST_SECONDS)


def test_one_address_gives_each_their_own_view(club):
    site = club.site
    up, down = site.member(), site.member()
    post = club.mod.submit(club.name)
    up.vote(post, 1)
    down.vote(post, -1)
    club.wait_until_listed(site.visitor(), [post])
    time.sleep(UNCACHED_SECONDS)  # Until the page that visitors share serves the two members too.
    people = {site.visitor(): 0, up: 1, down: -1}
    for client, vote in [*people.items()] * 3:
        assert client.read(f"{club.path}/posts")["posts"][0]["my_vote"] == vote
        with on_site(client) as browser:
            page = browser.get(post["permalink"])
        assert [each for each in (up, down) if each.name in page.text] == ([client] if vote else [])
        assert ["name=up value=undo" in page.text, "name=down value=undo" in page.text] == [
            vote > 0,
            vote < 0,
        ]
        assert ("public" in page.headers["cache-control"]) == (not vote)


def test_a_ban_does_not_tell_a_stranger_that_a_private_community_exists(own_site):
    known, unknown = Club(own_site), Club(own_site, type="private")
    stranger = Person.of("outsider", own_site.member())
    for club in (known, unknown):
        assert club.mod.put(f"{club.tools}/bans/{stranger.name}").is_success
    with closing(Asker(own_site)) as asker:
        for route in (route for route in READS if route.notes & {"export", "mentions"}):
            told = asker.ask(stranger, route, {}).text
            assert known.name in told, route
            assert unknown.name not in told, route
