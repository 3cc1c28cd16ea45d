"""The sweep times only successes, and owns up to the routes that it cannot call."""

import json
import subprocess
import sys

from bench.client import Answer
from bench.sweep import cases, commands
from bench.sweep.findings import Finding
from bench.sweep.process import Cost
from bench.sweep.wire import Message, fault_in
from hubbub.runtime.webapp import create_app


def test_every_route_and_command_has_a_way_to_be_called():
    new = [cases.Served(False, "GET", "/new/{id:str}"), cases.Served(True, "GET", "/v1/me")]
    assert cases.unknown_among(cases.served_by(create_app().app) + new) == ["GET /new/{id:str}", "GET /v1/me"]
    assert commands.unknown() == []


def test_refusals_are_no_successes_whatever_their_status():
    message = Message("POST", "/", {})
    for answer in (
        Answer(404, b"{}"),
        Answer(303, b"", "/login?next=/"),
        Answer(200, b'{"failed":[{"id":"p_1"}]}'),
        Answer(200, b'{"json":{"errors":[["BAD","Bad",""]]}}'),
    ):
        assert fault_in(answer, message)
    for answer in (Answer(204, b""), Answer(303, b"", "/r/a/"), Answer(200, b'{"json":{"errors":[]}}')):
        assert fault_in(answer, message) is None


def test_each_limit_holds_unless_the_route_is_exempt():
    quick, slow = Cost(99, 1), Cost(301, 1)
    assert not Finding("large", "", cold=Cost(299, 1), warm=quick).is_over("time")
    assert Finding("large", "", cold=slow, warm=quick).is_over("time")
    assert Finding("large", "", cold=quick, warm=Cost(101, 1)).is_over("time")
    assert not Finding("large", "", cold=slow, warm=quick).is_over("cpu")
    assert not Finding("large", "", cold=slow, exemption="an upload").is_over("time")


def test_a_read_a_write_and_a_command_are_timed_cold_and_warm(bench_data, tmp_path):
    only = "^(GET /v1/feed/home|DELETE /v1/me/saved/{thing}) |^hubbub read-only"
    options = ["--size", "small", "--data", bench_data, "--only", only, "--save", tmp_path / "found.json"]
    # Its exit status is left aside, since that depends on how fast this machine is.
    result = subprocess.run([sys.executable, "-m", "bench.sweep", *options], capture_output=True, text=True)
    assert "Failures: 0" in result.stdout, result.stdout + result.stderr
    found = json.loads((tmp_path / "found.json").read_text())
    assert len(found) == 3
    assert all(figure > 0 for each in found for figure in (*each["cold"], *each["warm"]))
