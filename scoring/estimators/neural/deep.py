"""`deep`: GRUs with attention over each utterance's words, and then over the exchanges.

Park et al. (2020), "Large-scale Hybrid Approach for Predicting User Satisfaction with
Conversational Agents", section 3.1. The paper's "turn" is our exchange.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, pad_packed_sequence

from scoring.estimators.base import Progress
from scoring.estimators.explanation import Section
from scoring.estimators.folds import group_numbers
from scoring.estimators.neural.descent import descend, floats, in_batches, integers, split_by_group
from scoring.estimators.neural.estimator import NeuralEstimator, Numbers, Supervision
from scoring.features.examples import Example, Floats, Integers
from scoring.features.exchanges import Exchange, exchanges_until
from scoring.features.terms import numbered, tokens
from scoring.features.turns import turns_of

MAX_WORDS, MAX_VOCABULARY = 40, 30_000
MAX_EXCHANGES = {"dialog": 40, "turn": 6}
DROPOUT, N_SMALL = 0.3, 16
EXAMPLES_PER_STEP, N_SCORED_AT_ONCE = 64, 1024
UNKNOWN = 0  # Also stands for an empty text.


@dataclass
class Session:
    """An example's input. All but the last two fields have an entry per exchange."""

    requests: list[str]
    responses: list[str]
    categories: list[list[str]]
    numbers: Floats
    dialog_categories: list[str]
    dialog_numbers: list[float]


class Attending(nn.Module):
    """A GRU, and the mean of its states weighted by additive attention."""

    def __init__(self, n_inputs: int, width: int) -> None:
        super().__init__()
        self.gru = nn.GRU(n_inputs, width // 2, bidirectional=True)
        self.attention = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1))

    def forward(self, steps: Tensor, lengths: list[int]) -> Tensor:
        """`steps` holds the sequences one after the other."""
        # Packing positions, not vectors, keeps the backward pass to a single gather.
        order = pack_sequence(torch.arange(len(steps)).split(lengths), enforce_sorted=False)
        order = order.to(device=steps.device)
        states = pad_packed_sequence(self.gru(order._replace(data=steps[order.data]))[0])[0]
        is_padding = integers(np.arange(len(states)))[:, None] >= integers(lengths)
        weights = self.attention(states).masked_fill(is_padding[..., None], -np.inf).softmax(0)
        return (weights * states).sum(dim=0)


