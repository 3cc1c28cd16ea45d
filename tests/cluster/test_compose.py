"""What can be checked of deploy/compose.yaml without a container engine."""

import json
import subprocess

from hubbub.infra.settings import Settings
from tests.cluster.varnish import DEPLOY, objections
from tests.support.installing import from_conda


def test_compose_accepts_the_file_hubbub_its_settings_and_varnish_its_pools(tmp_path):
    given = {
        "HOME": tmp_path,
        "HUBBUB_PUBLIC_URL": "https://forum.example.org",
        "POSTGRES_PASSWORD": "secret",
    }
    command = [from_conda("docker-compose") / "docker-compose", "-f", DEPLOY / "compose.yaml", "config"]
    config = json.loads(subprocess.check_output([*command, "--format", "json"], env=given))
    addresses = {
        name: (service["networks"]["default"] or {}).get("ipv4_address")
        for name, service in config["services"].items()
    }

    environment = config["services"]["worker"]["environment"]
    settings = Settings.from_env(environment)
    assert environment.keys() <= settings.to_env().keys()
    assert addresses["varnish"] in settings.cdn_purge_url[0]
    assert addresses["varnish"] in [str(network[0]) for network in settings.trusted_proxies]

    pools = config["configs"]["pools"]["content"]
    assert f'acl purgers {{ "{addresses["worker"]}"; }}' in pools
    for pool in ("threads", "listings", "writes"):
        assert f'backend {pool}_1 {{ .host = "{addresses[pool]}:8000"' in pools
    (tmp_path / "hubbub-pools.vcl").write_text(pools)
    assert not objections(tmp_path, tmp_path / "state")
