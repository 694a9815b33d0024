"""Our own format: JSON Lines, a dialog a line. A JSON list of such dialogs reads the same."""

import re
from collections.abc import Iterator

from annotation.formats.files import File
from annotation.formats.reader import Found, Reader
from annotation.formats.records import json_records
from annotation.formats.sources import Source
from dialjury.errors import InputError

FORMAT_VERSION = 1

_JSON_START = re.compile(r"\s*[\[{]")
TURNS_KEY = re.compile(r'"turns"\s*:\s*\[', re.IGNORECASE)
_SPEAKER = re.compile(r'"speaker"\s*:', re.IGNORECASE)


def _recognises(file: File, head: str) -> bool:
    # A damaged file of ours must get its error, not be passed over as something else.
    if file.name.lower().endswith((".jsonl", ".ndjson")):
        return bool(head.strip())
    return bool(_JSON_START.match(head) and TURNS_KEY.search(head) and _SPEAKER.search(head))


def _read(file: File, source: Source) -> Iterator[Found]:
    for line, record in json_records(file):
        version = record.pop("format_version", None) if isinstance(record, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise InputError(f"{file.place(line)} was written by a newer DialJury. Upgrade first.")
        yield file.place(line), record


READER = Reader("jsonl", "DialJury JSON Lines", _recognises, _read, is_json=True)
