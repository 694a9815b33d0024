"""Our corpus format, with answers, consensus and predictions each in a list of their own."""

from pathlib import Path

import orjson

from annotation.formats.jsonl import FORMAT_VERSION
from scoring.exports.contents import Contents


def write(contents: Contents, folder: Path) -> None:
    questionnaires = {study.name: study.spec for study in contents.studies}
    with (folder / "corpus.jsonl").open("wb", buffering=2**20) as file:
        for chunk in contents.chunks(turns="json"):
            for dialog in chunk.documents():
                if questionnaires:
                    dialog["questionnaires"], questionnaires = questionnaires, {}
                line = {"format_version": FORMAT_VERSION, **dialog}
                file.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
