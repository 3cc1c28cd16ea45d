"""The large site, which the benchmark runs on, and the huge one, which is ten times its size."""

from random import Random
from typing import NamedTuple

from hubbub.core import markdown
from hubbub.core.ids import seconds_of, time_of
from hubbub.features.accounts import follows
from hubbub.features.demo import indexes
from hubbub.features.demo.prose import COMMON_WORDS, Prose
from hubbub.features.demo.writer import DAY, HOUR, SiteWriter
from hubbub.features.demo.zipf import Zipf, share_out, weights
from hubbub.features.things.bulk import CommentRow, PostRow


class Scale(NamedTuple):
    accounts: int = 20_000
    communities: int = 1_000
    joined: int = 50  # By each account.
    posts: int = 100_000
    votes: int = 1_000_000  # Besides each author's own.
    comments: int = 500_000
    big_thread: int = 50_000  # Of those comments.
    words: int = 30_000


FULL = Scale()
# Each page holds as much as on the large site, so a slower page is slower for the size of the tables alone.
HUGE = Scale(accounts=200_000, communities=10_000, posts=1_000_000, votes=10_000_000, comments=5_000_000)
LARGEST_COMMUNITY = "cricket"
DAYS = 30
BIG_THREAD_HOURS = 20
THREAD_LIFE = 2 * DAY
COMMENT_CHARACTERS, POST_CHARACTERS = 200, 500
TITLE_WORDS = (5, 16)
LINK_SHARE = 0.4
DOMAINS = 500
POSTS_SHARE_OF_VOTES = 0.6
# Of comments, these shares start a branch or answer one of the latest. The rest go where replies already are.
TOP_LEVEL_SHARE, CONVERSATION_SHARE = 0.3, 0.35
LATEST = 20
# The median account follows 15 others, and one in a hundred follows over 150.
FOLLOWS_MU, FOLLOWS_SIGMA = 2.7, 1.0
FOLLOWERS_AT_ONCE = 4_000
MEMBERS_AT_ONCE = 20_000
MOST_SENTENCES = 500_000
_BIG_TABLES = ("posts", "comments", "search_posts", "search_comments")


class _Plan(NamedTuple):
    age: float
    community_id: int
    votes: int
    comments: int
    comment_votes: int
    is_top: bool


