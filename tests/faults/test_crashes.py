"""A short run of what `make faults` does at length."""

import asyncio
import sys

import pytest

from tests.faults import crashes
from tests.faults.rig import Rig

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc")


def test_no_acknowledged_write_is_lost_or_doubled(tmp_path):
    with Rig(tmp_path, members=20) as rig:
        crowd, _ = asyncio.run(
            crashes.run(rig, seed=1, rounds=1, writes=2000, pause=0.03, longest_freeze=1.5)
        )
        crowd.audit()
        rig.check()
        assert not crowd.wrong_answers
        assert crowd.retried, "no fault reached a writer"

        rig.sql("DELETE FROM votes WHERE ctid = (SELECT max(ctid) FROM votes)")
        with pytest.raises(AssertionError, match="votes: 1 missing"):
            crowd.audit()
