"""What drives an `auto` model: measures and words overall, and the turns to blame in a dialog."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from scoring.estimators import explanation
from scoring.estimators.panel import Panel
from scoring.estimators.vectors import Vectors
from scoring.features.descriptions import Description
from scoring.features.examples import Example, Floats, dialogs_of
from scoring.features.terms import (
    N_COLUMNS,
    STEM_LENGTH,
    act_parts,
    codes_of,
    columns_of,
    mixed,
    numbered,
    tokens,
)
from scoring.features.turns import Turns

N_SHOWN = 14
N_DIALOGS_READ = 300
MAX_STRETCHES = 50


def sections(
    panel: Panel,
    description: Description,
    vectors: Vectors,
    examples: Sequence[Example],
    rising: str,
) -> list[explanation.Section]:
    """From the ridge regressions, whose predictions are sums that can be taken apart."""
    weights = panel.ridges_.coefficients_[..., 0].mean(axis=(1, 2))
    of_numbers, of_terms = np.split(weights, [vectors.numbers.shape[1]])
    topics = [description.topics[column] for column in panel.vectoriser_.columns_]
    share = np.full(len(description), 1 / len(description), dtype=np.float32)
    deviations = np.sqrt((share @ vectors.terms.power(2) - (share @ vectors.terms) ** 2).clip(0))
    found = [
        explanation.bars(
            "What drives the score",
            *_strongest(_measure_effects(topics, vectors, of_numbers)),
            f"How far each measure typically moves the linear part of the model. To the right, "
            f"more of it goes with {rising}. Measures that rise together share their effect.",
        ),
        explanation.bars(
            "Telling words and acts",
            *_strongest(_term_effects(panel, of_terms * deviations, examples)),
            f"How far each typically moves it. To the right, they go with {rising}. They are "
            "signs, and need not be causes.",
        ),
    ]
    return [section for section in found if section["labels"]]


def _strongest(effects: dict[str, float]) -> tuple[list[str], list[float]]:
    names = sorted(filter(effects.get, effects), key=lambda name: -abs(effects[name]))[:N_SHOWN]
    names.sort(key=effects.__getitem__)
    return names, [effects[name] for name in names]


def _measure_effects(topics: Sequence[str], vectors: Vectors, weights: Floats) -> dict[str, float]:
    names, numbers = numbered(topics)
    is_of = (numbers[:, None] == np.arange(len(names))).astype(np.float32)
    parts, amounts = vectors.numbers @ (is_of * weights[:, None]), vectors.numbers @ is_of
    effects = parts.std(axis=0) * np.sign((parts * amounts).sum(axis=0))
    return dict(zip(names, effects.tolist(), strict=True))


def _term_effects(panel: Panel, moves: Floats, examples: Sequence[Example]) -> dict[str, float]:
    """Terms are stored as hashes, so their names are found again in some of the dialogs."""
    vectoriser, of_words, of_acts = panel.vectoriser_, np.zeros(N_COLUMNS), np.zeros(N_COLUMNS)
    for number, (name, terms) in enumerate(vectoriser.terms_.items()):
        by_column = of_acts if name.startswith("Acts") else of_words
        by_column[terms] += moves[vectoriser.bag_of_term() == number]
    dialogs = dialogs_of(examples)
    counts: Counter[tuple[str, str, bool]] = Counter()
    for dialog in dialogs[:: len(dialogs) // N_DIALOGS_READ + 1]:
        for speaker in ("user", "system"):
            said = [turn for turn in dialog["turns"] if turn["speaker"] == speaker]
            words = dict.fromkeys(tokens(" ".join(turn["text"] for turn in said)))
            kinds = act_parts(dict.fromkeys(a for turn in said for a in turn.get("acts", ()))).kinds
            counts.update((speaker, word, True) for word in words)
            counts.update((speaker, kind, False) for kind in dict.fromkeys(kinds))
    common = [term for term, count in counts.items() if count >= explanation.MIN_DIALOGS_PER_WORD]
    is_user = np.array([speaker == "user" for speaker, _, _ in common], dtype=np.uint64)
    whole = columns_of(mixed(codes_of(term for _, term, _ in common), is_user))
    stems = columns_of(mixed(codes_of(term[:STEM_LENGTH] for _, term, _ in common), is_user))
    effects = {}
    for (speaker, term, is_word), column, stem in zip(common, whole, stems, strict=True):
        if is_word:
            effects[f"“{term}” ({speaker})"] = float(of_words[list({column, stem})].sum())
        else:
            effects[f"The act {term} ({speaker})"] = float(of_acts[column])
    return effects


def blame(turns: Turns, goodness: Callable[[Turns], Floats]) -> dict[int, float]:
    """How much one dialog's score rises without each turn, if it does; worst first.

    The other turns keep their measures, so a repeat is blamed, and not what it repeats. A long
    dialog is tried in stretches, whose turns share the blame.
    """
    rows = np.arange(len(turns.dialog))
    if len(rows) == 1:
        return {}
    stretches = np.array_split(rows, min(len(rows), MAX_STRETCHES))
    trials = [rows, *(np.delete(rows, stretch) for stretch in stretches)]
    whole, *without = goodness(turns.take(np.concatenate(trials), np.array(list(map(len, trials)))))
    rises = {
        int(row): float(value - whole) / len(stretch)
        for stretch, value in zip(stretches, without, strict=True)
        for row in stretch
        if value > whole
    }
    return dict(sorted(rises.items(), key=lambda pair: -pair[1]))
