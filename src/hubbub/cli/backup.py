"""Write the database and the media to one file.

It is safe on a running site. The file holds the site's keys, and only its owner can read it.
"""

from pathlib import Path

from rich.filesize import decimal

from hubbub.cli._options import Data, load_settings
from hubbub.cli._steps import showing_steps
from hubbub.core.errors import Problem
from hubbub.core.ids import format_id
from hubbub.features.backup import saving
from hubbub.infra.stores import open_stores
from hubbub.runtime.servers import running_servers

LOST_NAMED = 10


async def command(file: Path, /, *, data: Data = None) -> None:
    # It does not migrate: a backup taken before an upgrade must suit the version that one would go back to.
    with running_servers(load_settings(data), create=False) as servers, showing_steps() as step:
        async with open_stores(servers.settings) as stores:
            saved = await saving.save(stores, file, step)
    print(f"Wrote {file}: {decimal(file.stat().st_size)}. Uploads in it: {saved.uploads:,}.")
    if saved.lost_uploads:
        names = ", ".join(format_id("m", id_) for id_ in saved.lost_uploads[:LOST_NAMED])
        raise Problem(
            f"The backup lacks uploads that the media store does not have: {len(saved.lost_uploads):,} ({names}). "
            "Check --data and HUBBUB_MEDIA_URL."
        )
