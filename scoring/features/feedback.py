"""Users' own verdicts on a system's responses: thumbs, and answers to feedback prompts.

Park et al. (2020), "Large-scale Hybrid Approach for Predicting User Satisfaction with
Conversational Agents". The phrases are English; `prompts` adds a system's own, in any language.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import cast

from annotation.formats.dialog import DialogData, TurnData
from annotation.snippets import snippet_at
from scoring.features import cues

# Each asks about the response just given, and a yes means that it was good. "Is that right?"
# and "Is that what you want?" are left out: they confirm a slot, and belong to the task.
_PROMPT = (
    r"(?:did|does|has|have) (?:i|that|this) (?:answer(?:ed)?|solved?|resolved?|address(?:ed)?)"
    r" your (?:question|problem|issue|request)",
    r"(?:was|is) (?:that|this|my) (?:answer |response |reply |information )?(?:helpful|useful)",
    r"(?:did|do) you find (?:that|this|my) (?:answer |response |information )?(?:helpful|useful)",
    r"(?:did|does) (?:that|this) help",
    r"was i (?:helpful|able to help)",
    r"was (?:that|this) what you (?:wanted|were looking for)",
    r"(?:are|were) you (?:satisfied|happy) with (?:that|this|my|the) (?:answer|response|reply)",
)
_PROMPT_END = r"(?: (?:you|to you|for you|today|at all))*(?:\s*[?.!]+|\s*$)"
_OPTIONS = r"(?:\s*\(?(?:please )?(?:say |answer |reply )?yes ?(?:or|/) ?no\)?[?.!]*)?"
_FILLER = r"(?:(?:uh+|um+|oh|well|hmm+)\W+)*"
_YES = re.compile(
    rf"^\W*{_FILLER}(?:(?:yes|yeah|yep|yup|sure|absolutely|definitely|(?:it|you) (?:did|was|does)"
    r"|very helpful|oui|ja|s[ií]|sim)\b(?!\W+(?:not|and no|or no)\b)|y\W*$)|^\s*(?:👍|はい|是)",
    re.IGNORECASE,
)
_NO = re.compile(
    rf"^\W*{_FILLER}(?:(?:no|nope|nah|not (?:really|at all|quite|helpful)|non(?!-)|nein|não"
    r"|(?:absolutely|definitely) not|(?:it|you) (?:did|was|does) ?n[o'’]?t)\b"
    r"(?! (?:idea|problem|worries)\b)|n\W*$)|^\s*(?:👎|いいえ|不(?![错錯]))",
    re.IGNORECASE,
)
MAX_WORDS_BESIDE_VERDICT = 3
_THANKS = re.compile(
    r"^\W*(?:(?:thanks?|thank you) for (?:your|the) feedback|(?:i'?m )?(?:glad|sorry) to hear that)"
    r"\W*",
    re.IGNORECASE,
)
_TERMINATION = re.compile(
    r"^\W*(?:please )?(?:stop|cancel|quit|exit|shut up|be quiet|never ?mind|forget it)\b",
    re.IGNORECASE,
)


@lru_cache(maxsize=16)
def _prompt_pattern(prompts: str) -> re.Pattern[str]:
    own = [r"\W+".join(map(re.escape, cues.words(prompt))) for prompt in prompts.split("|")]
    shipped = rf"\b(?:{'|'.join(_PROMPT)}){_PROMPT_END}"
    # \W takes the vowel signs of Indic and Thai words too, as well as any punctuation.
    phrases = [*(rf"{phrase}\W*" for phrase in own if phrase), shipped]
    return re.compile(rf"¿?(?:{'|'.join(phrases)}){_OPTIONS}\s*$", re.IGNORECASE)


def without_prompt(text: str, prompts: str = "") -> str | None:
    """The text before the feedback prompt that it ends with, or None if it ends with none."""
    tail = max(0, len(text) - 300)
    found = _prompt_pattern(prompts).search(text, tail)
    return text[: found.start()].rstrip() if found else None


def verdict_in(answer: str) -> tuple[bool | None, str]:
    """True for a yes, False for a no, None for silence or anything else; and the other words."""
    for pattern, verdict in ((_NO, False), (_YES, True)):
        if found := pattern.match(answer):
            return verdict, answer[found.end() :].lstrip(" ,.!;:-")
    return None, answer


@dataclass
class Cleaned:
    """A dialog without its feedback, and that feedback."""

    dialog: DialogData
    # By original turn, its number now. A removed turn has that of the response that it was about.
    numbers: list[int] = field(default_factory=list)
    # By the present number of a response's last turn, whether the user was satisfied with it.
    verdicts: dict[int, bool] = field(default_factory=dict)


def remove_feedback(dialog: DialogData, prompts: str = "") -> Cleaned:
    """Take out thumbs, prompts, and each exchange in which a prompt is answered yes or no.

    `prompts` are further ones, between bars. A thumb on a user's turn is about the response before.
    """
    kept: list[TurnData] = []
    cleaned = Cleaned(cast(DialogData, {**dialog, "turns": kept}))
    verdicts: dict[int, bool] = {}
    response = -1
    is_asked = is_answered = False
    is_kept = True
    for turn in dialog["turns"]:
        text = turn["text"]
        if turn["speaker"] == "user":
            verdict, text = verdict_in(text) if is_asked else (None, text)
            if verdict is not None:
                verdicts.setdefault(response, verdict)
            is_asked, is_answered = False, verdict is not None
            # "No, I meant the one in Boston" goes on with the task, and so does the reply to it.
            is_kept = keeps = not is_answered or len(cues.words(text)) > MAX_WORDS_BESIDE_VERDICT
        else:
            text = _THANKS.sub("", text) if is_answered else text
            rest = without_prompt(text, prompts)
            is_asked, text = rest is not None, text if rest is None else rest
            keeps = is_kept and (rest != "" or not kept or response < len(kept) - 1)
            response = len(kept) if keeps else response
        if keeps:
            kept.append(cast(TurnData, {k: v for k, v in turn.items() if k != "feedback"}))
            kept[-1]["text"] = text
        if "feedback" in turn and response >= max(0, len(kept) - 2):
            verdicts.setdefault(response, turn["feedback"])
        cleaned.numbers.append(len(kept) - 1)
    for number, verdict in verdicts.items():
        end = snippet_at(kept, number).s3[-1]
        cleaned.verdicts[end] = verdict and cleaned.verdicts.get(end, True)
    if kept == dialog["turns"]:
        cleaned.dialog = dialog
    return cleaned


def has_feedback(dialog: DialogData, prompts: str = "") -> bool:
    return bool(remove_feedback(dialog, prompts).verdicts)


def thumbs_by_user_turn(turns: Sequence[TurnData]) -> dict[int, bool]:
    """For a user's turn, whether every thumb on it and on the response before it is up."""
    found, thumbs = {}, []
    for number, turn in enumerate(turns):
        thumbs += [turn["feedback"]] if "feedback" in turn else []
        if turn["speaker"] == "user" and thumbs:
            found[number], thumbs = all(thumbs), []
    return found


def could_be_asked(turns: Sequence[TurnData], response: int, *, last: int) -> bool:
    """Whether a prompt could follow this response, going by the turns up to `last`.

    It could not if the request went unhandled, or if the user broke in or told the system to stop.
    """
    snippet = snippet_at(turns, response)
    text = " ".join(turns[number]["text"] for number in snippet.s3)
    if not text.strip() or cues.signals_non_understanding(text):
        return False
    around = [turns[number] for number in (*snippet.u2, *snippet.u4[:1]) if number <= last]
    broke_in = any(turns[n].get("barge_in") for n in (*snippet.s3, *snippet.u4[:1]) if n <= last)
    return not broke_in and not any(_TERMINATION.match(turn["text"]) for turn in around)


def domain_of(dialog: DialogData, response: int) -> str:
    """`domain` in the `meta` of the response, the request or the dialog, or else the system."""
    snippet = snippet_at(dialog["turns"], response)
    holders = [*(dialog["turns"][n] for n in (*snippet.s3, *snippet.u2)), dialog]
    named = (holder.get("meta", {}).get("domain") for holder in holders)
    return str(next(filter(None, named), dialog.get("system", "")))
