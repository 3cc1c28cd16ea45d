"""Runs the vote checks on the stream of counted votes."""

from collections.abc import Callable, Sequence

from hubbub.features.accounts import store as accounts
from hubbub.features.sitewide import store as sitewide
from hubbub.features.trust import networks, verdicts
from hubbub.features.trust.detector import NEW, Detector, Vote, is_suspect
from hubbub.features.votes.store import COUNTED
from hubbub.infra import plug_ins
from hubbub.infra.events import Batch, Consumer, Job
from hubbub.infra.stores import Stores

PLUG_IN_GROUP = "hubbub.vote_checks"

Checks = Callable[[Sequence[Vote]], dict[int, set[str]]]


async def check_votes(batch: Batch) -> None:
    stores = batch.stores
    if stores.settings.vote_checks == "off":
        return
    suspects = stores.part(_checks)(
        [
            Vote(comment or post, direction, account, network, milliseconds)
            for post, comment, account, direction, _, _, network, milliseconds, _ in batch.of(COUNTED)
        ]
    )
    if not suspects:
        return
    site = await sitewide.load(stores, batch.conn)
    for account in (await accounts.by_ids(batch.conn, list(suspects))).values():
        if site.exempts(account.attrs.invite):
            suspects[account.id].discard(NEW)
    await verdicts.flag(
        batch.conn, {id_: signals for id_, signals in suspects.items() if is_suspect(signals)}
    )


def _checks(_: Stores) -> Checks:
    checks: Checks = plug_ins.replacement(PLUG_IN_GROUP, Detector)()
    return checks


CONSUMERS = [
    Consumer("vote_checks", check_votes, pace=2.0, batch_size=40_000, undivided=True),
    Consumer("verdicts", verdicts.send_votes_to_review, batch_size=50),
]
JOBS = [Job("expire networks", 3600, lambda stores: networks.expire(stores.db))]
