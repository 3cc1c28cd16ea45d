"""What one web process has counted since it last reported. Counting touches only a dict."""

from bisect import bisect_left
from collections import defaultdict
from typing import TypeAlias

from hubbub.infra.stores import Stores

# The upper bounds of the latency buckets, in seconds. One more bucket takes whatever is slower.
BOUNDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0)

# Method, route, status and bucket. No part is text that a client chose, so there are only so many.
Kind: TypeAlias = tuple[str, str, int, int]
# For each kind: how many requests, and their seconds in all.
Requests: TypeAlias = defaultdict[Kind, list[float]]


def no_requests() -> Requests:
    return defaultdict(lambda: [0, 0.0])


class Tally:
    __slots__ = ("pages_asked", "pages_built", "requests")

    def __init__(self, _: Stores) -> None:
        self.requests = no_requests()
        self.pages_asked = 0
        self.pages_built = 0

    def count(self, method: str, route: str, status: int, seconds: float) -> None:
        cell = self.requests[method, route, status, bisect_left(BOUNDS, seconds)]
        cell[0] += 1
        cell[1] += seconds

    def take(self) -> tuple[Requests, int, int]:
        """The requests, the pages asked for and the pages built. Counting starts again."""
        taken = self.requests, self.pages_asked, self.pages_built
        self.requests, self.pages_asked, self.pages_built = no_requests(), 0, 0
        return taken
