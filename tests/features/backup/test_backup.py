"""Backups, and restoring them."""

import json
import random
import shutil
import zipfile
from types import SimpleNamespace

import pytest

from hubbub.core.errors import Problem
from hubbub.core.ids import parse_id
from hubbub.features.backup import archive, catalog, restoring, saving
from hubbub.features.backup.progress import silent
from hubbub.infra.postgres import migrate
from hubbub.infra.stores import open_stores
from tests.runtime.serving import Serve
from tests.support import media
from tests.support.client import expect
from tests.support.commands import environment, hubbub
from tests.support.database import run
from tests.support.writers import writing

AWKWARD = "Tab\there, a \\ and \\N\n\n\\.\n\n😀 'quoted'"


def image_post(member, community, data=None):
    media_id = media.upload(member, data)
    return member.submit(community, kind="image", media_ids=[media_id]), media_id


@pytest.fixture(scope="module")
def original(module_site, tmp_path_factory):
    """A site on a PostgreSQL of the operator's own, and a backup taken while members wrote."""
    site = module_site()
    members = [site.member() for _ in range(3)]
    community = members[0].community()
    pictured, media_id = image_post(members[0], community)
    post = members[0].submit(community, body=AWKWARD)
    file = tmp_path_factory.mktemp("backups") / "site.zip"
    with writing(members, post) as writers:
        before = list(writers.comments)
        site.cli("backup", file)
        writers.wait_for(201, 5)
    assert set(writers.statuses) == {201}
    site.settle()
    site.stop_worker()
    return SimpleNamespace(**locals())


def contents(site):
    async def tables():
        async with catalog.session(site.settings.database_url) as conn:
            rows = {
                table: await conn.fetch(f"SELECT (to_jsonb(t) - 'cache_key')::text FROM {table} t ORDER BY 1")
                for table in await catalog.columns(conn)
            }
            indexes = await conn.fetch("SELECT indexdef FROM pg_indexes ORDER BY 1")
            return rows, indexes, await catalog.sequences(conn)

    return run(tables())


def rewritten(source, target, change):
    """A backup whose checksum is right, with its entries and manifest changed."""
    with archive.reading(source) as reader, zipfile.ZipFile(source) as raw:
        entries = {name: raw.read(name) for name in raw.namelist() if name != archive.MANIFEST}
        change(entries, reader.manifest)
        with archive.writing(target, 0) as writer:
            for name, data in entries.items():
                with writer.entry(name, compress=True) as write:
                    write(data)
            writer.finish(reader.manifest)
    return target


async def restore_into(stores, file):
    with archive.reading(file) as reader:
        restoring.check(reader)
        return await restoring.restore(stores, reader)


def test_a_backup_under_write_load_restores_into_a_new_folder(original, tmp_path):
    assert original.file.stat().st_mode & 0o777 == 0o600
    assert list(original.file.parent.iterdir()) == [original.file]
    data = tmp_path / "new"
    result = hubbub("restore", original.file, "--data", data)
    assert result.returncode == 0, result.stderr
    old = original.members[0]
    with Serve(tmp_path, "--data", data) as serve, old.through(serve.announced().url) as new:
        assert new.read(f"/v1/posts/{original.post['id']}")["body"] == original.post["body"]
        for comment in original.before:
            assert new.read(f"/v1/things/{comment['id']}")["body"] == comment["body"]
        for size in media.SIZES:
            images = [client.get(media.path(original.media_id, size)) for client in (old, new)]
            assert images[1].status_code == 200 and images[0].content == images[1].content
        new.comment(original.post)
        checked = hubbub("check", "--data", data)
        assert checked.returncode == 0, checked.stdout
        assert "already serving" in hubbub("restore", original.file, "--data", data).stderr
        assert hubbub("backup", tmp_path / "embedded.zip", "--data", data).returncode == 0
    assert "is whole" in hubbub("restore", "--check", tmp_path / "embedded.zip").stdout


def test_every_row_key_and_index_comes_back_but_the_cache_key_is_new(original, new_site, tmp_path):
    original.members[1].vote(original.pictured)  # With no worker, its event waits.
    original.site.stop_web()
    try:
        expected = contents(original.site)
        original.site.cli("backup", tmp_path / "site.zip")
    finally:
        original.site.start_web(port=int(original.site.url.rpartition(":")[2]))
    copy = new_site(web=False, worker=False)
    copy.sql("CREATE TABLE operators_own AS SELECT 1 AS n")
    copy.cli("restore", tmp_path / "site.zip")
    assert copy.sql("DELETE FROM operators_own RETURNING n")
    copy.sql("DROP TABLE operators_own")
    assert expected[0]["outbox"] and contents(copy) == expected
    assert copy.sql("SELECT cache_key FROM site") != original.site.sql("SELECT cache_key FROM site")
    refused = copy.cli("restore", original.file, check=False)
    assert refused.returncode == 1 and "already has data" in refused.stderr
    assert contents(copy) == expected


async def test_every_table_is_known_to_come_from_a_migration(stores):
    async with catalog.session(stores.settings.database_url) as conn:
        assert (await catalog.columns(conn)).keys() <= migrate.created_by(migrate.files_in())["TABLE"]


async def test_a_database_in_use_is_refused(original, stores):
    await stores.db.execute("SELECT")
    with pytest.raises(Problem, match="running on this database"):
        await restore_into(stores, original.file)


