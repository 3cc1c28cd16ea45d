"""Upload links, limits, quotas, and putting uploads to use."""

import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from hubbub.core.ids import format_id, parse_id
from hubbub.features.media import purge, quotas, scratch, uploads
from tests.support import eventually
from tests.support.client import expect
from tests.support.media import announce, path, picture, put, send, stored, upload


def test_a_link_works_once_and_only_with_its_secret(site):
    member, data = site.member(), picture()
    expect(announce(site.visitor(), len(data)), 401)
    link = expect(announce(member, len(data)), 201)
    assert link["upload_url"].startswith(site.url)
    expect(put({"upload_url": link["upload_url"] + "x"}, data), 404)
    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(lambda _: put(link, data).status_code, range(3))) == [200, 409, 409]
    assert len(stored(site, link["media_id"])) == 3


def test_a_repeat_with_the_same_key_gets_the_same_link(site):
    member, key = site.member(), {"Idempotency-Key": "one"}
    assert expect(announce(member, 10, headers=key), 201) == expect(announce(member, 10, headers=key), 201)
    expect(announce(member, 11, headers=key), 422)


def test_an_upload_that_breaks_off_leaves_nothing(site):
    member, data = site.member(), picture()
    link = urlsplit(expect(announce(member, len(data)), 201)["upload_url"])
    with socket.create_connection((link.hostname, link.port)) as connection:
        head = f"PUT {link.path} HTTP/1.1\r\nHost: {link.netloc}\r\nContent-Length: {len(data)}\r\n\r\n"
        connection.sendall(head.encode() + data[:500])
        eventually(lambda: member.read("/v1/me/media")["used_bytes"] == len(data))
    eventually(lambda: member.read("/v1/me/media")["used_bytes"] == 0)
    assert "disconnected" not in site.logs()


def test_limits_are_named(site):
    member = site.member()
    assert "20 MB" in expect(announce(member, 20_000_001, " IMAGE/JPG; x=y"), 413)["detail"]
    assert "100 MB" in expect(announce(member, 100_000_001, "video/webm"), 413)["detail"]
    assert expect(announce(member, 10, "image/svg+xml"), 422)["field"] == "content_type"
    assert expect(announce(member, 0), 422)["field"] == "size"
    assert "announced" in expect(put(expect(announce(member, 10), 201), picture()), 413)["detail"]
    oversized = picture().ljust(20_000_001, b"\0")
    assert "20 MB" in expect(send(member, oversized, "video/mp4"), 413)["detail"]


def test_a_post_takes_its_authors_unused_uploads_in_order(site):
    author, other = site.member(), site.member()
    first, second, foreign = upload(author), upload(author, picture(width=80)), upload(other)
    unsent = expect(announce(author, 10), 201)["media_id"]
    for fields in (
        {"kind": "image"},
        {"kind": "image", "media_ids": [first, foreign]},
        {"kind": "image", "media_ids": [first, first]},
        {"kind": "image", "media_ids": [f"m_{n}" for n in range(1, 22)]},
        {"kind": "image", "media_id": unsent},
        {"kind": "image", "media_id": "nonsense"},
        {"kind": "video", "media_id": first},
        {"kind": "text", "media_id": first},
    ):
        assert expect(author.post("/v1/posts", json={"title": "No", **fields}), 422)["field"].startswith(
            "media_id"
        )
    fields = {"title": "Two", "kind": "image", "media_ids": [second, first], "alt_texts": [" A  flag "]}
    post, repeat = (
        expect(author.post("/v1/posts", json=fields, headers={"Idempotency-Key": "k"}), 201) for _ in "12"
    )
    assert [(m["id"], m["width"], m["alt"]) for m in post["media"]] == [
        (second, 80, "A flag"),
        (first, 600, ""),
    ]
    assert (post["media_url"], repeat["id"]) == (path(second), post["id"])
    expect(author.post("/v1/posts", json=fields), 422)


def test_links_and_unused_uploads_expire(site):
    member = site.member()
    link, unused, used = expect(announce(member, 9000), 201), upload(member), upload(member)
    member.submit(kind="image", media_id=used)
    owner = parse_id("u", member.read("/v1/me")["id"])
    site.sql(
        "UPDATE media SET expires_at = date_subtract(expires_at, '1 day', 'UTC') WHERE owner_id = $1", owner
    )
    expect(put(link, picture()), 404)
    expect(member.post("/v1/posts", json={"title": "Late", "kind": "image", "media_id": unused}), 422)
    eventually(lambda: len(site.sql("SELECT FROM media WHERE owner_id = $1", owner)) == 1)
    assert not stored(site, unused)
    assert (
        member.read("/v1/me/media")["used_bytes"]
        == sum(file.stat().st_size for file in stored(site, used))
        > 0
    )


def test_quotas_hold_for_an_account_and_for_the_site(new_site):
    site = new_site()
    admin, member, other = site.admin(), site.member(), site.member()
    post = member.submit(kind="image", media_id=upload(member))
    one = member.read("/v1/me/media")["used_bytes"]
    limits = {"account_bytes": 2 * one, "site_bytes": 3 * one}
    expect(member.put("/v1/admin/media", json=limits), 403)
    assert expect(admin.put("/v1/admin/media", json=limits), 200)["used_bytes"] == one
    links = [expect(announce(member, one), 201) for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(lambda link: put(link, picture()).status_code, links)) == [200, 413, 413]
    assert "quota" in expect(announce(member, 1), 413)["detail"]
    upload(other)
    assert "site" in expect(announce(other, 1), 507)["detail"]
    expect(member.delete(f"/v1/things/{post['id']}"), 204)
    eventually(lambda: announce(member, 1).status_code == 201)
    eventually(lambda: len(stored(site)) == 6)
    assert not list((site.data / scratch.FOLDER).iterdir())


async def test_uploads_stop_before_the_disk_fills(stores, monkeypatch):
    ticket = await uploads.announce(stores, 1, "image/png", 10_000)
    monkeypatch.setattr(scratch, "RESERVED_DISK_BYTES", shutil.disk_usage(stores.settings.data).total)

    async def chunks():
        yield picture()

    with pytest.raises(scratch.NoRoom, match="disk"):
        await uploads.announce(stores, 1, "image/png", 10_000)
    with pytest.raises(scratch.NoRoom, match="disk"):
        await uploads.receive(stores, ticket, chunks())
    assert await quotas.used(stores.db, quotas.SITE) == 0


async def test_what_a_killed_process_left_is_cleared(tmp_path):
    old, new = (tmp_path / scratch.FOLDER / name for name in ("old", "new"))
    for folder in (old, new):
        folder.mkdir(parents=True)
        (folder / "upload").touch()
    os.utime(old, (0, 0))
    await scratch.clear_abandoned(tmp_path)
    assert (old.exists(), new.exists()) == (False, True)


async def test_purging_an_account_leaves_its_communitys_icon(stores):
    ids = {
        purpose: (await uploads.store_generated(stores, 7, picture(), purpose, used_by)).id
        for used_by, purpose in enumerate(("avatar", "post", "icon"), start=7)
    }

    def left():
        return {purpose for purpose, id_ in ids.items() if stored(stores.settings, format_id("m", id_))}

    await purge.purge_account(stores, 7, keep_posts=True)
    assert left() == {"post", "icon"}
    await purge.purge_account(stores, 7)
    assert left() == {"icon"}
    assert await quotas.used(stores.db, 7) == sum(file.stat().st_size for file in stored(stores.settings))


def test_the_web_application_loads_no_decoder():
    check = "import sys, hubbub.runtime.webapp; print({'av', 'pyvips'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
