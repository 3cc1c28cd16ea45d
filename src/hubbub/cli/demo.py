"""Fill an empty site with sample content."""

import os
import time
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter
from rich.console import Console

from hubbub.cli._options import Data
from hubbub.cli._site import open_site
from hubbub.core.errors import Problem
from hubbub.features.demo import actions, large, small
from hubbub.runtime.worker import all_consumers

GENERATORS: dict[str, actions.Generator] = {
    "small": small.generate,
    "large": large.generate,
    "huge": partial(large.generate, scale=large.HUGE),
}
PRIVATE = 0o600


async def command(
    *,
    size: Annotated[
        Literal["small", "large", "huge"],
        Parameter(help="Small is for a first look. Large is for benchmarks, and huge is ten times that."),
    ] = "small",
    tokens: Annotated[Path | None, Parameter(help="Write each account's API token to this file.")] = None,
    if_empty: Annotated[bool, Parameter(help="Do nothing if the site has content.", negative=())] = False,
    data: Data = None,
) -> None:
    if tokens and (tokens.is_dir() or not tokens.parent.is_dir()):
        raise Problem(f"Cannot write the tokens to {tokens}. Name a file in a folder that exists.")
    keep_tokens = partial(_write_tokens, tokens) if tokens else None
    async with open_site(data, create=True) as stores:
        began = time.monotonic()
        try:
            with Console(stderr=True).status(f"Making the {size} sample site"):
                made = await actions.fill(stores, GENERATORS[size], all_consumers(), keep_tokens)
        except actions.NotEmpty:
            if if_empty:
                return
            raise
    counts = ", ".join(f"{made[n]:,} {n}" for n in ("accounts", "communities", "posts", "comments", "votes"))
    print(f"Made {counts} in {time.monotonic() - began:.0f} s.")


def _write_tokens(path: Path, tokens: list[str]) -> None:
    try:
        with open(path, "w", opener=partial(os.open, mode=PRIVATE)) as file:
            if path.is_file():
                os.fchmod(file.fileno(), PRIVATE)  # It may have been there before.
            file.writelines(f"{token}\n" for token in tokens)
    except OSError as error:
        raise Problem(f"Cannot write the tokens to {path}: {error.strerror}.") from None
