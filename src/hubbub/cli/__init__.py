"""The `hubbub` command.

Each module here is one command, named after its file: `dead_letters.py` is `dead-letters`, `import_.py` is
`import`. It defines `command`, a function (plain or async) or a `cyclopts.App` of subcommands, and the first line
of its docstring is its entry in `--help`. Only the module that runs is imported. Modules whose names start with
an underscore hold what commands share.
"""

import ast
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from cyclopts import App

from hubbub.core.errors import Problem
from hubbub.runtime import tuning


def _build() -> App:
    app = App(name="hubbub", help="A community site with posts, votes, threads and feeds.")
    for file in sorted(Path(__file__).parent.glob("[!_]*.py")):
        summary = ast.get_docstring(ast.parse(file.read_bytes())) or ""
        name = file.stem.rstrip("_").replace("_", "-")
        app.command(f"{__name__}.{file.stem}:command", name=name, help=summary.partition("\n")[0])
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    tuning.import_lean_logging()
    try:
        _build()(arguments)
    except Problem as problem:
        print(f"hubbub: {problem}", file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
