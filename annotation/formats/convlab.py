"""ConvLab-3's unified data format. Zhu et al. (2023), "ConvLab-3", EMNLP demonstrations."""

from annotation.formats.dialog import speaker_named
from annotation.formats.shapes import Json, act, filled, has_keys, present, record_reader

_READ = {"speaker", "utterance", "utt_idx", "dialogue_acts"}


def _dialog(record: Json) -> Json:
    rest = {key: value for key, value in record.items() if key not in ("dialogue_id", "turns")}
    goal = dict(rest.pop("goal", None) or {})
    return present(
        id=record["dialogue_id"],
        goal=goal.pop("description", None) or None,
        meta=filled(rest | {"goal": filled(goal)}),
        turns=[_turn(turn) for turn in record["turns"]],
    )


def _turn(turn: Json) -> Json:
    acts = [
        act(
            one["intent"],
            ".".join(filter(None, [one.get("domain"), one.get("slot")])),
            one.get("value"),
        )
        for _, kind in sorted((turn.get("dialogue_acts") or {}).items())
        for one in kind
    ]
    return present(
        speaker=speaker_named(turn["speaker"]) or turn["speaker"],
        text=turn["utterance"] or "",
        annotated_acts=acts or None,
        meta=filled({key: value for key, value in turn.items() if key not in _READ}),
    )


READER = record_reader(
    "convlab",
    "ConvLab’s unified format",
    lambda head: has_keys(head, "dialogue_id", "turns", "utterance"),
    _dialog,
)
