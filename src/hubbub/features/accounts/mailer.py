"""Writes and sends the mails that hold a link. The link is made here, so that no queue ever holds one."""

import asyncio
import time
from datetime import timedelta
from typing import NamedTuple

import structlog

from hubbub.core.errors import Unavailable
from hubbub.features.accounts import emails, store, tokens
from hubbub.features.sitewide import store as sitewide
from hubbub.infra import mail
from hubbub.infra.events import Batch
from hubbub.infra.stores import Stores

# Nobody is still waiting for a mail that they asked for this long ago.
GIVE_UP_SECONDS = 6 * 3600
OUTAGE_PAUSE_SECONDS = 5.0

log = structlog.get_logger()


class _Letter(NamedTuple):
    purpose: str
    lifetime: timedelta
    path: str
    subject: str
    body: str


_LETTERS = {
    emails.VERIFY_MAIL: _Letter(
        emails.VERIFY,
        timedelta(days=1),
        "/verify-email/",
        "Confirm your email address",
        "To use this address for the account {name} on {site}, open this link within a day:\n\n{link}\n\n"
        "If that is not your account, ignore this mail.\n",
    ),
    emails.RESET_MAIL: _Letter(
        emails.RESET,
        timedelta(hours=1),
        "/reset/",
        "Reset your password",
        "To choose a new password for {name} on {site}, open this link within an hour:\n\n{link}\n\n"
        "It works once. If you did not ask for it, ignore this mail: your password has not changed.\n",
    ),
}


async def send_requested(batch: Batch) -> None:
    for account_id, which, asked_at in batch.of(emails.MAIL_REQUESTED):
        if mail.can_send(batch.stores.settings) and time.time() - asked_at < GIVE_UP_SECONDS:
            try:
                await _send(batch.stores, account_id, _LETTERS[which])
            except Unavailable as error:
                log.warning("mail is waiting", error=str(error))
                await asyncio.sleep(OUTAGE_PAUSE_SECONDS)
                raise


async def _send(stores: Stores, account_id: int, letter: _Letter) -> None:
    # A transaction of its own: the link must work by the time the mail arrives.
    async with stores.db.transaction() as conn:
        # The lock keeps a link from outliving the address that it was sent to.
        addresses = await emails.of_account(conn, account_id, lock=True)
        to = addresses.unverified if letter.purpose == emails.VERIFY else addresses.verified
        account = await store.with_id(conn, account_id)
        if to is None or account is None:
            return
        ticket = await tokens.issue_ticket(conn, letter.purpose, letter.lifetime, account_id)
        site = await sitewide.load(stores, conn)
    link = f"{stores.settings.public_url}{letter.path}{ticket}"
    await mail.send(
        stores.settings,
        sender_name=site.name,
        to=to,
        subject=f"{letter.subject} on {site.name}",
        body=letter.body.format(name=account.name, site=site.name, link=link),
    )
