"""The values in a JSON file: one a line, one list of them, or several one after another."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

import orjson

from annotation.formats.files import File
from annotation.formats.storable import storable
from dialjury.errors import InputError


def _integer(digits: str) -> int | str:
    """One beyond 64 bits is an id, and keeps its digits as text."""
    return number if len(digits) < 21 and -(2**63) <= (number := int(digits)) < 2**64 else digits


# Python and pandas write NaN for a missing value; and a cell may hold a raw tab.
_DECODER = json.JSONDecoder(parse_int=_integer, parse_constant=lambda _: None, strict=False)
_GAP = re.compile(r"[\s,]*")
# A list of objects or an object whose first line ends before it does.
_DOCUMENT = re.compile(r"\s*(\[|\{[^\n]*[^\s}][ \t]*[\r\n]\s*[\"{]|\{\s*[\r\n])")
_RECORD_LINE = re.compile(r"[^\r\n]*[\r\n]+\{")


def json_records(file: File) -> Iterator[tuple[int, Any]]:
    """Each record with the number of the line that it starts on."""
    head = file.head().lstrip()
    if head.startswith("[") or (_DOCUMENT.match(head) and not _RECORD_LINE.match(head)):
        yield from _records_in(file.text(), file)
        return
    for number, line in file.lines():
        try:
            record = orjson.loads(line)
        except orjson.JSONDecodeError:
            yield from _records_in(line.rstrip(), file, number)
        else:
            yield number, storable(record, file.place(number))


def digest_of_records(file: File) -> str:
    """Names the content, whatever its layout, escapes and order of keys."""
    digest = hashlib.sha256()
    for _, record in json_records(File(file.name, file.size, file.opener)):
        digest.update(orjson.dumps(record, option=orjson.OPT_SORT_KEYS))
    return digest.hexdigest()[:12]


def json_document(file: File) -> Any:
    """The one value that a file holds."""
    text = file.text()
    try:
        return storable(orjson.loads(text), file.name)
    except orjson.JSONDecodeError:
        value, end = _value_at(text, len(text) - len(text.lstrip()), file, 1)
    if text[end:].strip():
        line = text.count("\n", 0, end) + 1
        raise InputError(f"{file.place(line)}: there is more text after the end of the JSON.")
    return storable(value, file.name)


def _records_in(text: str, file: File, first_line: int = 1) -> Iterator[tuple[int, Any]]:
    line, counted_to = first_line, 0
    position = _past_gap(text, 0)
    in_list = False
    while position < len(text):
        if text[position] == ("]" if in_list else "["):
            in_list, position = not in_list, position + 1
        else:
            line, counted_to = line + text.count("\n", counted_to, position), position
            record, position = _value_at(text, position, file, first_line)
            file.n_read = max(file.n_read, position)
            yield line, storable(record, file.place(line))
        position = _past_gap(text, position)
    if in_list:
        raise InputError(f"{file.place(line)}: the list has no closing ]. Is the file cut short?")


def _past_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _value_at(text: str, position: int, file: File, first_line: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, position)
    except json.JSONDecodeError as error:
        cause = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
        place = file.place(first_line + error.lineno - 1)
        raise InputError(f"{place}: not valid JSON ({cause} at column {error.colno}).") from None
    except RecursionError:
        place = file.place(first_line + text.count("\n", 0, position))
        raise InputError(f"{place}: the JSON is nested too deeply.") from None
