"""What a worker sees of an item: turns beside questions, and nothing else about the dialog.

This runs on every page of the worker's cycle. Turns are therefore put together here, which is
far faster than a template's loop, and a blank questionnaire is rendered only once.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from hashlib import blake2b
from html import escape
from itertools import groupby
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language, gettext

from annotation.audio import playable
from annotation.formats.dialog import TurnData
from annotation.masking import masked
from annotation.questionnaires import Question, Questionnaire
from annotation.questionnaires.answers import replies_in
from annotation.questionnaires.spec import MAX_TEXT_LENGTH
from annotation.snippets import snippet_at
from dialjury.errors import InputError

if TYPE_CHECKING:
    from annotation.models import Item

MAX_OPTIONS_IN_A_ROW = 7
MAX_CHARACTERS_IN_A_ROW = 120
COMMENT_FIELD = "_comment"
MAX_COMMENT_LENGTH = 2000


def worker_view(
    item: "Item",
    *,
    form: Mapping[str, Any] | None = None,
    errors: Mapping[str, str] | None = None,
    submit_label: str = "",
    can_submit: bool = True,
    show_instructions: bool = False,
    mask: bool = True,
    audio_url: Callable[[int | None], str] | None = None,
    comment: str | None = None,
) -> SafeString:
    """The markup for one item, to go inside a form on a page with rating.css and rating.js.

    It reads `item.study` and `item.dialog`. `form` fills in replies, as posted or as stored, and
    `errors` are those of an InvalidAnswer. With `audio_url`, which gives the address of a turn's
    recording, or for None the dialog's, there are players. With a `comment`, there is a box for it.
    """
    if item.dialog is None:
        raise InputError("This item came without its dialog, so there is nothing to show.")
    questionnaire = item.study.questionnaire
    language = get_language()
    if form or errors:
        questions = _questions(questionnaire, form or {}, errors or {})
    else:
        questions = _blank_questions(questionnaire, language)
    frame = _frame(
        questionnaire, language, str(submit_label), can_submit, show_instructions, bool(errors)
    )
    # The browser files unsent replies under this key. The item's own number could give gold away.
    identity = f"{item.study_id} {item.dialog_id} {item.turn} {settings.SECRET_KEY}"
    draft = blake2b(identity.encode(), digest_size=8).hexdigest()
    words, logged = _words(language), item.dialog.turns
    shown = masked(logged, number=words["number"], email=words["email"]) if mask else logged
    players = _players(item, audio_url, words, mask=mask) if audio_url else {}
    if item.turn in players and item.turn is not None and _is_transcription(questionnaire):
        shown = list(shown)
        shown[item.turn] = {"speaker": shown[item.turn]["speaker"], "text": "…"}
    turns = _turns(questionnaire, shown, item.turn, words, players)
    box = "" if comment is None else _comment_box(comment, words["comment"])
    return mark_safe(
        f"{frame[0]}{draft}{frame[1]}{turns}{frame[2]}{questions}{frame[3]}{box}{frame[4]}"
    )


def transcript_of(item: "Item") -> SafeString:
    """Its turns alone, masked as for a worker: the items of a list, for a member's page."""
    assert item.dialog
    turns, words = masked(item.dialog.turns), _words(get_language())
    return mark_safe(_turns(item.study.questionnaire, turns, item.turn, words, {}))


def shown_turns(unit: str, turns: Sequence[TurnData], turn: int | None) -> range:
    if turn is None or unit != "snippet":
        return range(len(turns))
    parts = [part for part in snippet_at(turns, turn) if part]
    return range(parts[0].start, parts[-1].stop)


def audible(item: "Item", *, mask: bool) -> list[int | None]:
    """The turns of an item whose recordings a worker may hear; None is the whole call.

    Speech cannot be masked, so a recording of something that is masked in the text is left out.
    """
    assert item.dialog
    turns, unit = item.dialog.turns, item.study.questionnaire.unit
    shown = masked(turns) if mask else turns
    allowed: list[int | None] = [None] if unit != "snippet" and shown == turns else []
    allowed += [n for n in shown_turns(unit, turns, item.turn) if shown[n] is turns[n]]
    stored = playable([item.dialog])
    return [turn for turn in allowed if (item.dialog.pk, turn) in stored]


def _players(
    item: "Item", audio_url: Callable[[int | None], str], words: dict[str, str], *, mask: bool
) -> dict[int | None, str]:
    tag = f'<audio controls preload="none" aria-label="{words["recording"]}"'
    return {n: f'{tag} src="{escape(audio_url(n))}"></audio>' for n in audible(item, mask=mask)}


def _is_transcription(questionnaire: Questionnaire) -> bool:
    """Then the logged words would be copied, not heard."""
    asks_for_words = any(q.kind == "text" and q.required for q in questionnaire.questions)
    return asks_for_words and not questionnaire.show_recognition


def _comment_box(comment: str, label: str) -> str:
    return (
        f'<details class="comment"{" open" * bool(comment)}><summary>{label}</summary>'
        f'<textarea name="{COMMENT_FIELD}" rows="2" dir="auto" maxlength="{MAX_COMMENT_LENGTH}" '
        f'aria-label="{label}">{escape(comment)}</textarea></details>'
    )


