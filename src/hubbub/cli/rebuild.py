"""Repair scores, counts, listings and threads from the rows, on a running site or a stopped one."""

from typing import Annotated

from cyclopts import Parameter

from hubbub.cli._health import go_through
from hubbub.cli._options import Data
from hubbub.cli._site import open_site

REST = 1.0


async def command(
    *,
    throttle: Annotated[bool, Parameter(help="Rest half the time, to leave room for the site.")] = True,
    data: Data = None,
) -> None:
    async with open_site(data, writes=False) as stores:
        repaired = await go_through(stores, repair=True, rest=REST if throttle else 0)
    print(f"Repaired: {repaired:,}." if repaired else "Nothing had drifted.")
