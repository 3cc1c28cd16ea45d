"""The shapes that lines and files have."""

import bz2
import gzip
import json
import lzma

import pytest
from xopen import xopen, zstd

from hubbub.core.errors import Problem
from hubbub.features.importer import files, records
from hubbub.features.importer.models import Options, Outcome, Report
from tests.support.archives import NEW, OLD, SILENT, comment, post, write

POST = post("p1", "pics")
LINES = b"".join(json.dumps(comment(f"c{n}", POST, body=str(n**9))).encode() + b"\n" for n in range(3000))


def parsed(raw, escaped="auto"):
    return records.parse(records.load(json.dumps(raw).encode()), escaped)


def read(path):
    report = Report()
    return list(files.read(path, Options(), report, SILENT)), report


def long_window(data):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return packer.compress(data) + packer.flush()


PACKERS = [bytes, gzip.compress, bz2.compress, lzma.compress, long_window]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"created_utc": "1500000000"}, {"created": OLD}),
        ({"created_utc": 1500000000.9}, {"created": OLD}),
        ({"score": None}, {"score": 0}),
        ({"score": float("nan"), "author": float("nan")}, {"score": 0, "author": ""}),
        ({"score": -673196}, {"score": -673196}),
        ({"edited": True}, {"edited": OLD + 60}),
        ({"edited": 0}, {"edited": None}),
        ({"edited": OLD + 99.0}, {"edited": OLD + 99}),
        ({"parent_id": 1295}, {"parent": "zz"}),
        ({"parent_id": None}, {"parent": ""}),
        ({"parent_id": "t1_p1"}, {"parent": "p1"}),
        ({"id": 123}, {"comment": "123"}),
        ({"body": "a\0b\ud800\r\nc\u2028d"}, {"body": "ab\ufffd\nc\u2028d"}),
        ({"body": "&gt; &amp;lt; &amp;#x200B;"}, {"body": "> &lt; &#x200B;"}),
        ({"body": "a < b &amp; c"}, {"body": "a < b &amp; c"}),
        ({"body": "&gt;", "created_utc": NEW}, {"body": "&gt;"}),
        ({"body": "[deleted]"}, {"state": "deleted", "author": ""}),
        ({"body": "[removed]"}, {"state": "removed", "author": "commenter"}),
        ({"body": "[removed] it"}, {"state": "visible"}),
        ({"author": "[deleted]"}, {"state": "visible", "author": "", "body": "c1"}),
        ({"_meta": {"was_deleted_later": True}}, {"state": "deleted", "body": "[deleted]", "author": ""}),
        ({"_meta": {"was_deleted_later": True, "removal_type": "removed"}}, {"body": "[removed]"}),
        ({"_meta": {"was_initially_deleted": True, "removal_type": "removed"}}, {"state": "visible"}),
        ({"subreddit_type": "employees_only"}, {"access": "private"}),
    ],
)
def test_a_comments_fields(fields, expected):
    record = parsed(comment("c1", POST) | fields)
    assert {name: getattr(record, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"url": "https://reddit.com/self"}, {"url": None}),
        (
            {"is_self": False, "url": "http://www.a.org/?x&amp;y"},
            {"url": "http://www.a.org/?x&y", "domain": "a.org"},
        ),
        ({"is_self": False, "url": "/r/a/comments/b/"}, {"url": "https://www.reddit.com/r/a/comments/b/"}),
        (
            {"is_self": False, "url": "javascript:go()", "selftext": ""},
            {"url": None, "body": "    javascript:go()"},
        ),
        ({"is_self": False, "url": None}, {"url": None, "body": "Text p1"}),
        (
            {"is_self": False, "url": "http://a.org", "selftext": "[deleted]"},
            {"url": None, "title": "[deleted]"},
        ),
        ({"selftext": "", "removed_by_category": "moderator"}, {"state": "removed", "title": "Post p1"}),
        ({"selftext": "[removed]", "removed_by_category": "deleted"}, {"state": "removed"}),
        ({"title": "x" * 27_719}, {"title": "x" * 27_719}),
        ({"subreddit": None, "permalink": "/r/Other/comments/p1/"}, {"subreddit": "Other"}),
        ({"poll_data": True, "gallery_data": None}, {"body": "Text p1"}),
        (
            {"poll_data": {"options": [{"text": "*A*", "vote_count": 3}, {"text": "B"}]}},
            {"body": "Text p1\n\n- \\*A\\* (votes: 3)\n- B"},
        ),
        (
            {
                "gallery_data": {"items": [{"media_id": "m", "caption": "Dawn"}, {"media_id": "n"}]},
                "media_metadata": {"m": {"s": {"u": "https://a.org/m?a&amp;b"}}, "n": {"status": "failed"}},
            },
            {"body": "Text p1\n\n- [Dawn](https://a.org/m?a&b)\n- Image 2"},
        ),
    ],
)
def test_a_posts_fields(fields, expected):
    record = parsed(POST | fields)
    assert {name: getattr(record, name) for name in expected} == expected