async def generate(writer: SiteWriter, scale: Scale = FULL) -> None:
    await writer.add_accounts([f"sample_{number}" for number in range(1, scale.accounts + 1)])
    prose = Prose(writer.rng, words=scale.words, sentences=min(scale.comments // 3, MOST_SENTENCES))
    community_ids = await _add_communities(writer, prose, scale)
    await _add_follows(writer)
    things = _Things(writer, prose)
    async with indexes.built_afterwards(writer.conn, _BIG_TABLES):
        # Oldest first, so that rows lie on disk as they would on a site that grew.
        for plan in sorted(_plans(writer.rng, scale, community_ids), reverse=True):
            things.add_post(plan)
            await writer.flush_if_full()
        await writer.flush()


async def _add_communities(writer: SiteWriter, prose: Prose, scale: Scale) -> list[int]:
    """Largest first."""
    words = [word for word in prose.vocabulary[len(COMMON_WORDS) :] if word != LARGEST_COMMUNITY]
    ids = []
    for name in [LARGEST_COMMUNITY, *words[: scale.communities - 1]]:
        description = prose.line(8, 20)
        community_id = await writer.add_community(
            name,
            writer.rng.choice(writer.account_ids),
            title=name.capitalize(),
            description=description,
            description_html=markdown.render(description),
        )
        ids.append(community_id)
    popular = Zipf(writer.rng, ids, flatten=2)
    for start in range(0, scale.accounts, MEMBERS_AT_ONCE):
        await writer.subscribe(
            (account_id, community_id)
            for account_id in writer.account_ids[start : start + MEMBERS_AT_ONCE]
            for community_id in popular.distinct(scale.joined, including=ids[:1])
        )
    return ids


async def _add_follows(writer: SiteWriter) -> None:
    famous = Zipf(writer.rng, writer.account_ids)
    followers = sorted(writer.account_ids)
    for start in range(0, len(followers), FOLLOWERS_AT_ONCE):
        pairs = [
            (follower, followed)
            for follower in followers[start : start + FOLLOWERS_AT_ONCE]
            for followed in famous.draw(2 + int(writer.rng.lognormvariate(FOLLOWS_MU, FOLLOWS_SIGMA)))
        ]
        await follows.add_many(writer.conn, pairs)


def _plans(rng: Random, scale: Scale, community_ids: list[int]) -> list[_Plan]:
    """One for each post, the most voted on first."""
    post_votes = round(scale.votes * POSTS_SHARE_OF_VOTES)
    votes = share_out(post_votes, weights(scale.posts, flatten=5), most=scale.accounts - 1)
    comments = share_out(scale.comments - scale.big_thread, weights(scale.posts - 1, flatten=20))
    comments.insert(0, scale.big_thread)
    comment_votes = share_out(scale.votes - post_votes, comments)
    homes = [community_ids[0], *Zipf(rng, community_ids, flatten=1).draw(scale.posts - 1)]
    ages = [BIG_THREAD_HOURS * HOUR, *(rng.uniform(60, DAYS * DAY) for _ in range(scale.posts - 1))]
    is_top = [rank == 0 for rank in range(scale.posts)]
    return list(map(_Plan, ages, homes, votes, comments, comment_votes, is_top))


class _Things:
    def __init__(self, writer: SiteWriter, prose: Prose) -> None:
        self._writer = writer
        self._rng = writer.rng
        self._prose = prose
        self._authors = Zipf(writer.rng, writer.account_ids, flatten=100)
        self._domains = Zipf(writer.rng, [f"{word}.example" for word in prose.vocabulary[-DOMAINS:]])

    def add_post(self, plan: _Plan) -> None:
        post_id = self._writer.id_at(self._writer.now - plan.age)
        title = self._prose.line(*TITLE_WORDS)
        downs = 0 if plan.is_top else self._downs_of(plan.votes)
        row = PostRow(
            post_id,
            plan.community_id,
            self._authors.draw(1)[0],
            time_of(post_id),
            title,
            ups=1 + plan.votes - downs,
            downs=downs,
            num_comments=plan.comments,
            views=plan.votes * self._rng.randint(5, 30),
        )
        if self._rng.random() < LINK_SHARE and not plan.is_top:
            [domain] = self._domains.draw(1)
            url = f"https://{domain}/{'-'.join(title.lower().split()[:6])}"
            row = row._replace(kind="link", url=url, domain=domain)
        else:
            body, body_html = self._prose.body(POST_CHARACTERS)
            row = row._replace(body=body, body_html=body_html)
        self._writer.add(row)
        if plan.comments:
            self._add_thread(row, plan)

    def _add_thread(self, post: PostRow, plan: _Plan) -> None:
        rng, count = self._rng, plan.comments
        # Comments come thick at first and then thin out, and the early ones tend to get the votes.
        posted_at, span = seconds_of(post.id), min(plan.age, THREAD_LIFE)
        times = sorted(posted_at + 1 + (span - 1) * rng.random() ** 2 for _ in range(count))
        by_luck = sorted(range(count), key=lambda number: (number + 1) * rng.random())
        most = len(self._writer.account_ids) - 1
        votes = dict(zip(by_luck, share_out(plan.comment_votes, weights(count, 5), most), strict=True))
        rows: list[CommentRow] = []
        answered: list[CommentRow] = []
        for number, author_id in enumerate(self._authors.draw(count)):
            parent = self._parent_among(rows, answered)
            comment_id = self._writer.id_at(times[number])
            downs = self._downs_of(votes[number])
            row = CommentRow(
                post.id,
                comment_id,
                parent.id if parent else None,
                parent.depth + 1 if parent else 0,
                post.community_id,
                author_id,
                time_of(comment_id),
                *self._prose.body(COMMENT_CHARACTERS),
                ups=1 + votes[number] - downs,
                downs=downs,
            )
            self._writer.add(row)
            rows.append(row)
            # Each vote and each reply makes a comment likelier to be answered.
            answered += [row] * (1 + votes[number]) + ([parent] if parent else [])

    def _parent_among(self, rows: list[CommentRow], answered: list[CommentRow]) -> CommentRow | None:
        chance = self._rng.random()
        if not rows or chance < TOP_LEVEL_SHARE:
            return None
        return self._rng.choice(rows[-LATEST:] if chance < TOP_LEVEL_SHARE + CONVERSATION_SHARE else answered)

    def _downs_of(self, votes: int) -> int:
        """Most items are liked, and a few divide their readers."""
        return votes and int(votes * (0.04 + 0.6 * self._rng.random() ** 4) + self._rng.random())
