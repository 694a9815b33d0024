"""Holding what an import has read on disk, until it can be written."""

from collections.abc import Iterator
from typing import IO, Any

import orjson


class Spool:
    """JSON values by number, in a temporary file, so that memory does not grow with an import."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets: dict[int, int] = {}

    def __len__(self) -> int:
        return len(self._offsets)

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        return ((number, self.get(number)) for number in self._offsets)

    def get(self, number: int) -> Any:
        if number not in self._offsets:
            return None
        self._file.seek(self._offsets[number])
        return orjson.loads(self._file.readline())

    def put(self, number: int, text: str) -> None:
        self._offsets[number] = self._file.seek(0, 2)
        self._file.write(text.encode() + b"\n")
