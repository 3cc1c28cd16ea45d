"""Each limit, just under and far over. The web process must answer in time, and must not grow by much.

tests/api/test_input.py tries the limits on text one character over, and checks the messages.
"""

import itertools
import json
import re
from contextlib import closing
from pathlib import Path

import pytest
import pyvips

from tests.bad_input.wire import Wire
from tests.support import media
from tests.support.client import PASSWORD, expect, unique

MEGABYTE = 10**6
MOST_GROWTH = 120 * MEGABYTE
FLOOD_MEGABYTES = 300
JSON, FORM = "application/json", "application/x-www-form-urlencoded"
pytestmark = pytest.mark.skipif(not Path("/proc/self/clear_refs").exists(), reason="reads memory from /proc")


def peak(pid):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


@pytest.fixture(autouse=True)
def memory_cap(scene):
    parent = scene.site.webs[scene.site.url].pid
    pids = [
        pid
        for task in Path(f"/proc/{parent}/task").iterdir()
        for pid in (task / "children").read_text().split()
    ]
    for pid in pids:
        Path(f"/proc/{pid}/clear_refs").write_text("5")  # The peak starts again from the present size.
    before = sum(map(peak, pids))
    yield
    assert before and sum(map(peak, pids)) - before < MOST_GROWTH


@pytest.fixture
def wire(scene):
    with closing(Wire(scene.site)) as opened:
        yield opened


def test_text_far_over_its_limit(scene):
    post = scene.values["post"]
    for path, good, field, limit in [
        ("/v1/accounts", {"password": PASSWORD}, "username", "20"),
        ("/v1/accounts", {"username": unique()}, "password", "1,024"),
        ("/v1/communities", {}, "name", "21"),
        ("/v1/posts", {"kind": "text"}, "title", "300"),
        ("/v1/posts", {"kind": "text", "title": "A"}, "body", "40,000"),
        (f"/v1/posts/{post}/comments", {}, "body", "10,000"),
    ]:
        problem = expect(scene.admin.post(path, json={**good, field: "[*" * 490_000}), 422)
        assert problem["field"] == field and limit in problem["detail"]


@pytest.mark.parametrize("piece", ["[", "*a ", "> ", "- ", "^(", ">!", "|a", "`a``", "[a](", "u/abc ", "\n"])
def test_the_longest_post_of_awkward_markdown(scene, piece):
    body = (piece * 40_000)[:39_999] + "z"
    assert scene.admin.submit(body=body)["body_html"]


def test_a_body_of_just_1_mb_is_read(scene):
    body = json.dumps({"kind": "text", "title": "A"}).encode().ljust(MEGABYTE)
    expect(scene.admin.post("/v1/posts", content=body), 201)


@pytest.mark.parametrize("announced", [True, False])
@pytest.mark.parametrize(
    ("path", "content_type"),
    [("/v1/posts", JSON), ("/login", FORM), ("/login", "multipart/form-data; boundary=b")],
)
def test_an_endless_body_is_cut_off(scene, wire, path, content_type, announced):
    headers = {**scene.login, "Content-Type": content_type}
    if announced:
        headers["Content-Length"] = str(FLOOD_MEGABYTES * MEGABYTE)
    status, answer = wire.send(
        "POST", path, headers, Flood(b'--b\r\nContent-Disposition: form-data; name="a"\r\n\r\n')
    )
    assert status == 413 and b"1 MB" in answer


class Flood:
    """A body far too large, made as it is sent."""

    def __init__(self, start):
        self._start = start

    def __iter__(self):
        return itertools.chain([self._start], itertools.repeat(b"a" * MEGABYTE, FLOOD_MEGABYTES))

    def __len__(self):
        return FLOOD_MEGABYTES * MEGABYTE


def test_an_address_or_header_far_too_long(scene, wire):
    assert wire.send("GET", "/search?q=" + "a" * 5 * MEGABYTE, {})[0] in (414, 431)
    assert wire.send("GET", "/", {"Cookie": "a" * 5 * MEGABYTE})[0] == 431


def test_automod_just_under_its_limit_and_expanding_far_over_it(scene):
    path = f"/v1/mod/communities/{scene.values['community']}/automod"
    full = "title: word\naction: report\n".ljust(512_000, "#")
    assert expect(scene.admin.put(path, json={"yaml": full}), 200)["loaded"] == 1
    doubling = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
    for yaml in (
        doubling + "title: *a40",
        "title: " + "[" * 500_000,
        "title (regex): '((a{999}){999}){999}'",
    ):
        assert expect(scene.admin.put(path, json={"yaml": yaml}), 200)["rejected"]


def test_files_just_under_their_limits(scene):
    admin = scene.admin
    media.upload(admin, media.picture().ljust(20 * MEGABYTE, b"\0"))
    media.upload(admin, pyvips.Image.black(10_000, 10_000).write_to_buffer(".jpg"), "image/jpeg")
    video = media.video()
    padding = 100 * MEGABYTE - len(video)
    media.upload(admin, video + (padding.to_bytes(4) + b"free").ljust(padding, b"\0"), "video/mp4")


def test_files_far_over_their_limits(scene, wire):
    admin = scene.admin
    assert "100 megapixels" in media.send(admin, media.png_claiming(1_000_000, 1_000_000)).json()["detail"]
    link = expect(media.announce(admin, 20 * MEGABYTE), 201)["upload_url"].removeprefix(scene.site.url)
    assert wire.send("PUT", link, {}, Flood(media.picture()))[0] == 413
    many = {"kind": "image", "title": "A", "media_ids": [f"m_{number}" for number in range(1, 80_000)]}
    assert "20" in expect(admin.post("/v1/posts", json=many), 422)["detail"]


def test_a_post_takes_twenty_images(scene):
    pictures = [media.upload(scene.admin, media.picture(width=20, height=20)) for _ in range(20)]
    assert len(scene.admin.submit(kind="image", media_ids=pictures)["media"]) == 20
