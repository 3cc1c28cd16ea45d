"""Print the bytes that a post, a comment and a vote take in PostgreSQL on the large site, indexes included.

Run it as `python -m bench.storage`.
"""

import tempfile
from pathlib import Path

from bench import samples, sites, table
from hubbub.runtime.servers import running_servers

# The first table of each has a row for every one.
TABLES = {
    "Post": ("posts", "search_posts"),
    "Comment": ("comments", "comment_posts", "search_comments"),
    "Vote": ("votes", "item_votes"),
}


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="hubbub-storage-") as scratch:
        Path(scratch).chmod(0o711)  # Under root, PostgreSQL runs as another user.
        data = samples.provide("large", None, Path(scratch))
        with running_servers(sites.settings_for(data)):
            _report(sites.Site(data, port=0, pid=0))


def _report(site: sites.Site) -> None:
    print(table.heading(("Item", "Count", "Bytes each", "Of which")))
    counted = 0
    for item, tables in TABLES.items():
        count = site.value(f"SELECT count(*) FROM {tables[0]}")
        sizes = {
            name: site.value("SELECT pg_total_relation_size($1::text::regclass)", name) for name in tables
        }
        shares = ", ".join(f"{name} {size / count:,.0f}" for name, size in sizes.items())
        print(table.line((item, f"{count:,}", f"{sum(sizes.values()) / count:,.0f}", shares)))
        counted += sum(sizes.values())
    whole = site.value("SELECT pg_database_size(current_database())")
    print(f"\nThese are {counted / whole:.0%} of the database's {whole / 1e6:,.0f} MB.")


if __name__ == "__main__":
    main()
