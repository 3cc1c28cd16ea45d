"""Numbers, times and text as pages show them."""

import zlib
from datetime import UTC, datetime

HUES = 8


def short(number: int) -> str:
    """1234 is 1.2k."""
    for size, letter in ((10**6, "m"), (1000, "k")):
        if abs(number) >= size:
            tenths = int(number * 10 / size)
            return f"{tenths / 10:g}{letter}" if abs(tenths) < 1000 else f"{int(tenths / 10)}{letter}"
    return str(number)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def time_tag(moment: datetime) -> str:
    """Absolute, so that a page can be shared and kept. Script makes it relative."""
    return f"<time>{moment.astimezone(UTC).isoformat(' ')[:16]}</time>"


def day(moment: datetime) -> str:
    return f"{moment.day} {moment:%B %Y}"


def prose(html: str) -> str:
    """Rendered Markdown, for a page. A wide table scrolls by itself, so the keyboard must be able to reach it."""
    return html.rstrip().replace("<table>", "<table tabindex=0>")


def hue(name: str) -> int:
    """Which of the stylesheet's colours stands behind a name's initial."""
    return zlib.crc32(name.lower().encode()) % HUES
