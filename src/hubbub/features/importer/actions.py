"""A whole import. Each batch is one transaction, so it can be stopped anywhere and run again."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from hubbub.core import markdown
from hubbub.core.errors import Unavailable
from hubbub.features.importer import files, ledger
from hubbub.features.importer.destinations import Destinations
from hubbub.features.importer.models import MOST_NAMED, Meter, Options, Outcome, Record, Report, Source
from hubbub.features.importer.sorter import Sorter, open_sorter
from hubbub.features.importer.writer import BatchWriter
from hubbub.infra.events import Consumer
from hubbub.infra.events.runner import drain
from hubbub.infra.stores import Stores

# A batch can lose a deadlock to the site's own writers.
WRITE_ATTEMPTS = 4
RETRY_SECONDS = 1.0
POLL_SECONDS = 0.1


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
        await _write_all(stores, sorter, destinations, report, meter)
    if report.counts[Outcome.PRIVATE]:
        report.errors.append(
            "Private records belong to posts that anyone can read here. See --publish-private."
        )
    await destinations.hand_over(stores.db, report)
    meter.begin("Updating listings and threads", None)
    await _catch_up(stores, consumers)
    return report


async def _write_all(
    stores: Stores, sorter: Sorter, destinations: Destinations, report: Report, meter: Meter
) -> None:
    """Each batch is rendered while the database takes the one before."""
    meter.begin("Importing", sorter.size)
    done = 0
    ready: list[Record] = []
    for batch in sorter.batches():
        needed = await _needed(stores, batch, destinations, report)
        await asyncio.gather(_write(stores, ready, destinations, report), asyncio.to_thread(_render, needed))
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
    if not records:
        return
    for attempts_left in reversed(range(WRITE_ATTEMPTS)):
        try:
            async with stores.db.transaction() as conn, ledger.taking_turn(conn) as ids:
                writer = BatchWriter(conn, ids, destinations)
                await writer.write(records)
            break
        except Unavailable:
            if not attempts_left:
                raise
            await asyncio.sleep(RETRY_SECONDS)
    report.counts.update(writer.counts)
    report.absent_posts = sorted({*report.absent_posts, *writer.absent_posts})[:MOST_NAMED]


async def _catch_up(stores: Stores, consumers: Sequence[Consumer]) -> None:
    """Handles the events that exist now. On a busy site, later ones would never stop coming."""
    queues = [consumer.queue for consumer in consumers]
    newest = await stores.db.fetchval("SELECT max(id) FROM outbox WHERE queue = ANY ($1::text[])", queues)
    draining = asyncio.create_task(drain(stores, consumers))
    try:
        while not draining.done() and await stores.db.fetchval(
            "SELECT EXISTS (SELECT FROM outbox WHERE queue = ANY ($1::text[]) AND id <= $2)", queues, newest
        ):
            await asyncio.wait([draining], timeout=POLL_SECONDS)
        if draining.done():
            draining.result()
    finally:
        draining.cancel()
        await asyncio.wait([draining])
