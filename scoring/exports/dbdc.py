"""The Dialogue Breakdown Detection Challenge's format: a file per dialog, with every vote."""

import re
from pathlib import Path
from typing import Any

import orjson

from scoring.exports.contents import Contents

# “Cannot tell” is no vote: T is a possible breakdown, a grade between the other two.
_VOTES: dict[str, dict[Any, str]] = {
    "breakdown": {0: "O", 1: "T", 2: "X", "O": "O", "T": "T", "X": "X"},
    "miscommunication": {0: "O", 1: "X"},
}


def write(contents: Contents, folder: Path) -> None:
    taken: set[str] = set()
    for chunk in contents.chunks():
        for dialog in chunk.documents():
            name = re.sub(r"[^A-Za-z0-9_-]", "_", dialog["id"])[:150]
            if name.lower() in taken:  # Some file systems ignore letter case.
                name += f"~{len(taken)}"
            taken.add(name.lower())
            record = {
                "dialogue-id": dialog["id"],
                "group-id": dialog.get("system", ""),
                "speaker-id": dialog.get("meta", {}).get("speaker_id", dialog.get("caller", "")),
                **({"simulated": True} if dialog.get("simulated") else {}),
                "turns": [_turn(number, turn) for number, turn in enumerate(dialog["turns"])],
            }
            (folder / f"{name}.log.json").write_bytes(orjson.dumps(record))


def _turn(number: int, turn: dict[str, Any]) -> dict[str, Any]:
    meta = turn.get("meta", {})
    return {
        "turn-index": number,
        "speaker": turn["speaker"][0].upper(),
        "time": meta.get("time", ""),
        **({"annotation-id": meta["annotation_id"]} if "annotation_id" in meta else {}),
        "utterance": turn["text"],
        "annotations": [
            {
                "annotator-id": answer.get("worker", ""),
                "breakdown": vote,
                "comment": answer["meta"].get("comment", ""),
                "ungrammatical-sentence": answer["meta"].get("ungrammatical_sentence", ""),
                **({"simulated": answer["simulated"]} if "simulated" in answer else {}),
            }
            for answer in turn.get("answers", ())
            if answer["counted"] and (vote := _vote(answer["values"]))
        ],
    }


def _vote(values: dict[str, Any]) -> str | None:
    for question, votes in _VOTES.items():
        if isinstance(reply := values.get(question), int | str):
            return votes.get(reply)
    return None
