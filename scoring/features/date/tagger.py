"""Tagging a system's turn by patterns, longest first, and then by context rules."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from scoring.features.date.entities import Token, tokens_of
from scoring.features.date.patterns import (
    LEAD_INS,
    TAKEN,
    Pattern,
    compile_pattern,
    english_patterns,
)
from scoring.features.date.scheme import Tag, with_subtask

# A requester's pattern: its text, domain, speech act and subtask.
OwnPattern = Sequence[str]
PATTERN, CONTEXT, LEARNED, UNTAGGED = STAGES = ("pattern", "context", "learned", "untagged")
STAGE_TITLES = {
    PATTERN: "Patterns",
    CONTEXT: "Context rules",
    LEARNED: "The learned tagger",
    UNTAGGED: "Nothing",
}
MAX_FRAGMENT_WORDS = 6
_LEAD_INS = frozenset(LEAD_INS.split("|"))


class Utterance(NamedTuple):
    text: str
    words: tuple[str, ...]
    tag: Tag | None
    stage: str

    @property
    def n_characters(self) -> int:
        return sum(map(str.isalnum, self.text))


def coverage(utterances: Counter[Utterance]) -> dict[str, float]:
    """The share of the letters and digits that each stage tagged."""
    sizes = dict.fromkeys(STAGES, 0)
    for utterance, count in utterances.items():
        sizes[utterance.stage] += count * utterance.n_characters
    total = sum(sizes.values()) or 1
    return {stage: size / total for stage, size in sizes.items()}


@dataclass(slots=True)
class _Span:
    """Tokens from `start` up to `stop`."""

    start: int
    stop: int
    pattern: Pattern | None = None
    is_own: bool = False


class Tagger:
    """A requester's own patterns go before the general ones."""

    def __init__(self, own: Iterable[OwnPattern] = ()) -> None:
        compiled = [compile_pattern(text, Tag(*tag)) for text, *tag in own]
        self._n_own = len(compiled)
        self._patterns = [
            pattern
            for patterns in (compiled, english_patterns())
            for pattern in sorted(patterns, key=lambda pattern: -pattern.n_words)
        ]
        # Only patterns whose most telling word is in a turn are tried on it.
        self._by_word: dict[str, list[int]] = defaultdict(list)
        for rank, pattern in enumerate(self._patterns):
            for word in max(pattern.needs, key=lambda words: min(map(len, words))):
                self._by_word[word].append(rank)
        self.tag = lru_cache(maxsize=65_536)(self._tag)

    def _tag(self, text: str) -> tuple[Utterance, ...]:
        tokens = tokens_of(text)
        spans = _join_lead_ins(_fill(self._matches(tokens), tokens), tokens)
        tags = [span.pattern.tag if span.pattern else None for span in spans]
        utterances = []
        for number, span in enumerate(spans):
            words = [token.word for token in tokens[span.start : span.stop]]
            tag = tags[number] or _from_context(number, spans, tags, tokens)
            utterances.append(
                Utterance(
                    text[tokens[span.start].start : tokens[span.stop - 1].end],
                    tuple(words),
                    with_subtask(tag, words) if tag else None,
                    PATTERN if span.pattern else CONTEXT if tag else UNTAGGED,
                )
            )
        return tuple(utterances)

    def _matches(self, tokens: list[Token]) -> list[_Span]:
        line, token_at = "", {0: 0}
        for number, token in enumerate(tokens, 1):
            is_last = number == len(tokens) or tokens[number].opens_sentence
            line += token.word + ("\n" if is_last else " ")
            token_at[len(line)] = number
        words = {token.word for token in tokens}
        spans = []
        for rank in sorted({rank for word in words for rank in self._by_word.get(word, ())}):
            pattern = self._patterns[rank]
            if any(map(words.isdisjoint, pattern.needs)):
                continue
            for found in pattern.core.finditer(line):
                start, stop = found.span(1)
                spans.append(_Span(token_at[start], token_at[stop], pattern, rank < self._n_own))
                line = line[:start] + TAKEN * (stop - start) + line[stop:]
        return sorted(spans, key=lambda span: span.start)


@lru_cache(maxsize=8)
def _tagger(own: tuple[tuple[str, ...], ...]) -> Tagger:
    return Tagger(own)


def tagger_for(own: Iterable[OwnPattern] = ()) -> Tagger:
    """A shared tagger, which remembers the prompts that it has seen."""
    return _tagger(tuple(map(tuple, own)))


def _fill(matches: list[_Span], tokens: list[Token]) -> list[_Span]:
    """Let each `*` at a pattern's end take its words; what is left over is a span per sentence."""
    spans: list[_Span] = []
    for match in [*matches, _Span(len(tokens), len(tokens))]:
        last = spans[-1] if spans else _Span(0, 0)
        pieces = list(_sentences(last.stop, match.start, tokens))
        is_open = last.pattern is not None and last.pattern.is_open_after
        if is_open and pieces and not tokens[last.stop].opens_sentence:
            last.stop = pieces.pop(0).stop
        if match.pattern and not tokens[match.start].opens_sentence:
            if is_open and not pieces and _is_embedded(match, last):
                last.stop = match.stop
                continue
            if match.pattern.is_open_before and pieces:
                match.start = pieces.pop().start
        spans += [*pieces, match]
    return spans[:-1]


def _is_embedded(match: _Span, host: _Span) -> bool:
    """As "is cheap" is in "would you like one that is cheap"."""
    assert match.pattern and host.pattern
    if match.is_own != host.is_own:
        return host.is_own
    if match.pattern.is_open_before and match.pattern.is_open_after:
        return True
    return match.pattern.n_words < host.pattern.n_words


def _sentences(start: int, stop: int, tokens: list[Token]) -> Iterator[_Span]:
    cuts = [n for n in range(start, stop) if n == start or tokens[n].opens_sentence]
    return (_Span(*ends) for ends in pairwise([*cuts, stop]))


def _join_lead_ins(spans: list[_Span], tokens: list[Token]) -> list[_Span]:
    """An "okay" or "and" that only leads into an utterance is a part of it."""
    joined: list[_Span] = []
    for span in spans:
        if joined and not joined[-1].is_own and not tokens[span.start].opens_sentence:
            before = joined[-1]
            if all(token.word in _LEAD_INS for token in tokens[before.start : before.stop]):
                span.start = joined.pop().start
        joined.append(span)
    return joined


def _from_context(
    number: int, spans: list[_Span], tags: list[Tag | None], tokens: list[Token]
) -> Tag | None:
    """The tag that an unmatched utterance's neighbours in its turn imply, if they do."""
    span = spans[number]
    before = tags[number - 1] if number else None
    after = tags[number + 1] if number + 1 < len(tags) else None
    if span.stop - span.start <= MAX_FRAGMENT_WORDS:
        # A few words belong with the rest of their sentence.
        if after and not tokens[span.stop].opens_sentence:
            return after
        if before and not tokens[span.start].opens_sentence:
            return before
    # What comes before "Is that correct?" is the thing to confirm.
    if after and after.speech_act == "explicit_confirm":
        return after
    # A presentation runs on until the offer or question that ends it.
    if before and before.speech_act == "present_info":
        return before._replace(subtask="")
    if before and after and before[:2] == after[:2]:
        return before._replace(subtask="")
    return None
