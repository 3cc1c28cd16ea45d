"""However a small body is cut up on the way, it is read whole, and its connection serves the next request."""

import http.client
import time
from urllib.parse import urlsplit

import pytest


def in_pieces(body):
    for piece in (body[:3], body[3:-1], body[-1:]):
        time.sleep(0.02)
        yield piece


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("padding", [0, 20_000])
def test_a_vote_in_pieces(site, chunked, padding):
    voter = site.member()
    post = voter.submit()
    connection = http.client.HTTPConnection(urlsplit(site.url).netloc, timeout=30)
    connection.connect()
    opened = connection.sock
    for method, path, body, direction in (
        ("PUT", f"/v1/things/{post['id']}/vote", f'{" " * padding}{{"direction": -1}}', -1),
        ("POST", "/api/vote", f"id=t3_{post['id'][2:]}&x={'x' * padding}&dir=0", 0),
    ):
        headers = {"Authorization": f"Bearer {voter.token}", "Content-Type": "application/json"}
        headers |= {} if chunked else {"Content-Length": str(len(body))}
        connection.request(method, path, in_pieces(body.encode()), headers)
        response = connection.getresponse()
        assert (response.status, b"error" in response.read()) == (200, False)
        assert voter.read(f"/v1/things/{post['id']}")["my_vote"] == direction
    assert connection.sock is opened
    connection.close()
