"""The default vote checks. Pure: votes in, signals out.

No signal is enough alone. On a new site every account is new, an office shares one network, and a link
passed around it draws a burst of votes. What people do not do is burst together again and again.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from hubbub.core.ids import first_id_at

NEW = "new account"
CROWDED = "crowded network"
FAST = "voting speed"
LOCKSTEP = "votes with a group"
POINTS = {NEW: 1, CROWDED: 1, FAST: 1, LOCKSTEP: 2}
SUSPECT_POINTS = 3

NEW_SECONDS = 3 * 86_400
CROWDED_ACCOUNTS = 8
FAST_VOTES_A_MINUTE = 150
# A burst is this many votes, the same way on one item, within so many milliseconds.
BURST_VOTES = 10
BURST_MILLISECONDS = 3000
# A vote further than this from the rest is a passer-by's.
EDGE_MILLISECONDS = 700
# Two items' bursts are linked when they are mostly the same accounts. It takes two links, or one
# this big for an account that has voted nowhere else.
SAME_SHARE = 0.9
LARGER_BURST_AT_MOST = 5
BIG_LINK = 30
BURSTS_REMEMBERED = 4
# Evidence is dropped after this long, or sooner when there is this much of it.
EVIDENCE_SECONDS = 3600
MAX_EVIDENCE = 500_000


class Vote(NamedTuple):
    item: int
    direction: int
    account: int
    network: int  # A keyed hash, or 0.
    milliseconds: int  # Unix time.


def is_suspect(signals: Collection[str]) -> bool:
    """A replacement's own signals each weigh enough alone."""
    return sum(POINTS.get(signal, SUSPECT_POINTS) for signal in signals) >= SUSPECT_POINTS


class Detector:
    def __init__(self) -> None:
        self._minute = 0
        self._votes_this_minute: Counter[int] = Counter()
        self._recent: list[Vote] = []
        self._start_afresh(0)

    def _start_afresh(self, now: float) -> None:
        self._since = now
        self._size = 0
        self._network_of: dict[int, int] = {}
        self._accounts_on: Counter[int] = Counter()
        self._votes_by: Counter[int] = Counter()
        self._crowds: defaultdict[int, set[int]] = defaultdict(set)
        self._bursts_of: dict[int, tuple[int, ...]] = {}
        self._shared: Counter[tuple[int, int]] = Counter()
        self._links_of: defaultdict[int, set[tuple[int, int]]] = defaultdict(set)

    def __call__(self, votes: Sequence[Vote]) -> dict[int, set[str]]:
        """Takes the next votes, roughly in time order. Returns the accounts that are now suspect, and why."""
        latest = max(vote.milliseconds for vote in votes)
        now = latest / 1000
        if now > self._since + EVIDENCE_SECONDS or self._size + len(self._votes_by) > MAX_EVIDENCE:
            self._start_afresh(now)
        for _, _, account, network, _ in votes:
            if network and account not in self._network_of:
                self._network_of[account] = network
                self._accounts_on[network] += 1
        self._votes_by.update(vote.account for vote in votes)
        fast, in_step = self._fast_voters(votes), self._voters_in_step(votes, latest)
        new_ids = first_id_at(now - NEW_SECONDS)
        suspects = {}
        for account in fast | in_step:
            shown = {
                NEW: account >= new_ids,
                CROWDED: self._accounts_on[self._network_of.get(account, 0)] >= CROWDED_ACCOUNTS,
                FAST: account in fast,
                LOCKSTEP: account in in_step,
            }
            if is_suspect(signals := {signal for signal, is_shown in shown.items() if is_shown}):
                suspects[account] = signals
        return suspects

    def _fast_voters(self, votes: Sequence[Vote]) -> set[int]:
        fast = set()
        counts = self._votes_this_minute
        for _, _, account, _, milliseconds in votes:
            if milliseconds // 60_000 > self._minute:
                self._minute = milliseconds // 60_000
                counts.clear()
            count = counts[account] = counts.get(account, 0) + 1
            if count == FAST_VOTES_A_MINUTE:
                fast.add(account)
        return fast

    def _voters_in_step(self, votes: Sequence[Vote], latest: int) -> set[int]:
        window = self._recent + [vote for vote in votes if vote.direction]
        self._recent = [vote for vote in window if vote.milliseconds >= latest - BURST_MILLISECONDS]
        counts = Counter(vote.item for vote in window)
        busy: defaultdict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
        for item, direction, account, _, milliseconds in window:
            if counts[item] >= BURST_VOTES:
                busy[item, direction].append((milliseconds, account))
        grown: set[tuple[int, int]] = set()
        for (item, _), timed in busy.items():
            for account in _in_bursts(sorted(timed)) - self._crowds.get(item, set()):
                grown.update(self._join(account, item))
        in_step = set()
        for pair in grown:
            first, second = sorted((self._crowds[pair[0]], self._crowds[pair[1]]), key=len)
            shared = self._shared[pair]
            if shared >= max(BURST_VOTES, SAME_SHARE * len(first), len(second) / LARGER_BURST_AT_MOST):
                for account in self._core_of(first & second):
                    self._links_of[account].add(pair)
                    only_bursts = self._votes_by[account] <= len(self._bursts_of[account])
                    if len(self._links_of[account]) > 1 or (shared >= BIG_LINK and only_bursts):
                        in_step.add(account)
        return in_step

    def _core_of(self, group: set[int]) -> set[int]:
        """Where one network has most of a group, the others merely happened to vote at the same time."""
        ((network, count),) = Counter(map(self._network_of.get, group)).most_common(1)
        if 2 * count <= len(group):
            return group
        return {account for account in group if self._network_of.get(account) == network}

    def _join(self, account: int, item: int) -> list[tuple[int, int]]:
        """Adds an account to an item's crowd. Returns the pairs of crowds that now share one more account."""
        self._crowds[item].add(account)
        earlier = self._bursts_of.get(account, ())
        self._bursts_of[account] = (*earlier, item)[-BURSTS_REMEMBERED:]
        pairs = [(min(other, item), max(other, item)) for other in earlier]
        self._shared.update(pairs)
        self._size += 1 + len(pairs)
        return pairs


def _in_bursts(timed: list[tuple[int, int]]) -> set[int]:
    accounts: set[int] = set()
    taken = 0
    for end in range(BURST_VOTES, len(timed) + 1):
        first, last = timed[end - BURST_VOTES][0], timed[end - 1][0]
        edges = max(timed[end - BURST_VOTES + 1][0] - first, last - timed[end - 2][0])
        if last - first <= BURST_MILLISECONDS and edges <= EDGE_MILLISECONDS:
            accounts.update(account for _, account in timed[max(taken, end - BURST_VOTES) : end])
            taken = end
    # One account changing its mind is no crowd.
    return accounts if len(accounts) >= BURST_VOTES else set()
