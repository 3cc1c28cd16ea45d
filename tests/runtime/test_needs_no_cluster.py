"""With no settings, a site stays clear of everything that only a cluster needs."""

import re
import sys
import tempfile
from pathlib import Path

import pytest

from hubbub.runtime.embedded.programs import PREFIX_NAME
from tests.runtime.serving import Serve, descendants
from tests.support import Client, eventually
from tests.support.client import expect
from tests.support.commands import environment
from tests.support.installing import cache_settings

CLUSTER_PARTS = re.compile(r"kafka|patroni|etcd|seaweed|varnish|valkey_cluster", re.IGNORECASE)


def test_installing_hubbub_brings_none_of_the_parts():
    assert not CLUSTER_PARTS.findall((Path(__file__).parents[2] / "requirements.txt").read_text())


@pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc")
@pytest.mark.usefixtures("databases")  # The two servers are downloaded by then.
def test_serving_imports_downloads_and_runs_none_of_them(tmp_path):
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder)
        cache.chmod(0o755)  # Under root, the servers run as another user.
        (cache / PREFIX_NAME).symlink_to(cache_settings().cache / PREFIX_NAME)
        env = environment(data=tmp_path / "data", cache=cache) | {"PYTHONPROFILEIMPORTTIME": "1"}
        with Serve(tmp_path, env=env) as serve:
            token = expect(serve.announced().sign_up("ada"), 201)["token"]
            with Client(serve.url, "ada", token) as member, Client(serve.url) as visitor:
                member.submit(member.community())
                eventually(lambda: visitor.read("/v1/feed/all")["posts"])
            programs = [line.split()[0] for line in descendants(serve.pid).values() if line]
        assert [path.name for path in cache.iterdir()] == [PREFIX_NAME]
    imported = re.findall(r"^import time:.*\| +(\S+)$", serve.output, re.MULTILINE)
    assert {"granian", "hubbub.infra.events.runner"} <= set(imported), "the web and the worker were heard"
    assert not [name for name in imported if CLUSTER_PARTS.search(name)]
    assert programs and not [name for name in programs if CLUSTER_PARTS.search(Path(name).name)]
