"""Compare scores, counts, listings and threads with the rows they come from.

It changes nothing, and is safe on a running site. The exit status is 1 if anything has drifted.
"""

from hubbub.cli._health import go_through
from hubbub.cli._options import Data
from hubbub.cli._site import open_site
from hubbub.core.errors import Problem


async def command(*, data: Data = None) -> None:
    async with open_site(data, writes=False) as stores:
        drifted = await go_through(stores, repair=False, rest=0)
    if drifted:
        raise Problem(f"Drift found: {drifted:,}. `hubbub rebuild` repairs it.")
    print("No drift.")
