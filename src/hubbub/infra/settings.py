"""Everything an operator can set, read from `HUBBUB_*` environment variables."""

import os
import re
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any, Literal, Self, get_args
from urllib.parse import urlsplit

import msgspec

from hubbub.core.errors import Problem
from hubbub.infra.hosts import one_per_host

PREFIX = "HUBBUB_"
MAX_SITE_NAME = 100
MIN_TOKEN = 16

Signup = Literal["open", "invite", "approval", "closed"]
VoteChecks = Literal["on", "observe", "off"]
MediaUploads = Literal["bucket", "site"]
LogLevel = Literal["info", "debug", "warning", "error"]
Network = IPv4Network | IPv6Network

LOOPBACK: tuple[Network, ...] = (ip_network("127.0.0.0/8"), ip_network("::1/128"))


class SettingError(Problem):
    """A setting has a value that cannot be used."""


def default_data() -> Path:
    if os.geteuid() == 0:
        return Path("/var/lib/hubbub")
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "hubbub"


def default_cache() -> Path:
    # Under root the servers run as another user, who cannot enter root's home.
    if os.geteuid() == 0:
        return Path("/var/cache/hubbub")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hubbub"


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    data: Path = msgspec.field(default_factory=default_data)
    public_url: str | None = None
    site_name: str = "Hubbub"
    database_url: str | None = None
    database_replica_url: str | None = None
    valkey_url: str | None = None
    media_url: str | None = None
    media_uploads: MediaUploads = "bucket"
    cdn_purge_url: tuple[str, ...] = ()
    smtp_url: str | None = None
    kafka_brokers: tuple[str, ...] = ()
    trusted_proxies: tuple[Network, ...] = LOOPBACK
    signup: Signup = "open"
    rate_limits: bool = True
    vote_checks: VoteChecks = "on"
    celebrity_threshold: int = 10_000
    log_level: LogLevel = "info"
    metrics_token: str | None = None
    cache: Path = msgspec.field(default_factory=default_cache)
    conda_channel: str = "conda-forge"

    @classmethod
    def from_env(cls, env: Mapping[str, str] = os.environ) -> Self:
        """Read the settings. A variable that is blank counts as unset."""
        values: dict[str, Any] = {}
        for field, parse in _PARSERS.items():
            name = PREFIX + field.upper()
            if text := env.get(name, "").strip():
                try:
                    values[field] = parse(text)
                except ValueError as error:
                    raise SettingError(f"{name} {error}.") from None
        return cls(**values)

    def to_env(self) -> dict[str, str]:
        """The variables that give another process these same settings."""
        return {PREFIX + field.upper(): _as_text(getattr(self, field)) for field in _PARSERS}


def folder(path: str | Path) -> Path:
    """One spelling for each folder, whatever the working directory."""
    return Path(os.path.expanduser(path)).resolve()


def _as_text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "on" if value else "off"
        case tuple():
            return ",".join(map(str, value)) or "none"
        case _:
            return str(value)


def _one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"must be one of {', '.join(choices)}, not {text!r}")
        return text.lower()

    return parse


def _url(*schemes: str) -> Callable[[str], str]:
    # These addresses can hold passwords, so no message repeats the value.
    def parse(text: str) -> str:
        scheme, separator, rest = text.partition("://")
        if not separator or not rest or scheme.lower() not in schemes:
            raise ValueError(f"must be an address that starts with {' or '.join(f'{s}://' for s in schemes)}")
        try:
            urlsplit(text).port  # noqa: B018 - reading it is what checks it
        except ValueError:
            raise ValueError("has a host or port that is not valid") from None
        return f"{scheme.lower()}://{rest}"

    return parse


def _public_url(text: str) -> str:
    parts = urlsplit(_url("https", "http")(text))
    extra = parts.path.strip("/") or parts.query or parts.fragment or "@" in parts.netloc
    if not parts.hostname or extra or any(character.isspace() for character in text):
        raise ValueError("must be a scheme and a host with no path, such as https://forum.example.org")
    # Browsers leave the usual port out of Origin headers, which are compared with this.
    usual_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.lower().removesuffix(usual_port)}"


