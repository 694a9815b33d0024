"""CMU GetGoing's calls: a folder each, with a log.json and a recording of the whole call."""

import re
from collections.abc import Iterator

from annotation.formats.files import File
from annotation.formats.reader import Found, Reader
from annotation.formats.records import json_document
from annotation.formats.shapes import Json, assembled, expecting, filled, has_keys, present
from annotation.formats.sources import Source

_SIDES = {"TTS": "system", "USER": "user"}
_MARKUP = re.compile(r"^!b |</?(speak|break|prosody|emphasis|say-as)\b[^<>]*>")
_RECORDING = "recording.wav"


def _read(file: File, source: Source) -> Iterator[Found]:
    with expecting("GetGoing", file.name):
        log = json_document(file)
        dialog = assembled([_entry(line) for line in log["history"]]) | present(
            id=log["uuid"],
            started_at=log.get("start_time"),
            audio=_RECORDING if source.take(_RECORDING, beside=file) else None,
            meta=filled({"end_time": log.get("end_time")}),
        )
    yield file.name, dialog


def _entry(line: str) -> Json:
    kind, _, text = line.partition(" ")
    if kind == "TTS":
        text = " ".join(_MARKUP.sub(" ", text).split())
    return {"speaker": _SIDES.get(kind, "event"), "kind": kind, "text": text}


def _recognises(file: File, head: str) -> bool:
    return '"TTS ' in head and has_keys(head, "history", "uuid")


READER = Reader("getgoing", "GetGoing calls", _recognises, _read)
