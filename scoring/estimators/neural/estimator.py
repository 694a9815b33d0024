"""What the neural estimators share: their loss, their decisions, and how they are stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator
from sklearn.utils.metaestimators import available_if
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from annotation.snippets import snippet_at
from scoring.estimators import explanation
from scoring.estimators.base import Columns, Estimator, Progress, quiet, wanted_by
from scoring.estimators.folds import group_numbers
from scoring.estimators.neural.descent import device, floats, integers
from scoring.estimators.registry import AUTO, entry_named
from scoring.estimators.targets import TARGETS
from scoring.features.examples import Example, Floats, Integers

# The votes' shares vary less than the winner does, so their loss is smaller and counts for more.
SHARES_WEIGHT = 3.0
SCORES_WEIGHT = 0.5
MAX_Z = 5.0


@dataclass
class Supervision:
    """What is known of the training examples, a row for each.

    A network's output for an example is a score, then logits for the class, then logits for the
    votes' shares. The shares and scores teach more than the class, but only the class's own logits
    are calibrated for it.
    """

    groups: Integers
    weights: Tensor
    scores: Tensor | None  # Standardised.
    classes: Tensor | None
    shares: Tensor | None
    turn_ratings: Sequence[Mapping[int, float]] | None

    def loss(self, outputs: Tensor, rows: Integers) -> Tensor:
        at = integers(rows)
        of_class, of_shares = outputs[:, 1:].tensor_split(2, dim=1)
        losses = torch.zeros_like(outputs[:, 0])
        if self.scores is not None:
            losses = losses + SCORES_WEIGHT * (outputs[:, 0] - self.scores[at]) ** 2
        if self.classes is not None:
            losses = losses + cross_entropy(of_class, self.classes[at], reduction="none")
        if self.shares is not None:
            mismatch = cross_entropy(of_shares, self.shares[at], reduction="none")
            losses = losses + SHARES_WEIGHT * mismatch
        return (losses * self.weights[at]).mean()


class NeuralEstimator(Estimator):
    """Its weights are kept as arrays, so its file needs neither pickle nor a download."""

    target: str
    random_state: int
    online = False  # Whether a miscommunication is judged without the user's reply.
    blend = 0.0  # The share of the model `auto` in each score or probability.

    def _learn(
        self, X: Sequence[Example], supervision: Supervision, progress: Progress
    ) -> nn.Module:
        raise NotImplementedError

    def _untrained_network(self) -> nn.Module:
        raise NotImplementedError

    def _outputs(self, X: Sequence[Example]) -> Tensor:
        raise NotImplementedError

    def fit(
        self,
        X: Sequence[Example],
        y: Floats,
        sample_weight: Floats | None = None,
        groups: Integers | None = None,
        shares: Floats | None = None,
        scores: Floats | None = None,
        turn_ratings: Sequence[Mapping[int, float]] | None = None,
        progress: Progress = quiet,
    ) -> Self:
        self.partner_: Estimator | None = None
        if self.blend:
            settings = {"online": True} if self.online else {}
            partner = entry_named(AUTO, self.target).build(settings, seed=self.random_state)
            aids = wanted_by(
                partner,
                sample_weight=sample_weight,
                groups=groups,
                shares=shares,
                scores=scores,
                turn_ratings=turn_ratings,
            )
            self.partner_ = partner.fit(X, y, **aids)
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        if self._n_classes:
            self.classes_ = np.arange(self._n_classes)
            counts = np.bincount(np.asarray(y, dtype=int), weights, self._n_classes)
            self.priors_ = counts / counts.sum()
        else:
            scores, self.range_ = y, (float(np.min(y)), float(np.max(y)))
        if scores is not None:
            self.mean_, self.deviation_ = float(np.mean(scores)), float(np.std(scores)) or 1.0
        supervision = Supervision(
            groups=group_numbers(X) if groups is None else groups,
            weights=floats(weights),
            scores=None if scores is None else (floats(scores) - self.mean_) / self.deviation_,
            classes=integers(y) if self._n_classes else None,
            shares=None if shares is None else floats(shares),
            turn_ratings=turn_ratings,
        )
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.random_state)
            network = self._learn(X, supervision, progress)
        self.weights_ = {
            name: (values.half() if values.is_floating_point() else values).cpu().numpy()
            for name, values in network.state_dict().items()
        }
        # Predictions come from the rounded weights, so a stored model gives the same ones.
        self.__dict__.pop("_network", None)
        return self

    @cached_property
    def _network(self) -> nn.Module:
        network = self._untrained_network()
        network.load_state_dict({name: torch.tensor(w) for name, w in self.weights_.items()})
        return network.to(device()).eval()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_network"}

    @property
    def _n_classes(self) -> int:
        return len(TARGETS[self.target].classes)

    @property
    def _n_outputs(self) -> int:
        return 1 + 2 * self._n_classes

    def _judged_and_last(self, example: Example) -> tuple[int, int]:
        """The turn at which what is judged ends, and the last turn that the model may read."""
        turns = example.dialog["turns"]
        if example.turn is None:
            return len(turns) - 1, len(turns) - 1
        if self.target != "miscommunication":
            return example.turn, example.turn
        snippet = snippet_at(turns, example.turn)
        return snippet.s3[-1], (snippet.s3 if self.online else snippet.u4 or snippet.s3)[-1]

    def predict_columns(self, X: Sequence[Example]) -> Columns:
        with torch.no_grad():
            outputs = self._outputs(X).cpu().double()
        if not self._n_classes:
            scores = self.mean_ + self.deviation_ * outputs[:, 0].numpy()
            return {"value": self._blended(X, "value", scores.clip(*self.range_))}
        logits = outputs[:, 1 : 1 + self._n_classes]
        logits = logits.masked_fill(torch.tensor(self.priors_ == 0), -np.inf)
        probabilities = self._blended(X, "probabilities", logits.softmax(1).numpy())
        # Dividing by the classes' shares is best for UAR. Macro-F1, the usual figure for three
        # classes, also counts precision, and is best about half way there.
        handicap = self.priors_.clip(1e-9) ** (1 if self._n_classes == 2 else 0.5)
        return {"value": (probabilities / handicap).argmax(axis=1), "probabilities": probabilities}

    def _blended(self, X: Sequence[Example], column: str, own: Floats) -> Floats:
        if self.partner_ is None:
            return own
        return own + self.blend * (self.partner_.predict_columns(X)[column] - own)

    @available_if(lambda self: self._n_classes)
    def predict_proba(self, X: Sequence[Example]) -> Floats:
        return self.predict_columns(X)["probabilities"]

    def _describe(self, *facts: tuple[str, str]) -> explanation.Section:
        n_weights = sum(values.size for values in self.weights_.values())
        return explanation.table(
            "Network", ["Part", "Value"], [*facts, ("Weights", f"{n_weights:,}")]
        )


class Numbers(BaseEstimator):
    """Z-scores with short tails. A gap counts as the mean, and a column that never varied as 0."""

    def fit(self, X: Floats) -> Self:
        logged = np.ma.masked_invalid(np.arcsinh(X))
        deviations = logged.std(axis=0).filled(0)
        self.mean_ = logged.mean(axis=0).filled(0)
        self.deviation_ = np.where(deviations > 1e-6, deviations, np.inf)
        return self

    def transform(self, X: Floats) -> Floats:
        return np.nan_to_num((np.arcsinh(X) - self.mean_) / self.deviation_).clip(-MAX_Z, MAX_Z)

    @property
    def width(self) -> int:
        return len(self.mean_)
