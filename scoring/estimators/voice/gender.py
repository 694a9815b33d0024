"""Gender as perceived from the voice: decided per turn, and averaged over the dialog."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.special import expit
from sklearn.neural_network import MLPClassifier

from scoring.estimators import explanation
from scoring.estimators.base import Classifier, Columns, Progress, quiet, yes_or_no
from scoring.estimators.voice.kernel import KernelScorer, Odds
from scoring.features.examples import Example, Floats, Integers
from scoring.features.voice.clips import Voice, voices_of
from scoring.features.voice.sound import Samples
from scoring.features.voice.summary import VOICE_FEATURES

N_CONTEXT_FRAMES = 9
HIDDEN_LAYERS = (350, 350)
N_FRAMES_PER_STEP = 8192
MAX_TURNS = 20_000
MAX_PASSES = 20


class _Gender(Classifier):
    """`turns_female` and `turns_male` list, by number, the turns that sound so."""

    @property
    def listens(self) -> bool:
        return True

    @property
    def scope(self) -> str:
        return "Only dialogs with a recording of the user's speech count. "

    def covers(self, example: Example) -> bool:
        return bool(voices_of([example])[0])

    def _of_turns(self, voices: Sequence[Voice]) -> Floats:
        """Each turn's probability of sounding male."""
        raise NotImplementedError

    def predict_columns(self, X: Sequence[Example]) -> Columns:
        voices, rows = _turns(X)
        of_turns = self._of_turns(voices) if voices else np.zeros(0)
        n_turns = np.bincount(rows, minlength=len(X))
        male = 0.5 + np.bincount(rows, of_turns - 0.5, len(X)) / n_turns.clip(1)
        listed: list[list[list[str]]] = [[[] for _ in X] for _ in range(2)]
        numbers = (number for heard in voices_of(X) for number in heard)
        for row, number, probability in zip(rows, numbers, of_turns, strict=True):
            listed[int(probability > 0.5)][row].append(str(number))
        return {
            **yes_or_no(male, 0.5),
            "turns_female": np.array([" ".join(turns) for turns in listed[0]]),
            "turns_male": np.array([" ".join(turns) for turns in listed[1]]),
        }


def _turns(examples: Sequence[Example]) -> tuple[list[Voice], Integers]:
    """Every voice, and the row of its dialog."""
    heard = voices_of(examples)
    rows = np.repeat(np.arange(len(heard)), [len(voices) for voices in heard])
    return [voice for voices in heard for voice in voices.values()], rows


class AutoGender(_Gender):
    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, X: Sequence[Example], y: Floats, groups: Integers | None = None) -> Self:
        voices, rows = _turns(X)
        matrix = np.array([voice.summary for voice in voices], dtype=float)
        self.scorer_ = KernelScorer(0.1, self.random_state)
        self.scorer_.fit(matrix, y[rows], rows if groups is None else groups[rows])
        self.odds_ = Odds().fit(self.scorer_.held_out_[:, None], y[rows])
        return self

    def _of_turns(self, voices: Sequence[Voice]) -> Floats:
        scores = self.scorer_.score(np.array([voice.summary for voice in voices]))
        return expit(self.odds_.predict(scores[:, None]))

    def explain(self) -> list[explanation.Section]:
        note = "How far turns rated male lie above those rated female, in standard deviations."
        return [self.scorer_.explain("What tells the voices apart", VOICE_FEATURES, note)]


class FrameNetwork(_Gender):
    """The perceptron of Lopes et al. (2016), section 4.2, after Meinedo and Trancoso (2011)."""

    n_curve_folds = 0

    def __init__(self, frames: int = 120_000, random_state: int = 0) -> None:
        self.frames = frames
        self.random_state = random_state

    def fit(self, X: Sequence[Example], y: Floats, progress: Progress = quiet) -> Self:
        random = np.random.default_rng(self.random_state)
        voices, rows = _turns(X)
        kept = random.permutation(len(voices))[:MAX_TURNS]
        coefficients, context = _frames([voices[number] for number in kept])
        self.mean_, self.deviation_ = coefficients.mean(axis=0), coefficients.std(axis=0) + 1e-6
        coefficients = (coefficients - self.mean_) / self.deviation_
        classes = np.repeat(y[rows[kept]], [len(voices[number].plp) for number in kept])
        members = [np.flatnonzero(classes == k) for k in np.unique(classes)]
        self.network_ = MLPClassifier(
            HIDDEN_LAYERS, "logistic", learning_rate_init=0.003, random_state=self.random_state
        )
        n_steps = min(self.frames, MAX_PASSES * len(classes)) // N_FRAMES_PER_STEP + 1
        for step in range(n_steps):
            drawn = np.concatenate([random.choice(m, N_FRAMES_PER_STEP // 2) for m in members])
            inputs = coefficients[context[drawn]].reshape(len(drawn), -1)
            self.network_.partial_fit(inputs, classes[drawn], classes=[0, 1])
            progress((step + 1) / n_steps)
        del self.network_._optimizer  # Twice the size of the weights, and needless in a file.
        return self

    def _of_turns(self, voices: Sequence[Voice]) -> Floats:
        means = []
        for voice in voices:
            coefficients, context = _frames([voice])
            inputs = ((coefficients - self.mean_) / self.deviation_)[context]
            means.append(self.network_.predict_proba(inputs.reshape(len(inputs), -1))[:, 1].mean())
        return np.array(means, dtype=float)

    def explain(self) -> list[explanation.Section]:
        note = (
            f"A network with two layers of {HIDDEN_LAYERS[0]} units judges each frame of speech "
            f"from the PLP coefficients and deltas of {N_CONTEXT_FRAMES} frames around it. A "
            "turn gets the mean of its frames, and a dialog the mean of its turns."
        )
        return [explanation.text("How it decides", note)]


def _frames(voices: Sequence[Voice]) -> tuple[Samples, Integers]:
    """Each frame's coefficients with their deltas, and the rows of its neighbours in its turn."""
    blocks, contexts, start = [], [], 0
    offsets = np.arange(N_CONTEXT_FRAMES) - N_CONTEXT_FRAMES // 2
    for voice in voices:
        plp = voice.plp.astype(np.float32)
        blocks.append(np.hstack([plp, np.gradient(plp, axis=0)]))
        contexts.append(start + (np.arange(len(plp))[:, None] + offsets).clip(0, len(plp) - 1))
        start += len(plp)
    return np.concatenate(blocks), np.concatenate(contexts)
