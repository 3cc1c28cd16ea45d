"""The requests of each workload, made from what the site holds."""

from collections.abc import Iterable
from functools import cached_property
from random import Random

from bench.client import Request
from bench.sites import Site
from hubbub.core.ids import format_id, to_base36
from hubbub.features.accounts.tokens import credential_of
from hubbub.features.demo.large import COMMENT_CHARACTERS, LARGEST_COMMUNITY, POST_CHARACTERS, TITLE_WORDS
from hubbub.features.demo.prose import COMMON_WORDS, Prose
from hubbub.features.things.models import Ref

PAGE = 25
SLICE = 200
# So many different requests that no cache can hold their answers.
VARIETY = 100_000

_VOTED = "SELECT post_id, comment_id FROM item_votes WHERE earns_karma"
# A feed's address in the API, and on the website.
_FEEDS = {
    "front": ("/v1/feed/home", "/"),
    "best": ("/v1/feed/best", "/best"),
    "following": ("/v1/feed/following", "/following"),
}


class Traffic:
    """Reads come as the API's or, with `html`, as the website's."""

    def __init__(self, site: Site, readers: int | None = None) -> None:
        self._site = site
        self._rng = Random()  # Unseeded, so that a second run on one site does not find its pages cached.
        self._logins = site.tokens[:readers]
        self._tokens = {credential_of(token).account_id: token for token in self._logins}
        self._accounts = list(self._tokens)
        self.big_post: int = site.value("SELECT id FROM posts ORDER BY num_comments DESC LIMIT 1")

    def listing_for_visitors(self, html: bool) -> list[Request]:
        return [_listing(html, LARGEST_COMMUNITY, PAGE)]

    def listing(self, html: bool) -> list[Request]:
        return self._by_everyone(_listing(html, LARGEST_COMMUNITY, PAGE))

    def big_thread(self, html: bool) -> list[Request]:
        return self._by_everyone(_thread(html, LARGEST_COMMUNITY, self.big_post, SLICE))

    def home(self, html: bool) -> list[Request]:
        return self._by_everyone(Request(_FEEDS["front"][html], fewest=PAGE, most=PAGE))

    def best(self, html: bool) -> list[Request]:
        return self._by_everyone(Request(_FEEDS["best"][html], fewest=PAGE, most=PAGE))

    def following(self, html: bool) -> list[Request]:
        path = _FEEDS["following"][html]
        return [Request(path, token, fewest=min(posts, PAGE), most=PAGE) for token, posts in self._followers]

    def long_tail(self, html: bool) -> list[Request]:
        """Half threads and half listings. A thread's depth limit may hide all but one of its comments."""
        threads = [_thread(html, name, post_id, min(count, 1)) for name, post_id, count in self._posts]
        listings = [_listing(html, name, min(count, PAGE)) for name, count in self._communities]
        return self._by_anyone(threads + self._rng.choices(listings, k=len(threads)))

    def search(self, html: bool) -> list[Request]:
        path = "/search" if html else "/v1/search"
        chosen = self._rng.choices(self._words, k=VARIETY)
        return self._by_anyone(Request(f"{path}?q={word}", fewest=1, most=PAGE) for word in chosen)

    def skewed_reads(self, shares: dict[str, int], count: int, *, logged_in: bool) -> list[Request]:
        """Threads are read in proportion to their posts' votes, and listings to their communities' posts."""
        rng = self._rng
        threads = rng.choices(self._posts_with_votes, [row[3] for row in self._posts_with_votes], k=count)
        listings = rng.choices(self._communities, [row[1] for row in self._communities], k=count)
        kinds = rng.choices(list(shares), list(shares.values()), k=count)
        requests = []
        for kind, (home, post_id, comments, _), (name, posts) in zip(kinds, threads, listings, strict=True):
            html = rng.random() < 0.5
            if kind == "thread":
                requests.append(_thread(html, home, post_id, min(comments, 1)))
            elif kind == "listing":
                requests.append(_listing(html, name, min(posts, PAGE)))
            else:
                fewest = 0 if kind == "following" else PAGE
                requests.append(Request(_FEEDS[kind][html], fewest=fewest, most=PAGE))
        return self._by_anyone(requests) if logged_in else requests

    def spread_votes(self, each: int = VARIETY) -> list[Request]:
        """Half go to any post or comment, and half where votes have gone before."""
        anywhere = "SELECT id, 0 FROM posts UNION ALL SELECT post_id, id FROM comments"
        return self._flips(self._draw(anywhere, each) + self._draw(_VOTED, each))

    def popular_votes(self, count: int, on_posts_share: float) -> list[Request]:
        """They go where votes have gone before."""
        on_posts = round(count * on_posts_share)
        on_comments = self._draw(f"{_VOTED} AND comment_id <> 0", count - on_posts)
        return self._flips(self._draw(f"{_VOTED} AND comment_id = 0", on_posts) + on_comments)

    def bots_listing(self) -> list[Request]:
        path = f"/r/{LARGEST_COMMUNITY}/hot?limit={PAGE}&raw_json=1"
        return self._by_everyone(Request(path, item=b"t3", fewest=PAGE, most=PAGE, as_bot=True))

    def bots_thread(self) -> list[Request]:
        path = f"/comments/{to_base36(self.big_post)}/?limit={SLICE}&sort=confidence&raw_json=1"
        return self._by_everyone(Request(path, item=b"t1", fewest=SLICE, most=SLICE + 5, as_bot=True))

    def bots_votes(self) -> list[Request]:
        """The same as `spread_votes`."""
        return [_as_bot(vote) for vote in self.spread_votes()]

    def votes_on_one_post(self) -> list[Request]:
        return self._flips_of({(account, self.big_post, 0) for account in self._accounts})

    def votes_in_big_thread(self) -> list[Request]:
        query = f"SELECT post_id, comment_id FROM item_votes WHERE post_id = {self.big_post} AND earns_karma"
        return self._flips(self._draw(query, VARIETY // 4))

    def comments_in_big_thread(self) -> list[Request]:
        query = f"SELECT post_id, parent_id FROM comments WHERE post_id = {self.big_post}"
        return self._comments(self._draw(query, VARIETY // 20))

    def new_comments(self, count: int = VARIETY) -> list[Request]:
        """Each is a sibling of some comment, so they go where comments have gone before."""
        return self._comments(self._draw("SELECT post_id, parent_id FROM comments", count))

    def new_posts(self, count: int = VARIETY) -> list[Request]:
        names, sizes = zip(*self._communities, strict=True)
        return self._by_anyone(
            Request(f"/v1/communities/{name}/posts", method="POST", body=self._text_post())
            for name in self._rng.choices(names, sizes, k=count)
        )

    @cached_property
    def _followers(self) -> list[tuple[str, int]]:
        """Each one's token, and how many posts those they follow have made."""
        rows = self._site.sql(
            """
            SELECT account_id, sum(posts)::int FROM following
            JOIN (SELECT author_id, count(*) AS posts FROM posts GROUP BY 1) AS p ON author_id = other_id
            GROUP BY 1 ORDER BY random()
            """
        )
        return [(self._tokens[id_], posts) for id_, posts in rows if id_ in self._tokens]

    @cached_property
    def _posts(self) -> list[tuple[str, int, int]]:
        query = "SELECT name, p.id, num_comments FROM posts p JOIN communities c ON c.id = community_id"
        return self._draw(query, VARIETY)

    @cached_property
    def _posts_with_votes(self) -> list[tuple[str, int, int, int]]:
        return self._site.sql(
            "SELECT name, p.id, num_comments, ups + downs FROM posts p JOIN communities c ON c.id = community_id"
        )

    @cached_property
    def _words(self) -> list[str]:
        """Those in titles, but for English's commonest."""
        titles = self._draw("SELECT title FROM posts WHERE listed", VARIETY)
        return sorted({word for (title,) in titles for word in title.lower().split()} - set(COMMON_WORDS))

    @cached_property
    def _communities(self) -> list[tuple[str, int]]:
        return self._site.sql(
            "SELECT name, count(*) FROM communities c JOIN posts ON community_id = c.id GROUP BY name"
        )

    @cached_property
    def _prose(self) -> Prose:
        return Prose(self._rng, words=10_000, sentences=20_000)

    def _text_post(self) -> dict[str, str]:
        title, (body, _) = self._prose.line(*TITLE_WORDS), self._prose.body(POST_CHARACTERS)
        return {"kind": "text", "title": title, "body": body}

    def _comments(self, places: list[tuple[int, int | None]]) -> list[Request]:
        return self._by_anyone(
            Request(
                f"/v1/posts/{format_id('p', post_id)}/comments",
                method="POST",
                body={
                    "body": self._prose.body(COMMENT_CHARACTERS)[0],
                    "parent_id": parent_id and format_id("c", parent_id),
                },
            )
            for post_id, parent_id in places
        )

    def _flips(self, refs: list[tuple[int, int]]) -> list[Request]:
        return self._flips_of({(self._rng.choice(self._accounts), *ref) for ref in refs})

    def _flips_of(self, votes: set[tuple[int, ...]]) -> list[Request]:
        """Each vote against its stored direction, and then each back again. Sent in turn, all change a row."""
        chosen = self._rng.sample(list(votes), len(votes) - len(votes) % 2)
        rows = self._site.sql(
            """
            SELECT account_id, post_id, comment_id, coalesce(nullif(direction, 0), -1)
            FROM unnest($1::bigint[], $2::bigint[], $3::bigint[]) WITH ORDINALITY
                AS chosen (account_id, post_id, comment_id, place)
            LEFT JOIN votes USING (account_id, post_id, comment_id) ORDER BY place
            """,
            *zip(*chosen, strict=True),
        )
        stored = [(f"/v1/things/{Ref(p, c).public_id}/vote", self._tokens[a], d) for a, p, c, d in rows]
        return [
            Request(path, token, "PUT", {"direction": sign * direction})
            for sign in (-1, 1)
            for path, token, direction in stored
        ]

    def _draw(self, query: str, count: int) -> list[tuple[int, int]]:
        return self._site.sql(f"SELECT * FROM ({query}) AS found ORDER BY random() LIMIT {count}")

    def _by_everyone(self, request: Request) -> list[Request]:
        tokens = self._rng.sample(self._logins, len(self._logins))
        return [request._replace(token=token) for token in tokens]

    def _by_anyone(self, requests: Iterable[Request]) -> list[Request]:
        return [request._replace(token=self._rng.choice(self._logins)) for request in requests]


def _as_bot(vote: Request) -> Request:
    kind, _, id_ = vote.path.split("/")[3].partition("_")
    form = {"api_type": "json", "dir": vote.body["direction"], "id": f"t{3 if kind == 'p' else 1}_{id_}"}
    return Request("/api/vote/?raw_json=1", vote.token, "POST", form, as_bot=True)


def _listing(html: bool, name: str, fewest: int) -> Request:
    return Request(f"/r/{name}/" if html else f"/v1/communities/{name}/posts", fewest=fewest, most=PAGE)


def _thread(html: bool, name: str, post_id: int, fewest: int) -> Request:
    public_id = format_id("p", post_id)
    path = f"/r/{name}/comments/{public_id}/" if html else f"/v1/posts/{public_id}/comments"
    # Someone who has just commented is shown that comment as well.
    return Request(path, item=b"c", fewest=fewest, most=SLICE + 5)
