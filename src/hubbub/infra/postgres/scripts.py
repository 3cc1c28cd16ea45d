"""Runs a file of SQL."""

import re
from pathlib import Path
from typing import TypeAlias

import asyncpg

# A connection outside the pool, with none of its time-outs.
Session: TypeAlias = "asyncpg.Connection[asyncpg.Record]"

_COMMENT = re.compile(r"--[^\n]*|/\*.*?\*/", re.DOTALL)
# Up to a semicolon that is outside comments, quotes and a function's $$ body.
_STATEMENT = re.compile(rf"""(?:{_COMMENT.pattern}|'[^']*'|"[^"]*"|\$\$.*?\$\$|[^;])+""", re.DOTALL)


async def run_script(connection: Session, file: Path) -> None:
    """One statement at a time, because Citus passes a schema change on to its nodes with all the text around it."""
    for statement in _STATEMENT.findall(file.read_text(encoding="utf-8")):
        if _COMMENT.sub("", statement).strip():
            await connection.execute(statement)
