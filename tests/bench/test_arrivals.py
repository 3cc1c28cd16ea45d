"""The paced load counts a stall against every request that was due during it."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from bench.client import HOST, Request
from bench.wrk import Arrivals

STALL_SECONDS = 1.0


class StallsOnce(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        with self.server.turn:
            time.sleep(self.server.stall)
            self.server.stall = 0
        self.send_response(200 if self.path == "/" else 404)
        self.send_header("Content-Length", "200000")
        self.end_headers()
        self.wfile.write(b"x" * 200_000)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    turn = threading.Lock()
    request_queue_size = 100
    stall = STALL_SECONDS


def test_a_stall_delays_all_who_arrive_during_it():
    with Server((HOST, 0), StallsOnce) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            with Arrivals(
                server.server_port, [Request("/"), Request("/gone")], ordered=True, rate=20
            ) as load:
                load.start(1)
                outcome = load.outcome()
        finally:
            server.shutdown()
    assert (outcome.sent, outcome.answered, outcome.refused, outcome.lost) == (20, 20, 10, 0)
    assert outcome.p99 >= 1000 * STALL_SECONDS
    assert outcome.p50 >= 400 * STALL_SECONDS
