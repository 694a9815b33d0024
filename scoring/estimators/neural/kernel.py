"""`encoder` for miscommunication: kernel ridge regression on a fixed encoder's view of a snippet.

Whether an answer fits its request is a matter of how several vectors relate. From some thousands
of snippets, a kernel learns that better than fine-tuning does. See docs/methods/neural.md.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import torch
from scipy.linalg import cho_factor, cho_solve
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import euclidean_distances
from torch import Tensor, nn

from annotation.snippets import judged_turns, snippet_at
from scoring.estimators.base import Progress
from scoring.estimators.explanation import Section
from scoring.estimators.folds import N_STACKING_FOLDS
from scoring.estimators.neural.descent import device, floats
from scoring.estimators.neural.estimator import NeuralEstimator, Numbers, Supervision
from scoring.estimators.neural.pretrained import DEFAULT_ENCODER, SentenceEncoder
from scoring.features.examples import Example, Floats, Integers
from scoring.features.terms import numbered
from scoring.features.turns import turns_of

Views = Mapping[str, np.ndarray]  # A row per example in each.

# The kernel is a sum of Gaussians. Each has a weight, and a sharpness for each view that it reads.
GAUSSIANS: tuple[tuple[float, dict[str, float]], ...] = (
    (0.5, {"u2": 0.85}),
    (1.0, {"s3": 0.85}),
    (0.5, {"u4": 0.85}),
    (2.0, {"u2 with s3": 0.5}),
    (2.0, {"cosines": 0.25, "measures": 0.25}),
    (1.0, {"cosines": 0.25, "measures": 0.25, "s3": 0.85}),
    (0.5, {"s3 so far": 0.25}),
    (0.5, {"numbers so far": 0.25}),
)
PENALTY = 2.0
MAX_EXAMPLES = 8000  # Memory grows with its square.
N_EXAMPLES_AT_ONCE = 1000


class SnippetEncoder(NeuralEstimator):
    """`encoder` is a name on the Hugging Face hub or a folder, and `blend` the share of `auto`.

    With `online`, a miscommunication is judged without the user's reply.
    """

    def __init__(
        self,
        target: str = "miscommunication",
        encoder: str = DEFAULT_ENCODER,
        max_tokens: int = 64,
        blend: float = 0.2,
        online: bool = False,
        random_state: int = 0,
    ) -> None:
        self.target = target
        self.encoder = encoder
        self.max_tokens = max_tokens
        self.blend = blend
        self.online = online
        self.random_state = random_state

    def _learn(
        self, X: Sequence[Example], supervision: Supervision, progress: Progress
    ) -> nn.Module:
        encoder = SentenceEncoder.load(self.encoder or DEFAULT_ENCODER, max_tokens=self.max_tokens)
        self.blueprint_ = encoder.blueprint()
        kept = np.sort(torch.randperm(len(X))[:MAX_EXAMPLES].numpy())
        with torch.no_grad():
            views = self._views(encoder.to(device()).eval(), [X[row] for row in kept], fit=True)
        progress(0.7)
        self.spreads_ = {name: float(view.var(axis=0).sum()) for name, view in views.items()}
        self.known_ = {name: view.astype(np.float16) for name, view in views.items()}
        kernel = np.empty((len(kept), len(kept)), dtype=np.float32)
        for at in range(0, len(kept), N_EXAMPLES_AT_ONCE):
            rows = slice(at, at + N_EXAMPLES_AT_ONCE)
            kernel[rows] = self._kernel({name: view[rows] for name, view in self.known_.items()})
        progress(0.85)

        assert supervision.classes is not None
        classes, weights = (
            part.cpu().numpy()[kept] for part in (supervision.classes, supervision.weights)
        )
        shares = (
            classes if supervision.shares is None else supervision.shares.cpu().numpy()[kept, 1]
        )
        centred = (shares - shares.mean()).astype(np.float32)
        # As in `auto`, the sureness of the consensus counts by half.
        penalties = 2 * PENALTY / (1 + weights / weights.mean())
        kernel[np.diag_indices(len(kept))] += penalties
        held_out = _held_out(kernel, centred, supervision.groups[kept])
        self.coefficients_ = _solved(kernel, centred)
        self.calibration_ = _calibration(held_out, classes, weights)
        return encoder

    def _untrained_network(self) -> nn.Module:
        return SentenceEncoder.untrained(self.blueprint_)

    def _outputs(self, X: Sequence[Example]) -> Tensor:
        encoder = self._network
        assert isinstance(encoder, SentenceEncoder)
        slope, intercept = self.calibration_
        outputs = np.zeros((len(X), self._n_outputs))
        for at in range(0, len(X), N_EXAMPLES_AT_ONCE):
            rows = slice(at, at + N_EXAMPLES_AT_ONCE)
            shares = self._kernel(self._views(encoder, X[rows])) @ self.coefficients_
            outputs[rows, 2] = slope * shares + intercept  # The logit of the second class.
        return floats(outputs)

    def _views(self, encoder: SentenceEncoder, X: Sequence[Example], *, fit: bool = False) -> Views:
        table, table_rows = turns_of(X)
        starts = table.first_rows(table_rows)
        members = defaultdict(list)
        for row, start in enumerate(starts.tolist()):
            members[start].append(row)

        # A dialog's earlier snippets are read too, whether or not they are among the examples.
        said: list[str] = []
        ends: list[int] = []
        first, own = np.empty((2, len(X)), dtype=int)
        for start, rows in members.items():
            turns, asked = X[rows[0]].dialog["turns"], [X[row].turn or 0 for row in rows]
            last = max(asked)
            places = sorted({*asked, *(turn for turn in judged_turns(turns) if turn < last)})
            first[rows] = len(said) // 4
            own[rows] = first[rows] + np.searchsorted(places, asked)
            for place in places:
                snippet = snippet_at(turns, place)
                for part in snippet._replace(u4=range(0)) if self.online else snippet:
                    said.append(" ".join(turns[turn]["text"] for turn in part))
                    ends.append(start + part[-1] if part else -1)

        texts, numbers = numbered(said)
        parts = np.reshape(numbers, (-1, 4)).T
        vectors = encoder(list(texts)).cpu().numpy()
        cosines = [(vectors[a] * vectors[b]).sum(axis=1) for a, b in combinations(parts, 2)]
        measures = np.where(np.array(ends)[:, None] < 0, np.nan, table.measures[ends])
        raw = np.column_stack([*cosines, measures.reshape(len(said) // 4, -1)])
        if fit:
            self.scaler_ = Numbers().fit(raw)
        scaled = self.scaler_.transform(raw)

        def so_far(values: np.ndarray) -> Floats:
            sums = values.cumsum(axis=0, dtype=float)
            return (sums[own] - sums[first] + values[first]) / (own - first + 1)[:, None]

        exchanges = [(said[4 * number + 1], said[4 * number + 2]) for number in own]
        answers = so_far(vectors[parts[2]])
        return {
            "u2": vectors[parts[1, own]],
            "s3": vectors[parts[2, own]],
            "u4": vectors[parts[3, own]],
            "u2 with s3": encoder.together(exchanges).cpu().numpy(),
            "cosines": scaled[own, : len(cosines)],
            "measures": scaled[own, len(cosines) :],
            "s3 so far": answers / np.linalg.norm(answers, axis=1, keepdims=True),
            "numbers so far": so_far(scaled),
        }

    def _kernel(self, views: Views) -> np.ndarray:
        """How like each training example each of these is."""
        distances = {}
        for name, known in self.known_.items():
            new, old = views[name].astype(np.float32), known.astype(np.float32)
            # A view that varied by no more than rounding says nothing.
            scale = 1 / self.spreads_[name] if self.spreads_[name] > 1e-3 else 0.0
            distances[name] = scale * euclidean_distances(new, old, squared=True)
        return np.sum(
            [
                weight
                * np.exp(-sum(sharpness * distances[name] for name, sharpness in read.items()))
                for weight, read in GAUSSIANS
            ],
            axis=0,
        )

    def explain(self) -> list[Section]:
        return [
            self._describe(
                ("Encoder", self.encoder or DEFAULT_ENCODER),
                ("Read of each turn", f"{self.max_tokens} tokens, and what was logged about it"),
                ("Rated snippets that a new one is compared with", f"{len(self.coefficients_):,}"),
                ("Share of the automatic model in the answer", f"{self.blend:.0%}"),
            )
        ]


def _solved(penalised: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    return cho_solve(cho_factor(penalised), outputs)


def _held_out(penalised: np.ndarray, outputs: np.ndarray, groups: Integers) -> Floats:
    """What is predicted for each example without its group, or with one group, without itself."""
    numbers = np.unique(groups, return_inverse=True)[1]
    folds = (numbers if numbers.any() else np.arange(len(groups))) % N_STACKING_FOLDS
    predicted = np.zeros(len(groups))
    for fold in np.unique(folds):
        out, rest = folds == fold, folds != fold
        coefficients = _solved(penalised[np.ix_(rest, rest)], outputs[rest])
        predicted[out] = penalised[np.ix_(out, rest)] @ coefficients
    return predicted


def _calibration(held_out: Floats, classes: Integers, weights: Floats) -> tuple[float, float]:
    """The slope and intercept that turn a predicted share into the log-odds of the class."""
    if np.ptp(classes) == 0:
        return 0.0, 0.0
    deviation = float(held_out.std()) or 1.0
    fitted = LogisticRegression().fit(held_out[:, None] / deviation, classes, weights)
    return float(fitted.coef_[0, 0]) / deviation, float(fitted.intercept_[0])
