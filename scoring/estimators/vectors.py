"""Putting a description's numbers and terms on one footing, as learned from training examples."""

import warnings
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.base import BaseEstimator

from scoring.features.descriptions import Description, Numbers
from scoring.features.terms import N_COLUMNS

MAX_TERMS = 50_000  # Per bag.
MAX_Z = 4


class Vectors(NamedTuple):
    numbers: Numbers
    terms: csr_array


class Vectoriser(BaseEstimator):
    """Numbers become z-scores of their logarithms, and terms TF-IDF.

    An example's terms of one bag have a sum of squares equal to that bag's emphasis.
    """

    def fit(self, description: Description) -> Self:
        numbers = _tamed(description.numbers)
        # NumPy warns of a column that was never logged.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            mean, deviation = np.nanmean(numbers, axis=0), np.nanstd(numbers, axis=0, dtype=float)
        varied = np.flatnonzero(deviation > 1e-4)
        # Copies, such as the highest of a flag that is always its lowest, would count twice.
        sketch = np.random.default_rng(0).random(len(numbers)) @ np.nan_to_num(numbers[:, varied])
        self.columns_ = varied[np.sort(np.unique(sketch.astype(np.float32), return_index=True)[1])]
        self.mean_ = mean[self.columns_]
        self.deviation_ = deviation[self.columns_].astype(np.float32)
        self.terms_, self.rarities_, self.emphases_ = {}, {}, description.emphases
        for name, bag in description.bags.items():
            counts = np.bincount(bag.indices)
            terms = np.flatnonzero(counts >= 2)
            terms = np.sort(terms[np.argsort(-counts[terms], kind="stable")[:MAX_TERMS]])
            if len(terms):
                self.terms_[name] = terms.astype(np.int32)
                rarities = 1 + np.log(len(description) / counts[terms])
                self.rarities_[name] = np.sqrt(rarities).astype(np.float32)
        return self

    def transform(self, description: Description) -> Vectors:
        scores = (_tamed(description.numbers[:, self.columns_]) - self.mean_) / self.deviation_
        scores[np.isnan(scores)] = 0
        bags = [self._weighted(name, description.bags[name]) for name in self.terms_]
        nothing = csr_array((len(description), 0), dtype=np.float32)
        return Vectors(scores.clip(-MAX_Z, MAX_Z), hstack([nothing, *bags], format="csr"))

    def _weighted(self, name: str, bag: csr_array) -> csr_array:
        terms = self.terms_[name]
        place = np.zeros(N_COLUMNS, dtype=np.int32)
        place[terms] = np.arange(1, len(terms) + 1)
        columns = place.take(bag.indices) - 1
        kept = np.flatnonzero(columns >= 0)
        columns, starts = columns[kept], np.searchsorted(kept, bag.indptr).astype(np.int32)
        values = np.log1p(bag.data[kept]) * self.rarities_[name].take(columns)
        shape = (bag.shape[0], len(terms))
        squares = csr_array((values**2, columns, starts), shape=shape).sum(axis=1)
        lengths = np.sqrt(squares / self.emphases_.get(name, 1))
        return csr_array((values / lengths.repeat(np.diff(starts)), columns, starts), shape=shape)

    def bag_of_term(self) -> np.ndarray:
        """For each column of the terms, its bag's position in `terms_`."""
        sizes = np.array([len(terms) for terms in self.terms_.values()], dtype=int)
        return np.repeat(np.arange(len(sizes)), sizes)


def _tamed(numbers: Numbers) -> Numbers:
    return np.copysign(np.log1p(np.abs(numbers)), numbers)
