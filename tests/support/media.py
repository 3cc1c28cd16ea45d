"""Makes images and videos, and uploads them."""

import io
import struct
import zlib

import av
import httpx
import pyvips

from hubbub.core.ids import parse_id, to_base36
from tests.support.client import expect

RED, BLUE = [255, 0, 0], [0, 0, 255]
SECRET = "Kitchen of 12 Example Street"
SIZES = ("full", "display", "thumb")


def halves(width=600, height=400):
    """Red on the left and blue on the right."""
    half = pyvips.Image.black(width // 2, height)
    return (half + RED).join(half + BLUE, "horizontal").cast("uchar").copy(interpretation="srgb")


def picture(suffix=".png", width=600, height=400):
    return halves(width, height).write_to_buffer(suffix)


def photo(suffix=".jpg"):
    """Stored on its side, as a phone does it: upright, red is at the top. It tells where it was taken."""
    image = halves()
    image.set_type(pyvips.GValue.gint_type, "orientation", 6)
    image.set_type(pyvips.GValue.gstr_type, "exif-ifd0-ImageDescription", SECRET)
    image.set_type(pyvips.GValue.gstr_type, "exif-ifd3-GPSLatitude", "51/1 30/1 0/1")
    image.set_type(pyvips.GValue.blob_type, "xmp-data", f"<x:xmpmeta>{SECRET}</x:xmpmeta>".encode())
    return image.write_to_buffer(suffix)


def animation(suffix=".gif"):
    frame = halves(60, 40)
    image = frame.pagejoin([frame.fliphor(), frame.invert()]).copy()
    image.set_type(pyvips.GValue.array_int_type, "delay", [100, 200, 300])
    return image.write_to_buffer(suffix)


def png_claiming(width, height):
    data = bytearray(picture(width=2, height=2))
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


def video(container="mp4", codec="libx264", sound="aac", rotation=0):
    """A second of `halves`, with its place in the metadata."""
    file = io.BytesIO()
    with av.open(file, "w", container) as out:
        out.metadata.update(title=SECRET, location="+51.5000-000.1000/")
        stream = out.add_stream(codec, 20, width=160, height=96, pix_fmt="yuv420p")
        stream.metadata.update(title=SECRET, handler_name=SECRET)
        if rotation:
            stream.set_display_rotation(rotation)
        audio = sound and out.add_stream(sound, 48_000)
        frame = av.VideoFrame(160, 96, "rgb24")
        frame.planes[0].update(halves(160, 96).write_to_memory())
        for frame.pts in range(20):
            out.mux(stream.encode(frame))
        out.mux(stream.encode())
        if audio:
            silence = av.AudioFrame("s16", "stereo", 48_000)
            silence.planes[0].update(bytes(silence.planes[0].buffer_size))
            silence.sample_rate, silence.pts = 48_000, 0
            out.mux([*audio.encode(silence), *audio.encode()])
    return file.getvalue()


def decoded(data, **options):
    return pyvips.Image.new_from_buffer(data, "", **options)


def is_red(image, x, y):
    red, _, blue = image(int(x * image.width), int(y * image.height))[:3]
    return red > 180 and blue < 80


def announce(client, size, content_type="image/png", **options):
    return client.post("/v1/media", json={"content_type": content_type, "size": size}, **options)


def put(link, content):
    return httpx.put(link["upload_url"], content=content, timeout=60, trust_env=False, verify=False)


def send(client, data, content_type="image/png"):
    return put(expect(announce(client, len(data), content_type), 201), data)


def upload(client, data=None, content_type="image/png"):
    data = data or picture()
    link = expect(announce(client, len(data), content_type), 201)
    expect(put(link, data), 200)
    return link["media_id"]


def path(media_id, size="full"):
    return f"/media/{to_base36(parse_id('m', media_id))}/{size}"


def stored(site, media_id=None):
    """The files in the site's store: all of them, or one upload's."""
    name = to_base36(parse_id("m", media_id)) if media_id else "*"
    return list((site.data / "media").glob(f"*/{name}.*"))
