"""What people meet while a store is down, frozen or full, and that it all comes back unaided."""

import asyncio
import secrets
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from bench.client import Request
from tests.faults.rig import RECOVERY_SECONDS, Rig, send_signal
from tests.faults.wire import Wire
from tests.support import Client, eventually
from tests.support.client import PASSWORD, expect, unique

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc")


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("outages"), members=10) as rig:
        yield rig


def at_once(rig, requests):
    async def send():
        with Wire(rig.port) as wire:
            return await asyncio.gather(*map(wire.send, requests))

    return asyncio.run(send())


def not_ok(rig, requests):
    answers = at_once(rig, requests)
    return {(r.path, a.status) for r, a in zip(requests, answers, strict=True) if a.status != 200}


def every_read(rig):
    public, private = rig.reads()
    return [
        *map(Request, [*public, "/readyz"]),
        *(Request(path, rig.logins[0][1]) for path in public + private),
    ]


def wait_until_well(rig):
    eventually(lambda: not not_ok(rig, every_read(rig)), RECOVERY_SECONDS)


@pytest.mark.parametrize("how", ["down", "frozen"])
def test_the_site_works_without_valkey(rig, how):
    wait_until_well(rig)
    community = rig.communities[0]
    with Client(rig.serve.url, *rig.logins[1]) as author, Client(rig.serve.url) as visitor:
        with rig.outage("valkey", how):
            assert not not_ok(rig, every_read(rig))
            name = unique()
            expect(rig.serve.sign_up(name), 201)
            expect(visitor.post("/v1/sessions", json={"username": name, "password": PASSWORD}), 201)
            author.join(rig.communities[1])
            post = author.submit(community)
            comment = author.comment(post)
            rig.moderator.vote(post)
            assert (
                author.read(f"/v1/communities/{community}/posts", sort="new")["posts"][0]["id"] == post["id"]
            )
            assert author.read(f"/v1/posts/{post['id']}/comments")["comments"][0]["id"] == comment["id"]
            eventually(lambda: visitor.read(f"/v1/posts/{post['id']}/comments")["comments"])
            eventually(lambda: post["id"] in [p["id"] for p in visitor.read("/v1/feed/all")["posts"]])
            assert not not_ok(rig, every_read(rig))
            for feed in ("home", "following", "best", "all"):
                after = author.read(f"/v1/feed/{feed}", limit=1)["after"]
                assert author.read(f"/v1/feed/{feed}", limit=1, after=after)["posts"]
        rig.check()
        assert visitor.read(f"/v1/posts/{post['id']}")["score"] == 2


@pytest.mark.parametrize("how", ["down", "frozen"])
def test_without_postgres_everything_is_refused_and_then_comes_back(rig, how):
    wait_until_well(rig)
    token, post, text = rig.logins[2][1], rig.posts[0], unique()
    writes = [
        Request(f"/v1/things/{post}/vote", token, "PUT", {"direction": 1}),
        Request(f"/v1/posts/{post}/comments", token, "POST", {"body": text}),
        Request("/v1/posts", token, "POST", {"kind": "text", "title": text, "body": text}),
        Request("/v1/accounts", None, "POST", {"username": text, "password": PASSWORD}),
    ]
    with rig.outage("postgres", how):
        for answer in at_once(rig, writes * 10):
            assert (answer.status, b"retry-after" in answer.head) == (503, True), answer

        def all_refused():  # Shared pages outlast the database by 2 s.
            answers = at_once(rig, every_read(rig))
            assert {(answer.status, b"retry-after" in answer.head) for answer in answers} == {(503, True)}
            return True

        eventually(all_refused)
        assert b"<html" in at_once(rig, [Request("/r/all")])[0].body
        assert not not_ok(rig, [Request("/healthz")])
    wait_until_well(rig)
    assert [answer.status for answer in at_once(rig, writes)] == [200, 201, 201, 201]
    assert len(rig.sql("SELECT FROM comments WHERE body = $1", text)) == 1
    rig.check()


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=256m", "tmpfs", disk], capture_output=True
    ).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_refuses_writes_and_loses_none(tmp_path, small_disk):
    with (
        Rig(tmp_path, members=1, data=small_disk / "data") as rig,
        Client(rig.serve.url, *rig.logins[0]) as author,
    ):
        ballast = small_disk / "ballast"
        with suppress(OSError):
            ballast.write_bytes(bytes(shutil.disk_usage(small_disk).free - 200_000))
        acknowledged, refusals = set(), []
        while len(refusals) < 20:
            assert len(acknowledged) < 100, "the disk did not fill"
            body = secrets.token_hex(15_000)
            answer = author.post("/v1/posts", json={"kind": "text", "title": unique(), "body": body})
            if answer.status_code == 201:
                acknowledged.add(body)
            else:
                refusals.append(answer)
        assert {(answer.status_code, "retry-after" in answer.headers) for answer in refusals} == {(503, True)}
        assert "disk is full" in refusals[0].text
        # Open connections go on reading, but PostgreSQL may need room to open another.
        assert {answer.status for answer in at_once(rig, every_read(rig))} <= {200, 503}

        # With no room to recover in, it stays down until there is some.
        send_signal(rig.pids("postgres"), signal.SIGKILL)
        eventually(lambda: "restarted" in rig.serve.output)
        ballast.unlink()
        wait_until_well(rig)
        acknowledged.add(author.submit()["body"])
        assert acknowledged <= {body for (body,) in rig.sql("SELECT body FROM posts")}
        rig.check()
