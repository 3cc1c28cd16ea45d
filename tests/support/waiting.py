"""Polling for what a site does in the background."""

import asyncio
import time

PATIENCE_SECONDS = 20
POLL_SECONDS = 0.05


def eventually(check, timeout=PATIENCE_SECONDS):
    """Call `check` until it returns something true, and return that.

    A failed assert in it counts as not yet, and so does indexing or unpacking a result that is not there.
    """
    deadline = time.monotonic() + timeout
    while True:
        try:
            result = check()
            assert result, f"still {result!r} after {timeout} s"
            return result
        except (AssertionError, LookupError, ValueError):
            if time.monotonic() > deadline:
                raise
        time.sleep(POLL_SECONDS)


async def eventually_async(check, timeout=PATIENCE_SECONDS):
    """`eventually` for a check that must be awaited."""
    deadline = time.monotonic() + timeout
    while not (result := await check()):
        assert time.monotonic() < deadline, f"still {result!r} after {timeout} s"
        await asyncio.sleep(POLL_SECONDS)
    return result
