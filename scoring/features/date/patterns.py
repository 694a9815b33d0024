"""Utterance patterns: their notation, and the general English ones."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from dialjury.errors import InputError
from scoring.features.date.entities import KINDS, tokens_of
from scoring.features.date.scheme import Tag

MAX_LENGTH = 500
MAX_GAP_WORDS = 8
# Both bound the work of a match that fails.
MAX_INNER_GAPS = 5
MAX_OPTIONS = 6
LEAD_INS = "ok|okay|sure|alright|all right|great|well|so|and|but|now|then|also|please|yes|no"

_PART = re.compile(r"\([^()]*\)|\[[^][]*\]|\*|<\w+>|[^][()*<]+")
# Patterns run on words that each end in a space, or in a line break at the end of a sentence.
# What an earlier pattern took is blanked out with this.
TAKEN = "\0"
_GAP = rf"(?:[^\s{TAKEN}]+ ){{1,{MAX_GAP_WORDS}}}?"
_AT_WORD = rf"(?<![^\s{TAKEN}])"
_AT_START = rf"(?<![^\n{TAKEN}])(?:(?:{LEAD_INS}|sorry) ){{0,2}}"


@dataclass(frozen=True)
class Pattern:
    tag: Tag
    core: re.Pattern[str]  # Its group 1 is all but a `*` at either end.
    needs: tuple[frozenset[str], ...]  # A word of each set is in whatever it matches.
    n_words: int
    is_open_before: bool
    is_open_after: bool


def compile_pattern(text: str, tag: Tag) -> Pattern:
    """`*` is any words, `(a|b c)` a choice, `[a|b]` optional, and `^` an utterance's start.

    `<time>` and the other entities match their kind, and any other `<name>` is a `*`.
    """
    if len(text) > MAX_LENGTH:
        raise InputError(f"A pattern has at most {MAX_LENGTH} characters. Use * for some words.")
    parts = list(_parts(text))
    solid = [number for number, (choices, _) in enumerate(parts) if choices]
    required = [choices for choices, is_optional in parts if choices and not is_optional]
    if not required:
        raise InputError("A pattern needs at least one word that is not optional.")
    inner = parts[solid[0] : solid[-1] + 1]
    if sum(not choices for choices, _ in inner) > MAX_INNER_GAPS:
        raise InputError(f"A pattern has at most {MAX_INNER_GAPS} gaps between its words.")
    if sum(is_optional for _, is_optional in inner) > MAX_OPTIONS:
        raise InputError(f"A pattern has at most {MAX_OPTIONS} optional parts.")
    core = "".join(_expression(*part) for part in inner)
    return Pattern(
        tag,
        re.compile(f"{_AT_START if text.lstrip().startswith('^') else _AT_WORD}({core})"),
        tuple(frozenset(max(words, key=len) for words in choices) for choices in required),
        sum(min(map(len, choices)) for choices in required),
        is_open_before=solid[0] > 0,
        is_open_after=solid[-1] < len(parts) - 1,
    )


def _parts(text: str) -> Iterator[tuple[list[list[str]], bool]]:
    """Each part's choices of words, none for a gap, and whether it is optional."""
    was_gap = False
    for part in _PART.findall(text):
        if part == "*" or (part[0] == "<" and part.lower() not in KINDS):
            if not was_gap:
                yield [], False
            was_gap = True
            continue
        choices = ([token.word for token in tokens_of(choice)] for choice in part.split("|"))
        if found := [words for words in choices if words]:
            was_gap = False
            yield found, part[0] == "["


def _expression(choices: list[list[str]], is_optional: bool) -> str:
    if not choices:
        return _GAP
    longest_first = sorted({tuple(words) for words in choices}, key=lambda w: (-len(w), w))
    spelled = ("".join(rf"{re.escape(word)}\s" for word in words) for words in longest_first)
    return f"(?:{'|'.join(spelled)}){'?' if is_optional else ''}"


@cache
def english_patterns() -> tuple[Pattern, ...]:
    patterns, tag = [], Tag("", "")
    for line in files(__package__).joinpath("english.txt").read_text("utf-8").splitlines():
        if line.startswith("= "):
            tag = Tag(*line[2:].split(":"))
        elif line and not line.startswith("#"):
            patterns.append(compile_pattern(line, tag))
    return tuple(patterns)
