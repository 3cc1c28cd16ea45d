"""Where the site listens."""

import errno
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from hubbub.runtime.errors import StartError

# The processes of a site that was just killed take a moment to let go of its port.
PORT_WAIT_SECONDS = 1.0
_LOOPBACK_OF_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @classmethod
    def resolve(cls, host: str, port: int) -> Self:
        """Granian takes only numeric addresses, and people type `localhost`."""
        try:
            found = socket.getaddrinfo(host.strip().strip("[]"), port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            raise StartError(f"--host {host!r} is not an address or a known name.") from None
        ipv4_first = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        return cls(str(ipv4_first[4][0]), port)

    @property
    def local_host(self) -> str:
        return _LOOPBACK_OF_WILDCARD.get(self.host, self.host)

    @property
    def url(self) -> str:
        host = self.local_host
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Check the port, and keep other sites off it for the seconds before the web processes listen."""
        self.check_free()
        with socket.socket(socket.AF_UNIX) as marker:
            if sys.platform == "linux":
                try:
                    marker.bind(f"\0hubbub {self.url}")  # A name that goes when this process does.
                except OSError as error:
                    raise StartError(self._explain(error)) from None
            yield

    def check_free(self) -> None:
        """Granian shares its port with any other Granian, so two sites would each get half of the requests."""
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        deadline = time.monotonic() + PORT_WAIT_SECONDS
        while True:
            with socket.socket(family) as probe:
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                try:
                    probe.bind((self.host, self.port))
                except OSError as error:
                    if error.errno != errno.EADDRINUSE or time.monotonic() > deadline:
                        raise StartError(self._explain(error)) from None
                else:
                    return
            time.sleep(PORT_WAIT_SECONDS / 20)

    def _explain(self, error: OSError) -> str:
        if error.errno == errno.EADDRINUSE:
            return f"Port {self.port} is in use. Stop the program that has it, or choose another with --port."
        if error.errno == errno.EACCES:
            return f"Only root may listen on port {self.port}. Choose one above 1023 with --port."
        return f"Cannot listen on {self.host}: {error.strerror}. Give --host one of this machine's addresses."
