"""What the public may no longer see is purged from the CDN, if there is one."""

from hubbub.features.cards.loader import TRUST_SECONDS
from hubbub.infra import cdn
from hubbub.infra.events import Batch, Consumer


async def purge_withdrawn(batch: Batch) -> None:
    posts, communities = batch.of(cdn.POST_WITHDRAWN), batch.of(cdn.COMMUNITY_WITHDRAWN)
    keys = cdn.keys_of((event[0] for event in posts), (event[0] for event in communities))
    batch.stores.part(cdn.Cdn).purge(keys, again_after=TRUST_SECONDS)


CONSUMERS = [Consumer("cdn", purge_withdrawn)]
