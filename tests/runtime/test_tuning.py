"""The garbage collector's steps."""

import gc
import weakref

from hubbub.runtime import tuning


class Loop:
    def __init__(self):
        self.itself = self


async def test_a_cycle_is_freed_however_many_steps_it_lived_through(monkeypatch):
    monkeypatch.setattr(tuning, "STEPS_TO_FULL", 5)
    collect, loop = tuning.collector_in_steps(), Loop()
    seen = weakref.ref(loop)
    gc.disable()
    try:
        for _ in range(2):
            await collect()
        del loop
        for _ in range(3):
            await collect()
    finally:
        gc.enable()
    assert seen() is None
