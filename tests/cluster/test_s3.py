"""Media in a bucket, on a real S3 server that checks signatures."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import httpx
import obstore
import pytest

from hubbub.core.ids import parse_id
from hubbub.features.media.formats import MAX_IMAGE_BYTES
from hubbub.features.media.models import incoming_key, storage_key
from hubbub.infra.presigning import bound_to_size
from hubbub.site.requests import LOGIN_COOKIE
from tests.cluster.seaweed import BUCKET, PREFIX, Seaweed
from tests.support import media
from tests.support.client import expect, unique
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with Seaweed(tmp_path_factory.mktemp("s3")) as part:
        yield part


def on_bucket(make_site, s3, prefix, **settings):
    site = make_site(web=False, worker=False, media_url=f"s3://{BUCKET}/{prefix}", **settings)
    site.env |= {name: value for name, value in s3.env.items() if name.startswith("AWS_")}
    return site


@pytest.fixture(scope="module")
def site(module_site, s3):
    site = on_bucket(module_site, s3, PREFIX)
    site.start_worker()
    site.start_web()
    return site


@pytest.fixture
def author(site):
    return site.member()


def files_of(s3, media_id):
    id_ = parse_id("m", media_id)
    return {incoming_key(id_), *(storage_key(id_, size) for size in media.SIZES)} & set(s3.keys())


def post_it(author, media_id, **options):
    return author.post("/v1/posts", json={"kind": "image", "title": "Look", "media_id": media_id}, **options)


def sent(author, data):
    link = expect(media.announce(author, len(data)), 201)
    expect(media.put(link, data), 200)
    return link


def used_bytes(author):
    return author.read("/v1/me/media")["used_bytes"]


def test_a_photo_goes_to_the_bucket_and_is_served_only_once_converted(site, s3, author):
    link = sent(author, media.photo())
    media_id = link["media_id"]
    assert link["upload_url"].startswith(f"{s3.url}/{BUCKET}/")
    assert author.get(media.path(media_id)).status_code == 404
    expect(post_it(author, media_id), 201)
    served = site.visitor().get(media.path(media_id))
    assert served.headers["content-type"] == "image/jpeg" and media.SECRET.encode() not in served.content
    assert media.is_red(media.decoded(served.content), 0.5, 0.1)
    assert sorted(key.rpartition(".")[2] for key in files_of(s3, media_id)) == sorted(media.SIZES)
    assert not media.stored(site)


def test_a_video_is_read_by_range(site, author):
    video = author.submit(kind="video", media_id=media.upload(author, media.video(), "video/mp4"))
    whole = author.get(video["media_url"]).content
    part = site.visitor().get(video["media_url"], headers={"Range": "bytes=10-99"})
    assert (part.status_code, part.content) == (206, whole[10:100])


def test_the_link_takes_only_the_announced_size_at_its_own_key(s3, author):
    data = media.picture()
    link = expect(media.announce(author, len(data)), 201)
    for wrong in (data + b"x", data[:-1], iter([data, data])):
        assert media.put(link, wrong).status_code in (403, 411)
    assert (
        media.put({"upload_url": link["upload_url"].replace("/incoming/", "/00/")}, data).status_code == 403
    )
    assert not files_of(s3, link["media_id"])
    assert "has not been sent" in expect(post_it(author, link["media_id"]), 422)["detail"]
    expect(media.put(link, data), 200)
    expect(post_it(author, link["media_id"]), 201)


def test_a_link_expires(s3):
    def status_if_signed(minutes_ago):
        link = obstore.sign(s3.bucket("probe"), "PUT", "a b/é", timedelta(minutes=15))
        at = datetime.now(UTC) - timedelta(minutes=minutes_ago)
        return media.put(
            {"upload_url": bound_to_size(link, 1, at, s3.env["AWS_SECRET_ACCESS_KEY"])}, b"x"
        ).status_code

    assert (status_if_signed(14), status_if_signed(16)) == (200, 403)


def test_limits_on_size_and_type_hold(s3, author):
    expect(media.announce(author, MAX_IMAGE_BYTES + 1), 413)
    expect(media.announce(author, 100, "image/svg+xml"), 422)
    too_large = media.picture().ljust(MAX_IMAGE_BYTES + 1, b"\0")
    for data, announced, status in (
        (b"<svg onload='x'></svg>", "image/png", 422),
        (media.png_claiming(20_000, 20_000), "image/png", 422),
        (too_large, "video/mp4", 413),
    ):
        media_id = media.upload(author, data, announced)
        refusal = expect(post_it(author, media_id), status)
        assert media_id in refusal["detail"] and refusal["field"] == "media_id"
        assert not files_of(s3, media_id)
    assert used_bytes(author) == 0


def test_a_file_sent_again_after_its_check_is_never_served_and_is_cleared(site, s3, author):
    data = media.picture()
    link = sent(author, data)
    expect(post_it(author, link["media_id"]), 201)
    before = [author.get(media.path(link["media_id"], size)).content for size in media.SIZES]
    expect(media.put(link, b"x" * len(data)), 200)
    assert [author.get(media.path(link["media_id"], size)).content for size in media.SIZES] == before
    expect(post_it(author, link["media_id"]), 422)
    waiting = sent(author, data)["media_id"]
    eventually(lambda: len(files_of(s3, link["media_id"])) == len(media.SIZES), 60)
    assert len(files_of(s3, waiting)) == 1


def test_repeats_get_the_same_link_and_the_same_post(author):
    data, key = media.picture(), {"Idempotency-Key": unique()}
    link = expect(media.announce(author, len(data), headers=key), 201)
    expect(media.put(link, data), 200)
    other_key = {"Idempotency-Key": unique()}
    with ThreadPoolExecutor(3) as pool:
        posts = pool.map(
            lambda _: expect(post_it(author, link["media_id"], headers=other_key), 201), range(3)
        )
    assert len({post["id"] for post in posts}) == 1
    assert expect(media.announce(author, len(data), headers=key), 201) == link


def test_an_abandoned_upload_counts_until_it_expires(site, s3, author):
    data = media.picture()
    media_id = sent(author, data)["media_id"]
    assert used_bytes(author) == len(data) and files_of(s3, media_id)
    expect(post_it(site.member(), media_id), 422)
    site.sql("UPDATE media SET expires_at = now() WHERE id = $1", parse_id("m", media_id))
    expect(post_it(author, media_id), 422)
    eventually(lambda: not files_of(s3, media_id))
    assert used_bytes(author) == 0


def test_private_media_stays_private_and_deletion_erases_every_size(site, s3, author):
    link = sent(author, media.picture())
    assert httpx.get(link["upload_url"], trust_env=False).status_code == 403
    post = author.submit(author.community(type="private"), kind="image", media_id=link["media_id"])
    assert "private" in author.get(post["media_url"]).headers["cache-control"]
    assert site.visitor().get(post["media_url"]).status_code == 404
    assert site.member().get(post["media_url"]).status_code == 404
    stored = files_of(s3, link["media_id"])
    unsigned = [httpx.get(f"{s3.url}/{BUCKET}/{PREFIX}/{key}", trust_env=False) for key in stored]
    assert [response.status_code for response in unsigned] == [403] * len(media.SIZES)
    author.delete(f"/v1/things/{post['id']}").raise_for_status()
    eventually(lambda: not files_of(s3, link["media_id"]))


def test_avatars_and_icons(site, author):
    for path in ("/v1/me/avatar", f"/v1/mod/communities/{author.community()['name']}/icon"):
        media_id = media.upload(author)
        expect(author.put(path, json={"media_id": media_id}), 204)
        assert site.visitor().get(media.path(media_id, "thumb")).status_code == 200


def test_a_backup_restores_into_another_bucket_and_into_a_folder(site, s3, author, new_site, tmp_path):
    media_id = media.upload(author)
    expect(post_it(author, media_id), 201)
    files = [author.get(media.path(media_id, size)).content for size in media.SIZES]
    site.cli("backup", tmp_path / "site.zip")
    for copy in (on_bucket(new_site, s3, "copy", media_uploads="site"), new_site(web=False, worker=False)):
        copy.cli("restore", tmp_path / "site.zip")
        copy.start_web()
        assert [copy.visitor().get(media.path(media_id, size)).content for size in media.SIZES] == files
        link = sent(author.through(copy.url), media.picture())
        assert link["upload_url"].startswith(copy.url)
    assert files_of(s3, media_id) <= set(s3.keys("copy"))


def test_an_upload_outlasts_an_outage_of_the_bucket(site, s3, author):
    media_id = media.upload(author)
    s3.kill()
    try:
        expect(post_it(author, media_id), 503)
        author.submit()
    finally:
        s3.start()
    eventually(lambda: expect(post_it(author, media_id), 201))


@pytest.mark.parametrize("script", [True, False])
def test_a_browser_uploads_with_and_without_script(site, s3, author, browser, script):
    name, before = author.community()["name"], set(s3.keys())
    with browser.new_context(java_script_enabled=script) as context:
        context.add_cookies([{"name": LOGIN_COOKIE, "value": author.token, "url": site.url}])
        page, errors = context.new_page(), []
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(f"{site.url}/r/{name}/submit?kind=image")
        page.locator("[name=title]").fill("Look")
        file = {"name": "halves.png", "mimeType": "image/png", "buffer": media.picture()}
        page.locator("[type=file]").first.set_input_files(file)
        page.locator("[name=title]").press("Enter")
        page.wait_for_url("**/comments/**")
        assert page.locator("main img[src^='/media/']").first.evaluate("image => image.naturalWidth") == 600
        assert not errors
    assert len(set(s3.keys()) - before) == len(media.SIZES)
