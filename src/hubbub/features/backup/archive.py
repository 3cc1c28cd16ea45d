"""The backup file: a ZIP archive whose last entry, the manifest, has a checksum of all the others."""

import hashlib
import os
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import msgspec

from hubbub.core.errors import Problem
from hubbub.features.backup.progress import Step

FORMAT = 1
MANIFEST = "hubbub-backup.json"
MAX_MANIFEST_BYTES = 1 << 20
PARTIAL = ".partial"
CHUNK_BYTES = 1 << 20
# What zipfile raises for bytes that make no sense, depending on where they are.
_GARBLED = (BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError, OverflowError)


class NoRoom(Problem):
    """The disk would be left too full."""


class Unusable(Problem):
    """The file cannot be restored."""


class _Versioned(msgspec.Struct):
    format: int


class Manifest(_Versioned):
    taken_at: datetime
    migrations: list[str]
    columns: dict[str, list[str]]
    sequences: dict[str, int]
    sha256: str = ""


def table_entry(table: str) -> str:
    return f"tables/{table}.tsv"


def media_entry(key: str) -> str:
    return f"media/{key}"


class Writer:
    def __init__(self, archive: ZipFile, folder: Path, reserve: int) -> None:
        self._zip = archive
        self._folder = folder
        self._reserve = reserve
        self._digest = hashlib.sha256()
        self._unchecked = CHUNK_BYTES

    @contextmanager
    def entry(self, name: str, *, compress: bool) -> Iterator[Callable[[bytes], None]]:
        self._zip.compression = ZIP_DEFLATED if compress else ZIP_STORED
        self._digest.update(name.encode() + b"\0")
        with self._zip.open(name, "w", force_zip64=True) as out:

            def write(chunk: bytes) -> None:
                self._check_room(len(chunk))
                self._digest.update(chunk)
                out.write(chunk)

            yield write

    def finish(self, manifest: Manifest) -> None:
        manifest.sha256 = self._digest.hexdigest()
        self._zip.writestr(MANIFEST, msgspec.json.encode(manifest))

    def _check_room(self, size: int) -> None:
        self._unchecked += size
        if self._unchecked >= CHUNK_BYTES:
            self._unchecked = 0
            if shutil.disk_usage(self._folder).free - size < self._reserve:
                raise NoRoom(
                    f"There is no room for a backup in {self._folder}: "
                    f"it would leave less than {self._reserve // 10**6:,} MB of the disk free."
                )


@contextmanager
def writing(file: Path, reserve: int) -> Iterator[Writer]:
    """The file appears whole, private and flushed, or not at all. `reserve` bytes of its disk stay free."""
    try:
        _check_replaceable(file)
        descriptor, partial = tempfile.mkstemp(PARTIAL, ".hubbub-", file.parent)
        try:
            with open(descriptor, "wb") as out:
                with ZipFile(out, "w", compresslevel=1) as archive:
                    yield Writer(archive, file.parent, reserve)
                out.flush()
                os.fsync(descriptor)
            os.replace(partial, file)
        finally:
            Path(partial).unlink(missing_ok=True)
        folder = os.open(file.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    except OSError as error:
        raise Problem(f"Cannot write {file}: {error.strerror or error}.") from None


def _check_replaceable(file: Path) -> None:
    if file.is_dir():
        raise Problem(f"{file} is a folder. Name a file, such as {file / 'site.zip'}.")
    if not file.exists() or (file.is_file() and not file.stat().st_size):
        return
    with suppress(Unusable), reading(file):
        return
    raise Problem(f"{file} exists and is not a backup, so it was left alone. Choose another name.")


class Reader:
    """Entries are asked for by name. No name in the archive is ever used as a path."""

    def __init__(self, archive: ZipFile, file: Path) -> None:
        self._zip = archive
        self._file = file
        if self.size(MANIFEST) is None:
            raise Unusable(f"{file} is not a Hubbub backup, or is damaged.")
        with _explained(file), archive.open(MANIFEST) as entry:
            text = entry.read(MAX_MANIFEST_BYTES)
            if msgspec.json.decode(text, type=_Versioned).format != FORMAT:
                raise Unusable(f"{file} was made by a newer Hubbub. Upgrade Hubbub, then restore it.")
            self.manifest = msgspec.json.decode(text, type=Manifest)

    def size(self, name: str) -> int | None:
        try:
            return self._zip.getinfo(name).file_size
        except KeyError:
            return None

    def chunks(self, name: str) -> Iterator[bytes]:
        if self.size(name) is None:
            raise Unusable(f"{self._file} is damaged: it lacks {name!r}.")
        with _explained(self._file), self._zip.open(name) as entry:
            while chunk := entry.read(CHUNK_BYTES):
                yield chunk

    def verify(self, step: Step) -> None:
        entries = [entry for entry in self._zip.infolist() if entry.filename != MANIFEST]
        advance = step("Checking the file", sum(entry.file_size for entry in entries))
        digest = hashlib.sha256()
        for entry in entries:
            digest.update(entry.filename.encode() + b"\0")
            for chunk in self.chunks(entry.filename):
                digest.update(chunk)
                advance(len(chunk))
        if digest.hexdigest() != self.manifest.sha256:
            raise Unusable(f"{self._file} is damaged: its checksum does not match. Use another copy.")


@contextmanager
def reading(file: Path) -> Iterator[Reader]:
    if not os.path.isfile(file) or not os.access(file, os.R_OK):
        raise Unusable(f"There is no file {file} that this user can read.")
    with _explained(file):
        archive = ZipFile(file)
    with archive:
        yield Reader(archive, file)


@contextmanager
def _explained(file: Path) -> Iterator[None]:
    try:
        yield
    except (*_GARBLED, msgspec.DecodeError) as error:
        raise Unusable(f"{file} is damaged, cut short, or not a Hubbub backup ({error}).") from None
