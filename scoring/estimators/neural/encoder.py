"""`encoder`: a fine-tuned sentence encoder, under recurrent networks that read the dialog.

Each turn is encoded once, by itself, however many examples it is context for. That makes
fine-tuning affordable without a GPU. docs/methods/neural.md has the details.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, pad
from torch.nn.utils.rnn import pad_sequence

from scoring.estimators.base import Progress, part_of
from scoring.estimators.explanation import Section
from scoring.estimators.neural.descent import (
    descend,
    device,
    floats,
    in_batches,
    integers,
    split_by_group,
)
from scoring.estimators.neural.estimator import NeuralEstimator, Numbers, Supervision
from scoring.estimators.neural.pretrained import DEFAULT_ENCODER, SentenceEncoder
from scoring.features.examples import Example, Floats, Integers
from scoring.features.terms import numbered
from scoring.features.turns import turns_of

# A long dialog is read in blocks, each with some of the turns before it.
BLOCK_TURNS, CONTEXT_TURNS = 64, 16
N_READERS, WIDTH, DROPOUT = 3, 128, 0.35
LAGS = (1, 2, 3, 4)
READER_RATE, READER_EPOCHS = 2e-3, 10
N_PASSAGES_SCORED_AT_ONCE = 256


@dataclass
class Passage:
    """Successive turns of a dialog, and the examples that are judged in them."""

    first_turn: int
    texts: list[str]
    numbers: Floats  # A row per turn.
    rows: Integers  # Of the examples.
    places: Integers  # Per example: the judged turn and the last one read, counted from the first.


class Reader(nn.Module):
    """A GRU that reads the turns forwards only, so a judgement depends on nothing later."""

    def __init__(self, n_dimensions: int, n_numbers: int, n_outputs: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(DROPOUT)
        self.meaning = nn.Linear(n_dimensions, WIDTH)
        self.measures = nn.Linear(n_numbers + len(LAGS), WIDTH)
        self.gru = nn.GRU(WIDTH, WIDTH, batch_first=True)
        self.verdict = nn.Sequential(
            nn.Dropout(DROPOUT), nn.Linear(6 * WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, n_outputs)
        )
        self.turn_score = nn.Linear(2 * WIDTH, 1)

    def forward(self, vectors: Tensor, numbers: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        """The outputs at `places` (passage, judged turn, last turn), and a score for every turn."""
        n_turns, n_dimensions = vectors.shape[1:]
        likeness = [(vectors * _delayed(vectors, lag)).sum(-1, keepdim=True) for lag in LAGS]
        turns = gelu(
            self.meaning(self.dropout(vectors * n_dimensions**0.5))
            + self.measures(torch.cat([numbers, *(4 * cosine for cosine in likeness)], dim=-1))
        )
        states = self.gru(self.dropout(turns))[0]
        so_far = turns.cumsum(dim=1) / torch.arange(1, n_turns + 1, device=turns.device)[:, None]
        passage, judged, last = places.T
        seen = [part[passage, judged] for part in (turns, _delayed(turns, 1), states)]
        seen += [part[passage, last] for part in (turns, states, so_far)]
        turn_scores = self.turn_score(torch.cat([turns, states], dim=-1))[..., 0]
        return self.verdict(torch.cat(seen, dim=-1)), turn_scores


def _delayed(turns: Tensor, lag: int) -> Tensor:
    return pad(turns, (0, 0, lag, 0))[:, :-lag]


class Network(nn.Module):
    def __init__(self, encoder: SentenceEncoder, n_numbers: int, n_outputs: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.readers = nn.ModuleList(
            Reader(encoder.width, n_numbers, n_outputs) for _ in range(N_READERS)
        )

    def vectors(self, passages: Sequence[Passage]) -> Sequence[Tensor]:
        texts, numbers = numbered(text for passage in passages for text in passage.texts)
        vectors = self.encoder(list(texts))[integers(numbers)]
        return vectors.split([len(passage.texts) for passage in passages])


def _inputs(passages: Sequence[Passage], vectors: Sequence[Tensor]) -> tuple[Tensor, ...]:
    places = [(n, *place) for n, passage in enumerate(passages) for place in passage.places]
    return (
        pad_sequence(list(vectors), batch_first=True),
        pad_sequence([floats(passage.numbers) for passage in passages], batch_first=True),
        integers(places),
    )


class Encoder(NeuralEstimator):
    """`encoder` is a name on the Hugging Face hub or a folder; `layers` of its top layers learn.

    `blend` is the share of `auto` in the answer: the two err differently, so their mean is better.
    """

    def __init__(
        self,
        target: str = "satisfaction",
        encoder: str = DEFAULT_ENCODER,
        layers: int = 3,
        epochs: int = 2,
        learning_rate: float = 2e-4,
        max_tokens: int = 64,
        blend: float = 0.4,
        random_state: int = 0,
    ) -> None:
        self.target = target
        self.encoder = encoder
        self.layers = layers
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.max_tokens = max_tokens
        self.blend = blend
        self.random_state = random_state

    def _learn(
        self, X: Sequence[Example], supervision: Supervision, progress: Progress
    ) -> nn.Module:
        encoder = SentenceEncoder.load(self.encoder or DEFAULT_ENCODER, max_tokens=self.max_tokens)
        self.blueprint_ = encoder.blueprint()
        passages = self._passages(X)
        self.scaler_ = Numbers().fit(np.concatenate([passage.numbers for passage in passages]))
        self._scale(passages)
        network = Network(encoder, self.scaler_.width, self._n_outputs).to(device())
        loss = _Loss(passages, supervision)
        everything = np.arange(len(passages))

        def encoded(batch: Integers) -> Sequence[Tensor]:
            return network.vectors([passages[n] for n in batch])

        # The readers learn first, on fixed vectors: that is quick, and the gradients of untrained
        # readers would spoil the encoder.
        fixed: list[Tensor] = []
        for batch in in_batches(everything, N_PASSAGES_SCORED_AT_ONCE):
            with torch.no_grad():
                fixed += encoded(batch)
            progress(0.15 * len(fixed) / len(passages))
        groups = supervision.groups[[passage.rows[0] for passage in passages]]
        for number, reader in enumerate(network.readers):
            items, held_out = split_by_group(groups)
            descend(
                reader,
                partial(loss, [reader], lambda batch: [fixed[n] for n in batch]),
                items,
                held_out=held_out,
                rates=[(reader.parameters(), READER_RATE)],
                epochs=READER_EPOCHS,
                batch_size=16,
                progress=part_of(progress, 0.15 + 0.05 * number, 0.2 + 0.05 * number),
            )
        if self.epochs and self.layers:
            descend(
                network,
                partial(loss, list(network.readers), encoded),
                everything,
                rates=[
                    (network.readers.parameters(), READER_RATE / 3),
                    (encoder.unfreeze(self.layers), self.learning_rate),
                ],
                epochs=self.epochs,
                batch_size=8,
                progress=part_of(progress, 0.3, 1),
            )
        return network

    def _untrained_network(self) -> nn.Module:
        encoder = SentenceEncoder.untrained(self.blueprint_)
        return Network(encoder, self.scaler_.width, self._n_outputs)

    def _outputs(self, X: Sequence[Example]) -> Tensor:
        network = self._network
        assert isinstance(network, Network)
        passages = self._passages(X)
        self._scale(passages)
        outputs = torch.empty(len(X), self._n_outputs, device=device())
        for start in range(0, len(passages), N_PASSAGES_SCORED_AT_ONCE):
            batch = passages[start : start + N_PASSAGES_SCORED_AT_ONCE]
            inputs = _inputs(batch, network.vectors(batch))
            rows = integers(np.concatenate([passage.rows for passage in batch]))
            outputs[rows] = torch.stack([reader(*inputs)[0] for reader in network.readers]).mean(0)
        return outputs

    def _passages(self, X: Sequence[Example]) -> list[Passage]:
        table, table_rows = turns_of(X)
        numbers = np.column_stack([table.is_user, table.measures])
        places = np.array([self._judged_and_last(example) for example in X])
        starts = table.first_rows(table_rows)
        members = defaultdict(list)
        for row, (example, judged) in enumerate(zip(X, places[:, 0].tolist(), strict=True)):
            # A whole dialog that is too long is judged by its end.
            block = judged - BLOCK_TURNS if example.turn is None else judged - judged % BLOCK_TURNS
            members[starts[row], max(0, block - CONTEXT_TURNS)].append(row)
        passages = []
        for (start, first), rows in members.items():
            own = (places[rows] - first).clip(max=BLOCK_TURNS + 2 * CONTEXT_TURNS)
            stop = first + own.max() + 1
            texts = [turn["text"] for turn in X[rows[0]].dialog["turns"][first:stop]]
            measured = numbers[start + first : start + stop]
            passages.append(Passage(first, texts, measured, np.array(rows), own))
        return passages

    def _scale(self, passages: Sequence[Passage]) -> None:
        for passage in passages:
            passage.numbers = self.scaler_.transform(passage.numbers)

    def explain(self) -> list[Section]:
        tuning = f"The top {self.layers} layers, for {self.epochs} epochs"
        return [
            self._describe(
                ("Encoder", self.encoder or DEFAULT_ENCODER),
                ("Fine-tuned", tuning if self.layers and self.epochs else "No"),
                ("Read of each turn", f"{self.max_tokens} tokens, and what was logged about it"),
                ("Share of the automatic model in the answer", f"{self.blend:.0%}"),
            )
        ]


class _Loss:
    """The readers' mean loss on some passages. Ratings of a dialog's turns teach them too."""

    def __init__(self, passages: Sequence[Passage], supervision: Supervision) -> None:
        self.passages, self.supervision = passages, supervision
        rated: Sequence[Mapping[int, float]] = ()
        if supervision.turn_ratings is not None:
            rated = [supervision.turn_ratings[passage.rows[0]] for passage in passages]
        self.turn_scores = []
        if values := [value for ratings in rated for value in ratings.values()]:
            mean, deviation = np.mean(values), np.std(values) or 1
            for passage, ratings in zip(passages, rated, strict=True):
                turns = range(passage.first_turn, passage.first_turn + len(passage.texts))
                scores = np.array([ratings.get(turn, np.nan) for turn in turns])
                self.turn_scores.append(floats((scores - mean) / deviation))

    def __call__(
        self,
        readers: Sequence[nn.Module],
        vectors_of: Callable[[Integers], Sequence[Tensor]],
        batch: Integers,
    ) -> Tensor:
        passages = [self.passages[n] for n in batch]
        inputs = _inputs(passages, vectors_of(batch))
        rows = np.concatenate([passage.rows for passage in passages])
        losses = []
        for reader in readers:
            outputs, turn_scores = reader(*inputs)
            losses.append(self.supervision.loss(outputs, rows))
            if self.turn_scores:
                rated = pad_sequence([self.turn_scores[n] for n in batch], True, np.nan)
                errors = (turn_scores - rated)[~rated.isnan()]
                losses.append(errors.square().sum() / max(1, len(errors)))
        return torch.stack(losses).sum() / len(readers)
