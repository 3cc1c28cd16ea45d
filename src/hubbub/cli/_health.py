"""What `check` and `rebuild` share: going through every derived structure, and reporting."""

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from hubbub.features.health.structures import STRUCTURES
from hubbub.features.health.sweep import sweep
from hubbub.infra.events import dead_letters
from hubbub.infra.stores import Stores

NAMED_EACH = 20


async def go_through(stores: Stores, *, repair: bool, rest: float) -> int:
    """Prints a line for each structure, names its first drifts, and returns how many there were in all."""
    total = 0
    console = Console(stderr=True)
    columns = (SpinnerColumn(), TextColumn("{task.description}: {task.completed:,}"), TimeElapsedColumn())
    for structure in STRUCTURES:
        size = drifted = 0
        named: list[str] = []
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
            task = progress.add_task(structure.name, total=None)
            async for stretch in sweep(stores, structure, repair=repair, rest=rest):
                size += stretch.size
                drifted += len(stretch.drifts)
                named += stretch.drifts[: NAMED_EACH - len(named)]
                progress.update(task, completed=size)
        if drifted > len(named):
            named.append(f"and {drifted - len(named):,} more")
        verdict = f"{drifted:,} {'repaired' if repair else 'drifted'}" if drifted else "ok"
        print(f"{structure.name}: {size:,} compared, {verdict}", *named, sep="\n  ", flush=True)
        total += drifted
    if parked := await dead_letters.count(stores.db):
        print(f"Parked events: {parked:,}. See `hubbub dead-letters list`.")
    return total
