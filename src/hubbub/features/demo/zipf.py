"""Skewed choices: a few things get most of the attention, and most get very little."""

from collections.abc import Sequence
from itertools import accumulate
from random import Random
from typing import Generic, TypeVar

T = TypeVar("T")


def weights(count: int, flatten: int = 0) -> list[float]:
    """Zipf's law. `flatten` skips that many of its first, steepest ranks."""
    return [1 / (rank + flatten) for rank in range(1, count + 1)]


def share_out(total: int, by: Sequence[float], most: int | None = None) -> list[int]:
    """Whole shares that add up to `total`. What would take a share past `most` goes to later ones."""
    running = list(accumulate(by))
    shares, given = [], 0
    for weight in running:
        due = round(total * weight / running[-1]) - given
        shares.append(due if most is None else min(due, most))
        given += shares[-1]
    return shares


class Zipf(Generic[T]):
    """Draws from `ranked`, whose first entry is the likeliest."""

    def __init__(self, rng: Random, ranked: Sequence[T], flatten: int = 0) -> None:
        self._rng = rng
        self._ranked = ranked
        self._running = list(accumulate(weights(len(ranked), flatten)))

    def draw(self, count: int) -> list[T]:
        return self._rng.choices(self._ranked, cum_weights=self._running, k=count)

    def distinct(self, count: int, including: Sequence[T] = ()) -> set[T]:
        chosen = set(including)
        while (missing := min(count, len(self._ranked)) - len(chosen)) > 0:
            chosen.update(self.draw(missing))
        return chosen
