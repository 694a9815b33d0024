"""DSTC2 and DSTC3: a folder per call, with the system's log.json and people's label.json.

Henderson, Thomson and Williams (2014), "The second dialog state tracking challenge", SIGDIAL.
"""

import math
from collections.abc import Iterator

from annotation.formats.files import File
from annotation.formats.reader import Found, Reader
from annotation.formats.records import json_document
from annotation.formats.shapes import Json, expecting, present
from annotation.formats.sources import Source

_AGREEMENT = {
    "strongly disagree": 1,
    "disagree": 2,
    "slightly disagree": 3,
    "lightly disagree": 3,
    "slightly agree": 4,
    "lightly agree": 4,
    "agree": 5,
    "strongly agree": 6,
}


def _recognises(file: File, head: str) -> bool:
    if file.base_name.lower() == "log.json" and '"session-id"' in head:  # Even if it is cut short.
        return True
    return head.lstrip().startswith("{") and '"turn-index"' in head and '"output"' in head


def _read(file: File, source: Source) -> Iterator[Found]:
    with expecting("DSTC", file.name):
        log = json_document(file)
        dialog = _logged(log)
    if label_file := source.take("label.json", beside=file):
        with expecting("DSTC", label_file.name):
            _add_labels(dialog, log, json_document(label_file))
    for turn in dialog["turns"]:
        name = turn.get("meta", {}).get("audio_file")
        if isinstance(name, str) and source.take(name, beside=file):
            turn["audio"] = name
    yield file.name, dialog


def _logged(log: Json) -> Json:
    turns = []
    for exchange in log["turns"]:
        turns.append(_system_turn(exchange["output"]))
        if exchange.get("input"):
            turns.append(_user_turn(exchange["input"], barge_in=exchange["output"].get("aborted")))
    setup = log.get("system-specific") or {}
    manager, day = setup.get("dialog-manager"), log.get("session-date")
    return present(
        id=log["session-id"],
        system=None if manager is None else f"DM{manager}",
        caller=log.get("caller-id"),
        started_at=f"{day}T{log.get('session-time') or '00:00:00'}" if day else None,
        meta={key.replace("-", "_"): value for key, value in setup.items()} or None,
        turns=turns,
    )


def _system_turn(output: Json) -> Json:
    return present(
        speaker="system",
        text=output["transcript"],
        start=output.get("start-time"),
        end=output.get("end-time"),
        acts=_acts(output.get("dialog-acts")),
    )


def _user_turn(heard: Json, *, barge_in: bool | None) -> Json:
    # `batch` was decoded again afterwards, so the system never had it.
    live = heard["live"]
    nbest = [present(text=h["asr-hyp"], score=h.get("score")) for h in live["asr-hyps"]]
    parses = [
        present(acts=_acts(h["slu-hyp"]), score=h.get("score")) for h in live.get("slu-hyps", ())
    ]
    best, parse = nbest[0] if nbest else {}, parses[0] if parses else {}
    return present(
        speaker="user",
        text=best.get("text", ""),
        start=heard.get("start-time"),
        end=heard.get("end-time"),
        confidence=math.exp(min(float(best["score"]), 0)) if "score" in best else None,
        nbest=nbest,
        acts=parse.get("acts"),
        acts_confidence=parse.get("score"),
        barge_in=barge_in,
        meta=present(acts_nbest=parses or None, audio_file=heard.get("audio-file")) or None,
    )


def _acts(acts: list[Json] | None) -> list[str] | None:
    """`inform(food=thai)`; a request, logged with the slot "slot", is `request(phone)`."""
    if acts is None:
        return None
    written = []
    for act in acts:
        slots = [str(v) if slot == "slot" else f"{slot}={v}" for slot, v in act.get("slots", ())]
        written.append(f"{act['act']}({','.join(slots)})")
    return written


def _add_labels(dialog: Json, log: Json, label: Json) -> None:
    if label.get("session-id", log["session-id"]) != log["session-id"]:
        raise ValueError(f"it labels {label['session-id']}, but log.json is {log['session-id']}")
    user_turns = [turn for turn in dialog["turns"] if turn["speaker"] == "user"]
    if len(label["turns"]) != len(user_turns):
        raise ValueError(f"it has {len(label['turns'])} turns, but log.json has {len(user_turns)}")
    for turn, added in zip(user_turns, label["turns"], strict=True):
        acts = _acts((added.get("semantics") or {}).get("json"))
        turn.update(present(transcript=added.get("transcription"), annotated_acts=acts))
    task = label.get("task-information") or {}
    feedback = task.get("feedback") or {}
    success = feedback.get("success")
    labels = present(
        satisfaction=_satisfaction(feedback.get("questionnaire") or []),
        task_success=None if success is None else int(success),
        comment=feedback.get("comments") or None,
    )
    dialog.update(present(goal=(task.get("goal") or {}).get("text"), labels=labels or None))


def _satisfaction(questionnaire: list[list[str]]) -> int | None:
    for statement, reply in questionnaire:
        if "understood me" in statement.lower() and reply:
            if reply.strip().lower() not in _AGREEMENT:
                raise ValueError(f"“{reply}” is not on the scale of “{statement}”")
            return _AGREEMENT[reply.strip().lower()]
    return None


READER = Reader("dstc", "DSTC2 and DSTC3 call logs", _recognises, _read)
