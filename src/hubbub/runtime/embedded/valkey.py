"""The embedded Valkey. It holds only what can be rebuilt from rows."""

import socket
from pathlib import Path

from hubbub.runtime import machine
from hubbub.runtime.embedded import programs
from hubbub.runtime.embedded.server import EmbeddedServer

SOCKET = "valkey.sock"


class Valkey(EmbeddedServer):
    name = "valkey"
    program = programs.VALKEY
    leftovers = (SOCKET,)

    @property
    def url(self) -> str:
        return f"unix://{self.socket_folder() / SOCKET}"

    def is_ready(self) -> bool:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(1)
            return connection.connect_ex(str(self.socket_folder() / SOCKET)) == 0

    def prepare(self, program: Path, home: Path, descriptors: list[int]) -> list[str]:
        options = {
            "port": "0",
            "unixsocket": str(home / SOCKET),
            "unixsocketperm": "700",
            "dir": str(home),
            # A snapshot would come back without the writes whose events are gone, and look whole.
            "save": "",
            "appendonly": "no",
            "maxmemory": f"{min(max(machine.memory_mib() // 8, 64), 4096)}mb",
            "maxmemory-policy": "volatile-lru",
        }
        return [word for name, value in options.items() for word in (f"--{name}", value)]
