"""How a long job tells what it is doing."""

from collections.abc import Callable
from typing import TypeAlias

Advance: TypeAlias = Callable[[int], None]
# Begins a step, given its name and its size. The result is called with each amount done.
Step: TypeAlias = Callable[[str, int], Advance]


def silent(name: str, total: int) -> Advance:
    return lambda amount: None