def test_damage_anywhere_is_noticed_or_harmless(original, tmp_path):
    def read(file):
        with archive.reading(file) as reader, zipfile.ZipFile(original.file) as names:
            restoring.check(reader)
            return [b"".join(reader.chunks(name)) for name in names.namelist()]

    whole, expected, chance = original.file.read_bytes(), read(original.file), random.Random(7)
    file, noticed = tmp_path / "damaged.zip", 0
    for _ in range(200):
        at = chance.randrange(len(whole))
        file.write_bytes(whole[:at])
        with pytest.raises(archive.Unusable):
            read(file)
        file.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :])
        try:
            assert read(file) == expected  # Such as in an entry's date.
        except archive.Unusable:
            noticed += 1
    assert noticed > 100


@pytest.mark.parametrize("flaw", ["cut short", "checksum", "newer", "format", "no file"])
def test_an_unusable_file_is_refused_before_any_folder_is_made(original, tmp_path, flaw):
    file = tmp_path / "bad.zip"
    if flaw == "cut short":
        file.write_bytes(original.file.read_bytes()[:-30])
    elif flaw == "checksum":
        shutil.copy(original.file, file)
        with zipfile.ZipFile(file, "a") as raw:
            raw.writestr("tables/more.tsv", "1\n")
    elif flaw == "newer":
        rewritten(original.file, file, lambda _, manifest: manifest.migrations.append("9999_future"))
    elif flaw == "format":
        with zipfile.ZipFile(file, "w") as raw:
            raw.writestr(archive.MANIFEST, json.dumps({"format": 2}))
    result = hubbub("restore", file, "--data", tmp_path / "new")
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert flaw.replace("format", "newer") in result.stderr
    assert not (tmp_path / "new").exists()


async def test_names_in_the_archive_are_never_paths(original, stores, tmp_path):
    def add(entries, _):
        for name in (f"{tmp_path}/escaped", "../escaped", "media/../../escaped", "media/00/escaped"):
            entries[name] = b"out"

    await restore_into(stores, rewritten(original.file, tmp_path / "odd.zip", add))
    assert not [*tmp_path.rglob("escaped"), *stores.settings.data.parent.rglob("escaped")]


@pytest.mark.parametrize("failing", ["a table", "the media"])
async def test_a_failed_restore_leaves_the_site_as_it_was(original, new_site, tmp_path, failing):
    site, file = new_site(web=False, worker=False), original.file
    before = contents(site)
    blocked = site.data / media.stored(original.site, original.media_id)[0].relative_to(original.site.data)
    if failing == "a table":
        file = rewritten(file, tmp_path / "bad.zip", lambda e, _: e.update({"tables/posts.tsv": b"x\n"}))
    else:
        blocked.mkdir(parents=True)
    async with open_stores(site.settings) as stores:
        with pytest.raises(Problem, match=r"database failed|Cannot store the media"):
            await restore_into(stores, file)
        assert contents(site) == before
        assert not [path for path in media.stored(site) if path.is_file()]
        shutil.rmtree(blocked, ignore_errors=True)
        await restore_into(stores, original.file)
    assert len(media.stored(site)) == len(media.SIZES)


async def test_an_older_backup_is_migrated(original, stores, tmp_path):
    def make_older(entries, manifest):
        manifest.migrations.remove("0100_read_only")
        at = manifest.columns["site"].index("read_only_since")
        values = entries["tables/site.tsv"].rstrip(b"\n").split(b"\t")
        del manifest.columns["site"][at], values[at]
        entries["tables/site.tsv"] = b"\t".join(values) + b"\n"

    restored = await restore_into(stores, rewritten(original.file, tmp_path / "old.zip", make_older))
    assert restored.migrations == ["0100_read_only"]
    assert await stores.db.fetchval("SELECT count(*) FROM accounts") == 3


def test_uploads_that_come_and_go_during_a_backup_match_its_rows(new_site, tmp_path, monkeypatch):
    site = new_site()
    member = site.member()
    community = member.community()
    going, gone_id = image_post(member, community)
    _, lost_id = image_post(member, community)
    media.stored(site, lost_id)[0].unlink()
    added = []

    def step(name, total):
        if name == "Copying media":
            expect(member.delete(f"/v1/things/{going['id']}"), 204)
            added.append(image_post(member, community)[1])
            site.settle()
        return silent(name, total)

    async def save():
        async with open_stores(site.settings) as stores:
            return await saving.save(stores, tmp_path / "site.zip", step)

    monkeypatch.setattr(saving, "PIECE_BYTES", 100)
    assert run(save()) == (1, [parse_id("m", lost_id)])
    copy = new_site(web=False, worker=False)
    copy.cli("restore", tmp_path / "site.zip")
    files = [sorted(path.read_bytes() for path in media.stored(each, added[0])) for each in (site, copy)]
    assert files[0] == files[1] != []
    assert not media.stored(copy, gone_id)


def test_a_backup_replaces_only_a_backup_and_needs_a_site(original, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for name, reason in [("notes.txt", "not a backup"), ("", "is a folder"), ("no/site.zip", "Cannot write")]:
        assert reason in original.site.cli("backup", tmp_path / name, check=False).stderr
    assert (tmp_path / "notes.txt").read_text() == "mine"
    result = hubbub("backup", tmp_path / "site.zip", env=environment(data=tmp_path / "mistyped"))
    assert "no site" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