class Network(nn.Module):
    def __init__(self, model: "Deep") -> None:
        super().__init__()
        width = 2 * (model.width // 2)
        self.word_ids = {word: n for n, word in enumerate(model.words_, UNKNOWN + 1)}
        self.category_ids = {name: n for n, name in enumerate(model.categories_)}
        self.scalers = model.scaler_, model.dialog_scaler_
        self.dropout = nn.Dropout(DROPOUT)
        self.words = nn.Embedding(len(self.word_ids) + 1, width)
        self.categories = nn.EmbeddingBag(len(self.category_ids) + 1, N_SMALL, mode="sum")
        for table in (self.words, self.categories):
            nn.init.normal_(table.weight, std=0.2)
        self.request, self.response = Attending(width, width), Attending(width, width)
        self.numbers = nn.Sequential(nn.Linear(model.scaler_.width, width), nn.ReLU())
        self.session = Attending(3 * width + N_SMALL, width)
        self.dialog_numbers = nn.Sequential(
            nn.Linear(model.dialog_scaler_.width, N_SMALL), nn.ReLU()
        )
        self.verdict = nn.Sequential(
            *(nn.Linear(width + 2 * N_SMALL, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()),
            nn.Linear(width, model._n_outputs),
        )

    def forward(self, sessions: Sequence[Session]) -> Tensor:
        numbers = self.scalers[0].transform(np.concatenate([s.numbers for s in sessions]))
        dialog_numbers = self.scalers[1].transform(np.array([s.dialog_numbers for s in sessions]))
        exchanges = [
            self._read(self.request, chain.from_iterable(s.requests for s in sessions)),
            self._read(self.response, chain.from_iterable(s.responses for s in sessions)),
            self._embed(chain.from_iterable(s.categories for s in sessions)),
            self.numbers(floats(numbers)),
        ]
        whole = [
            self.session(self.dropout(torch.cat(exchanges, 1)), [len(s.numbers) for s in sessions]),
            self._embed(s.dialog_categories for s in sessions),
            self.dialog_numbers(floats(dialog_numbers)),
        ]
        return self.verdict(self.dropout(torch.cat(whole, dim=1)))

    def _read(self, reader: Attending, texts: Iterable[str]) -> Tensor:
        distinct, positions = numbered(texts)
        ids = [[self.word_ids.get(w, UNKNOWN) for w in _words(t)] or [UNKNOWN] for t in distinct]
        vectors = self.dropout(self.words(integers(list(chain.from_iterable(ids)))))
        return reader(vectors, [len(row) for row in ids])[integers(positions)]

    def _embed(self, bags: Iterable[list[str]]) -> Tensor:
        known = self.category_ids
        ids = [[known[name] for name in bag if name in known] for bag in bags]
        starts = [0, *accumulate(len(row) for row in ids[:-1])]
        return self.categories(integers(list(chain.from_iterable(ids))), integers(starts))


def _words(text: str) -> Sequence[str]:
    return tokens(text)[:MAX_WORDS]


def _common(names: Iterable[str]) -> list[str]:
    """Those seen twice. The rest teach the network what to make of an unknown one."""
    return [name for name, count in Counter(names).most_common(MAX_VOCABULARY) if count > 1]


class Deep(NeuralEstimator):
    """`meta` names, between commas, the fields of dialogs' and turns' `meta` to read.

    None is read unasked, since a table's extra columns land there, later verdicts among them.
    With `online`, a miscommunication is judged without the user's reply.
    """

    def __init__(
        self,
        target: str = "satisfaction",
        width: int = 64,
        epochs: int = 12,
        meta: str = "",
        online: bool = False,
        random_state: int = 0,
    ) -> None:
        self.target = target
        self.width = width
        self.epochs = epochs
        self.meta = meta
        self.online = online
        self.random_state = random_state

    def _learn(
        self, X: Sequence[Example], supervision: Supervision, progress: Progress
    ) -> nn.Module:
        sessions = self._sessions(X)
        texts = dict.fromkeys(text for s in sessions for text in (*s.requests, *s.responses))
        self.words_ = _common(chain.from_iterable(map(_words, texts)))
        bags = (bag for s in sessions for bag in (*s.categories, s.dialog_categories))
        self.categories_ = _common(chain.from_iterable(bags))
        self.scaler_ = Numbers().fit(np.concatenate([s.numbers for s in sessions]))
        self.dialog_scaler_ = Numbers().fit(np.array([s.dialog_numbers for s in sessions]))
        network = self._untrained_network().to(supervision.weights.device)
        # A dialog's examples share their texts, so they go into one step.
        dialog = group_numbers(X, by_caller=False)
        rows_of = np.split(np.argsort(dialog, kind="stable"), np.cumsum(np.bincount(dialog))[:-1])

        def loss_of(batch: Integers) -> Tensor:
            rows = np.concatenate([rows_of[number] for number in batch])
            return supervision.loss(network([sessions[row] for row in rows]), rows)

        items, held_out = split_by_group(supervision.groups[[rows[0] for rows in rows_of]])
        descend(
            network,
            loss_of,
            items,
            held_out=held_out,
            rates=[(network.parameters(), 3e-3)],
            epochs=self.epochs,
            batch_size=max(1, round(EXAMPLES_PER_STEP * len(rows_of) / len(X))),
            progress=progress,
        )
        return network

    def _untrained_network(self) -> nn.Module:
        return Network(self)

    def _outputs(self, X: Sequence[Example]) -> Tensor:
        batches = in_batches(np.arange(len(X)), N_SCORED_AT_ONCE)
        return torch.cat([self._network(self._sessions([X[n] for n in rows])) for rows in batches])

    def _sessions(self, X: Sequence[Example]) -> list[Session]:
        table, rows = turns_of(X)
        return [
            self._session(example, table.measures[first:])
            for example, first in zip(X, table.first_rows(rows).tolist(), strict=True)
        ]

    def _session(self, example: Example, measures: Any) -> Session:
        dialog, turns = example.dialog, example.dialog["turns"]
        judged, last = self._judged_and_last(example)
        limit = MAX_EXCHANGES["dialog" if example.turn is None else "turn"]
        exchanges = exchanges_until(turns, last, limit=limit)
        absent = np.full(measures.shape[1], np.nan)
        categories, numbers = [], []
        for exchange in exchanges:
            own = [turns[n] for n in chain(*exchange)]
            names, values = self._from_meta(
                {k: v for t in own for k, v in t.get("meta", {}).items()}
            )
            acts = ((turn["speaker"], act) for turn in own for act in turn.get("acts", ()))
            categories.append(names + [f"{who} {act.partition('=')[0]}" for who, act in acts])
            sides = (measures[side[-1]] if side else absent for side in exchange)
            numbers.append(np.concatenate([_role(exchange, judged), values, *sides]))
        names, values = self._from_meta(dialog.get("meta", {}))
        return Session(
            [" ".join(turns[n]["text"] for n in exchange.request) for exchange in exchanges],
            [" ".join(turns[n]["text"] for n in exchange.response) for exchange in exchanges],
            categories,
            np.array(numbers, dtype=np.float32),
            [f"dialog {name}" for name in (*names, f"system={dialog.get('system', '')}")],
            [last + 1, *values],
        )

    def _from_meta(self, meta: Mapping[str, Any]) -> tuple[list[str], list[float]]:
        """The chosen fields as categories, and as numbers, which are NaN for the categories."""
        fields = {name: meta.get(name) for name in map(str.strip, self.meta.split(",")) if name}
        numbers = [
            v if isinstance(v, int | float) and abs(v) < 1e30 else np.nan for v in fields.values()
        ]
        return [f"{name}={v}" for name, v in fields.items() if isinstance(v, str)], numbers

    def explain(self) -> list[Section]:
        return [
            self._describe(
                ("Words known", f"{len(self.words_):,}"),
                ("Categories known (acts, systems, fields of meta)", f"{len(self.categories_):,}"),
            )
        ]


def _role(exchange: Exchange, judged: int) -> tuple[bool, bool]:
    """Whether it is the targeted exchange, and whether it comes after that."""
    first = (exchange.request or exchange.response)[0]
    return any(judged in side for side in exchange), first > judged
