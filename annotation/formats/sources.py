"""What a person hands us: files, folders, zips and tarballs, laid out as one list of files."""

import bz2
import gzip
import lzma
import os
import posixpath
import re
import tarfile
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

from annotation.formats.files import DAMAGE, MB, File
from annotation.formats.mapping import Mapping
from dialjury.errors import InputError

MAX_BYTES = 8192 * MB  # Of all files together, unpacked.
MAX_FILES = 500_000
MAX_ARCHIVE_DEPTH = 3
# Logs shrink some 5 to 50 times. Only a file made to fill a disk shrinks 500 times.
MAX_EXPANSION = 500
_ALWAYS_ALLOWED_BYTES = 256 * MB

_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz")
_LITTER = re.compile(r"(^|/)(__MACOSX/|\.git/|\._[^/]*$|\.DS_Store$|Thumbs\.db$)")
_ESCAPING = re.compile(r"^/|^[A-Za-z]:|(^|/)\.\.(/|$)")


class Source:
    """The files of one import, by name. Readers `take` the ones that belong to a dialog."""

    def __init__(self, files: Iterable[File], mapping: Mapping | None = None) -> None:
        self.mapping = mapping or Mapping()
        self.files = sorted(files, key=lambda file: _natural_order(file.name))
        self.taken: set[File] = set()
        self._by_name = {file.name.casefold(): file for file in self.files}

    def take(self, name: str, *, beside: File) -> File | None:
        """The file at this path from another file's folder, in any letter case."""
        found = self._by_name.get((beside.name.removesuffix(beside.base_name) + name).casefold())
        if found:
            self.taken.add(found)
        return found

    def find(self, path: str, *, beside: File) -> File | None:
        """The file that another one means by a path, which may date from before it was moved.

        That is the one at this path from its folder, or else the only one whose path ends alike.
        """
        folder = beside.name.removesuffix(beside.base_name).casefold()
        path = path.replace("\\", "/").casefold()
        if found := self._by_name.get(posixpath.normpath(folder + path)):
            return found
        if len(self._namesakes[beside.base_name.casefold()]) > 1:
            return None  # A folder per call: what is missing from one is not in another.
        path = "/" + posixpath.normpath(path).lstrip("./")
        alike = [
            file
            for name, file in self._namesakes.get(posixpath.basename(path), ())
            if f"/{name}".endswith(path) or path.endswith("/" + name.removeprefix(folder))
        ]
        return alike[0] if len(alike) == 1 else None

    @cached_property
    def _namesakes(self) -> dict[str, list[tuple[str, File]]]:
        by_base_name: dict[str, list[tuple[str, File]]] = {}
        for name, file in self._by_name.items():
            by_base_name.setdefault(posixpath.basename(name), []).append((name, file))
        return by_base_name

    @property
    def ignored(self) -> list[str]:
        return [file.name for file in self.files if file not in self.taken]


@contextmanager
def open_source(given: Sequence[Path | File], mapping: Mapping | None = None) -> Iterator[Source]:
    """Look into every folder and archive. What had to be unpacked is gone afterwards."""
    # Names keep as much of their paths as tells them apart: a/log.json and b/log.json.
    parents = [_absolute(entry).parent for entry in given if isinstance(entry, Path)]
    root = Path(os.path.commonpath(parents) if parents else "")
    named = [entry for entry in given if isinstance(entry, File)]
    found: list[File] = []
    for path in (_absolute(entry) for entry in given if isinstance(entry, Path)):
        if path.is_dir():
            found += (File.at(inner, _name_from(root, inner)) for inner in _paths_in(path))
        else:
            named.append(File.at(path, _name_from(root, path)))
    with ExitStack() as stack:
        unpacker = _Unpacker(stack, n_packed_bytes=sum(file.size for file in named + found))
        for position, file in enumerate(named + found):
            unpacker.count(file.name, file.size)
            unpacker.add(file, depth=0, by_content=position < len(named))
        yield Source(unpacker.files, mapping)


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))  # Not resolved: a link keeps its own name.


def _name_from(root: Path, path: Path) -> str:
    return os.fsencode(path.relative_to(root).as_posix()).decode(errors="replace")


def _paths_in(folder: Path) -> Iterator[Path]:
    for parent, _, names in os.walk(folder, onerror=_refuse_folder):
        yield from filter(Path.is_file, (Path(parent, name) for name in names))


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"The folder {error.filename} cannot be read: {error.strerror}.")