def test_escaping_can_be_stated():
    assert parsed(POST | {"title": "&lt;"}, "no").title == "&lt;"
    assert parsed(POST | {"title": "&lt;", "created_utc": NEW}, "yes").title == "<"


def test_advertisements_and_profile_posts_are_left_out():
    assert parsed(POST | {"promoted": True}) is None
    assert parsed(POST | {"subreddit": "u_someone", "subreddit_type": "user"}) is None


@pytest.mark.parametrize("pack", PACKERS)
def test_any_compression_is_read_without_an_extension(tmp_path, pack):
    path = tmp_path / "RC_2017-07"
    path.write_bytes(pack(LINES) + pack(LINES))
    found, report = read(path)
    assert (len(found), report.errors) == (6000, [])


@pytest.mark.parametrize("pack", PACKERS)
def test_a_truncated_file_is_an_error(tmp_path, pack):
    path, packed = tmp_path / "RC_2017-07", pack(LINES)
    path.write_bytes(packed[: len(packed) * 3 // 4 + 7])
    (error,) = read(path)[1].errors
    assert f"{path} is truncated" in error


@pytest.mark.parametrize("pack", PACKERS[1:])
def test_a_damaged_file_is_an_error(tmp_path, pack):
    path, packed = tmp_path / "RC_2017-07", pack(LINES)
    path.write_bytes(packed[:12] + b"\xff" * 200 + packed[212:])
    (error,) = read(path)[1].errors
    assert str(path) in error


def test_line_ends_and_a_byte_order_mark_change_nothing(tmp_path):
    (tmp_path / "clean").write_bytes(LINES)
    (tmp_path / "saved").write_bytes(b"\xef\xbb\xbf" + LINES.replace(b"\n", b"\r\n\r\n").rstrip())
    assert read(tmp_path / "saved") == read(tmp_path / "clean")


def test_bad_lines_are_counted_and_named(tmp_path):
    bad = {
        "not JSON": b"{oops",
        "not UTF-8": b'{"title": "\xff"}',
        "too deep": b"[" * 100_000,
        "not a JSON object": b"[1]",
        "neither a post": {"kind": "t3"},
        "id is missing": POST | {"id": None},
        "created_utc is not a number": POST | {"created_utc": "Tuesday"},
        "not a past time": POST | {"created_utc": OLD * 1000},
        "score is beyond": POST | {"score": 2**40},
        "title is not text": POST | {"title": ["a"]},
        "names no subreddit": POST | {"subreddit": None},
        "longer than 16 MB": b" " * files.MAX_LINE_BYTES * 2 + b"{}",
    }
    found, report = read(write(tmp_path / "mixed.jsonl", [*bad.values(), POST]))
    assert (len(found), report.counts[Outcome.BAD_LINE], report.errors) == (1, len(bad), [])
    for number, (cause, message) in enumerate(zip(bad, report.bad_lines, strict=True), start=1):
        assert f"mixed.jsonl, line {number}: " in message and cause in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [(LINES.replace(b"\n", b"\r"), "CR alone"), (json.dumps([POST], indent=1).encode(), "JSON array")],
    ids=["cr", "array"],
)
def test_other_layouts_are_named(tmp_path, content, cause):
    (tmp_path / "a.json").write_bytes(content)
    found, report = read(tmp_path / "a.json")
    assert not found and report.errors and cause in str(report.errors + report.bad_lines)


def test_a_file_that_is_no_archive_is_an_error(tmp_path):
    with xopen(tmp_path / "table.gz", "w", threads=0) as file:
        file.write("id,title\n" * 500)
    _, report = read(tmp_path / "table.gz")
    assert "is not a Reddit archive" in report.errors[0]
    assert (report.counts[Outcome.BAD_LINE], len(report.bad_lines)) == (500, 20)


@pytest.mark.parametrize(("name", "cause"), [("a.zst_blocks", "Convert"), ("", "folder"), ("a", "not exist")])
def test_unusable_paths_are_refused_first(tmp_path, name, cause):
    with pytest.raises(Problem, match=cause):
        files.check([tmp_path / name])
