"""The embedded servers: finding, starting, sharing and upgrading them."""

import os
import shutil
import subprocess

import pytest
import redis

from hubbub.infra.settings import Settings
from hubbub.runtime.embedded import keeper, programs
from hubbub.runtime.embedded.postgres import tuning
from hubbub.runtime.embedded.valkey import Valkey
from hubbub.runtime.servers import UPGRADE_COPY, running_servers
from tests.support.commands import HUBBUB, environment, hubbub
from tests.support.database import run, sql


def settings_for(data, **others):
    return Settings.from_env(environment(data=data, **others))


def test_the_servers_are_durable_private_and_bounded(tmp_path):
    with running_servers(settings_for(tmp_path)) as servers:
        postgres = dict(sql(servers.settings.database_url, "SELECT name, setting FROM pg_settings"))
        words = sql(servers.settings.database_url, "SELECT lower('ÉTÉ'), to_tsvector('simple', 'a—b')::text")
        with redis.Redis.from_url(servers.settings.valkey_url) as client:
            valkey = client.config_get("*")
    assert postgres["fsync"] == postgres["synchronous_commit"] == postgres["full_page_writes"] == "on"
    assert (postgres["listen_addresses"], postgres["server_encoding"]) == ("", "UTF8")
    assert tuple(words[0]) == ("été", "'a':1 'b':2")
    assert (valkey["port"], valkey["save"], valkey["appendonly"]) == ("0", "", "no")
    assert int(valkey["maxmemory"]) > 0
    assert valkey["maxmemory-policy"] == "volatile-lru"


def test_tuning_fits_a_small_machine_and_is_capped_on_a_large_one():
    small, large = tuning(512, 1000, 0), tuning(2**20, 2**24, 0)
    assert (small["shared_buffers"], small["max_wal_size"]) == ("64MB", "128MB")
    assert (large["shared_buffers"], large["max_wal_size"]) == ("2048MB", "4096MB")
    for tables_mib, buffers in ((1000, "1024MB"), (6000, "3000MB"), (10**6, "4096MB")):
        assert tuning(16_384, 1000, tables_mib)["shared_buffers"] == buffers


def test_a_server_runs_until_its_last_user_leaves(tmp_path):
    first, second = Valkey(settings_for(tmp_path)), Valkey(settings_for(tmp_path))
    first.acquire()
    second.acquire()
    second.wait_until_ready()
    first.release()
    assert second.is_ready()
    second.release()
    assert not second.is_ready()


def test_commands_that_start_together_on_a_new_folder_migrate_once(tmp_path):
    command = [*HUBBUB, "migrate", "--data", tmp_path / "new"]
    started = [
        subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE, text=True) for _ in range(4)
    ]
    outputs = [process.communicate()[0] for process in started]
    assert [process.returncode for process in started] == [0] * 4
    assert sum("Applied" in output for output in outputs) == 1


def test_a_copied_data_folder_starts(tmp_path):
    with running_servers(settings_for(tmp_path / "here")) as servers:
        sql(servers.settings.database_url, "CREATE TABLE kept AS SELECT 7 AS n")
    shutil.copytree(tmp_path / "here", tmp_path / "there")
    with running_servers(settings_for(tmp_path / "there")) as servers:
        assert sql(servers.settings.database_url, "SELECT n FROM kept")[0]["n"] == 7


def test_a_damaged_database_is_explained_and_left_alone(tmp_path):
    cluster = tmp_path / "servers/postgres/cluster"
    cluster.mkdir(mode=0o700, parents=True)
    (cluster / "precious").write_text("data")
    result = hubbub("migrate", "--data", tmp_path)
    assert result.returncode == 1
    assert "The embedded postgres did not start" in result.stderr
    assert "postgresql.conf" in result.stderr
    assert (cluster / "precious").read_text() == "data"


def test_an_upgrade_copies_the_database_first(tmp_path):
    release, copy = tmp_path / "release", tmp_path / "data/servers" / UPGRADE_COPY
    release.mkdir()
    with running_servers(settings_for(tmp_path / "data")) as servers:
        (release / "0001_old.sql").write_text("CREATE TABLE old_table ()")
        run(servers.migrate(release))
        assert not copy.exists()
        (release / "0002_new.sql").write_text("CREATE TABLE new_table ()")
        run(servers.migrate(release))
    pg_restore = programs.find(programs.POSTGRES, servers.settings).with_name("pg_restore")
    contents = subprocess.run([pg_restore, "--list", copy], capture_output=True, text=True, check=True).stdout
    assert "old_table" in contents
    assert "new_table" not in contents


def test_a_failed_download_is_explained(tmp_path):
    if any(map(os.path.isdir, programs.POSTGRES.folders_off_path)):
        pytest.skip("PostgreSQL 18 is installed here, so it would not be downloaded")
    empty_mirror = tmp_path / "mirror"
    empty_mirror.mkdir()
    env = environment(cache=tmp_path / "cache", conda_channel=empty_mirror.as_uri()) | {"PATH": ""}
    result = hubbub("migrate", "--data", tmp_path / "data", env=env)
    assert result.returncode == 1
    assert "Could not download PostgreSQL and Valkey" in result.stderr
    assert "Traceback" not in result.stderr
    assert not list((tmp_path / "cache").rglob("complete"))


def test_installed_servers_are_used_with_no_download(tmp_path):
    folders = [programs.find(p, settings_for(tmp_path)).parent for p in (programs.POSTGRES, programs.VALKEY)]
    env = environment(cache=tmp_path / "cache", conda_channel=(tmp_path / "nowhere").as_uri())
    env["PATH"] = os.pathsep.join([env["PATH"], *map(str, folders)])
    result = hubbub("migrate", "--data", tmp_path / "data", env=env)
    assert result.returncode == 0, result.stderr
    assert not (tmp_path / "cache").exists()


def test_a_log_keeps_two_bounded_files(tmp_path):
    line = b"x" * (keeper.MAX_LOG_BYTES // 4)
    for _ in range(22):
        keeper.append_to_log(tmp_path / "server.log", line)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["server.log", "server.log.1"]
    assert all(file.stat().st_size <= keeper.MAX_LOG_BYTES + len(line) for file in tmp_path.iterdir())
