"""Paths, folders and archives as a list of files, each of which gives its unpacked bytes or text."""

import bz2
import codecs
import dataclasses
import gzip
import io
import lzma
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import IO, Any

from trajviz_engine.core.errors import InputError
from trajviz_engine.core.progress import report
from trajviz_engine.io import limits
from trajviz_engine.io.problems import NoTrajectories, parsing, quoted, spelled

SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".dat", ".tab", ".tum", ".kitti"),
    *(".parquet", ".pq", ".xlsx", ".xlsm", ".xls", ".gpx", ".kml", ".kmz", ".geojson", ".json"),
    *(".geojsonl", ".jsonl", ".ndjson", ".gpkg", ".shp", ".fgb", ".plt", ".ts", ".npy", ".npz", ".zip"),
)
"""What is picked from a folder or an archive. A file that is named directly may have any ending."""
PACKED_SUFFIXES = (".gz", ".xz", ".bz2")
ZIP_FAILURES = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, OSError, ValueError)

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open}
_UNPACKERS |= {b"BZh%d1AY" % level: bz2.open for level in range(1, 10)}
_ZIPPED_FORMATS = (".xlsx", ".xlsm", ".npz")
_SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")
# A table is nearly all digits: among all encodings, a detector picks an exotic one for its few letters.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


class _Unpacked(io.RawIOBase):
    """The content of a file, with the limits checked as it comes."""

    def __init__(self, stored: IO[bytes], file: "File", limit: int) -> None:
        with parsing("a compressed file", *ZIP_FAILURES):
            start = stored.read(8)
            stored.seek(0)
        unpack = next((each for magic, each in _UNPACKERS.items() if start.startswith(magic)), None)
        self._stored, self._file, self._limit, self._count = stored, file, limit, 0
        self._content = unpack(stored) if unpack else stored

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with parsing("a compressed file", *ZIP_FAILURES):
            count: int = self._content.readinto(memoryview(buffer)[: 4 * limits.MEGABYTE])  # type: ignore[union-attr]
        self._count += count
        share = self._stored.tell() / max(1, self._file.size)
        limits.require_size(self._count, self._limit, round(share * self._file.packed_size))
        self._file.advance(share)
        return count


@dataclass(frozen=True)
class File:
    """A file on disk or in a zip archive."""

    place: Path | zipfile.Path
    name: str
    """What messages call it: its path from the folder that was asked for."""
    size: int
    packed_size: int
    asked: bool = True
    """Whether it was named, rather than found in a folder."""
    span: tuple[float, float] = (0.0, 1.0)
    """Its part of the progress bar."""

    @property
    def suffix(self) -> str:
        return _content_name(self.name).suffix.lower()

    @property
    def stem(self) -> str:
        """The name without its endings, but with its folders."""
        return str(_content_name(self.name).with_suffix(""))

    def advance(self, share: float) -> None:
        report(self.span[0] + share * (self.span[1] - self.span[0]), f"Reading {self.name}")

    @contextmanager
    def open(self, limit: int = limits.FILE_BYTES) -> Iterator[IO[bytes]]:
        limits.require_size(self.size, limit)
        with parsing("an archive that can be opened", *ZIP_FAILURES[:-2]):
            stored = self.place.open("rb")
        with stored, io.BufferedReader(_Unpacked(stored, self, limit)) as content:
            yield content

    @cached_property
    def start(self) -> bytes:
        """The first bytes of the content, which tell its kind and its encoding."""
        with self.open() as content:
            return content.read(4 * limits.MEGABYTE)

    @cached_property
    def encoding(self) -> str | None:
        """None if the content is not text."""
        import chardet

        found = chardet.detect(self.start, max_bytes=len(self.start), include_encodings=_ENCODINGS)
        return found["encoding"]

    @contextmanager
    def text(self, encoding: str | None, limit: int = limits.FILE_BYTES) -> Iterator[IO[str]]:
        encoding = encoding or self.encoding
        if not encoding:
            raise NoTrajectories("It is neither text nor one of the formats that can be read.")
        with self.open(limit) as content:
            try:
                # One codec reads ASCII and UTF-8, with or without a byte-order mark.
                plain = codecs.lookup(encoding).name in ("ascii", "utf-8")
                stream = io.TextIOWrapper(content, "utf-8-sig" if plain else encoding)
            except LookupError:
                raise InputError(f"There is no encoding {quoted(encoding)}.") from None
            try:
                yield stream
            except UnicodeError:
                raise InputError(
                    f"Not all of it is {stream.encoding.removesuffix('-sig')} text. "
                    f"Set {spelled('encoding')}, for example to cp1252."
                ) from None

    @contextmanager
    def on_disk(self, limit: int = limits.FILE_BYTES) -> Iterator[Path]:
        """The content as a path, for libraries that need one."""
        limits.require_size(self.size, limit)
        if isinstance(self.place, Path):
            with self.place.open("rb") as stored:
                plain = not stored.read(8).startswith(tuple(_UNPACKERS))
            if plain:
                yield self.place.resolve()
                return
        with tempfile.TemporaryDirectory(prefix="trajviz-") as folder:
            parts = [self.beside(ending) for ending in _SHAPEFILE_PARTS] if self.suffix == ".shp" else []
            for part in filter(None, [self, *parts]):
                with part.open(limit) as content, Path(folder, "data" + part.suffix).open("wb") as copy:
                    shutil.copyfileobj(content, copy, limits.MEGABYTE)
            yield Path(folder, "data" + self.suffix)

    def beside(self, ending: str) -> "File | None":
        """The file in the same folder that has the same stem and this ending."""
        stem = _content_name(self.place.name).stem
        folder: Any = self.place.parent
        for name in stem + ending, stem + ending.upper():
            if (place := folder / name).is_file():
                return dataclasses.replace(_file(place, name), span=self.span)
        return None


