"""What comes out of an upload, whatever went in."""

import io
import random

import av
import pytest
import pyvips

from tests.support import media
from tests.support.client import expect
from tests.support.media import SECRET, SIZES, decoded, is_red, path, send, upload


@pytest.fixture(scope="module")
def member(site):
    return site.member()


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".avif"])
def test_a_photo_is_upright_and_has_no_metadata_in_every_size(member, suffix):
    original = media.photo(suffix)
    assert "exif-ifd3-GPSLatitude" in decoded(original).get_fields()
    media_id = upload(member, original, "image/gif")  # The announced type decides nothing.
    for size in SIZES:
        response = member.get(path(media_id, size))
        image = decoded(response.content)
        assert image.get("vips-loader").startswith(response.headers["content-type"].removeprefix("image/"))
        assert image.width < image.height
        assert is_red(image, 0.5, 0.1)
        assert not is_red(image, 0.5, 0.9)
        assert not [name for name in image.get_fields() if name.startswith(("exif", "xmp", "iptc", "icc"))]
        assert SECRET.encode() not in response.content


@pytest.mark.parametrize("suffix", [".gif", ".webp"])
def test_an_animation_moves_except_in_its_thumbnail(member, suffix):
    uploaded = expect(send(member, media.animation(suffix)), 200)
    assert (uploaded["width"], uploaded["height"]) == (60, 40)
    full, display, thumb = (
        decoded(member.get(path(uploaded["media_id"], size)).content, n=-1) for size in SIZES
    )
    assert full.get("delay") == display.get("delay") == [100, 200, 300]
    assert (display.height, thumb.height) == (120, 40)


def test_smaller_sizes_keep_the_shape_and_what_is_transparent(member):
    media_id = upload(member, media.halves(2000, 1000).bandjoin(0).pngsave_buffer())
    images = [decoded(member.get(path(media_id, size)).content) for size in SIZES]
    assert [(image.width, image.height) for image in images] == [(2000, 1000), (1280, 640), (400, 200)]
    assert [image(5, 5)[3] for image in images] == [0, 0, 0]


@pytest.mark.parametrize(
    "save",
    [
        lambda image: image.icc_transform("cmyk").jpegsave_buffer(),
        lambda image: image.icc_transform("p3").jpegsave_buffer(interlace=True),
        lambda image: image.colourspace("rgb16").pngsave_buffer(interlace=True),
        lambda image: image.pngsave_buffer(palette=True) + b"<script>trailing</script>",
    ],
)
def test_colours_survive_however_they_were_stored(member, save):
    full = member.get(path(upload(member, save(media.halves())))).content
    assert is_red(decoded(full), 0.1, 0.5)
    assert b"trailing" not in full


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (
            lambda: b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>',
            "not in an accepted format",
        ),
        (lambda: media.picture(".tif"), "not in an accepted format"),
        (lambda: b"\xff\xd8\xff<svg/>" + bytes(300), "JPEG image cannot be read"),
        (lambda: pyvips.Image.gaussnoise(300, 300).jpegsave_buffer()[:9000], "cut short"),
        (lambda: b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC"),
        (lambda: media.png_claiming(10_001, 10_000), "the limit is 100 megapixels"),
        (lambda: media.video()[:1500], "cut short"),
        (lambda: media.video(codec="mpeg4"), "mpeg4"),
        (lambda: media.video("matroska", "libx264", None), "A WebM holds"),
    ],
)
def test_what_is_not_accepted_is_refused_with_its_cause(site, make, cause):
    member = site.member()
    assert cause in expect(send(member, make()), 422)["detail"]
    assert member.read("/v1/me/media")["used_bytes"] == 0


def test_damaged_files_are_stored_or_refused_but_break_nothing(member):
    chance = random.Random(7)
    for original in (media.photo(), media.animation(), media.picture(".avif"), media.video()):
        damaged = bytearray(original)
        for _ in range(8):
            damaged[chance.randrange(16, len(damaged))] = chance.randrange(256)
        response = send(member, bytes(damaged))
        assert response.status_code in (200, 422)
        assert "cannot be processed" not in response.text


@pytest.mark.parametrize(
    ("container", "codec", "sound", "rotation"),
    [("mp4", "libx264", "aac", -90), ("mov", "libx264", "aac", 0), ("webm", "libvpx-vp9", "libopus", 0)],
)
def test_a_video_keeps_its_packets_and_loses_its_metadata(site, member, container, codec, sound, rotation):
    original = media.video(container, codec, sound, rotation)
    assert SECRET.encode() in original
    post = member.submit(kind="video", media_id=upload(member, original, "video/mp4"))
    (clip,) = post["media"]
    assert (clip["width"], clip["height"]) == ((96, 160) if rotation else (160, 96))
    assert clip["content_type"] == ("video/webm" if container == "webm" else "video/mp4")

    def packets(data):
        with av.open(io.BytesIO(data)) as video:
            return [bytes(packet) for packet in video.demux(video=0)]

    served = site.visitor().get(post["media_url"]).content
    assert packets(served) == packets(original)
    assert SECRET.encode() not in served
    with av.open(io.BytesIO(served)) as video:
        assert [stream.type for stream in video.streams] == ["video", "audio"]
        assert "location" not in video.metadata
        assert next(video.decode(video=0)).rotation == rotation
    if container != "webm":
        assert served.index(b"moov") < served.index(b"mdat")
    poster = decoded(member.get(clip["thumbnail_url"]).content)
    assert (poster.width, poster.height) == (clip["width"], clip["height"])
    assert is_red(poster, 0.1, 0.1)
    assert is_red(poster, 0.9, 0.1) == bool(rotation)
