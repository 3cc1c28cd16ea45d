"""The files in deploy/, given to the real Caddy and systemd."""

import shutil
import ssl
import struct
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from hubbub.features.media.formats import MAX_VIDEO_BYTES
from tests.support import media
from tests.support.client import PASSWORD, expect, unique
from tests.support.commands import Running, free_port
from tests.support.installing import from_conda
from tests.support.writers import writing

DEPLOY = Path(__file__).parents[2] / "deploy"
# Loopback only, with Caddy's own certificate authority, which nothing outside the test is told to trust.
CONTAINED = """{
    admin off
    persist_config off
    local_certs
    skip_install_trust
    ocsp_stapling off
    auto_https disable_redirects
    default_bind 127.0.0.1
    grace_period 1s
}
"""


class Proxied:
    def __init__(self, site, port, folder):
        self.site, self.port = site, port
        self.authority = folder / "caddy/pki/authorities/local/root.crt"

    def client(self, source="127.0.0.1", member=None):
        trust = ssl.create_default_context(cafile=self.authority)
        return httpx.Client(
            base_url=f"https://127.0.0.1:{self.port}",
            transport=httpx.HTTPTransport(verify=trust, local_address=source),
            headers={"Authorization": f"Bearer {member.token}"} if member else {},
            timeout=90,
            trust_env=False,
        )

    def is_up(self):
        with suppress(OSError, httpx.TransportError), self.client() as client:
            return client.get("/readyz").is_success


@pytest.fixture(scope="module")
def proxied(module_site, tmp_path_factory):
    program = shutil.which("caddy") or from_conda("caddy") / "caddy"
    folder, port = tmp_path_factory.mktemp("caddy"), free_port()
    site = module_site(worker=False, rate_limits=True, public_url=f"https://127.0.0.1:{port}")
    config = (DEPLOY / "Caddyfile").read_text()
    config = config.replace("127.0.0.1:8000", site.url).replace("forum.example.org", site.settings.public_url)
    (folder / "Caddyfile").write_text(CONTAINED + config)
    env = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(folder))
    caddy = Running([program, "run", "--config", folder / "Caddyfile"], folder / "caddy.log", env=env)
    try:
        proxied = Proxied(site, port, folder)
        caddy.wait_until(proxied.is_up)
        yield proxied
    finally:
        caddy.stop()


def test_cookies_are_secure_and_the_admin_page_finds_nothing_wrong(proxied):
    with proxied.client() as browser:
        reply = browser.post("/login", data={"username": proxied.site.admin().name, "password": PASSWORD})
        assert "; Secure" in reply.headers["set-cookie"] and reply.headers["strict-transport-security"]
        page = browser.get("/admin/backups")
        assert page.status_code == 200 and "is ignored" not in page.text and "PUBLIC_URL" not in page.text


def test_each_client_has_its_own_limit_whatever_header_it_sends(proxied):
    guess = {"username": unique(), "password": "not the password"}
    with proxied.client("127.0.0.2") as first, proxied.client("127.0.0.3") as second:
        statuses = [
            first.post("/v1/sessions", json=guess, headers={"X-Forwarded-For": f"192.0.2.{n}"}).status_code
            for n in range(12)
        ]
        assert (statuses[0], statuses[-1]) == (401, 429)
        expect(second.post("/v1/sessions", json=guess), 401)


def test_the_largest_upload_gets_through(proxied):
    video = media.video()
    padding = MAX_VIDEO_BYTES - len(video)
    video += struct.pack(">I4s", padding, b"free").ljust(padding, b"\0")
    with proxied.client(member=proxied.site.admin()) as client:
        link = expect(media.announce(client, len(video), "video/mp4"), 201)["upload_url"]
        assert link.startswith(proxied.site.settings.public_url)
        expect(client.put(link, content=video), 200)


def test_a_restart_fails_no_request(proxied):
    site = proxied.site
    admin = site.admin()
    post = admin.submit(admin.community())
    with proxied.client(member=admin) as client, writing([client] * 3, post) as writers:
        site.stop_web()
        site.start_web(port=httpx.URL(site.url).port)
        writers.wait_for(201, 10)
    assert set(writers.statuses) == {201}
    assert len(site.sql("SELECT FROM comments")) == len(writers.comments)


def test_systemd_accepts_the_unit(tmp_path):
    program = shutil.which("systemd-analyze") or pytest.skip("systemd is not installed.")
    unit = tmp_path / "hubbub.service"
    unit.write_text((DEPLOY / unit.name).read_text().replace("/opt/hubbub/bin/hubbub", sys.executable))
    result = subprocess.run([program, "verify", unit], capture_output=True, text=True)
    assert result.returncode == 0 and unit.name not in result.stdout + result.stderr, result.stderr
