"""Schema-Guided Dialogue, and MultiWOZ 2.2, which has its shape.

Rastogi et al. (2020), "Towards scalable multi-domain conversational agents", AAAI.
"""

from annotation.formats.dialog import speaker_named
from annotation.formats.shapes import Json, act, filled, has_keys, present, record_reader


def _dialog(record: Json) -> Json:
    rest = {key: value for key, value in record.items() if key not in ("dialogue_id", "turns")}
    turns = [_turn(turn) for turn in record["turns"]]
    return present(id=record["dialogue_id"], meta=filled(rest), turns=turns)


def _turn(turn: Json) -> Json:
    frames = turn.get("frames") or []
    acts = [
        act(action["act"], action.get("slot"), "|".join(action.get("values") or ()))
        for frame in frames
        for action in frame.get("actions") or ()
    ]
    return present(
        speaker=speaker_named(turn["speaker"]) or turn["speaker"],
        text=turn["utterance"] or "",
        annotated_acts=acts or None,
        meta=filled({"frames": frames}),
    )


READER = record_reader(
    "sgd",
    "Schema-Guided Dialogue",
    lambda head: has_keys(head, "dialogue_id", "turns", "frames", "utterance"),
    _dialog,
)
