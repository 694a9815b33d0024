"""One file of an import, wherever it lies, and its text."""

import errno
import hashlib
import io
import lzma
import tarfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import IO
from zipfile import BadZipFile

from dialjury.errors import InputError

MB = 1024 * 1024
MAX_LINE_LENGTH = 32 * MB
MAX_DOCUMENT_BYTES = 512 * MB  # For formats that cannot be read a line at a time.

# What the standard library raises on a damaged archive. The built-in ones come from nonsense in a
# member's header, such as an unknown method or a dictionary of gigabytes.
DAMAGE = (
    *(BadZipFile, tarfile.TarError, lzma.LZMAError, zlib.error, EOFError),
    *(RuntimeError, ValueError, OverflowError, MemoryError),
)

_BLOCK_BYTES = MB // 4
_ENCODINGS = (
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "cp1252",
    "cp1251",
)


@dataclass(eq=False)
class File:
    name: str  # As its owner knows it, with forward slashes: "logs.zip/march/1.json".
    size: int
    opener: Callable[[], IO[bytes]]
    n_read: int = 0  # Roughly, for progress bars.

    @classmethod
    def at(cls, path: Path, name: str | None = None) -> "File":
        if not path.is_file():
            raise InputError(f"There is no file “{name or path}”.")
        return cls(name or path.name, path.stat().st_size, lambda: path.open("rb"))

    @classmethod
    def of(cls, name: str, content: bytes) -> "File":
        return cls(name, len(content), partial(io.BytesIO, content))

    @property
    def base_name(self) -> str:
        return self.name.rpartition("/")[2]

    def place(self, line: int) -> str:
        return f"{self.name}, line {line}"

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self._opened() as stream:
                yield stream
        except (OSError, EOFError, BadZipFile, zlib.error, lzma.LZMAError, MemoryError) as error:
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                raise  # From copying it: the fault is not the file's.
            cause = getattr(error, "strerror", None) or str(error) or "it needs too much memory"
            raise InputError(f"{self.name} cannot be read: {cause}.") from None

    def _opened(self) -> IO[bytes]:
        try:
            return self.opener()
        except DAMAGE as error:
            raise BadZipFile(error) from None

    def start(self, n_bytes: int) -> bytes:
        with self.open() as stream:
            return stream.read(n_bytes)

    @cached_property
    def encoding(self) -> str:
        with self.open() as stream:
            # Plain ASCII says nothing about the encoding, however much of it comes first.
            blocks = iter(partial(stream.read, _BLOCK_BYTES), b"")
            sample = next((b for b in blocks if not b.isascii() or b"\0" in b), b"")
        if not sample or sample.startswith(BOM_UTF8):  # A damaged byte does not undo the mark.
            return "utf-8"
        import chardet  # Slow to load, and most files never need it.

        found = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=_BLOCK_BYTES)
        return found["encoding"] or "utf-8"

    def head(self) -> str:
        """The start of the text, to recognise a format by. Never fails on a binary file."""
        return self.start(_BLOCK_BYTES * 4).decode(self.encoding, "replace").lstrip("\ufeff")

    def check_size(self) -> None:
        """For a file whose content will be held in memory."""
        if self.size > MAX_DOCUMENT_BYTES:
            limit = MAX_DOCUMENT_BYTES // MB
            raise InputError(f"{self.name} is over {limit} MB. Split it, or use JSON Lines.")

    def content(self) -> bytes:
        self.check_size()
        return self.start(-1)

    def text(self) -> str:
        """The whole text, with every line ending in a plain line feed."""
        try:
            text = self.content().decode(self.encoding)
        except UnicodeError:
            raise self._undecodable() from None
        text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        if "\0" in text:
            raise self._with_nul(text.count("\n", 0, text.index("\0")) + 1)
        return text

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, from 1, without holding the file in memory."""
        self.n_read = 0
        try:
            with self.open() as stream, io.TextIOWrapper(stream, self.encoding) as text:
                for number, line in enumerate(iter(partial(text.readline, MAX_LINE_LENGTH), ""), 1):
                    if len(line) == MAX_LINE_LENGTH:
                        limit = MAX_LINE_LENGTH // MB
                        raise InputError(f"{self.place(number)} is longer than {limit} MB.")
                    if "\0" in line:
                        raise self._with_nul(number)
                    self.n_read += len(line)
                    yield number, line.lstrip("\ufeff")  # Joined files have a mark at each seam.
        except UnicodeError:
            raise self._undecodable() from None

    @cached_property
    def digest(self) -> str:
        """Names the content, whatever its encoding, line ends and blank lines."""
        digest = hashlib.sha256()
        for _, line in File(self.name, self.size, self.opener).lines():
            if line := line.strip():
                digest.update(line.encode() + b"\n")
        return digest.hexdigest()[:12]

    def _with_nul(self, line: int) -> InputError:
        return InputError(f"{self.place(line)}: the text holds a NUL character. Remove it.")

    def _undecodable(self) -> InputError:
        with self.open() as stream, io.TextIOWrapper(stream, self.encoding, "replace") as text:
            try:
                line = next((n for n, line in enumerate(text, 1) if "\ufffd" in line), 1)
            except UnicodeError:  # UTF-16 and UTF-32 insist on their mark, even so.
                line = 1
        return InputError(
            f"{self.place(line)}: this is not {self.encoding} text. Save the file as UTF-8."
        )
