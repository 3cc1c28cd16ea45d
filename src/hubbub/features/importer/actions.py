"""A whole import. Each batch is one transaction, so it can be stopped anywhere and run again."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from hubbub.core import markdown
from hubbub.core.errors import Unavailable
from hubbub.features.importer import files, ledger
from hubbub.features.importer.destinations import Destinations
from hubbub.features.importer.models import MOST_NAMED, Meter, Options, Outcome, Record, Report, Source
from hubbub.features.importer.sorter import Sorter, open_sorter
from hubbub.features.importer.writer import BatchWriter
from hubbub.infra.events import Consumer, outbox
from hubbub.infra.events.runner import POLL_SECONDS, run_batch
from hubbub.infra.stores import Stores

# A batch can lose a deadlock to the site's own writers.
RETRIES = 3
RETRY_SECONDS = 1.0

T = TypeVar("T")


async def import_archives(
    stores: Stores, paths: Sequence[Path], options: Options, consumers: Sequence[Consumer], meter: Meter
) -> Report:
    """Returns once the content is in every list and tree. Whatever can be imported is, despite any errors."""
    report = Report()
    destinations = await Destinations.open(stores.db, options)
    with open_sorter() as sorter:
        for path in paths:
            sorter.add(destinations.survey(files.read(path, options, report, meter)))
        if not report.records and not report.errors:
            report.errors.append("The files hold no posts and no comments.")
        await destinations.decide(stores.db, report)
        await _write_all(stores, sorter, destinations, consumers, report, meter)
    if report.counts[Outcome.PRIVATE]:
        report.errors.append(
            "Private records belong to posts that anyone can read here. See --publish-private."
        )
    await destinations.hand_over(stores.db, report)
    meter.begin("Updating listings and threads", None)
    await _catch_up(stores, consumers)
    return report


async def _write_all(
    stores: Stores,
    sorter: Sorter,
    destinations: Destinations,
    consumers: Sequence[Consumer],
    report: Report,
    meter: Meter,
) -> None:
    """While one batch is written, the next is rendered and the events of the last are handled.

    Keeping pace with the events means that members' own never queue behind a whole archive's.
    """
    meter.begin("Importing", sorter.size)
    done = 0
    ready: list[Record] = []
    for batch in sorter.batches():
        needed = await _needed(stores, batch, destinations, report)
        await asyncio.gather(
            _catch_up(stores, consumers),
            _write(stores, ready, destinations, report),
            asyncio.to_thread(_render, needed),
        )
        meter.reach(done)
        ready, done = needed, done + len(batch)
    await _write(stores, ready, destinations, report)


async def _needed(
    stores: Stores, batch: list[Record], destinations: Destinations, report: Report
) -> list[Record]:
    """The best copy of each item, if it beats the one that is here. This spares a second run the rendering."""
    accepted = [record for record in batch if not destinations.refuses(record)]
    best: dict[Source, Record] = {}
    for record in accepted:
        if best.setdefault(record.source, record).rank < record.rank:
            best[record.source] = record
    known = await ledger.entries(stores.db, best)
    needed = [r for source, r in best.items() if source not in known or known[source].rank < r.rank]
    report.counts[Outcome.REFUSED] += len(batch) - len(accepted)
    report.counts[Outcome.PRESENT] += len(accepted) - len(needed)
    return needed


def _render(records: list[Record]) -> None:
    for record in records:
        record.body_html = markdown.render(record.body)


async def _write(stores: Stores, records: list[Record], destinations: Destinations, report: Report) -> None:
    async def attempt() -> BatchWriter:
        async with stores.db.transaction() as conn, ledger.taking_turn(conn) as ids:
            writer = BatchWriter(conn, ids, destinations)
            await writer.write(records)
        return writer

    if records:
        committed = await _persist(attempt)
        report.counts.update(committed.counts)
        report.absent_posts = sorted({*report.absent_posts, *committed.absent_posts})[:MOST_NAMED]


async def _catch_up(stores: Stores, consumers: Sequence[Consumer]) -> None:
    """Handles the events that exist now. On a busy site, the queues themselves would never be empty."""
    by_queue = {consumer.queue: consumer for consumer in consumers}
    began = await stores.db.fetchval("SELECT now()")
    while behind := await outbox.queues_behind(stores.db, list(by_queue), began):
        if not sum([await _persist(partial(run_batch, stores, by_queue[queue])) for queue in behind]):
            await asyncio.sleep(POLL_SECONDS)


async def _persist(attempt: Callable[[], Awaitable[T]]) -> T:
    for _ in range(RETRIES):
        with suppress(Unavailable):
            return await attempt()
        await asyncio.sleep(RETRY_SECONDS)
    return await attempt()
