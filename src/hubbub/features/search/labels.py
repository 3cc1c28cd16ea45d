"""Lexemes that are not words. With them, filters and bounds are applied inside the GIN index.

Each starts with a character that no term holds, so no query can name one.
"""

from hubbub.core.ids import TIME_SHIFT

# One item in each of these many is in a sample, by which a search learns how far back it can afford to look.
SAMPLES = (4096, 64)
# Periods of about 9 minutes, 2 hours, 2 days, 25 days and 13 months, as the bits of an id that they ignore.
_PERIODS = tuple(TIME_SHIFT + bits for bits in (19, 23, 27, 31, 35))
_MIXER = 0x9E3779B97F4A7C15


def community(id_: int) -> str:
    return f"'@c{id_:x}'"


def author(id_: int) -> str:
    return f"'@a{id_:x}'"


def sample(one_in: int) -> str:
    """A sample holds the thinner ones too."""
    return "(" + " | ".join(_thinnest(each) for each in SAMPLES if each >= one_in) + ")"


def of_id(id_: int) -> list[str]:
    """An item's periods and its sample. Each item has as many, since a document's length bears on its rank."""
    mixed = (id_ ^ id_ >> TIME_SHIFT) * _MIXER % 2**64
    mixed = (mixed ^ mixed >> 32) * _MIXER % 2**64
    periods = [_period(level, id_ >> shift) for level, shift in enumerate(_PERIODS)]
    return [*periods, _thinnest(next((one_in for one_in in SAMPLES if mixed * one_in < 2**64), 1))]


def covering(low: int, high: int) -> list[str]:
    """The fewest periods that hold every id from `low` up to but not including `high`."""
    shortest = _PERIODS[0]
    at, end = low >> shortest << shortest, -(-high >> shortest) << shortest
    periods = []
    while at < end:
        level, shift = max(
            (level, shift)
            for level, shift in enumerate(_PERIODS)
            if at % (1 << shift) == 0 and at + (1 << shift) <= end
        )
        periods.append(_period(level, at >> shift))
        at += 1 << shift
    return periods


def end_of_longest_period(id_: int) -> int:
    return ((id_ >> _PERIODS[-1]) + 1) << _PERIODS[-1]


def _period(level: int, number: int) -> str:
    return f"'@{level}{number:x}'"


def _thinnest(one_in: int) -> str:
    return f"'@s{one_in}'"
