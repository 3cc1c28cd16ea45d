"""Addresses that list several servers, as in postgresql://user@one:5432,two:5432/name."""

import re

_PARTS = re.compile(r"([^/]*//(?:[^/?#]*@)?)([^/?#]*)(.*)", re.DOTALL)


def one_per_host(url: str) -> list[str]:
    """An address for each host, alike in all else."""
    parts = _PARTS.fullmatch(url)
    if parts is None:
        return [url]
    before, hosts, after = parts.groups()
    return [before + host.strip() + after for host in hosts.split(",")]
