"""Members who write until each write is acknowledged, and the audit of what they were promised."""

import asyncio
import random
from collections import Counter
from contextlib import asynccontextmanager

from bench.client import Request
from hubbub.core.ids import parse_id
from tests.faults.wire import Wire
from tests.support import Client

RETRY_SECONDS = 0.2
READS_A_SECOND = 30
SHARES = {"vote": 92, "comment": 7, "post": 1}
SCORES_READ_BACK = 40


def _number(public_id):
    return parse_id(public_id[0], public_id)


class Crowd:
    def __init__(self, rig, seed, *, pause):
        self.acknowledged = Counter()
        self.retried = Counter()
        self.wrong_answers = []
        self._rig, self._seed, self._pause = rig, seed, pause
        self._posts = list(rig.posts)
        self._comments = []  # (post, comment)
        self._created = {}  # Each item's id, by its unique text.
        # (direction, how often it changed) by (name, item). The row's version shows a lost vote that a later one hides.
        self._votes = {(rig.moderator.name, post): (1, 1) for post in rig.posts}
        self._is_over = False

    @asynccontextmanager
    async def writing(self):
        """Leaving the block waits until every write that was begun has been acknowledged."""
        with Wire(self._rig.port) as self._wire:
            async with asyncio.TaskGroup() as tasks:
                for number, login in enumerate(self._rig.logins):
                    tasks.create_task(self._write(number, *login))
                tasks.create_task(self._read())
                yield
                self._is_over = True

    async def _write(self, number, name, token):
        rng = random.Random(f"{self._seed} {number}")
        serial = 0
        while not self._is_over:
            serial += 1
            (kind,) = rng.choices(list(SHARES), SHARES.values())
            # Some items are busy, so that writers meet on their rows.
            post, item = (rng.choice(self._posts[:3] if rng.random() < 0.3 else self._posts),) * 2
            if self._comments and rng.random() < 0.5:
                post, item = rng.choice(self._comments)
            if kind == "vote":
                await self._vote(name, token, item, rng.choice((1, 1, 1, -1, 0)))
            elif kind == "comment":
                text = f"Comment {serial} of {name}"
                body = {"body": text, "parent_id": item}
                made = await self._create(
                    name, text, Request(f"/v1/posts/{post}/comments", token, "POST", body)
                )
                self._comments.append((post, made))
            else:
                text = f"Post {serial} of {name}"
                path = f"/v1/communities/{rng.choice(self._rig.communities)}/posts"
                body = {"kind": "text", "title": text, "body": text}
                self._posts.append(await self._create(name, text, Request(path, token, "POST", body)))
            self.acknowledged[kind] += 1
            await asyncio.sleep(rng.uniform(0, 2 * self._pause))

    async def _vote(self, name, token, item, direction):
        await self._insist(Request(f"/v1/things/{item}/vote", token, "PUT", {"direction": direction}))
        was, changes = self._votes.get((name, item), (None, 0))
        self._votes[name, item] = (direction, changes + (direction != was))

    async def _create(self, name, text, request):
        item = self._created[text] = (await self._insist(request, key=text)).json()["id"]
        self._votes[name, item] = (1, 1)
        return item

    async def _insist(self, request, key=None):
        while (answer := await self._wire.send(request, key)).status not in (200, 201):
            assert not 400 <= answer.status < 500, (request, answer)
            self._note(request, answer)
            self.retried[answer.status] += 1
            await asyncio.sleep(RETRY_SECONDS)
        return answer

    async def _read(self):
        """Listings and thread indexes exist only once they are read, and only then can a fault spoil them."""
        rng = random.Random(self._seed)
        public, private = self._rig.reads()
        while not self._is_over:
            path = rng.choice(
                [*public, *private, *(f"/v1/posts/{post}/comments" for post in self._posts[:6])]
            )
            request = Request(path, rng.choice(self._rig.logins[:10])[1])
            self._note(request, await self._wire.send(request))
            await asyncio.sleep(1 / READS_A_SECOND)

    def _note(self, request, answer):
        if answer.status not in (0, 200) and not (
            answer.status == 503 and b"retry-after" in answer.head.lower()
        ):
            self.wrong_answers.append((request.method, request.path, answer.status, answer.body[:200]))

    def audit(self):
        """Every acknowledged write is there once, nothing else is, and the totals follow from the votes."""
        rig = self._rig
        rig.settle()
        items = rig.sql(
            "SELECT id, body, ups - downs FROM posts UNION ALL SELECT id, body, ups - downs FROM comments"
        )
        seeded = set(map(_number, rig.posts))
        found = {(body, id_) for id_, body, _ in items if id_ not in seeded}
        _compare("items", {(text, _number(item)) for text, item in self._created.items()}, found)

        votes = rig.sql(
            """
            SELECT name, coalesce(nullif(comment_id, 0), post_id), direction, v.version
            FROM votes v JOIN accounts a ON a.id = account_id
            """
        )
        promised = {(name, _number(item), *vote) for (name, item), vote in self._votes.items()}
        _compare("votes", promised, set(map(tuple, votes)))

        scores = Counter()
        for (_, item), (direction, _) in self._votes.items():
            scores[item] += direction
        _compare("scores", {(_number(i), s) for i, s in scores.items()}, {(i, s) for i, _, s in items})
        with Client(rig.serve.url) as visitor:
            for item, score in scores.most_common(SCORES_READ_BACK):
                assert visitor.read(f"/v1/things/{item}")["score"] == score, item


def _compare(what, promised, found):
    missing, extra = sorted(promised - found), sorted(found - promised)
    assert not missing and not extra, (
        f"{what}: {len(missing)} missing, such as {missing[:5]}; {len(extra)} unexpected, such as {extra[:5]}"
    )
