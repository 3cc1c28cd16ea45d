"""Loads the best feed's candidates, and runs the scorer within its time budget."""

import asyncio
import math
import time
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor

import structlog

from hubbub.core.ids import seconds_of
from hubbub.features.feeds.scoring import Candidate, Scorer, Taste, default_scorer
from hubbub.infra import plug_ins
from hubbub.infra.batching import Batcher
from hubbub.infra.stores import Stores

PLUG_IN_GROUP = "hubbub.scorer"
BUDGET_SECONDS = 0.05
# After a scorer fails or runs late it is left alone for this long, so that it slows few requests.
REST_SECONDS = 5.0
# These figures only rank: what a page shows comes from its cards.
CANDIDATE_SECONDS = 5.0
MAX_CANDIDATES = 100_000

log = structlog.get_logger()


class Ranker:
    def __init__(self, stores: Stores) -> None:
        self._db = stores.db
        self.scorer: Scorer = plug_ins.replacement(PLUG_IN_GROUP, default_scorer)
        # A replacement runs in a thread, since only there can a request stop waiting for it.
        self._threads = ThreadPoolExecutor(2, "scorer")
        self._resting_until = 0.0
        self._known: dict[int, Candidate] = {}
        self._expires = 0.0
        self._load: Batcher[Collection[int], dict[int, Candidate]] = Batcher(self._load_batch)

    async def candidates(self, post_ids: Collection[int]) -> list[Candidate]:
        if time.monotonic() > self._expires or len(self._known) > MAX_CANDIDATES:
            self._known, self._expires = {}, time.monotonic() + CANDIDATE_SECONDS
        known = self._known
        found = [known[id_] for id_ in post_ids if id_ in known]
        if len(found) < len(post_ids):
            missing = [id_ for id_ in post_ids if id_ not in known]
            loaded = await self._load(missing)
            found += [loaded[id_] for id_ in missing if id_ in loaded]
        return found

    async def ranked(self, candidates: Sequence[Candidate], taste: Taste) -> list[Candidate] | None:
        """Best first, and the newer wins a tie. None if the scorer is slow or fails."""
        if self.scorer is default_scorer:
            scores = default_scorer(candidates, taste, time.time())
        elif time.monotonic() < self._resting_until:
            return None
        else:
            try:
                scores = await self._ask_replacement(candidates, taste)
            except Exception as error:
                log.warning("scorer failed", error=repr(error))
                self._resting_until = time.monotonic() + REST_SECONDS
                return None
        return [candidate for _, candidate in sorted(zip(scores, candidates, strict=True), reverse=True)]

    async def _ask_replacement(self, candidates: Sequence[Candidate], taste: Taste) -> list[float]:
        asked = self._threads.submit(self.scorer, tuple(candidates), taste, time.time())
        scores = list(map(float, await asyncio.wait_for(asyncio.wrap_future(asked), BUDGET_SECONDS)))
        if len(scores) != len(candidates) or any(map(math.isnan, scores)):
            raise ValueError("A scorer must return one number for each candidate.")
        return scores

    async def _load_batch(self, asks: list[Collection[int]]) -> list[dict[int, Candidate]]:
        known = self._known
        if missing := set[int]().union(*asks).difference(known):
            rows = await self._db.fetch(
                """
                SELECT id, community_id, coalesce(author_id, 0), ups - downs, num_comments FROM posts
                WHERE id = ANY ($1::bigint[])
                """,
                missing,
            )
            for id_, community_id, author_id, score, comments in rows:
                known[id_] = Candidate(id_, community_id, author_id, score, comments, seconds_of(id_))
        return [known] * len(asks)
