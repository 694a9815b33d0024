"""Our corpus format, with answers, consensus and predictions each in a list of their own."""

from pathlib import Path

import orjson

from annotation.formats.jsonl import FORMAT_VERSION
from scoring.exports.contents import Contents

_OPTIONS = orjson.OPT_APPEND_NEWLINE | orjson.OPT_NAIVE_UTC | orjson.OPT_UTC_Z


def write(contents: Contents, folder: Path) -> None:
    questionnaires = {study.name: study.spec for study in contents.studies}
    with (folder / "corpus.jsonl").open("wb", buffering=2**20) as file:
        for chunk in contents.chunks(turns_as_json=True):
            for name in ("answers", "consensus", "predictions"):
                for pk, turn, entry in getattr(chunk, name):
                    dialog = chunk.dialogs[pk]
                    holder = dialog if turn is None else dialog["turns"][turn]
                    holder.setdefault(name, []).append(entry)
            for dialog in chunk.dialogs.values():
                if questionnaires:
                    dialog["questionnaires"], questionnaires = questionnaires, {}
                line = {"format_version": FORMAT_VERSION, **dialog}
                file.write(orjson.dumps(line, option=_OPTIONS))
