"""Read-only mode, and moving a site with it."""

import json
import socket
from urllib.parse import urlsplit

from hubbub.core.ids import parse_id
from tests.support import eventually
from tests.support.client import expect
from tests.support.pages import html, on_site
from tests.support.writers import writing

SWITCH = "/admin/backups/read-only"


def test_a_move_loses_no_acknowledged_write(new_site, tmp_path):
    old = new_site()
    member = old.member()
    post = member.submit(member.community())
    body = json.dumps({"body": "Begun before the switch."}).encode()
    with (
        member.through(old.start_web()) as elsewhere,
        socket.create_connection(("127.0.0.1", urlsplit(old.url).port), timeout=30) as slow,
        writing([member, elsewhere], post) as writers,
    ):
        slow.sendall(
            f"POST /v1/posts/{post['id']}/comments HTTP/1.1\r\nHost: localhost\r\n"
            f"Authorization: Bearer {member.token}\r\nContent-Type: application/json\r\n"
            f"Expect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n".encode()
        )
        assert slow.recv(100).startswith(b"HTTP/1.1 100")
        assert "is read-only" in old.cli("read-only", "on").stdout
        acknowledged = len(writers.comments)
        old.cli("backup", tmp_path / "last.zip")
        slow.sendall(body)
        assert slow.recv(100).startswith(b"HTTP/1.1 503")
        writers.wait_for(503, 10)
    assert len(writers.comments) == acknowledged and set(writers.statuses) == {201, 503}
    member.read(f"/v1/posts/{post['id']}")
    assert "read-only" in old.cli("admin", "promote", member.name, check=False).stderr

    new = new_site(web=False, worker=False)
    assert "read-only off" in new.cli("restore", tmp_path / "last.zip").stdout
    kept = {row["id"] for row in new.sql("SELECT id FROM comments")}
    assert kept >= {parse_id("c", comment["id"]) for comment in writers.comments}
    with member.through(new.start_web()) as moved:
        expect(moved.post("/v1/communities", json={"name": "too_soon"}), 503)
        assert "takes writes" in new.cli("read-only", "off").stdout
        moved.comment(post)


def test_an_admin_switches_it_and_every_route_obeys(new_site):
    site = new_site(worker=False)
    member = site.member()
    with on_site(site.admin()) as admin, on_site(member) as browser:
        assert browser.post(SWITCH, data={"mode": "on"}).status_code == 403
        assert admin.post(SWITCH, data={"mode": "sideways"}).status_code == 422
        assert admin.post(SWITCH, data={"mode": "on"}).status_code == 303
        assert "The site is read-only" in html(admin, "/admin/backups")
        eventually(lambda: member.post("/v1/communities").status_code == 503)
        for path, operations in member.read("/openapi.json")["paths"].items():
            for method in operations.keys() & {"post", "put", "patch", "delete"}:
                reply = member.request(method, path)
                assert "read-only" in expect(reply, 503)["detail"] and reply.headers["retry-after"]
        page = browser.post("/logout")
        assert page.status_code == 503 and "<h1" in page.text and "read-only" in page.text
        html(browser, "/")
        assert admin.post(SWITCH, data={"mode": "off"}).status_code == 303
        member.community()
        assert "read-only: on" in html(admin, "/admin/log")
