"""Task success as kappa over an attribute-value matrix.

Walker, Litman, Kamm and Abella (1997). The scenario's key is the attribute values that a dialog's
`goal` names, and the dialog's own values are the last in the system's logged acts.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from scoring.features import cues
from scoring.features.date.entities import slot_values
from scoring.features.examples import Example, Feature, Floats

KAPPA = Feature("kappa", "Task success (kappa)", "task")
MAX_VALUE_WORDS = 5


class GoalKappa(BaseEstimator):
    """Learns the attributes' values from logged acts, and chance agreement from the keys."""

    def fit(self, X: Sequence[Example], y: object = None) -> Self:
        seen = Counter(pair for example in X for pair in set(example.once(_logged)))
        # A value that several attributes share belongs to the commonest.
        self.attribute_of_ = {value: slot for (slot, value), _ in reversed(seen.most_common())}
        keys = Counter((a, values[-1]) for example in X for a, values in self.key(example).items())
        self.chance_ = sum((count / keys.total()) ** 2 for count in keys.values())
        return self

    def key(self, example: Example) -> dict[str, list[str]]:
        """By attribute, the values that would do: a goal may name a second choice."""
        goal = example.dialog.get("goal", "")
        key: dict[str, list[str]] = {}
        for attribute, value in _normal(slot_values([goal.replace(";", ",")])):
            key.setdefault(attribute, []).append(value)
        if key:
            return key
        words, start = _stems(goal), 0
        while start < len(words):
            # The longest first, so that "north american" is not "north".
            for size in range(MAX_VALUE_WORDS, 0, -1):
                if (value := " ".join(words[start : start + size])) in self.attribute_of_:
                    key.setdefault(self.attribute_of_[value], []).append(value)
                    break
            start += size
        return key

    def transform(self, X: Sequence[Example]) -> Floats:
        """(P(A) − P(E)) / (1 − P(E)) for each dialog; NaN without a key or without logged acts."""
        kappas = np.full(len(X), np.nan)
        for row, example in enumerate(X):
            has_acts = any("acts" in turn for turn in example.dialog["turns"])
            if has_acts and self.chance_ < 1 and (key := self.key(example)):
                conveyed = dict(example.once(_conveyed))
                agreement = np.mean([conveyed.get(name) in values for name, values in key.items()])
                kappas[row] = (agreement - self.chance_) / (1 - self.chance_)
        return kappas


def _logged(example: Example) -> list[tuple[str, str]]:
    return _normal(slot_values(a for t in example.dialog["turns"] for a in t.get("acts", ())))


def _conveyed(example: Example) -> list[tuple[str, str]]:
    system = (turn for turn in example.dialog["turns"] if turn["speaker"] == "system")
    return _normal(slot_values(act for turn in system for act in turn.get("acts", ())))


def _normal(pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(slot, " ".join(words)) for slot, value in pairs if (words := _stems(value))]


def _stems(text: str) -> list[str]:
    """A goal's "moderately priced" names the value "moderate"."""
    return [re.sub(r"(?<=\w{4})ly$", "", word) for word in cues.words(text)]
