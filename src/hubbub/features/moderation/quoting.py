"""What rules write about an item can quote it, so it is shown no longer than the item is."""

from collections.abc import Iterable

from hubbub.features.things import store as things
from hubbub.features.things.models import Ref
from hubbub.infra.postgres import Sql


async def withdrawn(sql: Sql, refs: Iterable[Ref]) -> set[Ref]:
    """Those that are deleted, which not even moderators may read. A Ref of 0 stands for no item."""
    named = {ref for ref in refs if ref.post_id}
    found = await things.load(sql, named, with_text=False) if named else {}
    return named - {thing.ref for thing in found.values() if thing.state != "deleted"}
