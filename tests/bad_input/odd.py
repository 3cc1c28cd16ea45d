"""Values that programs mishandle."""

import gc
import itertools
import json
import random
import struct

from hubbub.core import cursors

NUL = b"a\0b"
SURROGATE = b"\xed\xa0\x80"
_NUMBERS = [0, -1, 2**15, 2**31, 10**12, 10**18 - 1, 2**63 - 1, 2**63, -(2**63) - 1, 2**64]

# As bytes, for a path, a query, a header or a form.
TEXT = [
    NUL,
    SURROGATE,
    b"\xff\xfe",
    b"",
    b" ",
    b"a\r\nb: c",
    b"%",
    b"\\",
    b"'\"<{{a}}>",
    b"../..",
    b"http://[",
    b"1e999",
    b"NaN",
    b"9" * 5000,
    b"x" * 3000 + b"@a.example",
    b"[" * 3000,
    b">" * 3000,
    b"p_1y2p0ij32e8e7",
    b"c_1",
    b"1y2p0ij32e8e7",
    b"0001-01-01T00:00:00+23:59",
    b"9999-12-31T23:59:59-23:59",
    b"9999-12-31T23:59",
    *(text.encode() for text in ("²", "٣", "İß\u202e\U0010ffff", "\u0301", "\ufeff\u2028")),
    *(b"%d" % number for number in _NUMBERS),
]
# Short enough to fit a body, and too varied for PostgreSQL to squeeze into an index.
LONG = random.Random(0).randbytes(50_000).hex().encode()

# As JSON source, since some are nothing that an encoder would write.
JSON_NUL = rb'"a\u0000b"'
JSON = [
    *(json.dumps(text.decode(errors="surrogateescape")).encode() for text in (*TEXT, LONG)),
    *(b"%d" % number for number in _NUMBERS),
    *(b"9" * 5000, b"1e308", b"1e999", b"1e-320", b"0.5", b"NaN", b"true", b"null", b'"\xff"'),
    *(b"[]", b"{}", b"[null]", rb'{"\u0000": 1}', b'{"p_1": 99999999999999999999}'),
    b"[" * 50_000 + b"]" * 50_000,
    b'{"a":' * 50_000 + b"1" + b"}" * 50_000,
    json.dumps(["word"] * 20_000).encode(),
]

_PART = b"--b\r\nContent-Disposition: form-data; name=%b\r\n%b\r\n%b\r\n--b--\r\n"
_MULTIPART = b"multipart/form-data; boundary=b"
# Whole bodies, each with its content type.
BODIES = [
    *((b"application/json", body) for body in (b"", b"{", b"null", b"[]", b"\xff\xfe{\0}\0", b"[" * 100_000)),
    *((b"application/x-www-form-urlencoded", body) for body in (b"\xff=\xff", b"%00=%zz", b"a=1&" * 20_000)),
    (b"application/x-msgpack", b"\x91" * 100_000),
    (b"multipart/form-data", b"--b"),
    (_MULTIPART, b"--b\r\nnonsense"),
    (_MULTIPART, _PART % (b'"\xff\0"', b"", b"\xff")),
    (_MULTIPART, _PART % (b'"body"', b"Content-Type: text/plain; charset=nonsense\r\n", b"a")),
    (_MULTIPART, _PART % (b'"body"', b"Content-Type: text/plain; charset=utf-7\r\n", b"+2AA-")),
    (_MULTIPART, _PART % (b'"body"; filename="a\0\xff"', b"", b"a")),
    (b"application/x-www-form-urlencoded; charset=nonsense", b"body=a"),
]

# Each with the start of a value that would be read further.
HEADERS = {
    "Accept": b"text/html;q=",
    "Accept-Encoding": b"gzip;q=",
    "Authorization": b"Bearer 1.",
    "Content-Type": b"multipart/form-data; boundary=",
    "Cookie": b"hubbub_session=1.",
    "Host": b"site.example:",
    "Hubbub-Script": b"",
    "Idempotency-Key": b"",
    "If-None-Match": b'W/"',
    "Origin": b"https://",
    "Range": b"bytes=0-",
    "Referer": b"http://site.example/",
    "Sec-Fetch-Site": b"",
    "User-Agent": b"",
    "X-Forwarded-For": b"::ffff:",
    "X-Forwarded-Proto": b"",
}
# The server itself refuses a header with a control character, so one such value is enough.
HEADER_TEXT = [text for text in TEXT if b"\n" not in text]

_EDGES = {
    "B": [0, 1, 255],
    "H": [0, 2**16 - 1],
    "i": [0, -1, 2**31 - 1, -(2**31)],
    "I": [0, 2**32 - 1],
    "Q": [0, 2**64 - 1],
    "q": [0, 1, -1, 2**63 - 1, -(2**63)],
    "d": [0.0, float("inf"), float("-inf"), float("nan"), 1e308],
}


def cursor_formats():
    """Those of every module that has been imported."""
    found = [each for each in gc.get_objects() if type(each) is cursors.CursorFormat]
    return sorted(found, key=lambda each: (each._kind, each._layout.format))


def edge_cursors(each=8):
    """Well-formed cursors of every kind, holding the extremes of their numbers."""
    chance, made = random.Random(0), []
    for form in cursor_formats():
        edges = list(itertools.product(*(_EDGES[code] for code in form._layout.format[1:])))
        made += [form.pack(*values).encode() for values in chance.sample(edges, min(each, len(edges)))]
    return [*made, cursors.encode(b"F" + struct.pack(">qq", -1, 2**63 - 1)).encode()]