@lru_cache(maxsize=256)
def _frame(
    questionnaire: Questionnaire,
    language: str,
    submit_label: str,
    can_submit: bool,
    show_instructions: bool,
    has_errors: bool,
) -> list[str]:
    """`_item.html`, cut at the places where one item differs from the next."""
    cut = mark_safe("<cut>")  # Nobody's text can look like this once it is escaped.
    context = {
        "unit": questionnaire.unit,
        "instructions": instruction_blocks(questionnaire.instructions),
        "submit_label": submit_label,
        "can_submit": can_submit,
        "show_instructions": show_instructions,
        "has_errors": has_errors,
    }
    context |= {"draft": cut, "turns": cut, "questions": cut, "comment": cut}
    return render_to_string("rating/_item.html", context).split(cut)


def instruction_blocks(instructions: str) -> list[tuple[bool, list[str]]]:
    """Runs of paragraphs (False) and of list items (True)."""
    lines = [line.strip() for line in instructions.splitlines() if line.strip()]
    runs = groupby(lines, key=lambda line: line.startswith("- "))
    return [(is_list, [line.removeprefix("- ") for line in run]) for is_list, run in runs]


@lru_cache
def _words(language: str) -> dict[str, str]:
    words = {
        "system": gettext("System"),
        "user": gettext("User"),
        "judged": gettext("Judge this turn"),
        "heard": gettext("System heard"),
        "understood": gettext("System understood"),
        "nothing": gettext("(nothing)"),
        "start": gettext("Start of the dialog"),
        "end": gettext("End of the dialog"),
        "number": gettext("number"),
        "email": gettext("e-mail"),
        "recording": gettext("Recording"),
        "comment": gettext("Leave a comment (optional)"),
    }
    return {key: escape(word) for key, word in words.items()}


def _turns(
    questionnaire: Questionnaire,
    turns: Sequence[TurnData],
    turn: int | None,
    words: dict[str, str],
    players: Mapping[int | None, str],
) -> str:
    def bubble(numbers: Iterable[int], *, is_judged: bool = False) -> str:
        run = [(turns[n], players.get(n, "")) for n in numbers]
        return _bubble(questionnaire, run, words, is_judged=is_judged)

    if turn is None or questionnaire.unit != "snippet":
        whole = f'<li class="edge">{players[None]}</li>' if None in players else ""
        return whole + "".join(bubble([n], is_judged=n == turn) for n in range(len(turns)))
    s1, u2, s3, u4 = snippet_at(turns, turn)
    return (
        (bubble(s1) if s1 else f'<li class="edge">{words["start"]}</li>')
        + (bubble(u2) if u2 else "")
        + bubble(s3, is_judged=True)
        + (bubble(u4) if u4 else f'<li class="edge">{words["end"]}</li>')
    )


def _bubble(
    questionnaire: Questionnaire,
    run: list[tuple[TurnData, str]],
    words: dict[str, str],
    *,
    is_judged: bool,
) -> str:
    """One speaker's consecutive turns. Only the fields that are named here reach a worker."""
    speaker = "user" if run[0][0]["speaker"] == "user" else "system"
    shows_recognition = speaker == "user" and questionnaire.show_recognition
    is_close_up = questionnaire.unit != "dialog"

    def line(text: str, caption: str = "") -> str:
        shown = escape(text) if text.strip() else f"<i>{words['nothing']}</i>"
        if caption:
            return f'<p class="aside">{words[caption]}: <bdi>{shown}</bdi></p>'
        return f'<p dir="auto">{shown}</p>'

    body = ""
    for turn, player in run:
        said, heard = turn.get("transcript", turn["text"]), turn["text"]
        body += line(said) + player
        if not shows_recognition:
            continue
        if "transcript" in turn and (is_close_up or heard.lower().split() != said.lower().split()):
            body += line(heard, "heard")
        if is_close_up and (parse := turn.get("parse") or ", ".join(turn.get("acts", ()))):
            body += line(parse, "understood")
    if is_judged:
        name = f"{words[speaker]} <mark>{words['judged']}</mark>"
        return f'<li class="{speaker} judged"><b>{name}</b><div>{body}</div></li>'
    return f'<li class="{speaker}"><b>{words[speaker]}</b><div>{body}</div></li>'


@lru_cache(maxsize=256)
def _blank_questions(questionnaire: Questionnaire, language: str) -> str:
    return _questions(questionnaire, {}, {})


def _questions(
    questionnaire: Questionnaire, form: Mapping[str, Any], errors: Mapping[str, str]
) -> str:
    fields = [
        _field(question, [str(reply) for reply in replies_in(form, question.name)])
        | {"error": errors.get(question.name)}
        for question in questionnaire.questions
    ]
    context = {"fields": fields, "max_length": str(MAX_TEXT_LENGTH)}
    return render_to_string("rating/_questions.html", context)


def _field(question: Question, replies: list[str]) -> dict[str, Any]:
    values = list(question.option_values)
    # A scale of single digits is answered with those digits, and any other by position.
    are_digits = all(len(value) == 1 and value in "0123456789" for value in values)
    keys = values if are_digits else [str(n) if n < 10 else "" for n in range(1, len(values) + 1)]
    labels = [option.label or str(option.value) for option in question.options]
    return {
        "question": question,
        "reply": replies[0] if replies else "",
        "options": [
            {"value": value, "key": key, "label": label, "hint": option.hint}
            | {"is_chosen": value in replies}
            for option, value, key, label in zip(
                question.options, values, keys, labels, strict=True
            )
        ],
        "is_row": question.kind == "ordinal"
        and len(labels) <= MAX_OPTIONS_IN_A_ROW
        and sum(map(len, labels)) <= MAX_CHARACTERS_IN_A_ROW
        and not any(option.hint for option in question.options),
    }
