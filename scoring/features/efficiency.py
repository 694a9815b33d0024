"""The efficiency measures of Hastie, Prasad and Walker (2002), Figure 8."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any

from annotation.formats.dialog import TurnData
from scoring.features import cues
from scoring.features.date.tagger import tagger_for
from scoring.features.examples import Example, Feature
from scoring.features.recognition import edit_distance, spoken

EFFICIENCY_FEATURES = (
    Feature("time_on_task", "Seconds on task", "efficiency"),
    Feature("turns_on_task", "Turns on task", "efficiency"),
    Feature("overlaps", "Overlaps", "efficiency"),
    Feature("user_turn_seconds", "Seconds per user turn", "efficiency"),
    Feature("user_turn_words", "Words per user turn", "efficiency"),
    Feature("system_turn_seconds", "Seconds per system turn", "efficiency"),
    Feature("system_turn_words", "Words per system turn", "efficiency"),
    Feature("dead_alive", "The system stayed alive", "efficiency"),
    Feature("session_number", "Session number", "efficiency"),
    Feature("word_error_rate", "Word error rate", "transcribed"),
    Feature("sentence_error_rate", "Sentence error rate", "transcribed"),
)
PHONE_TYPE = Feature("phone_type", "Phone type", "efficiency")
_ALIVE = {"alive": 1, "true": 1, "1": 1, "dead": 0, "false": 0, "0": 0}


def efficiency_features(example: Example) -> dict[str, float]:
    """The measures that this dialog's log supports; the others are absent, never 0."""
    turns = example.dialog["turns"]
    on_task = turns[_task_start(turns) :]
    found: dict[str, float] = {"turns_on_task": len(on_task)}
    if times := [
        t for turn in on_task for t in (turn.get("start"), turn.get("end")) if t is not None
    ]:
        found["time_on_task"] = max(times) - min(times)
    if overlaps := [
        turn.get("barge_in", False) or ("start" in turn and turn["start"] < before.get("end", 0))
        for before, turn in pairwise(turns)
        if "barge_in" in turn or ("start" in turn and "end" in before)
    ]:
        found["overlaps"] = sum(overlaps)
    for speaker in ("user", "system"):
        if own := [turn for turn in turns if turn["speaker"] == speaker]:
            found[f"{speaker}_turn_words"] = fmean([len(cues.words(turn["text"])) for turn in own])
        if seconds := [t["end"] - t["start"] for t in own if "start" in t and "end" in t]:
            found[f"{speaker}_turn_seconds"] = fmean(seconds)
    return found | _from_meta(example.dialog.get("meta", {})) | _error_rates(turns)


def phone_type(example: Example) -> str | None:
    """`phone` is a type only if it is no number, which would name the caller."""
    meta = example.dialog.get("meta", {})
    kind = str(meta.get("phone_type") or meta.get("phone") or "").strip().lower()
    return kind if kind and not any(map(str.isdigit, kind)) else None


def _task_start(turns: Sequence[TurnData]) -> int:
    """Opening turns that only greet and instruct are not on task."""
    for number, turn in enumerate(turns):
        if turn["speaker"] == "user":
            return number
        tags = [utterance.tag for utterance in tagger_for().tag(turn["text"])]
        if not all(tag and tag.domain == "about_situation_frame" for tag in tags):
            return number
    return len(turns)


def _from_meta(meta: Mapping[str, Any]) -> dict[str, float]:
    found: dict[str, float] = {}
    if (state := str(meta.get("dead_alive")).strip().lower()) in _ALIVE:
        found["dead_alive"] = _ALIVE[state]
    if (number := str(meta.get("session_number")).strip()).isdecimal() and len(number) < 10:
        found["session_number"] = int(number)
    return found


def _error_rates(turns: Sequence[TurnData]) -> dict[str, float]:
    pairs = [
        (spoken(turn["transcript"]), spoken(turn["text"]))
        for turn in turns
        if turn["speaker"] == "user" and "transcript" in turn
    ]
    if not (n_words := sum(len(said) for said, _ in pairs)):
        return {}
    return {
        "word_error_rate": sum(edit_distance(*pair) for pair in pairs) / n_words,
        "sentence_error_rate": fmean([said != heard for said, heard in pairs]),
    }
