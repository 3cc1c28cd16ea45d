"""The fixtures that other tests stand on."""

import pytest
import redis

from tests.support.commands import is_ready


def test_a_browser_reaches_the_shared_site(site, browser):
    page = browser.new_page()
    assert page.goto(f"{site.url}/healthz").ok
    page.close()


async def test_stores_are_open_and_migrated(stores):
    assert await stores.db.fetchval("SELECT count(*) FROM outbox") == 0
    with redis.Redis.from_url(stores.settings.valkey_url) as valkey:
        assert valkey.ping()


def test_sites_share_nothing(new_site):
    one, other = (new_site(web=False, worker=False) for _ in range(2))
    one.sql("CREATE TABLE only_here ()")
    one.valkey("SET", "key", "value")
    assert other.sql("SELECT to_regclass('only_here')")[0][0] is None
    assert other.valkey("GET", "key") is None


def test_valkey_stops_and_comes_back_empty(new_site):
    site = new_site(web=False, worker=False)
    site.valkey("SET", "key", "value")
    site.stop_valkey()
    with pytest.raises(redis.ConnectionError):
        site.valkey("PING")
    site.start_valkey()
    assert site.valkey("GET", "key") is None


def test_a_second_web_process_stops_by_itself(new_site):
    site = new_site()
    second = site.start_web()
    site.stop_web(second)
    assert not is_ready(second)
    assert is_ready(site.url)
