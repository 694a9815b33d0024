"""Cue phrases in a turn's text. They are English; a question mark counts in any language."""

import re
from functools import lru_cache

# Prompts and short replies recur all through a corpus.
_remembered = lru_cache(maxsize=4096)

_WORD = re.compile(r"\w+(?:['’]\w+)*")
_QUESTION_MARK = re.compile("[?？؟]")
# Recognised speech has no punctuation, so a question shows only in its words.
_QUESTION_WORDS = re.compile(
    r"\b(?:whats?|wheres?|when|which|who|why|how)\b"
    r"|^(?:(?:can|could|may|do|does|did|is|are|will|would|should) "
    r"(?:i|you|we|it|they|there|that|this|the))\b"
)
_HELP = re.compile(r"\b(?:help|what can i (?:say|do)|what are my options|instructions)\b")
_CORRECTION = re.compile(
    r"^no(?:pe)?\b|\b(?:wrong|i said|i meant?|not what i|start over|go back|makes? no sense)\b"
)
_NOT_UNDERSTOOD = re.compile(
    r"\b(?:sorry|pardon|repeat|rephrase|say (?:that|it) again"
    r"|(?:did|do|could|can) ?n[o'’]?t (?:quite )?(?:understand|catch|hear|get))\b"
)


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


@_remembered
def is_user_question(text: str) -> bool:
    return bool(_QUESTION_MARK.search(text) or _QUESTION_WORDS.search(text.lower().lstrip()))


@_remembered
def is_system_question(text: str) -> bool:
    """Prompts are usually punctuated, and then "the place which serves…." asks nothing."""
    if _QUESTION_MARK.search(text):
        return True
    return not text.rstrip().endswith((".", "!")) and bool(
        _QUESTION_WORDS.match(text.lower().lstrip())
    )


@_remembered
def asks_for_help(text: str) -> bool:
    return bool(_HELP.search(text.lower()))


@_remembered
def corrects(text: str) -> bool:
    return bool(_CORRECTION.search(text.lower().lstrip()))


@_remembered
def signals_non_understanding(text: str) -> bool:
    return bool(_NOT_UNDERSTOOD.search(text.lower()))
