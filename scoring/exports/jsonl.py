"""Our corpus format, with answers, consensus and predictions each in a list of their own."""

from pathlib import Path

import orjson

from annotation.formats.jsonl import FORMAT_VERSION
from scoring.exports.contents import Contents


def write(contents: Contents, folder: Path) -> None:
    studies = {
        "questionnaires": {study.name: study.spec for study in contents.studies},
        "study_selections": {s.name: s.public_selection for s in contents.studies if s.selection},
    }
    once = {name: by_study for name, by_study in studies.items() if by_study}
    with (folder / "corpus.jsonl").open("wb", buffering=2**20) as file:
        for chunk in contents.chunks(turns="json"):
            for dialog in chunk.documents():
                line, once = {"format_version": FORMAT_VERSION, **dialog, **once}, {}
                file.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
