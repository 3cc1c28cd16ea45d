"""Pipelines, and their time limit. A BLPOP on an empty list stands for a slow command."""

import asyncio

import pytest

from hubbub.infra import valkey
from hubbub.infra.valkey import ValkeyDown, WrongType
from tests.support.waiting import eventually_async


async def test_a_refused_command_leaves_the_later_ones_in_step(stores):
    with pytest.raises(WrongType):
        await stores.valkey.pipeline([("SET", "word", "one"), ("LLEN", "word"), ("APPEND", "word", "!")])
    assert await stores.valkey.pipeline([("GET", "word"), ("GET", "missing")]) == [b"one!", None]


async def test_the_time_limit_is_for_each_reply(stores):
    slow = ("BLPOP", "empty", valkey.CALL_SECONDS / 4)
    assert await stores.valkey.pipeline([slow] * 5) == [None] * 5


async def test_replies_that_were_given_up_on_reach_no_other_caller(stores):
    stuck = [("ECHO", "early"), ("BLPOP", "empty", 0), ("ECHO", "late")]
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(stores.valkey.pipeline(stuck), 0.2)
    assert await stores.valkey.call(("ECHO", "mine")) == b"mine"

    with pytest.raises(ValkeyDown):
        await stores.valkey.pipeline(stuck)

    async def answer():
        try:
            return await stores.valkey.call(("ECHO", "mine again"))
        except ValkeyDown:
            return None

    assert await eventually_async(answer) == b"mine again"
