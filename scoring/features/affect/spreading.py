"""Equation 1 of Lopes et al. (2016): a word is rated as the seeds that share its contexts are."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import normalize

from scoring.features.affect.lexicons import DIMENSIONS, MIN_WORDS, lexicon_in, plain_words
from scoring.features.examples import Example, Floats, dialogs_of

WINDOW = 2  # The paper's H.
MAX_SEEDS, MAX_VOCABULARY, MAX_TEXTS = 600, 20_000, 50_000
_STATISTICS = ("mean", "lowest", "highest", "most extreme", "deviation")
AFFECT_FEATURES = [f"{name.capitalize()}, {what}" for what in _STATISTICS for name in DIMENSIONS]


class Affect(BaseEstimator):
    """Rates the words of the dialogs that it is fitted to. A seed keeps its own rating."""

    def __init__(self, lexicon: str = "") -> None:
        self.lexicon = lexicon

    def fit(self, examples: Sequence[Example]) -> Self:
        lexicon = lexicon_in(self.lexicon)
        dialogs = dialogs_of(examples)
        # Each text once, or a system's stock prompts would be most of every word's context.
        texts = dict.fromkeys(turn["text"] for dialog in dialogs for turn in dialog["turns"])
        lines = [plain_words(text) for text in islice(texts, MAX_TEXTS)]
        vocabulary = [word for word, _ in Counter(chain(*lines)).most_common(MAX_VOCABULARY)]
        seeds = [number for number, word in enumerate(vocabulary) if word in lexicon][:MAX_SEEDS]
        rated: dict[str, Floats] = {}
        if len(seeds) >= MIN_WORDS:
            ratings = np.array([lexicon[vocabulary[number]] for number in seeds])
            spread = _spread(_contexts(lines, vocabulary), seeds, ratings)
            rated.update(zip(vocabulary, spread, strict=True))
        rated.update(lexicon)
        self.n_seeds_, self.n_spread_ = len(seeds), len(rated) - len(lexicon)
        # One string, since a file of many small values is slow to open.
        self.words_, self.ratings_ = " ".join(rated), np.array(list(rated.values()))
        return self

    def transform(self, texts: Sequence[str]) -> Floats:
        """`AFFECT_FEATURES` over each text's rated words; zeros for a text that has none."""
        row_of = {word: row for row, word in enumerate(self.words_.split())}
        rows = [[row_of[word] for word in plain_words(text) if word in row_of] for text in texts]
        counts = np.array([len(found) for found in rows], dtype=int)
        features = np.zeros((len(texts), len(AFFECT_FEATURES)))
        if counts.any():
            ratings, n = self.ratings_[list(chain(*rows))], counts[counts > 0]
            starts = n.cumsum() - n
            mean, square = (np.add.reduceat(ratings**k, starts) / n[:, None] for k in (1, 2))
            low, high = np.minimum.reduceat(ratings, starts), np.maximum.reduceat(ratings, starts)
            extreme, deviation = np.where(-low > high, low, high), np.sqrt(abs(square - mean**2))
            features[counts > 0] = np.hstack([mean, low, high, extreme, deviation])
        return features

    def describe(self) -> str:
        whose = "your lexicon" if self.lexicon else "the built-in English, model-labelled lexicon"
        return (
            f"Seed words of {whose} in these dialogs: {self.n_seeds_:,}. Further words rated from "
            f"them: {self.n_spread_:,}."
        )


def _contexts(lines: list[list[str]], vocabulary: list[str]) -> sparse.csr_array:
    """A unit row per word: its positive mutual information with each word that stands near it."""
    number_of = {word: number for number, word in enumerate(vocabulary)}
    padded = chain.from_iterable([*line, *[""] * WINDOW] for line in lines)
    numbers = np.array([number_of.get(word, -1) for word in padded])
    pairs = np.hstack([[numbers[:-gap], numbers[gap:]] for gap in range(1, WINDOW + 1)])
    left, right = pairs[:, (pairs >= 0).all(axis=0)]
    counts = sparse.csr_array((np.ones(len(left)), (left, right)), shape=(len(vocabulary),) * 2)
    near = (counts + counts.T).tocoo()
    totals = near.sum(axis=1)
    near.data = np.log(near.data * totals.sum() / (totals[near.row] * totals[near.col])).clip(0)
    return normalize(near.tocsr())


def _spread(contexts: sparse.csr_array, seeds: list[int], ratings: Floats) -> Floats:
    """û(w) = λ₀ + Σ λᵢ u(tᵢ) S(tᵢ, w), with the λ that best give each seed from the others."""
    similarity = (contexts @ contexts[seeds].T).toarray()
    similarity[seeds, np.arange(len(seeds))] = 0
    spread = []
    for u in ratings.T:
        weights = RidgeCV(alphas=np.logspace(-3, 2, 6)).fit(similarity[seeds] * u, u)
        spread.append(weights.intercept_ + similarity @ (weights.coef_ * u))
    return np.column_stack(spread).clip(-1, 1)
