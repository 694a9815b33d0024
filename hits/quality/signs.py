"""Signs of careless or automated work. Each is a reason to look, and none is proof."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from statistics import fmean, pstdev
from typing import Any

from annotation.formats.dialog import TurnData
from annotation.presenting import shown_turns
from annotation.questionnaires import Questionnaire

# About four times the speed of ordinary reading.
MAX_WORDS_PER_SECOND = 15
MIN_SECONDS_PER_QUESTION = 0.5
MAX_TYPED_PER_SECOND = 15
# Of a turn shown in its whole dialog, only this many around it need reading.
CONTEXT_TURNS = 2
LONGEST_RUN = 25
MIN_FOR_RHYTHM = 12

AUTOMATION = {
    "driven": "The browser said that a program was driving it",
    "script": "Sent by a script, not a browser",
    "untouched": "Answered without a key press, click or touch",
}
_REPORTED = {"driven", "untouched", "pasted"}
_SCRIPT = re.compile(
    r"headless|python|curl/|wget/|httpclient|go-http|node-fetch|axios|okhttp", re.I
)


def signs_in(reported: str, user_agent: str) -> list[str]:
    """What rating.js reported, and what the request itself shows."""
    signs = _REPORTED.intersection(reported[:100].split())
    return sorted(signs | ({"script"} if _SCRIPT.search(user_agent) else set()))


def words_to_read(unit: str, turns: Sequence[TurnData], turn: int | None) -> int:
    numbers = shown_turns(unit, turns, turn)
    if unit == "turn" and turn is not None:
        numbers = numbers[max(0, turn - CONTEXT_TURNS) : turn + 1]
    return sum(len(turns[n].get("transcript", turns[n]["text"]).split()) for n in numbers)


def least_seconds(questionnaire: Questionnaire, n_words: int) -> float:
    n_required = sum(question.required for question in questionnaire.questions)
    return n_words / MAX_WORDS_PER_SECOND + n_required * MIN_SECONDS_PER_QUESTION


def is_pasted(questionnaire: Questionnaire, reply: Mapping[str, Any]) -> bool:
    """Seen by the page's script, or more text than anyone types in that time."""
    texts = [reply["values"].get(q.name, "") for q in questionnaire.questions if q.kind == "text"]
    n_typed = sum(map(len, texts))
    is_too_long = n_typed > max(40, MAX_TYPED_PER_SECOND * reply["seconds"])
    return is_too_long or "pasted" in reply.get("signs", ())


def same_in_a_row(answers: Sequence[Mapping[str, Any]]) -> int:
    """How many answers at the start are the same."""
    return len(list(takewhile(lambda values: values == answers[0], answers)))


def suspect_run(questionnaire: Questionnaire) -> int:
    """With few questions, honest answers repeat far more often."""
    return 10 if len(questionnaire.questions) >= 3 else LONGEST_RUN


def is_clockwork(seconds: Sequence[float]) -> bool:
    """People's times vary by far more than 5%, if only because dialogs differ in length."""
    return len(seconds) >= MIN_FOR_RHYTHM and pstdev(seconds) < 0.05 * fmean(seconds)