def _natural_order(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


class _Unpacker:
    def __init__(self, stack: ExitStack, *, n_packed_bytes: int) -> None:
        self.files: list[File] = []
        self._stack = stack
        self._folder: Path | None = None
        self._n_files = self._n_bytes = self._n_copies = 0
        self._max_bytes = min(MAX_BYTES, max(_ALWAYS_ALLOWED_BYTES, n_packed_bytes * MAX_EXPANSION))

    def count(self, name: str, n_bytes: int, n_files: int = 1) -> None:
        self._n_files += n_files
        self._n_bytes += n_bytes
        if self._n_files > MAX_FILES:
            raise InputError(f"{name}: an import takes at most {MAX_FILES:,} files.")
        if self._n_bytes > self._max_bytes:
            raise InputError(
                f"{name} is too large. An import takes at most {MAX_BYTES // 1024 // MB} GB "
                f"unpacked, and at most {MAX_EXPANSION} times its packed size."
            )

    def add(self, file: File, *, depth: int, by_content: bool = False) -> None:
        if _LITTER.search(file.name):
            return
        # Opening each of many thousand members just to learn that it is no archive is slow.
        start = (
            file.start(262) if by_content or file.name.lower().endswith(_ARCHIVE_SUFFIXES) else b""
        )
        decompress = next(
            (f for magic, f in _COMPRESSIONS.items() if start.startswith(magic)), None
        )
        is_zip, is_tar = start.startswith((b"PK\x03\x04", b"PK\x05\x06")), _is_tar(start)
        if not (is_zip or is_tar or decompress):
            self.files.append(file)
            return
        if depth == MAX_ARCHIVE_DEPTH:
            raise InputError(f"{file.name}: archives may lie at most {MAX_ARCHIVE_DEPTH} deep.")
        try:
            if is_zip:
                self._add_zip(file, depth + 1)
            else:
                self._add_stream(file, decompress, depth + 1)
        except DAMAGE as error:
            raise InputError(f"{file.name} is damaged or cut short: {error}.") from None

    def _add_zip(self, file: File, depth: int) -> None:
        if depth > 1:  # Seeking inside a compressed member starts over from its beginning.
            with file.open() as stream:
                file = self._copy(file.name, stream)
        archive = ZipFile(self._stack.enter_context(file.open()))
        if "[Content_Types].xml" in archive.NameToInfo:  # A workbook is a zip, too.
            self.files.append(file)
            return
        for member in archive.infolist():
            name = _name_within(file, member.filename)
            if member.flag_bits & 1:
                raise InputError(f"{file.name} needs a password. Unpack it first.")
            if not name.endswith("/"):
                self.count(file.name, member.file_size)
                self.add(File(name, member.file_size, partial(archive.open, member)), depth=depth)

    def _add_stream(self, file: File, decompress: Callable[..., Any] | None, depth: int) -> None:
        with file.open() as packed:
            stream = decompress(packed) if decompress else packed
            is_tar = _is_tar(stream.read(262))
            stream.seek(0)
            if not is_tar:
                name = re.sub(r"\.(gz|bz2|xz)$", "", file.name, flags=re.IGNORECASE)
                self.add(self._copy(name, stream, count=True), depth=depth)
                return
            with tarfile.open(fileobj=stream, mode="r|") as archive:
                for member in archive:
                    name = _name_within(file, member.name)
                    self.count(file.name, member.size)
                    if member.isfile() and (content := archive.extractfile(member)):
                        self.add(self._copy(name, content), depth=depth)
                    elif not member.isdir():  # A link is listed as ignored, and never followed.
                        self.files.append(File.of(name, b""))
            while rest := stream.read(MB):  # The checksum comes last.
                self.count(file.name, len(rest), n_files=0)

    def _copy(self, name: str, stream: IO[bytes], *, count: bool = False) -> File:
        """Unpack under a number, so that no name in an archive ever becomes a path."""
        if self._folder is None:
            self._folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
        self._n_copies += 1
        path = self._folder / str(self._n_copies)
        with path.open("wb") as copy:
            while block := stream.read(MB):
                self.count(name, len(block) if count else 0, n_files=0)
                copy.write(block)
        return File.at(path, name)


def _is_tar(start: bytes) -> bool:
    return start[257:262] == b"ustar"


def _name_within(archive: File, member: str) -> str:
    path = member.replace("\\", "/").replace("\0", "?").encode(errors="replace").decode()
    if _ESCAPING.search(path):
        raise InputError(f"{archive.name} holds the path “{path[:200]}”, which leads outside it.")
    return f"{archive.name}/{path.removeprefix('./')}"
