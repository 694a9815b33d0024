"""What a reader for one file format provides."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from annotation.formats.files import File
from annotation.formats.sources import Source
from dialjury.errors import InputError

# Where a dialog starts ("calls.jsonl, line 7"), and the dialog, not yet validated.
Found = tuple[str, Any]


class NoDialogs(Exception):
    """On a closer look, a file holds none. `why` is shown if no other file does either."""

    def __init__(self, why: InputError | None) -> None:
        self.why = why


@dataclass(frozen=True)
class Reader:
    """`recognises` gets a file and the start of its text. `read` may take other files with it."""

    name: str
    title: str
    recognises: Callable[[File, str], bool]
    read: Callable[[File, Source], Iterator[Found]]
    is_json: bool = False
