"""Varnish, running deploy/hubbub.vcl as it is, in front of the web processes that it is given."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from tests.cluster.parts import Part, spare_port
from tests.support.commands import is_ready
from tests.support.installing import Missing

DEPLOY = Path(__file__).parents[2] / "deploy"
INSTALL = "Install Debian's packages: apt install varnish varnish-modules"


def program(name):
    path = shutil.which(name, path=f"{os.environ.get('PATH', '')}:/usr/sbin")
    if path is None:
        raise Missing(f"{name} is missing. {INSTALL}")
    return path


def objections(pools_folder, state):
    """Why Varnish would not load deploy/hubbub.vcl with the pools file in that folder. It starts nothing."""
    options = ["-j", "none", "-n", state, "-f", DEPLOY / "hubbub.vcl", "-p", f"vcl_path={pools_folder}"]
    result = subprocess.run([program("varnishd"), "-C", *options], capture_output=True, text=True)
    return result.stderr[-2000:] if result.returncode else ""


class Varnish(Part):
    """Each pool is a list of web processes' URLs. Start those first: it is ready when it can reach them."""

    def __init__(self, folder: Path, *, threads, listings, writes, media=None, port=None):
        super().__init__(folder)
        self.port = port or spare_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._pools = {"threads": threads, "listings": listings, "writes": writes, "media": media or listings}
        self._state = folder / "state"

    @property
    def env(self):
        return {"HUBBUB_CDN_PURGE_URL": self.url}

    def command(self):
        (self.folder / "hubbub-pools.vcl").write_text(self._pools_file())
        return [
            *(program("varnishd"), "-F", "-j", "none", "-n", self._state, "-a", f"127.0.0.1:{self.port}"),
            *("-T", "127.0.0.1:0", "-f", DEPLOY / "hubbub.vcl", "-p", f"vcl_path={self.folder}"),
            *("-s", "malloc,256m", "-p", "shortlived=0", "-p", "backend_idle_timeout=20"),
        ]

    def is_ready(self):
        if "Could not load VMOD" in self.running.output:
            raise Missing(f"Varnish's xkey and var modules are missing. {INSTALL}")
        return is_ready(self.url)

    def wait_until_ready(self):
        try:
            super().wait_until_ready()
        except RuntimeError:
            self.is_ready()  # It names a missing module.
            raise

    def counters(self):
        """Varnish's own, such as `MAIN.cache_hit`."""
        found = json.loads(self._tool("varnishstat", "-j"))["counters"]
        return {name: counter["value"] for name, counter in found.items()}

    def requests_to(self, pool):
        """How many requests the pool has been sent, probes aside."""
        counters = self.counters()
        return sum(counters[f"VBE.boot.{pool}_{n}.req"] for n in range(len(self._pools[pool])))

    def fetches(self, form, query):
        """A line for each finished request to a web process, in varnishncsa's `form`."""
        return self._tool("varnishncsa", "-d", "-b", "-F", form, "-q", query).splitlines()

    def answers(self, form, query):
        """The same for the requests of clients."""
        return self._tool("varnishncsa", "-d", "-c", "-F", form, "-q", query).splitlines()

    def last_record(self, tag, path):
        """The last line with this tag in the log of the fetches of addresses that start with `path`."""
        lines = self._tool("varnishlog", "-d", "-b", "-i", tag, "-q", f'BereqURL ~ "^{path}"')
        return [line.partition(tag)[2].strip() for line in lines.splitlines() if tag in line][-1]

    def _tool(self, name, *args):
        command = [program(name), "-n", self._state, *args]
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=30).stdout

    def _pools_file(self):
        backends, directors = [], []
        for pool, urls in self._pools.items():
            directors.append(f"new {pool} = directors.round_robin();")
            for n, url in enumerate(urls):
                backends.append(
                    f'backend {pool}_{n} {{ .host = "{urlsplit(url).netloc}"; .max_connections = 1000; }}'
                )
                directors.append(f"{pool}.add_backend({pool}_{n});")
        return "\n".join([*backends, 'acl purgers { "127.0.0.1"; }', "sub vcl_init {", *directors, "}\n"])
