"""The `hubbub` command.

Each module here is one command, named after its file: `dead_letters.py` is `dead-letters`, `import_.py` is
`import`. It defines `command`, a function (plain or async) or a `cyclopts.App` of subcommands, and the first line
of its docstring is its entry in `--help`. Only the module that runs is imported. Modules whose names start with
an underscore hold what commands share.
"""

import ast
import os
import signal
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from cyclopts import App

from hubbub.core.errors import Problem
from hubbub.infra.settings import PREFIX, Settings
from hubbub.runtime import tuning

# How alike two names must be. DATABASE is 0.8 like DATABASE_URL.
NEAR_MISS = 0.75


def _build() -> App:
    app = App(name="hubbub", help="A community site with posts, votes, threads and feeds.")
    for file in sorted(Path(__file__).parent.glob("[!_]*.py")):
        summary = ast.get_docstring(ast.parse(file.read_bytes())) or ""
        name = file.stem.rstrip("_").replace("_", "-")
        app.command(f"{__name__}.{file.stem}:command", name=name, help=summary.partition("\n")[0])
    return app


def _warn_of_misspelt_settings() -> None:
    """Only of near misses, since Kubernetes and the like set variables of their own with this prefix."""
    known = [field.upper() for field in Settings.__struct_fields__]
    for name in sorted(os.environ):
        given = name.removeprefix(PREFIX)
        if name.startswith(PREFIX) and given not in known:
            for meant in get_close_matches(given.upper(), known, n=1, cutoff=NEAR_MISS):
                print(
                    f"hubbub: {name} is not a setting, and is ignored. Did you mean {PREFIX}{meant}?",
                    file=sys.stderr,
                )


def main(arguments: Sequence[str] | None = None) -> None:
    tuning.import_lean_logging()
    _warn_of_misspelt_settings()
    try:
        _build()(arguments)
    except Problem as problem:
        print(f"hubbub: {problem}", file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
