"""What the readers of other people's JSON share."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from annotation.formats.files import File
from annotation.formats.reader import Found, Reader
from annotation.formats.records import json_records
from annotation.formats.sources import Source
from dialjury.errors import InputError

Json = dict[str, Any]

_JSON_START = re.compile(r"\s*[\[{]")


def present(**fields: Any) -> Json:
    """Without what was not logged."""
    return {name: value for name, value in fields.items() if value is not None}


def filled(fields: Json) -> Json | None:
    """Without blanks, and None if nothing is left: for `meta` and `labels`."""
    return {
        name: value for name, value in fields.items() if value not in (None, "", [], {})
    } or None


def has_keys(head: str, *keys: str) -> bool:
    """Whether this is the start of JSON in which all these keys occur. Each is a pattern."""
    return bool(_JSON_START.match(head)) and all(re.search(rf'"{k}"\s*:', head) for k in keys)


@contextmanager
def expecting(title: str, place: str) -> Iterator[None]:
    """Turn a record of another shape into a message."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{place}: the field {error} is missing.") from None
    except (TypeError, ValueError, AttributeError, OverflowError, IndexError) as error:
        raise InputError(f"{place} is not valid {title}: {error}.") from None


def record_reader(
    name: str, title: str, recognises: Callable[[str], bool], convert: Callable[[Json], Json | None]
) -> Reader:
    """For a format with a JSON record per dialog. `convert` gives None to pass one over."""

    def read(file: File, source: Source) -> Iterator[Found]:
        for position, (line, record) in enumerate(json_records(file), 1):
            place = file.place(line) + (f", dialog {position}" if position > line else "")
            with expecting(title, place):
                dialog = convert(record)
            if dialog is not None:
                yield place, dialog

    return Reader(name, title, lambda file, head: recognises(head), read)
