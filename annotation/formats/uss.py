"""USS: a turn a line (speaker, text, act, ratings, between tabs), a blank line between dialogs.

Sun et al. (2021), "Simulating user satisfaction for the evaluation of task-oriented dialogue
systems", SIGIR. A rating's position in its list does not identify the rater.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from annotation.formats.files import File
from annotation.formats.reader import Found, Reader
from annotation.formats.shapes import Json
from annotation.formats.sources import Source
from dialjury.errors import InputError

_TURN = re.compile(r'^ *"?(USER|SYSTEM)"? *\t', re.IGNORECASE | re.MULTILINE)
_RATED = re.compile(
    r'(^|\r) *"?USER"? *\t[^\t\n]*\t[^\t\n]*\t[ "]*\d( *, *\d)*[ "\t]*(\r|$)',
    re.IGNORECASE | re.MULTILINE,
)
_OVERALL = re.compile(r'\t[ "]*overall[ "]*\t', re.IGNORECASE)
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_SPEAKERS = {"USER": "user", "SYSTEM": "system"}
_LEVELS = ("Very dissatisfied", "Dissatisfied", "Normal", "Satisfied", "Very satisfied")


def _questionnaire(unit: str, question: str) -> Json:
    options = [{"value": value, "label": label} for value, label in enumerate(_LEVELS, 1)]
    text = f"How satisfied is the user with this {unit}?"
    return {
        "name": f"uss-{unit}",
        "title": f"User satisfaction per {unit}",
        "citation": "Sun et al. (2021), Simulating user satisfaction for the evaluation of "
        "task-oriented dialogue systems, SIGIR.",
        "unit": unit,
        "speaker": "user" if unit == "turn" else None,
        "questions": [
            {"name": question, "title": "Satisfaction", "text": text, "options": options}
        ],
    }


_QUESTIONNAIRES = {
    "dialogs": _questionnaire("dialog", "satisfaction"),
    "turns": _questionnaire("turn", "turn_satisfaction"),
}


def _recognises(file: File, head: str) -> bool:
    return "\t" in head and bool(_RATED.search(head))


def _read(file: File, source: Source) -> Iterator[Found]:
    for position, (line, dialog) in enumerate(_dialogs(file)):
        if position == 0:
            dialog["questionnaires"] = _QUESTIONNAIRES
        yield file.place(line), dialog


def _dialogs(file: File) -> Iterator[tuple[int, Json]]:
    head = file.head()
    is_quoted = _is_quoted(head)
    # Where dialogs end in their OVERALL line, a stray blank line must not cut one in two.
    ends_at_blank = not _OVERALL.search(head)
    turns: list[Json] = []
    start, after_blank = 0, False
    for number, line in file.lines():
        if not line.strip() or (not start and not _TURN.match(line)):  # A title may come first.
            after_blank = True
            continue
        try:
            speaker, text, act, ratings = _cells(line, is_quoted=is_quoted)
            is_overall = speaker == "user" and text.upper() == "OVERALL" and not act
            answers = _answers(ratings, "satisfaction" if is_overall else "turn_satisfaction")
        except ValueError as error:
            raise InputError(f"{file.place(number)}: {error}.") from None
        if turns and after_blank and not is_overall:
            if not ends_at_blank:
                raise InputError(
                    f"{file.place(number)} follows a blank line, but the dialog before it has no "
                    "OVERALL line. Add that line, or remove the blank one."
                )
            yield start, {"turns": turns}
            turns = []
        start, after_blank = start if turns else number, False
        if is_overall:
            yield start, {"turns": turns, "answers": answers}
            turns = []
            continue
        turn: Json = {"speaker": speaker, "text": text}
        if act:
            turn["annotated_acts"] = [act]
        if answers:
            turn["answers"] = answers
        turns.append(turn)
    if turns:
        yield start, {"turns": turns}


def _is_quoted(head: str) -> bool:
    """Whether quotes around cells are a spreadsheet's. In the published files they are text."""
    cells = [cell.strip() for cell in re.split(r"[\t\r\n]", head)[:-1] if '"' in cell]
    is_marked = any('""' in cell or re.fullmatch(r'"\d(,\d)+"|"USER"', cell) for cell in cells)
    return is_marked and all(_QUOTED.fullmatch(cell) for cell in cells)


def _cells(line: str, *, is_quoted: bool) -> tuple[str, str, str, str]:
    cells = [cell.strip() for cell in line.split("\t")] + ["", ""]
    if is_quoted:
        cells = [c[1:-1].replace('""', '"') if _QUOTED.fullmatch(c) else c for c in cells]
    if len(cells) < 4 or cells[0].upper() not in _SPEAKERS:
        raise ValueError("a line should start with USER or SYSTEM and a tab")
    if any(cells[4:]):
        raise ValueError("there are more than four cells. Is there a tab in the text?")
    return _SPEAKERS[cells[0].upper()], cells[1], cells[2], cells[3]


@lru_cache(maxsize=4096)
def _answers(ratings: str, question: str) -> list[Json]:
    replies = [reply.strip() for reply in ratings.split(",") if reply.strip()]
    if not set(replies) <= set("12345"):
        raise ValueError(f"ratings should be 1 to 5, between commas, but are “{ratings[:40]}”")
    return [{"values": {question: int(reply)}} for reply in replies]


READER = Reader("uss", "USS satisfaction ratings", _recognises, _read)
