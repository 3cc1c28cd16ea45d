"""Work that concurrent callers share."""

import asyncio

import pytest

from hubbub.infra.batching import Batcher, SingleFlight


async def test_a_flight_that_has_just_ended_is_not_joined():
    flights, runs = SingleFlight(), []

    async def work():
        runs.append(len(runs) + 1)
        return runs[-1]

    first = flights.start("key", work)
    await asyncio.sleep(0)  # It ends, but the loop has yet to run its callbacks.
    assert first.done()
    assert await asyncio.gather(flights.join("key", work), flights.join("key", work)) == [2, 2]


async def test_callers_share_a_batch_and_one_bad_ask_fails_alone():
    batches = []

    async def halve(numbers):
        batches.append(numbers)
        return [ValueError(number) if number % 2 else number // 2 for number in numbers]

    batcher = Batcher(halve)
    *good, bad = [batcher(number) for number in (0, 2, 4, 6, 8, 9)]
    assert await asyncio.gather(*good) == [0, 1, 2, 3, 4]
    with pytest.raises(ValueError, match="9"):
        await bad
    # After a crowd, one who comes alone is still served.
    assert await batcher(10) == 5
    assert batches == [[0, 2, 4, 6, 8, 9], [10]]
