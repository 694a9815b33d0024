"""What the readers of other people's JSON share."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from annotation.formats.files import File
from annotation.formats.reader import Found, Reader
from annotation.formats.records import json_records
from annotation.formats.sources import Source
from dialjury.errors import InputError

Json = dict[str, Any]

_JSON_START = re.compile(r"\s*(\[\s*)?(?=\{)")
_DECODER = json.JSONDecoder(strict=False)


def present(**fields: Any) -> Json:
    """Without what was not logged."""
    return {name: value for name, value in fields.items() if value is not None}


def filled(fields: Json) -> Json | None:
    """Without blanks, and None if nothing is left: for `meta` and `labels`."""
    return {
        name: value for name, value in fields.items() if value not in (None, "", [], {})
    } or None


def act(intent: str, slot: str | None, value: object) -> str:
    """`inform(food=thai)`, `request(phone)` or `bye()`."""
    return f"{intent.lower()}({'='.join(str(part) for part in (slot, value) if part)})"


def assembled(entries: Iterable[Json]) -> Json:
    """A dialog's `turns` and `events`. An entry whose speaker is "event" has a `kind`."""
    turns: list[Json] = []
    events = []
    for entry in entries:
        kind = entry.pop("kind", "")
        if entry["speaker"] == "event":
            events.append({"kind": kind, "before_turn": len(turns), "text": entry["text"]})
        else:
            turns.append(entry)
    return present(turns=turns, events=events or None)


def has_keys(head: str, own: str, *others: str) -> bool:
    """Whether this starts JSON whose first record has the key `own`, and `others` at any depth."""
    start = _JSON_START.match(head)
    if not start or not all(f'"{key}"' in head for key in (own, *others)):
        return False
    try:
        return own in _DECODER.raw_decode(head, start.end())[0]
    except (ValueError, RecursionError):  # Damaged or very long, which its reader will find out.
        return True


@contextmanager
def expecting(title: str, place: str) -> Iterator[None]:
    """Turn a record of another shape into a message."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{place}: the field {error} is missing.") from None
    except (TypeError, AttributeError, IndexError) as error:
        cause = f"a field holds the wrong kind of value ({error})"
        raise InputError(f"{place} is not valid {title}: {cause}.") from None
    except (ValueError, OverflowError) as error:
        raise InputError(f"{place} is not valid {title}: {error}.") from None


def record_reader(
    name: str, title: str, recognises: Callable[[str], bool], convert: Callable[[Json], Json]
) -> Reader:
    """For a format with a JSON record per dialog."""

    def read(file: File, source: Source) -> Iterator[Found]:
        for position, (line, record) in enumerate(json_records(file), 1):
            place = file.place(line) + (f", dialog {position}" if position > line else "")
            with expecting(title, place):
                dialog = convert(record)
            yield place, dialog

    return Reader(name, title, lambda file, head: recognises(head), read, is_json=True)
