"""Carries out sweeps and undoes them, in short transactions, so that other writes keep their turn.

A step does what the sweep's rows say is left, and asks for the next, so a repeated event does no harm.
"""

from collections import defaultdict

from hubbub.features.accounts import store as accounts
from hubbub.features.siteadmin import roster, sweep_store
from hubbub.features.siteadmin.sweep_store import Sweep
from hubbub.features.things import changes
from hubbub.features.things import store as things
from hubbub.features.things.models import Ref, State
from hubbub.features.trust.verdicts import void_account
from hubbub.infra.events import Batch, emit
from hubbub.infra.postgres import Connection

ACCOUNTS_A_STEP = 100
ITEMS_A_STEP = 200


async def take_steps(batch: Batch) -> None:
    conn = batch.conn
    for (sweep_id,) in batch.of(sweep_store.DUE):
        sweep = await sweep_store.by_id(conn, sweep_id, lock=True)
        if sweep.state == "running":
            # Every account is stopped before any content is cleared, which takes far longer.
            worked = await _stop_accounts(conn, sweep) or await _remove_items(conn, sweep)
        elif sweep.state == "undoing":
            worked = await _restore_accounts(conn, sweep) or await _restore_items(conn, sweep)
        else:
            continue
        if worked:
            await emit(conn, sweep_store.DUE, [(sweep_id,)])
        else:
            await sweep_store.set_state(conn, sweep_id, "done" if sweep.state == "running" else "undone")


def _removal_reason(sweep: Sweep) -> str:
    """It names the sweep, so an item that still bears it is one that no moderator has ruled on since."""
    return f"Removed by the site's admins, along with other spam (sweep {sweep.public_id})."


async def _stop_accounts(conn: Connection, sweep: Sweep) -> bool:
    targets = await sweep_store.targets_at(conn, sweep.id, "waiting", ACCOUNTS_A_STEP)
    if not targets:
        return False
    standing = {row.id: row for row in await roster.lock(conn, [t.account_id for t in targets])}
    voided = await sweep_store.voided_already(conn, list(standing))
    for target in targets:
        account = standing.get(target.account_id)
        target.stage = "finished"
        if account is None or account.is_admin:
            continue
        if sweep.remove_content:
            target.stage = "clearing"
        if sweep.suspend and account.state in ("active", "pending"):
            target.suspended_from = account.state
        if sweep.void_votes and account.id not in voided:
            target.voided = True
            await void_account(conn, account.id, True)
    await accounts.set_state(conn, [t.account_id for t in targets if t.suspended_from], "suspended")
    await sweep_store.save_standing(conn, sweep.id, targets)
    await sweep_store.add_progress(conn, sweep.id, accounts=sum(t.stage == "finished" for t in targets))
    return True


async def _remove_items(conn: Connection, sweep: Sweep) -> bool:
    targets = await sweep_store.targets_at(conn, sweep.id, "clearing", ACCOUNTS_A_STEP)
    refs: list[Ref] = []
    for target in targets:
        written = await sweep_store.written_after(conn, target, ITEMS_A_STEP - len(refs))
        refs += written
        target.last_post = max([target.last_post, *(r.id for r in written if not r.comment_id)])
        target.last_comment = max([target.last_comment, *(r.comment_id for r in written)])
        if len(refs) < ITEMS_A_STEP:
            target.stage = "finished"
        await sweep_store.save_place(conn, sweep.id, target)
        if target.stage != "finished":
            break
    found = await things.load(conn, refs, with_text=False)
    removed = await changes.set_state(
        conn, refs, "removed", only_from=("visible", "held"), removal_reason=_removal_reason(sweep)
    )
    await sweep_store.add_items(
        conn, sweep.id, [(*r, found[r.id].screened, found[r.id].state) for r in removed]
    )
    finished = sum(t.stage == "finished" for t in targets)
    await sweep_store.add_progress(conn, sweep.id, accounts=finished, items=len(removed))
    return bool(targets)


async def _restore_accounts(conn: Connection, sweep: Sweep) -> bool:
    ids = await sweep_store.first_accounts(conn, sweep.id, ACCOUNTS_A_STEP)
    suspended = {row.id for row in await roster.lock(conn, ids) if row.state == "suspended"}
    targets = await sweep_store.take_targets(conn, sweep.id, ids)
    for target in targets:
        if target.suspended_from and target.account_id in suspended:
            await accounts.set_state(conn, [target.account_id], target.suspended_from)
        if target.voided:
            await void_account(conn, target.account_id, False)
    await sweep_store.add_progress(conn, sweep.id, accounts=-sum(t.stage == "finished" for t in targets))
    return bool(targets)


async def _restore_items(conn: Connection, sweep: Sweep) -> bool:
    taken = await sweep_store.take_items(conn, sweep.id, ITEMS_A_STEP)
    restored: defaultdict[State, list[Ref]] = defaultdict(list)
    for thing in (await things.load(conn, taken, with_text=False)).values():
        screened, was = taken[thing.ref]
        if thing.attrs.removal_reason == _removal_reason(sweep):
            # Screening's verdict on text that it saw while the item was removed is lost, so a person decides.
            restored[was if thing.screened == screened else "held"].append(thing.ref)
    for state, refs in restored.items():
        await changes.set_state(conn, refs, state, only_from=["removed"], removal_reason="")
    await sweep_store.add_progress(conn, sweep.id, items=-len(taken))
    return bool(taken)
