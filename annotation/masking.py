"""Hide the phone numbers, card numbers and e-mail addresses that users gave.

A system's own numbers, such as a restaurant's, are part of what is judged and stay. Placeholders
are numbered, so a reader can still tell whether the system repeated what it was told.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from annotation.formats.dialog import TurnData

MIN_DIGITS = 7  # The shortest phone number, without its area code.
MIN_PIECE = 3
MAX_COMPARED = 50  # How many of the latest secrets a repetition is looked for among.

_UNITS = "zero one two three four five six seven eight nine".split()  # noqa: SIM905
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_DIGITS = (
    {word: str(n) for n, word in enumerate(_UNITS + _TEENS.split())}
    | {word: f"{n}0" for n, word in enumerate(_TENS, 2)}
    | {"oh": "0", "o": "0", "nought": "0", "niner": "9", "hundred": "00", "thousand": "000"}
)
_TIMES = {"double": 2, "triple": 3, "treble": 3}
_WORD = rf"(?<![^\W\d_])(?:{'|'.join([*_DIGITS, *_TIMES])})(?![^\W\d_])"
_PART = re.compile(rf"\d+|{_WORD}", re.I)
_GAP = r"(?:[\s.,/()_*\u2010-\u2015\u2026-]|\b(?:uh|um|er|erm|ah|dash|hyphen)\b){0,12}+"
_RUN = re.compile(rf"[+(]{{0,2}}(?:\d++|{_WORD})(?:{_GAP}(?:\d++|{_WORD}))*+", re.I)
_DAY = r"(?:(?:19|20)\d\d([-/.])[01]?\d\1[0-3]?\d|[0-3]?\d([-/.])[0-3]?\d\2(?:19|20)\d\d)"
_HARMLESS = re.compile(
    rf"\(?(?:{_DAY}(?:,? \d\d?)?|\d{{1,3}}(?:,\d{{3}}){{1,2}}(?:\.\d\d)?"
    r"|[012]?\d\.[0-5]\d(?:(?:, | ?- ?)[012]?\d\.[0-5]\d)+)"
)
_JOINT = r"(?:dot|period|underscore|dash|hyphen)"
_FILLER = r"(?:is|it|it's|its|s|that's|to|at|on|me|my|use|and|or|yes|no|uh|um|address|e?-?mail)"
_EMAIL = re.compile(
    r"(?<![\w.+%-])[\w.+%'-]{1,64}+ ?@ ?[\w-]{1,63}+(?:(?:\.| dot )[\w-]{1,63}+)*+"
    # Spoken: a few words or any number of spelled letters, "at", and a domain.
    rf"|(?<![\w.'-])(?:(?:\w|{_JOINT})[ ,.]+|(?!{_FILLER} )[\w.-]{{2,64}}+ ){{1,40}}?"
    rf"[(\[]?at[)\]]? (?:[\w-]{{1,63}}+ ){{0,12}}?[\w-]{{1,63}}+"
    r"(?:(?:\.| [(\[]?dot[)\]]? )[a-z]{2,24}+)++",
    re.I,
)
_MAY_HOLD_EMAIL = re.compile(r"@|\bdot\b|\bat [\w-]+\.[a-z]{2}", re.I)
_ABOUT_THE_USER = re.compile(r"\byour (?:number|(?:\w+ )?(?:\w*phone|mobile|card|e-?mail))", re.I)


class _Found(NamedTuple):
    start: int
    end: int
    kind: str
    value: str


def masked(
    turns: Sequence[TurnData], *, number: str = "number", email: str = "e-mail"
) -> Sequence[TurnData]:
    """The turns with placeholders. A turn that needs none is returned as the same object."""
    secrets = _secrets(turns)
    if not secrets and not any(_ABOUT_THE_USER.search(turn["text"]) for turn in turns):
        return turns
    names = {"number": number, "email": email}
    labels: dict[str, dict[str, int]] = {"number": {}, "email": {}}
    known = list(secrets)[-MAX_COMPARED:]

    def hide(text: str) -> str:
        pieces, done = [], 0
        for found in _find(text):
            whole = found.value if found.value in secrets else _repeated(found, known)
            if not whole and _is_whole(found) and _ABOUT_THE_USER.search(text[: found.start]):
                whole = found.value
            if whole:
                n = labels[found.kind].setdefault(whole, len(labels[found.kind]) + 1)
                pieces += [text[done : found.start], f"[{names[found.kind]} {n}]"]
                done = found.end
        return "".join(pieces) + text[done:]

    def hide_in(turn: Any) -> Any:
        changed = turn | {key: hide(turn[key]) for key in _TEXTS if key in turn}
        if "acts" in turn:
            changed["acts"] = [hide(act) for act in turn["acts"]]
        return turn if changed == turn else changed

    return [hide_in(turn) for turn in turns]


_TEXTS = ("transcript", "text", "parse")


def _secrets(turns: Sequence[Any]) -> dict[str, None]:
    """What users gave, in order: each in one turn, or dictated a few digits at a time."""
    secrets: dict[str, None] = {}
    dictated: list[str] = []
    for turn in turns:
        if turn["speaker"] != "user":
            continue
        texts = dict.fromkeys([turn[key] for key in _TEXTS if key in turn] + turn.get("acts", []))
        pieces = []
        for text in texts:
            for found in _find(text):
                if _is_whole(found):
                    secrets[found.value] = None
                elif _is_dictated(text[found.start : found.end]):
                    pieces.append(found.value)
        if not pieces:
            dictated = []
        elif pieces[0] not in dictated:  # Saying "seven one five" again adds no digits.
            dictated = [*dictated[-7:], pieces[0]]
            if sum(map(len, dictated)) >= MIN_DIGITS and not all(map(_may_be_a_time, dictated)):
                secrets |= dict.fromkeys([*dictated, *pieces, "".join(dictated)])
    return secrets


def _find(text: str) -> Iterator[_Found]:
    """Addresses, and runs of three or more digits, in the order of the text."""
    done = 0
    for match in _EMAIL.finditer(text) if _MAY_HOLD_EMAIL.search(text) else ():
        yield from _numbers(text, done, match.start())
        letters = re.sub(rf"\b(?:at|{_JOINT})\b|[\W_]", "", match[0].lower())
        yield _Found(match.start(), match.end(), "email", f"@{letters}")
        done = match.end()
    yield from _numbers(text, done, len(text))


def _numbers(text: str, start: int, end: int) -> Iterator[_Found]:
    for match in _RUN.finditer(text, start, end):
        if len(digits := _digits(match[0])) >= MIN_PIECE and not _HARMLESS.fullmatch(match[0]):
            yield _Found(match.start(), match.end(), "number", digits)


def _digits(run: str) -> str:
    digits, times, before = "", 1, ""
    for part in _PART.findall(run.casefold()):
        if part in _TIMES:
            times = _TIMES[part]
            continue
        value = "".join(str(int(c)) for c in part) if part.isdecimal() else _DIGITS[part]
        if before in _TENS and part in _UNITS[1:]:  # "Forty two" is two digits.
            digits = digits[:-1]
        digits, times, before = digits + value * times, 1, part
    return digits


def _is_whole(found: _Found) -> bool:
    return found.kind == "email" or len(found.value) >= MIN_DIGITS


def _is_dictated(run: str) -> bool:
    """Digit by digit, unlike a time such as "seven fifteen"."""
    return all(len(_DIGITS.get(part, "")) < 2 for part in _PART.findall(run.casefold()))


def _may_be_a_time(digits: str) -> bool:
    """Or a year: a user who tries 0715, 0730 and 0745 dictates nothing."""
    return len(digits) <= 4 and int(digits[:-2]) < 24 and digits[-1] in "05"


def _repeated(found: _Found, secrets: list[str]) -> str:
    """The secret that this is a part of, or its own value if it garbles one, or else ""."""
    for secret in secrets:
        if len(found.value) > MIN_PIECE and found.value in secret:
            return secret
    if _is_whole(found):
        value = found.value[:100]
        if any(SequenceMatcher(None, value, secret[:100]).ratio() >= 0.7 for secret in secrets):
            return found.value
    return ""
