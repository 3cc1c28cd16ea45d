"""Threads' logs. The newest record of each comment must say what its row says."""

from collections.abc import Iterator
from typing import Any

from hubbub.core.ids import format_id
from hubbub.features.health.caches import WHOLE, CacheCheck, Differences
from hubbub.features.health.models import Structure
from hubbub.features.things.models import Ref
from hubbub.features.threads import log, source
from hubbub.features.threads.nodes import RECORD
from hubbub.infra.stores import Stores


async def _compare(stores: Stores, name: str) -> Differences:
    post_id = int(name)
    label = f"the index of {format_id('p', post_id)}"
    try:
        records = await log.stored(stores, post_id)
    except ValueError as error:
        return {WHOLE: f"{label} {error}"}
    if records is None:
        return {}
    held: dict[int, tuple[int, tuple[Any, ...]]] = {}
    for id_, version, values in _unpacked(records):
        if id_ not in held or version > held[id_][0]:
            held[id_] = (version, values)
    faults = {}
    for id_, version, values in _unpacked(await source.all_records(stores.db, post_id)):
        kept = held.pop(id_, None)
        # An edit raises the version and changes nothing here, but a version ahead would shut out updates.
        if kept is None or kept[0] > version or kept[1] != values:
            faults[id_] = "lacks" if kept is None else "is wrong about"
    faults |= dict.fromkeys(held, "should not hold")
    return {Ref(post_id, id_): f"{label} {fault} {format_id('c', id_)}" for id_, fault in faults.items()}


def _unpacked(records: bytes) -> Iterator[tuple[int, int, tuple[Any, ...]]]:
    for id_, parent, depth, version, *values in RECORD.iter_unpack(records):
        yield id_, version, (parent, depth, *values)


async def _mend(stores: Stores, name: str) -> None:
    """Its next reader builds a new log, whose new token makes every process start its tree afresh."""
    await log.update(stores, {}, [int(name)])


STRUCTURES = [Structure("threads", CacheCheck("thread", "threads", _compare, _mend))]
