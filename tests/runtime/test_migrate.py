import asyncio

import pytest

from hubbub.infra.postgres import migrate as migrations
from hubbub.infra.postgres.migrate import MigrationError, migrate
from tests.support.database import sql


@pytest.fixture
def url(databases):
    name = databases.create(migrated=False)
    yield databases.url(name)
    databases.drop(name)


def tables(url):
    rows = sql(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    return {row[0] for row in rows} - {"schema_migrations"}


async def test_files_run_once_in_order_and_a_late_lower_number_still_runs(url, tmp_path):
    (tmp_path / "0030_c.sql").write_text("CREATE TABLE c (LIKE a);")
    (tmp_path / "0010_a.sql").write_text("CREATE TABLE a (n int); INSERT INTO a VALUES (1);")
    assert await migrate(url, tmp_path) == ["0010_a", "0030_c"]
    assert await migrate(url, tmp_path) == []
    (tmp_path / "0020_b.sql").write_text("CREATE TABLE b ();")
    assert await migrate(url, tmp_path) == ["0020_b"]
    assert tables(url) == {"a", "b", "c"}


async def test_processes_that_start_together_take_turns(url, tmp_path):
    (tmp_path / "0001_slow.sql").write_text("SELECT pg_sleep(0.2); CREATE TABLE a ();")
    results = await asyncio.gather(*(migrate(url, tmp_path) for _ in range(5)))
    assert sorted(results) == [[], [], [], [], ["0001_slow"]]


async def test_a_failing_file_is_named_and_undone(url, tmp_path):
    (tmp_path / "0001_good.sql").write_text("CREATE TABLE a ();")
    (tmp_path / "0002_bad.sql").write_text("CREATE TABLE b (); SELECT 1 / 0;")
    with pytest.raises(MigrationError, match=r"0002_bad failed.*division by zero"):
        await migrate(url, tmp_path)
    assert tables(url) == {"a"}
    (tmp_path / "0002_bad.sql").write_text("CREATE TABLE b ();")
    assert await migrate(url, tmp_path) == ["0002_bad"]


def test_an_older_hubbub_refuses_newer_data(new_site):
    site = new_site(web=False, worker=False)
    site.sql("INSERT INTO schema_migrations (name) VALUES ('9999_from_the_future')")
    for command in ("migrate", "worker"):
        result = site.cli(command, check=False)
        assert result.returncode == 1
        assert "newer Hubbub (it has the migration 9999_from_the_future)" in result.stderr


async def test_an_older_postgresql_is_refused(url, tmp_path, monkeypatch):
    monkeypatch.setattr(migrations, "OLDEST_POSTGRES", 99)
    with pytest.raises(MigrationError, match=r"needs PostgreSQL 99 or later.*names version 18"):
        await migrate(url, tmp_path)


async def test_an_unreachable_server_is_named_without_its_password(tmp_path):
    with pytest.raises(MigrationError, match="Cannot connect") as refusal:
        await migrate(f"postgresql://me:hunter2@/site?host={tmp_path}")
    assert "hunter2" not in str(refusal.value)
