"""`hubbub serve`, from its first start to `kill -9`."""

import json
import os
import re
import signal
import socket
import stat
import subprocess
import sys

import pytest

from tests.runtime.serving import Serve, descendants, is_running, kill
from tests.support import PASSWORD, Client, eventually
from tests.support.commands import environment, free_port, hubbub, is_ready

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc")

PARTS = {
    "web": lambda line: re.search(r"runtime\.parts \d+ web", line),
    "worker": lambda line: re.search(r"runtime\.parts \d+ worker", line),
    "valkey": lambda line: re.match(r"\S*valkey-server ", line),
    "postgres": lambda line: re.match(r"\S*/postgres -D", line),
    "keeper of postgres": lambda line: "embedded.keeper" in line and "postgres.log" in line,
}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    # Too long for a socket, and full of what shells, URLs and configuration files trip over.
    data = folder / ("Zoë's site, 100% #1? " + "x" * 110)
    with Serve(folder, "--data", data) as serve:
        serve.data = data
        yield serve.announced()


def test_it_prints_its_address_and_an_admin_link(served):
    assert f"Hubbub is running at {served.url}\n" in served.output
    assert re.search(rf"first admin.*: {served.url}/\S+", served.output)
    assert is_ready(served.url)


def test_the_data_folder_is_private(served):
    for folder in (served.data, served.data / "servers", served.data / "logs"):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_a_second_serve_on_the_folder_names_the_first(served):
    result = hubbub("serve", "--data", served.data, "--port", free_port())
    assert result.returncode == 1
    assert f"already serving {served.data} at {served.url} (process {served.pid})" in result.stderr
    assert is_ready(served.url)


@pytest.mark.parametrize("command", ["serve", "web"])
def test_another_site_cannot_share_the_port(served, new_site, command):
    result = new_site(web=False, worker=False).cli(command, "--port", served.port, check=False)
    assert result.returncode == 1
    assert f"Port {served.port} is in use" in result.stderr


def test_of_two_sites_that_start_together_on_a_port_one_is_refused(tmp_path):
    port = free_port()
    with (
        Serve(tmp_path, "--data", tmp_path / "one", port=port) as one,
        Serve(tmp_path, "--data", tmp_path / "other", port=port) as other,
    ):
        eventually(lambda: {one.process.poll(), other.process.poll()} == {None, 1})
        assert f"Port {port} is in use" in one.output


def test_a_command_uses_the_running_servers_and_leaves_them(served):
    postgres = served.pid_of(PARTS["postgres"])
    assert hubbub("migrate", "--data", served.data).stdout == "The database is up to date.\n"
    assert served.pid_of(PARTS["postgres"]) == postgres


def test_importing_the_application_starts_no_thread():
    """The web processes are forked after this import, and a thread would not survive that."""
    program = "import os, hubbub.runtime.web; print(len(os.listdir('/proc/self/task')))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1\n"


def test_hundreds_of_open_connections_are_all_served(served):
    connections = [socket.create_connection(("127.0.0.1", served.port), timeout=30) for _ in range(600)]
    try:
        for connection in connections:
            connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert {connection.recv(12) for connection in connections} == {b"HTTP/1.1 200"}
    finally:
        for connection in connections:
            connection.close()


@pytest.mark.parametrize("part", PARTS)
def test_a_killed_part_comes_back(served, part):
    killed = eventually(lambda: served.pid_of(PARTS[part]))
    kill(killed)
    eventually(lambda: served.pid_of(PARTS[part]) not in (None, killed))
    served.wait_until(lambda: is_ready(served.url))
    # Valkey's and PostgreSQL's own processes are up again too, whichever was hit.
    eventually(lambda: all(served.pid_of(matches) for matches in PARTS.values()))


def test_a_killed_web_process_is_replaced_by_a_fork_of_its_parent(served):
    parent = eventually(lambda: served.pid_of(PARTS["web"]))
    (killed,) = eventually(lambda: descendants(parent))
    kill(killed)
    replacements = eventually(lambda: killed not in descendants(parent) and descendants(parent))
    assert all(map(PARTS["web"], replacements.values()))
    served.wait_until(lambda: is_ready(served.url))


def test_the_same_command_recovers_from_kill_9(tmp_path):
    data, port = tmp_path / "data", free_port()
    with Serve(tmp_path, "--data", data, port=port) as serve:
        assert serve.announced().sign_up("before_first").status_code == 201
        started = descendants(serve.pid)
        kill(serve.pid)
        eventually(lambda: not any(map(is_running, started)))

    with Serve(tmp_path, "--data", data, port=port) as serve:
        assert serve.announced().sign_up("before_second").status_code == 201
        kill(*reversed(descendants(serve.pid)), serve.pid)

    # After a reboot, the pid that PostgreSQL left behind may belong to a live process.
    pid_file = data / "servers/postgres/cluster/postmaster.pid"
    pid_file.write_text(re.sub(r"^\d+", str(os.getpid()), pid_file.read_text()))
    with Serve(tmp_path, "--data", data, port=port) as serve:
        serve.announced().check_has_account("before_first")
        serve.check_has_account("before_second")


@pytest.mark.parametrize("how", ["ctrl-c", "sigterm to every python process"])
def test_a_stop_finishes_requests_in_flight_and_leaves_nothing(tmp_path, how):
    body = json.dumps({"username": "in_flight", "password": PASSWORD}).encode()
    head = (
        "POST /v1/accounts HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        f"Expect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    with Serve(tmp_path, "--data", tmp_path / "data", start_new_session=True) as serve:
        started = descendants(serve.announced().pid)
        with (
            socket.create_connection(("127.0.0.1", serve.port), timeout=30) as slow,
            Client(serve.url) as idle,
        ):
            idle.get("/healthz")
            slow.sendall(head.encode())
            assert slow.recv(100).startswith(b"HTTP/1.1 100")
            if how == "ctrl-c":
                os.killpg(serve.pid, signal.SIGINT)
            else:
                for pid in (serve.pid, *(pid for pid, line in started.items() if "-m hubbub" in line)):
                    os.kill(pid, signal.SIGTERM)
            eventually(lambda: not _accepts_connections(serve.port))
            slow.sendall(body)
            assert slow.recv(100).startswith(b"HTTP/1.1 201")
            assert serve.process.wait(15) == 0
    eventually(lambda: not any(map(is_running, started)), timeout=2)
    assert "Traceback" not in serve.output
    assert "database system is shut down" in (tmp_path / "data/logs/postgres.log").read_text()


def _accepts_connections(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_with_servers_of_your_own_it_starts_none_and_commands_follow(tmp_path, new_site):
    own = new_site(web=False, worker=False, public_url="https://Forum.Example.org/")
    with Serve(tmp_path, env=own.env) as serve:
        assert "running at https://forum.example.org\n" in serve.announced().output
        assert hubbub("migrate", env=environment(data=own.data)).returncode == 0
        assert not serve.pid_of(lambda line: "keeper" in line)
    assert not (own.data / "servers/postgres").exists()
