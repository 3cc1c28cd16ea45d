"""Writes to several tables in one statement, which takes one round trip and needs no transaction around it."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from hubbub.infra.postgres.database import Sql

_PARAMETER = re.compile(r"\$(\d+)")


class Write(NamedTuple):
    """An INSERT, UPDATE or DELETE with no WITH of its own. Each $ in it starts a parameter."""

    statement: str
    values: Sequence[object]


async def write_together(sql: Sql, writes: Sequence[Write]) -> None:
    """All or none. They run in no set order, and none sees the rows of another."""
    statement = _joined(tuple((write.statement, len(write.values)) for write in writes))
    await sql.execute(statement, *(value for write in writes for value in write.values))


@cache
def _joined(statements: tuple[tuple[str, int], ...]) -> str:
    renumbered, taken = [], 0
    for statement, parameters in statements:
        renumbered.append(_numbered_after(taken, statement))
        taken += parameters
    *others, last = renumbered
    named = ", ".join(f"write_{n} AS ({statement})" for n, statement in enumerate(others))
    return f"WITH {named} {last}" if others else last


def _numbered_after(taken: int, statement: str) -> str:
    return _PARAMETER.sub(lambda match: f"${taken + int(match[1])}", statement)