def gather(paths: Sequence[Path], opened: ExitStack) -> list[File]:
    """The files that these paths stand for. Archives stay open as long as `opened` does."""
    found: list[File] = []
    paths = list({path.resolve(): path for path in paths}.values())
    alike = len({path.name for path in paths}) < len(paths)
    # By parts, since files on two drives have no common path.
    levels = zip(*(path.absolute().parts for path in paths))
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    for path in paths:
        name = Path(*path.absolute().parts[shared:]).as_posix() if alike else path.name
        prefix = name + "/" if len(paths) > 1 else ""
        try:
            if path.is_dir():
                files = [each for file in _in_folder(path, prefix) for each in _opened(file, True, opened)]
            elif path.is_file():
                files = _opened(_file(path, name), len(paths) > 1, opened)
            else:
                raise InputError("It is not a regular file." if path.exists() else "There is no such file.")
            if not files:
                raise InputError(f"It holds no file that ends in {', '.join(SUFFIXES[:-1])}.")
            found += files
            limits.require_at_most(len(found), limits.FILES, "files")
        except (InputError, OSError) as error:
            raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    total, done = max(1, sum(file.size for file in found)), 0
    for index, file in enumerate(found):
        found[index] = dataclasses.replace(file, span=(done / total, (done := done + file.size) / total))
    return found


def require_sound_archive(archive: zipfile.ZipFile, limit: int) -> None:
    """Unpacking stops at the sizes that an archive declares, so those can be checked beforehand."""
    members = archive.infolist()
    limits.require_at_most(len(members), limits.FILES, "files")
    packed = sum({each.header_offset: each.compress_size for each in members}.values())
    limits.require_size(sum(each.file_size for each in members), limit, packed)


def _in_folder(folder: Path, prefix: str) -> Iterator[File]:
    count = 0
    for parent, folders, names in os.walk(folder):
        report(None, f"Listing {folder.name}")
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        count += len(names) + 1
        limits.require_at_most(count, limits.FILES, "files")
        for path in (Path(parent, name) for name in sorted(names) if is_picked(name)):
            if path.is_file():
                yield _file(path, prefix + path.relative_to(folder).as_posix(), asked=False)


def _opened(file: File, among_others: bool, opened: ExitStack) -> list[File]:
    """The members of a zip archive, or the file itself if it is none."""
    with file.place.open("rb") as stored:
        if stored.read(4) not in (b"PK\x03\x04", b"PK\x05\x06") or file.suffix in _ZIPPED_FORMATS:
            return [file]
    with parsing("a zip archive", *ZIP_FAILURES):
        archive = opened.enter_context(zipfile.ZipFile(str(file.place)))
    require_sound_archive(archive, limits.FILE_BYTES)
    if "[Content_Types].xml" in archive.namelist():  # a workbook under another name
        return [file]
    members = sorted(filter(is_picked, set(archive.namelist())))
    if len(members) == 1:
        name = file.name if among_others else PurePosixPath(members[0]).name
        name = str(_content_name(name).with_suffix(_content_name(members[0]).suffix))
        return [_file(zipfile.Path(archive, members[0]), name, file.asked)]
    prefix = file.name + "/" if among_others else ""
    return [_file(zipfile.Path(archive, member), prefix + member, asked=False) for member in members]


def _file(place: Path | zipfile.Path, name: str, asked: bool = True) -> File:
    name = name.encode(errors="replace").decode()  # names on disk need not be Unicode
    if isinstance(place, Path):
        return File(place, name, place.stat().st_size, place.stat().st_size, asked)
    member = place.root.getinfo(place.at)
    return File(place, name, member.file_size, member.compress_size, asked)


def is_picked(name: str) -> bool:
    """Whether a file of this name is read when its folder or archive is."""
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in PurePosixPath(name).parts)
    return not hidden and not name.endswith("/") and _content_name(name).suffix.lower() in SUFFIXES


def _content_name(name: str) -> PurePosixPath:
    path = PurePosixPath(name)
    return path.with_suffix("") if path.suffix.lower() in PACKED_SUFFIXES else path
