"""Listings' sorted sets. Each must hold exactly the items that rank above its floor, with their present keys."""

from hubbub.features.health.caches import WHOLE, CacheCheck, Differences
from hubbub.features.health.models import Structure
from hubbub.features.listings import sets, source
from hubbub.features.things.models import Ref
from hubbub.infra.events import outbox
from hubbub.infra.stores import Stores

# While it has work, the posts of a community that became private or public are still moving.
RELISTING = "relisting"


async def _compare(stores: Stores, name: str) -> Differences:
    named = sets.named(name)
    if named is None:
        return {}
    owner, order = named
    label = f"{owner.name.removesuffix(':')} by {order.sort}" + (
        f" over {order.seconds // 3600} h" if order.seconds else ""
    )
    try:
        stored = await sets.stored(stores, owner, order)
    except ValueError as error:
        return {WHOLE: f"{label} {error}"}
    if stored is None:
        return {}
    held = {entry[2]: entry for entry in stored.entries}
    faults = {}
    for entry in await source.top(stores.db, owner, order):
        if entry[2] not in held and entry[:2] < stored.floor:
            faults[Ref(*entry[2])] = "lacks"
        elif held.get(entry[2]) == entry:
            del held[entry[2]]
    # What is left may merely have been pushed out of the head by changes that are on their way.
    placements = {placement.ref: placement for placement in await source.placements(stores.db, held)}
    for ref, entry in held.items():
        placement = placements.get(ref)
        if placement is None or (owner, True) not in placement.owners:
            faults[Ref(*ref)] = "should not hold"
        elif placement.entry(order.sort) != entry:
            faults[Ref(*ref)] = "misplaces"
    if faults and owner.kind in ("all", "domain") and await outbox.queues_with_work(stores.db, [RELISTING]):
        return {}
    oldest_id = order.oldest_id
    return {ref: f"{label} {fault} {ref.public_id}" for ref, fault in faults.items() if ref.id >= oldest_id}


async def _mend(stores: Stores, name: str) -> None:
    if named := sets.named(name):
        await sets.drop(stores, *named)
        await sets.rebuild(stores, *named)


STRUCTURES = [Structure("listings", CacheCheck("listing", "listings", _compare, _mend))]
