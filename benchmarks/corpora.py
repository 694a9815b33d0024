"""The public corpora of the accuracy benchmarks, read in place from ../shared/data."""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from annotation.formats.dialog import DialogData
from annotation.formats.registry import Reading
from annotation.formats.sources import open_source
from scoring.estimators.scales import Scale
from scoring.estimators.targets import TARGETS
from scoring.estimators.validation import Dataset
from scoring.features.cues import words
from scoring.features.examples import Example, as_logged

DATA = Path("../shared/data")
DSTC2 = DATA / "dstc2/dstc2_traindev.zip"
USS = {name: DATA / f"uss/{name}.txt" for name in ("MWOZ", "SGD", "ReDial")}
USS_SCALE = Scale(1, 5)
Mask = NDArray[np.bool_]


def read_dialogs(*paths: Path) -> list[DialogData]:
    with open_source(paths) as source:
        return [dialog for _, dialog in Reading(source)]


def uss_turns(name: str) -> tuple[Dataset, dict[str, Mask]]:
    """Every user turn of a USS set, and masks for `train`, `valid`, `test` and `overall`.

    `valid` and `test` are the rows that Ye et al. (2023) evaluate on, with
    their published classes. They leave out each dialog's first turns, which are then in no mask.
    They also take the file's OVERALL line, which holds the dialog's rating, for a last user turn.
    So do we, to compare on the same rows; `overall` marks those, to measure without them too.
    """
    dialogs = read_dialogs(USS[name])
    for dialog in dialogs:
        dialog["turns"].append({"speaker": "user", "text": "OVERALL", "answers": dialog["answers"]})
    target = TARGETS["turn_satisfaction"]
    logged = [as_logged(dialog) for dialog in dialogs]
    places = [(n, turn) for n, dialog in enumerate(logged) for turn in target.places(dialog)]
    votes = [_votes(dialogs[n]["turns"][turn]) for n, turn in places]
    means = [fmean(ratings) for ratings in votes]
    y = np.array([USS_SCALE.third(mean) for mean in means], dtype=float)
    row_of = {place: row for row, place in enumerate(places)}
    examples = [Example(logged[n], turn) for n, turn in places]
    masks, held_out = {}, set()
    finder = _Finder(dialogs)
    for split in ("valid", "test"):
        masks[split] = np.zeros(len(places), dtype=bool)
        for exchanges, published in _published_rows(name, split):
            found = finder.places_of(exchanges)
            held_out.update(n for n, _ in found)
            # Some dialogs occur twice, with other raters. Both stay out of training.
            rows = [row_of[place] for place in found]
            row = min(
                rows, key=lambda row: (y[row] != published, any(m[row] for m in masks.values()))
            )
            masks[split][row], y[row] = True, published
            n, turn = places[row]
            if words(said := exchanges[-1].removesuffix("|||")) != words(
                dialogs[n]["turns"][turn]["text"]
            ):
                examples[row] = _as_published(exchanges[:-1], said)
    masks["train"] = np.array([n not in held_out for n, _ in places])
    masks["overall"] = np.array([turn == len(logged[n]["turns"]) - 1 for n, turn in places])
    assert not (masks["train"] & (masks["valid"] | masks["test"])).any()
    thirds = [[USS_SCALE.third(rating) for rating in ratings] for ratings in votes]
    aids = {
        "scores": np.array([USS_SCALE.centred(mean) for mean in means]),
        "shares": np.array([np.bincount(found, minlength=3) / len(found) for found in thirds]),
    }
    return Dataset(target, examples, y, aids), masks


def _as_published(exchanges: Sequence[str], said: str) -> Example:
    """Where a row joins several messages, its class is for all of them, so they are one turn."""
    turns: list[Any] = [
        {"speaker": speaker, "text": text}
        for exchange in [*exchanges, said]
        for speaker, text in zip(("user", "system"), exchange.split("|||"), strict=False)
        if text
    ]
    return Example({"turns": turns}, len(turns) - 1)


def _votes(turn: Mapping[str, Any]) -> list[int]:
    return [rating for answer in turn["answers"] for rating in answer["values"].values()]


def _published_rows(name: str, split: str) -> Iterator[tuple[list[str], int]]:
    with ZipFile(DATA / "uss/usda_valid_test.zip") as archive:
        content = archive.read(f"{name.lower()}/{split}_{name.lower()}.txt").decode()
    for line in content.strip().split("\n"):
        exchanges, _, published = line.strip().split("\t")
        yield ast.literal_eval(exchanges), int(published)


class _Finder:
    """The published rows have no ids, and their text differs a little, so go by shared words.

    ReDial's rows join some consecutive messages with "..."; such a row ends with the last.
    """

    def __init__(self, dialogs: Sequence[DialogData]) -> None:
        self.holders: dict[tuple[str, ...], set[int]] = defaultdict(set)
        self.words: list[list[str]] = []
        self.ends: list[dict[int, int]] = []  # By user turn, the words up to its end.
        for n, dialog in enumerate(dialogs):
            self.words.append([])
            self.ends.append({})
            for number, turn in enumerate(dialog["turns"]):
                self.words[n] += words(turn["text"])
                if turn["speaker"] == "user":
                    self.ends[n][number] = len(self.words[n])
            for run in _runs(self.words[n]):
                self.holders[run].add(n)

    def places_of(self, exchanges: Sequence[str]) -> list[tuple[int, int]]:
        """The dialog and turn that a row ends with: several, where dialogs are alike so far."""
        said = words(" ".join(exchanges))
        votes = Counter(n for run in _runs(said) for n in self.holders[run])
        runs, most = _runs(said), max(votes.values())
        overlaps = {}
        for n in (n for n, count in votes.items() if count == most):
            for number, end in self.ends[n].items():
                # A long row keeps only its latest exchanges.
                own = _runs(self.words[n][max(end - len(said), 0) : end])
                ends_alike = self.words[n][end - 1] == said[-1]
                overlaps[n, number] = len(own & runs) / len(own | runs) + 0.05 * ends_alike
        best = max(overlaps.values())
        assert best > 0.4, f"No dialog holds the row that ends with {exchanges[-1]!r}"
        return [place for place, overlap in overlaps.items() if overlap == best]


def _runs(said: Sequence[str]) -> set[tuple[str, ...]]:
    return set(zip(said, said[1:], said[2:], strict=False))
