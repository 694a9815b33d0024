"""ConvAI2's chats with volunteers, with the user's own thumbs and closing score."""

from annotation.formats.dialog import speaker_named
from annotation.formats.shapes import Json, filled, has_keys, present, record_reader

_USUAL_SIDES = {"participant1": "user", "participant2": "system"}
_READ = {"dialog", "dialog_id", "start_time", "eval_score", "profile_match"}


def _dialog(record: Json) -> Json:
    sides, names = dict(_USUAL_SIDES), {}
    for sender in _USUAL_SIDES:
        if who := record.get(f"{sender}_id"):
            sides[sender] = speaker_named(who.get("class") or "") or sides[sender]
            names[sides[sender]] = who.get("user_id")
    rest = {
        k: v for k, v in record.items() if k not in _READ and k.removesuffix("_id") not in sides
    }
    return present(
        id=record.get("dialog_id"),
        system=names.get("system"),
        caller=names.get("user"),
        started_at=record.get("start_time"),
        meta=filled(rest),
        labels=filled(
            {"satisfaction": record.get("eval_score"), "profile_match": record.get("profile_match")}
        ),
        turns=[_turn(turn, sides) for turn in record["dialog"]],
    )


def _turn(turn: Json, sides: dict[str, str]) -> Json:
    sender = turn["sender"]
    return present(
        speaker=speaker_named(turn.get("sender_class") or "") or sides.get(sender, sender),
        text=turn["text"] or "",
        feedback=turn.get("evaluation_score"),
    )


READER = record_reader(
    "convai2",
    "ConvAI2 chats",
    lambda head: has_keys(head, "dialog", "sender") and '"participant' in head,
    _dialog,
)