def _url_of_several(text: str, *schemes: str) -> str:
    """It may list hosts, with commas between them."""
    first, *others = map(_url(*schemes), one_per_host(text))
    if not others:
        return first
    parts = [urlsplit(url) for url in (first, *others)]
    if not all(part.hostname for part in parts):
        raise ValueError("has a comma with no host beside it")
    hosts = [parts[0].netloc, *(part.netloc.rpartition("@")[2] for part in parts[1:])]
    return first.replace(parts[0].netloc, ",".join(hosts), 1)


def _database_url(text: str) -> str:
    return _url_of_several(text, "postgresql", "postgres")


def _valkey_url(text: str) -> str:
    url = _url_of_several(text, "valkey", "valkeys", "redis", "rediss", "unix")
    first, *others = one_per_host(url)
    if others and (first.startswith("unix") or urlsplit(first).path not in ("", "/", "/0")):
        raise ValueError("lists the nodes of a cluster, which has no Unix sockets and no database but 0")
    # The client library knows the protocol only by its older name.
    return "redis" + url.removeprefix("valkey") if url.startswith("valkey") else url


def _purge_urls(text: str) -> tuple[str, ...]:
    if text.lower() == "none":
        return ()
    urls = tuple(map(_url("http", "https"), text.replace(",", " ").split()))
    if not all(
        parts.hostname and not parts.query and "@" not in parts.netloc for parts in map(urlsplit, urls)
    ):
        raise ValueError("must list addresses such as http://10.0.0.5:6081, with no password or query")
    return urls


def _site_name(text: str) -> str:
    if len(text) > MAX_SITE_NAME:
        raise ValueError(f"must be at most {MAX_SITE_NAME} characters")
    return text


def _token(text: str) -> str:
    if len(text) < MIN_TOKEN or not text.isascii() or not text.isprintable():
        raise ValueError(f"must be at least {MIN_TOKEN} ASCII characters")
    return text


def _networks(text: str) -> tuple[Network, ...]:
    if text.lower() == "none":
        return ()
    try:
        return tuple(ip_network(part, strict=False) for part in text.replace(",", " ").split())
    except ValueError as error:
        raise ValueError(f"must list addresses or networks such as 10.0.0.0/8, or be none: {error}") from None


def _brokers(text: str) -> tuple[str, ...]:
    if text.lower() == "none":
        return ()
    brokers = tuple(text.lower().replace(",", " ").split())
    found = [re.fullmatch(r"(?:[\w.-]+|\[[\da-f:.]+\]):(\d{1,5})", each, re.ASCII) for each in brokers]
    if not found or not all(match and 0 < int(match[1]) < 2**16 for match in found):
        raise ValueError("must list hosts with their ports, such as kafka1:9092,kafka2:9092")
    if not find_spec("aiokafka"):
        raise ValueError('needs the Kafka client. In Hubbub\'s folder, run pip install ".[kafka]"')
    return brokers


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ValueError(f"must be a whole number of 1 or more, not {text!r}")
    return int(text)


_PARSERS: dict[str, Callable[[str], object]] = {
    "data": folder,
    "public_url": _public_url,
    "site_name": _site_name,
    "database_url": _database_url,
    "database_replica_url": _database_url,
    "valkey_url": _valkey_url,
    "media_url": _url("s3"),
    "media_uploads": _one_of(*get_args(MediaUploads)),
    "cdn_purge_url": _purge_urls,
    "smtp_url": _url("smtp", "smtps"),
    "kafka_brokers": _brokers,
    "trusted_proxies": _networks,
    "signup": _one_of(*get_args(Signup)),
    "rate_limits": lambda text: _one_of("on", "off")(text) == "on",
    "vote_checks": _one_of(*get_args(VoteChecks)),
    "celebrity_threshold": _count,
    "log_level": _one_of(*get_args(LogLevel)),
    "metrics_token": _token,
    "cache": folder,
    "conda_channel": str,
}
