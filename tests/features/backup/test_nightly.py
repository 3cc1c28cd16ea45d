"""Nightly backups, and what the admin pages say about them and about the proxy."""

import os
import shutil
from datetime import UTC, datetime, timedelta

from hubbub.features.backup import archive, nightly, restoring
from hubbub.features.backup.shelf import HOUR, KEPT, Shelf
from tests.runtime.serving import Serve
from tests.support.pages import PHONE, assert_accessible, html, on_site, tab


def stocked(data, days_ago):
    data.mkdir(exist_ok=True)
    shelf = Shelf(data)
    shelf.set_scheduled(True)
    for days in days_ago:
        shelf.file_for(datetime.now(UTC) - timedelta(days)).write_bytes(b"x" * 200_000)
    return shelf


def test_serve_takes_a_missed_backup_and_rotates(tmp_path):
    shelf = stocked(tmp_path / "data", range(2, 2 + KEPT))
    earlier = shelf.newest_first()
    (shelf.folder / "mine.zip").touch()
    (shelf.folder / ".hubbub-crashed.partial").touch()
    with Serve(tmp_path, "--data", tmp_path / "data") as serve:
        serve.wait_until(lambda: "nightly backup taken" in serve.output)
    newest, *rest = shelf.newest_first()
    assert rest == earlier[:-1]
    assert (shelf.folder / "mine.zip").exists() and not list(shelf.folder.glob("*.partial"))
    with archive.reading(newest.file) as reader:
        restoring.check(reader)


def test_one_is_due_each_night_even_after_the_clock_was_ahead(tmp_path):
    shelf = stocked(tmp_path, [])
    start = datetime(2026, 6, 1, 12).astimezone()
    os.utime(shelf.folder / ".scheduled", (start.timestamp(),) * 2)
    shelf.file_for(start + timedelta(days=400)).touch()
    taken = []
    for now in (start + timedelta(minutes=20 * n) for n in range(3 * 72)):
        assert not shelf.is_stale(now)
        if shelf.is_due(now):
            shelf.file_for(now).touch()
            taken.append((now.day, now.hour))
    assert taken == [(2, HOUR), (3, HOUR), (4, HOUR)]


async def test_a_full_disk_stops_it_and_keeps_the_newest(stores):
    shelf = stocked(stores.settings.data, [1, 2, 3, 4])
    newest = shelf.newest_first()[:2]
    assert not await nightly.take(stores, reserve=shutil.disk_usage(shelf.folder).total)
    assert shelf.newest_first() == newest and not list(shelf.folder.glob("*.partial"))
    assert "no room" in shelf.failure()
    assert await nightly.take(stores, reserve=0)
    assert not shelf.failure() and shelf.newest_first()[1:] == newest


def test_the_page_points_out_the_proxy_and_the_address(new_site):
    site = new_site(worker=False, public_url="https://forum.example", trusted_proxies="10.0.0.0/8")
    with on_site(site.admin()) as admin, on_site(site.member()) as member:

        def page(**headers):
            sent = {name.replace("_", "-"): value for name, value in headers.items()}
            return admin.get("/admin/backups", headers=sent).text

        html(member, "/admin/backups", 403)
        assert '<p class="notice' not in page(host="Forum.Example:443")
        assert "takes no backups by itself" in page()
        assert f"{site.url.partition('//')[2]}, but HUBBUB_PUBLIC_URL" in page()
        assert "came by http://forum.example," in page(host="forum.example", x_forwarded_proto="http")
        assert "from 127.0.0.1 is ignored" in page(x_forwarded_for="192.0.2.1")
        assert "X-Real-IP header is ignored" in page(x_real_ip="192.0.2.1")


def test_the_page_lists_backups_and_says_when_they_are_stale(new_site, browser, tmp_path):
    site = new_site(worker=False)
    shelf = stocked(site.data, [3, 4])
    shelf.set_failure("There is no room.")
    with tab(browser, site, site.admin(), script=False) as page:
        page.goto("/admin/backups")
        text = page.inner_text("main")
        assert all(words in text for words in ("are stale", "no room", "HUBBUB_PUBLIC_URL is not set"))
        assert shelf.newest_first()[0].file.name in text
        stocked(site.data, [0]).set_failure("")
        page.click("text=Make the site read-only")
        page.wait_for_selector("text=Take writes again")
        assert "stale" not in page.inner_text("main")
        page.screenshot(path=tmp_path / "backups.png")
    with tab(browser, site, viewport=PHONE) as page:
        page.goto("/login")
        page.evaluate("document.querySelector('main form').submit()")
        page.wait_for_selector("text=read-only for maintenance")
        assert_accessible(page)
