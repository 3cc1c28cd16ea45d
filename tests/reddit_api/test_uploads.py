"""PRAW uploads over HTTPS only, so these clients reach the site through a TLS proxy on loopback."""

import asyncio
import ssl
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import aiohttp
import httpx
import pytest
import requests
import trustme

from hubbub.features.media.formats import MAX_IMAGE_BYTES
from tests.support import media
from tests.support.bots import done, every, loaded
from tests.support.oauth import praw_options


@pytest.fixture(scope="module")
def proxy(site, tmp_path_factory):
    """Its address, and the file of the authority that signed its certificate."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(trusted := tmp_path_factory.mktemp("tls") / "ca.pem")

    async def copy(source, target):
        with suppress(OSError):
            while chunk := await source.read(1 << 16):
                target.write(chunk)
        target.close()

    async def relay(reader, writer):
        answers, questions = await asyncio.open_connection("127.0.0.1", urlsplit(site.url).port)
        await asyncio.gather(copy(reader, questions), copy(answers, writer))

    async def serve():
        async with await asyncio.start_server(relay, "127.0.0.1", 0, ssl=context) as server:
            ports.append(server.sockets[0].getsockname()[1])
            started.set()
            await asyncio.to_thread(stopped.wait)

    ports, started, stopped = [], threading.Event(), threading.Event()
    thread = threading.Thread(target=lambda: asyncio.run(serve()), daemon=True)
    thread.start()
    assert started.wait(10)
    yield f"https://127.0.0.1:{ports[0]}", str(trusted)
    stopped.set()
    thread.join(10)


async def test_images_galleries_and_video(bots, site, proxy):
    url, trusted = proxy
    if bots.is_async:
        session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=trusted))
        )
    else:
        session = requests.Session()
        session.verify, session.trust_env = trusted, False
    member, file = site.member(), bots.library.models.PostMedia
    own = {"oauth_url": url, "reddit_url": url, "requestor_kwargs": {"session": session}}
    reddit = bots.login(praw_options(site, member) | own)
    sub, me = await done(reddit.subreddit(member.community()["name"])), await done(reddit.user.me())
    picture = file(media.picture(width=8, height=8), "a.png")

    assert await done(sub.submit("One", image=picture, selftext="Words")) is None
    (post,) = await every(me.submissions.new())
    assert (post.title, post.selftext, post.is_self) == ("One", "Words", False)
    assert member.get(urlsplit(post.url).path).headers["content-type"].startswith("image/")

    gallery = await done(sub.submit("Two", gallery=[{"media": picture, "caption": "Left"}, picture]))
    assert [each["alt"] for each in member.read(f"/v1/posts/p_{gallery.id}")["media"]] == ["Left", ""]
    gallery = await loaded(gallery)
    left, _ = gallery.gallery_data["items"]
    assert gallery.is_gallery and left["caption"] == "Left" and post.post_hint == "image"
    assert member.get(urlsplit(gallery.media_metadata[left["media_id"]]["s"]["u"]).path).is_success

    with pytest.raises(bots.errors.ServerError):
        await done(sub.submit("Text", image=file(b"Not a picture", "a.png")))
    if not bots.is_async:
        sub.submit("Three", video={"media": file(media.video(), "a.mp4"), "thumbnail": picture})
        video = next(sub.new())
        assert video.is_video and video.media["reddit_video"]["fallback_url"] == video.url


def test_a_lease_takes_one_file_of_bounded_size_from_whoever_holds_its_secret(site):
    member = site.member()

    def lease():
        answer = member.post(
            "/api/media/asset.json", data={"filepath": "a.png", "mimetype": "image/png"}
        ).json()
        assert f"http:{answer['args']['action']}".startswith(site.url)
        return {field["name"]: field["value"] for field in answer["args"]["fields"]}

    def send(fields, content):
        return httpx.post(f"{site.url}/api/media/upload", data=fields, files={"file": ("a.png", content)})

    fields, picture = lease(), media.picture(width=8, height=8)
    assert send(fields | {"secret": "guess"}, picture).status_code == 404
    assert send(fields, picture).status_code == 201
    assert send(fields, picture).status_code in (404, 409)
    too_large = send(lease(), picture.ljust(MAX_IMAGE_BYTES + 1))
    assert too_large.status_code == 413 and f"<MaxSizeAllowed>{MAX_IMAGE_BYTES}<" in too_large.text
