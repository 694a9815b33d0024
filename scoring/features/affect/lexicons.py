"""Lexicons of rated words: ours, which is English and model-labelled, or the user's own."""

from functools import lru_cache
from pathlib import Path
from unicodedata import normalize

import numpy as np

from annotation.formats.files import File
from annotation.formats.tables import read_table
from dialjury.errors import InputError
from scoring.features.cues import words
from scoring.features.examples import Floats

DIMENSIONS = ("valence", "arousal", "dominance")
MIN_WORDS, MAX_WORDS = 5, 100_000
MAX_MEGABYTES = 20
_OURS = Path(__file__).with_name("english.csv")
# The short names are those of the norms of Warriner, Kuperman and Brysbaert (2013).
_NAMES = {name: (name, f"{name} mean", f"{name[0].upper()}.Mean.Sum") for name in DIMENSIONS}


def plain_words(text: str) -> list[str]:
    """Without apostrophes, which recognisers and people often leave out."""
    return words(text.replace("'", "").replace("’", ""))


def lexicon_text(file: File) -> str:
    """A user's table as the text that a model's setting keeps."""
    rated = _rated(file)
    if len(rated) > 1 and list(rated)[-1] in ("total", "totals", "sum"):
        *others, last = rated.values()
        if (last > np.max(others, axis=0)).all():  # As a word, it would not top all three scales.
            rated.popitem()
    ratings = _scaled(rated, file)
    rows = (f"{word},{v:.4f},{a:.4f},{d:.4f}" for word, (v, a, d) in ratings.items())
    return "\n".join([f"word,{','.join(DIMENSIONS)}", *rows])


@lru_cache(maxsize=2)
def lexicon_in(text: str) -> dict[str, Floats]:
    """Each word's ratings, from -1 to 1; without a text, those of our own lexicon."""
    file = File.of("The lexicon", text.encode()) if text else File.at(_OURS)
    return _scaled(_rated(file), file)


def _rated(file: File) -> dict[str, Floats]:
    if file.size > MAX_MEGABYTES * 2**20:
        raise InputError(f"{file.name} is too large: a lexicon may have {MAX_MEGABYTES} MB.")
    table = read_table(file, expected=("word", *DIMENSIONS))
    cells = table.column("word", "term", "description")
    entries = [plain_words(normalize("NFC", cell)) for cell in cells]
    ratings = np.array([table.numbers(*_NAMES[name]) for name in DIMENSIONS], dtype=float).T
    return {
        entry[0]: row
        for entry, row in zip(entries, ratings, strict=True)
        if len(entry) == 1 and not np.isnan(row).any()
    }


def _scaled(rated: dict[str, Floats], file: File) -> dict[str, Floats]:
    if not MIN_WORDS <= len(rated) <= MAX_WORDS:
        raise InputError(
            f"{file.name} has {len(rated):,} single words with all three ratings. A lexicon needs "
            f"from {MIN_WORDS} to {MAX_WORDS:,}."
        )
    ratings = np.array(list(rated.values())) / 4  # So that no sum below can overflow.
    low, high = ratings.min(axis=0), ratings.max(axis=0)
    scaled = (2 * ratings - low - high) / np.where(high > low, high - low, 1)
    return dict(zip(rated, scaled, strict=True))
