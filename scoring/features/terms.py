"""Texts and dialog acts as rows of hashed terms, in any language, many at a time.

Hashing learns nothing from the data, so the rows serve every fold. Stored models depend on every
rule here.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from scoring.features.examples import Integers

N_BITS = 19
N_COLUMNS = 1 << N_BITS
STEM_LENGTH = 4
Codes = NDArray[np.uint64]

# Scripts without spaces go by character, so that pairs of terms come near to words: Thai and Lao,
# Myanmar, Khmer, kana and Chinese characters. So do emoji, and ? and ! in their various forms.
_SINGLE = (
    "?!¿¡؟\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2600-\u27bf\u3040-\u30ff\u3400-\u9fff"
    "\U0001f300-\U0001faff\U00020000-\U0002ffff"
)
# A word is whatever these do not break, since \w would cut Indic words at their vowel signs.
_BREAKS = r"\s\x00-/:-@\[-`{-\xbf،؛۔।॥\u2000-\u200b\u200e-\u206f\u3000-\u303f"
_TOKEN = re.compile(f"[^{_BREAKS}{_SINGLE}]+|[{_SINGLE}]")
_ASCII = bytes(n if _TOKEN.match(chr(n)) else ord(" ") for n in range(256)).lower()
_ACT = re.compile(r"([^(]*)\(?([^)]*)")


def tokens(text: str) -> list[str]:
    """Lower-case words. Apostrophes go, since recognisers and typists differ on them."""
    if text.isascii():  # The same tokens in a third of the time.
        plain = text.encode().translate(_ASCII, b"'").decode()
        return plain.replace("?", " ? ").replace("!", " ! ").split()
    text = unicodedata.normalize("NFKC", text).casefold()
    return _TOKEN.findall(text.replace("'", "").replace("’", ""))


class Terms(NamedTuple):
    """Every occurrence of a term, in order: the row that it is in, and its code."""

    rows: Integers
    codes: Codes

    def marked(self, marks: NDArray[Any]) -> "Terms":
        """The same terms, told apart by a whole number per row, such as the speaker."""
        return Terms(self.rows, mixed(self.codes, marks.astype(np.uint64)[self.rows]))

    def pairs(self) -> "Terms":
        is_inside = self.rows[1:] == self.rows[:-1]
        return Terms(self.rows[1:][is_inside], mixed(self.codes[:-1], self.codes[1:])[is_inside])

    def spread(self, sources: Integers) -> "Terms":
        """A row for each of `sources`, with the terms of the row of that number."""
        lengths = np.bincount(self.rows, minlength=sources.max() + 1)
        starts, lengths = (np.cumsum(lengths) - lengths)[sources], lengths[sources]
        rows = np.repeat(np.arange(len(sources)), lengths)
        return Terms(rows, self.codes[ranges(starts, lengths)])


def ranges(starts: Integers, lengths: Integers) -> Integers:
    """Each run start, start + 1, … of its length, one after the other."""
    return np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)


def codes_of(names: Iterable[str]) -> Codes:
    return np.array([crc32(name.encode(errors="replace")) for name in names], dtype=np.uint64)


def mixed(first: Codes, second: Codes) -> Codes:
    """A code for each ordered pair of codes. The products wrap around, as a hash's should."""
    return (first * np.uint64(0x9E3779B97F4A7C15) + second + np.uint64(1)) * np.uint64(
        0xBF58476D1CE4E5B9
    )


def columns_of(codes: Codes) -> NDArray[np.int32]:
    return (codes >> np.uint64(64 - N_BITS)).astype(np.int32)


def numbered(values: Iterable[Any]) -> tuple[list[Any], Integers]:
    """The distinct values, and each value's position among them."""
    number_of: dict[Any, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(number_of.__getitem__, values), dtype=np.intp)
    return list(number_of), numbers


def terms_of(lists: Sequence[Sequence[str]]) -> Terms:
    return words_and_stems(lists)[0]


def words_and_stems(lists: Sequence[Sequence[str]]) -> tuple[Terms, Terms]:
    """The start of a word stands in for its stem: crude, but the same in every language."""
    distinct, numbers = numbered(chain.from_iterable(lists))
    rows = np.repeat(np.arange(len(lists)), np.fromiter(map(len, lists), dtype=np.intp))
    stems = codes_of(word[:STEM_LENGTH] for word in distinct)
    return Terms(rows, codes_of(distinct)[numbers]), Terms(rows, stems[numbers])


def bag(n_rows: int, *parts: Terms) -> csr_array:
    """1 where a row has a term of any of the parts. The terms must be marked or paired."""
    keys = np.concatenate([(part.rows << N_BITS) | columns_of(part.codes) for part in parts])
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) > 0]
    starts = np.searchsorted(keys, np.arange(n_rows + 1) << N_BITS).astype(np.int32)
    columns = (keys & (N_COLUMNS - 1)).astype(np.int32)
    return csr_array((np.ones(len(keys), np.float32), columns, starts), shape=(n_rows, N_COLUMNS))


class ActParts(NamedTuple):
    """`inform(food=thai)` has the kinds `inform` and `inform(food)`, a slot and a value."""

    kinds: list[str]
    slots: list[str]
    values: list[str]


def act_parts(acts: Iterable[str]) -> ActParts:
    parts = ActParts([], [], [])
    for act in acts:
        match = _ACT.match(act.lower())
        assert match  # The pattern takes any text.
        parts.kinds.append(kind := match[1].strip())
        for argument in filter(None, map(str.strip, match[2].split(","))):
            slot, has_value, _ = argument.partition("=")
            parts.kinds.append(f"{kind}({slot})")
            parts.slots.append(slot)
            if has_value:
                parts.values.append(argument)
    return parts
