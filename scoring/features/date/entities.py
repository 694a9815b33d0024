"""A prompt as words, with its entities replaced by their kinds."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

_MONTH = "(?:january|february|march|april|june|july|august|september|october|november|december)"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DAY_NAME = "(?:today|tomorrow|tonight|(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
_NUMBER = (
    r"(?:\d+(?:[.,]\d+)*(?:st|nd|rd|th)?|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)\b"
)
# Tried in this order.
_ENTITIES = {
    "link": r"(?:https?://|www\.)\S*[\w/]|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+",
    "date": rf"(?:{_MONTH}|may) {_DAY}\b(?:,? \d{{4}})?|{_DAY} (?:of )?(?:{_MONTH}|may)\b"
    rf"|\d{{1,4}}[/-]\d\d?[/-]\d{{1,4}}\b|(?:{_MONTH}|{_DAY_NAME})\b",
    "time": r"\d\d?(?:[:. ]\d\d)? ?(?:[ap]\.? ?m|o['’]?clock)\b|\d\d?:\d\d\b",
    "price": rf"[$£€] ?{_NUMBER}|{_NUMBER} ?(?:dollars?|pounds?|euros?|cents?|gbp|usd|eur)\b",
    "phone": r"\+?\d(?:[ ()-]{0,2}\d){6,14}\b",
    "number": rf"{_NUMBER}(?:[ -]{_NUMBER})*",
    "code": r"[a-z]{0,4}\d[a-z\d]*\b",
}
KINDS = frozenset(f"<{kind}>" for kind in _ENTITIES)
_ENTITY = "|".join(f"(?P<{kind}>{shape})" for kind, shape in _ENTITIES.items())
# A shortcut, for speed: most words cannot begin an entity.
_PLAIN = rf"(?!{_MONTH}|may|{_DAY_NAME}|{_NUMBER})[a-z]++(?=[ ,?!])"
_TOKEN = re.compile(rf"(?=[^ ,?!])(?:{_PLAIN}|{_ENTITY}|<\w+>|\w+(?:['’]\w+)*)", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.?!][\"'”’)]*\s|[\n。？！]")
_ABBREVIATIONS = frozenset({"st", "mr", "mrs", "ms", "dr", "ave", "rd"})
_SLOT = re.compile(r"([\w.-]{1,60})=([^,()=]+)")
_NO_APOSTROPHES = str.maketrans("", "", "'’")
_I = frozenset({"i", "im", "ill", "ive", "id", "ok"})


class Token(NamedTuple):
    word: str  # In lower case without apostrophes, or a kind such as `<time>`.
    start: int
    end: int
    opens_sentence: bool


def tokens_of(text: str) -> list[Token]:
    tokens: list[Token] = []
    end, word = 0, ""
    for found in _TOKEN.finditer(text):
        gap = text[end : found.start()]
        opens = not tokens or (gap != " " and bool(_SENTENCE_END.search(gap)))
        if opens and tokens and gap.startswith("."):
            is_initial = len(word) == 1 and text[end - 1].isupper()
            opens = not (is_initial or word in _ABBREVIATIONS)
        kind, end = found.lastgroup, found.end()
        word = f"<{kind}>" if kind else found[0].lower().translate(_NO_APOSTROPHES)
        tokens.append(Token(word, found.start(), end, opens))
    return tokens


def slot_values(acts: Iterable[str]) -> list[tuple[str, str]]:
    """Each slot and its value, in lower case, in acts written like `inform(food=thai)`."""
    pairs = (pair for act in acts for pair in _SLOT.findall(act.lower()))
    return [(slot, value.strip(" \"'")) for slot, value in pairs]


def prompt_pattern(text: str, acts: Iterable[str] = ()) -> str:
    """What prompts from one template have in common, whatever their punctuation.

    Values of the turn's logged `acts` become their slots, and other capitalised words names.

    >>> prompt_pattern("The 61B leaves Oak Street at 10:26 p.m.!")
    'the <code> leaves <name> at <time>'
    >>> prompt_pattern("pizza hut serves italian food", ["offer(name=pizza hut,food=italian)"])
    '<name> serves <food> food'
    """
    return _pattern(text, tuple(acts))


@lru_cache(maxsize=16_384)
def _pattern(text: str, acts: tuple[str, ...]) -> str:
    for slot, value in sorted(slot_values(acts), key=lambda pair: -len(pair[1])):
        if value and value in text.lower():
            # A slot named "price" may hold "cheap", which the entity <price> would not match.
            kind = re.sub(r"\W", "_", slot) + ("_value" if slot in _ENTITIES else "")
            text = re.sub(rf"(?i)(?<![\w<]){re.escape(value)}(?![\w>])", f"<{kind}>", text)
    words: list[str] = []
    has_case = not (text.isupper() or text.istitle())
    for word, start, _, opens_sentence in tokens_of(text):
        is_capitalised = has_case and text[start].isupper() and word[0] != "<" and word not in _I
        name = "<name>" if is_capitalised and not opens_sentence else word
        if name[0] != "<" or name in KINDS or words[-1:] != [name]:
            words.append(name)
    return " ".join(words)
