"""Streams the records of archive files, and reports what is wrong with them."""

import lzma
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, cast

from isal import isal_zlib
from xopen import xopen

from hubbub.core.errors import Problem
from hubbub.features.importer import records
from hubbub.features.importer.fields import BadRecord
from hubbub.features.importer.models import MOST_NAMED, Meter, Options, Outcome, Record, Report

if sys.version_info >= (3, 14):
    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError

MAX_LINE_BYTES = 16 << 20
LINES_BETWEEN_PROGRESS = 2000

# isal's stubs declare its error as an instance.
_DAMAGE = (OSError, ZstdError, lzma.LZMAError, zlib.error, cast("type[Exception]", isal_zlib.error))
_ARRAY_OF_RECORDS = re.compile(rb"\[\s*(\{|$)")


def check(paths: Sequence[Path]) -> None:
    """Finds a mistyped name before hours are spent on the files ahead of it."""
    if not paths:
        raise Problem("Name at least one archive file.")
    for path in paths:
        if path.suffix == ".zst_blocks":
            raise Problem(f"{path} is a .zst_blocks container. Convert it to .zst or .jsonl first.")
        if path.is_dir():
            raise Problem(f"{path} is a folder. Name the files in it, as in {path / '*'}")
        if not path.exists():
            raise Problem(f"{path} does not exist.")


def read(path: Path, options: Options, report: Report, meter: Meter) -> Iterator[Record]:
    """A file that cannot be read to its end gives the records before the damage, and an error in the report."""
    number = bad = 0
    records_before = report.records
    try:
        with path.open("rb") as packed, xopen(packed, "rb", threads=0) as unpacked:
            # A pipe has no size and no position.
            size = path.stat().st_size if packed.seekable() else None
            meter.begin(f"Reading {path.name}", size)
            for number, line in enumerate(_lines(unpacked), start=1):
                if number == 1 and _ARRAY_OF_RECORDS.match(line):
                    report.errors.append(f"{path} is a JSON array. `jq -c '.[]'` gives it one object a line.")
                    return
                if size and not number % LINES_BETWEEN_PROGRESS:
                    meter.reach(packed.tell())
                if line.isspace() and len(line) <= MAX_LINE_BYTES:
                    continue
                try:
                    record = _record(line, options)
                except BadRecord as error:
                    bad += 1
                    if bad <= MOST_NAMED:
                        report.bad_lines.append(f"{path}, line {number}: {error}")
                    continue
                report.records += 1
                if record is None:
                    report.counts[Outcome.UNWANTED] += 1
                else:
                    yield record
    except EOFError:
        report.errors.append(f"{path} is truncated: it breaks off near line {max(number, 1)}.")
    except _DAMAGE as error:
        report.errors.append(f"{path} cannot be read past line {number}: {error}")
    else:
        if bad and report.records == records_before:
            report.errors.append(f"{path} is not a Reddit archive: no line of it is a post or a comment.")
    report.counts[Outcome.BAD_LINE] += bad


def _lines(file: IO[bytes]) -> Iterator[bytes]:
    """Of a line that is too long, only the start is held."""
    while line := file.readline(MAX_LINE_BYTES + 1):
        yield line
        while len(line) > MAX_LINE_BYTES and not line.endswith(b"\n"):
            line = file.readline(MAX_LINE_BYTES + 1)


def _record(line: bytes, options: Options) -> Record | None:
    if len(line) > MAX_LINE_BYTES:
        raise BadRecord(f"longer than {MAX_LINE_BYTES >> 20} MB")
    try:
        raw = records.load(line)
    except BadRecord:
        if b"}\r{" in line:
            raise BadRecord("its records are separated by CR alone; lines must end in LF or CRLF") from None
        # This is the only sign that a file without compression was cut short.
        if line.startswith(b"{") and not line.endswith(b"\n"):
            raise EOFError from None
        raise
    record = records.parse(raw, options.escaped)
    if record and not (record.comment or record.subreddit or options.into):
        raise BadRecord("the post names no subreddit; --into gives it a community")
    return record
