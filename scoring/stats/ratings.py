"""The one integer-coded table of answers that every statistic reads."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dialjury.errors import InputError

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Column = Sequence[Any] | NDArray[Any] | pd.Series
Level = Literal["nominal", "ordinal", "interval", "ratio"]
LEVELS: tuple[Level, ...] = ("nominal", "ordinal", "interval", "ratio")
UNKNOWN_WORKER = -1
MAX_CATEGORIES = 101  # For the methods that keep a table of categories by categories.
MAX_NUMBER = 1e30  # The intervals take high powers of a rating, which must not overflow.


class Gold(NamedTuple):
    """Answers whose right value is known: the worker's index, and two points on the scale."""

    worker: Ints = np.zeros(0, dtype=np.int64)
    given: Floats = np.zeros(0)
    right: Floats = np.zeros(0)


@dataclass(frozen=True)
class Ratings:
    """On-scale answers to one question, sorted by item and worker, one per worker and item.

    `item`, `worker` and `code` index `items`, `workers` and `categories`. Those are in sorted or
    declared order, so the order of the input rows leaves no trace. `gold` tells `auto` about the
    workers, and `decided` holds, by item, the labels that override any consensus. Where further
    answers were sought only for unsure items, `planned` has those that items got regardless.
    """

    item: Ints
    worker: Ints
    code: Ints
    items: NDArray[Any]
    workers: NDArray[Any]
    categories: NDArray[Any]
    level: Level
    off_scale_per_item: Ints
    n_repeats: int = 0
    gold: Gold = field(default_factory=Gold)
    decided: Mapping[Any, Any] = field(default_factory=dict)
    planned: "Ratings | None" = None

    @cached_property
    def is_numeric(self) -> bool:
        return self.categories.dtype.kind in "iuf"

    @cached_property
    def points(self) -> Floats:
        """Where each category lies on the scale, ascending: its number, or else its position."""
        places = self.categories if self.is_numeric else np.arange(len(self.categories))
        return places.astype(np.float64)

    @cached_property
    def per_item(self) -> Ints:
        return np.bincount(self.item, minlength=len(self.items))

    @cached_property
    def sizes(self) -> Ints:
        """`per_item`, of the items that have an answer."""
        return self.per_item[self.per_item > 0]

    @cached_property
    def per_category(self) -> Ints:
        return np.bincount(self.code, minlength=len(self.categories))

    @cached_property
    def item_means(self) -> Floats:
        """The mean point of each item that has an answer."""
        return self.sum_per_item(self.points[self.code])[self.per_item > 0] / self.sizes

    @cached_property
    def cells(self) -> tuple[Ints, Ints, Ints]:
        """The item-by-category counts that are not zero: item, code and count, sorted."""
        return count_pairs(self.item, self.code, len(self.categories))

    @cached_property
    def cell(self) -> Ints:
        """Each answer's place in `cells`."""
        item, code, _ = self.cells
        n_codes = len(self.categories)
        return np.searchsorted(item * n_codes + code, self.item * n_codes + self.code)

    @cached_property
    def pairable(self) -> "Ratings":
        """Without the answers that stand alone on their item."""
        keep = self.per_item[self.item] > 1
        return self if keep.all() else self.only(keep)

    def only(self, keep: NDArray[np.bool_]) -> "Ratings":
        """Some of the answers, with the same codes."""
        return replace(self, item=self.item[keep], worker=self.worker[keep], code=self.code[keep])

    def sum_per_item(self, per_answer: NDArray[Any]) -> Floats:
        return sum_by(self.item, per_answer, len(self.items))

    def with_gold(self, workers: Column, given: Column, right: Column) -> "Ratings":
        """Add gold answers. Those off the scale, or by workers with no other answer, are unused."""
        if not len(workers):
            return self
        worker = pd.Index(self.workers).get_indexer(pd.Index(workers))
        points = self.points_of(given), self.points_of(right)
        keep = (worker >= 0) & ~np.isnan(points[0] + points[1])
        return replace(self, gold=Gold(worker[keep], points[0][keep], points[1][keep]))

    def points_of(self, labels: Column) -> Floats:
        """NaN for a label that is not on the scale."""
        if self.level in ("interval", "ratio"):
            return pd.to_numeric(pd.Series(labels), errors="coerce").to_numpy(np.float64)
        code = pd.Index(self.categories).get_indexer(pd.Index(labels))
        return np.append(self.points, np.nan)[code]


def make_ratings(
    items: Column,
    workers: Column | None,
    labels: Column,
    *,
    level: Level,
    categories: Sequence[Any] | None = None,
    off_scale: Sequence[Any] = (),
) -> Ratings:
    """Code three columns of answers. A missing label is no answer; a missing worker is unknown.

    `categories` declares the scale, lowest first. `off_scale` labels, such as "cannot tell", are
    counted and set aside. A known worker's repeat answers to an item become one: the label that
    the worker gave most often, with ties broken as in `most_frequent`.
    """
    item, item_keys = pd.factorize(pd.Series(items), sort=True)
    if (item < 0).any():
        raise InputError("Every answer needs an item.")
    named = np.full(len(item), np.nan) if workers is None else workers
    worker, worker_keys = pd.factorize(pd.Series(named), sort=True)
    label, seen = pd.factorize(pd.Series(labels))
    seen = pd.Index(seen.tolist())
    is_off = seen.isin(off_scale)
    scale = _scale_of(seen[~is_off], level, categories)
    # A missing label has the code -1, which picks the appended entry.
    code = np.append(np.where(is_off, -1, scale.get_indexer(seen)), -1)[label]
    off_scale_per_item = np.bincount(
        item[np.append(is_off, False)[label]], minlength=len(item_keys)
    )

    on_scale = code >= 0
    n_seats = len(worker_keys) + 1
    slot, code = (item * n_seats + worker + 1)[on_scale], code[on_scale]
    # By code too, so that the order of unknown workers' answers leaves no trace either.
    order = np.lexsort((code, slot)) if (worker < 0).any() else np.argsort(slot, kind="stable")
    slot, code = _without_repeats(slot[order], code[order], n_seats)
    return Ratings(
        item=slot // n_seats,
        worker=slot % n_seats - 1,
        code=code,
        items=item_keys.to_numpy(),
        workers=worker_keys.to_numpy(),
        categories=scale.to_numpy(),
        level=level,
        off_scale_per_item=off_scale_per_item,
        n_repeats=len(order) - len(slot),
    )


def _scale_of(seen: pd.Index, level: Level, declared: Sequence[Any] | None) -> pd.Index:
    scale = pd.Index(list(dict.fromkeys(declared)) if declared else seen.tolist())
    strays = seen[~seen.isin(scale)]
    if len(strays):
        listed = ", ".join(map(str, scale))
        raise InputError(f"The label '{strays[0]}' is not on the scale ({listed}).")
    if scale.empty:
        return scale.astype(np.float64)
    if scale.dtype.kind in "iuf":
        if not np.isfinite(scale).all():
            raise InputError("Labels must be finite numbers.")
        if level != "nominal" and (largest := np.abs(scale.to_numpy()).max()) > MAX_NUMBER:
            raise InputError(f"Ratings must lie within ±{MAX_NUMBER:g}, but one is {largest:g}.")
        if level == "ratio" and scale.min() < 0:
            raise InputError(f"A ratio scale has no negative labels, but one is {scale.min()}.")
        return scale.sort_values()
    if level == "nominal":
        return scale if declared else pd.Index(sorted(scale, key=str))
    if level == "ordinal" and declared:
        return scale
    raise InputError(f"Labels on the {level} scale must be numbers, or have a declared order.")


def _without_repeats(slot: Ints, code: Ints, n_seats: int) -> tuple[Ints, Ints]:
    """Keep one answer per slot (an item and a worker), unless its worker is unknown."""
    follows = np.append(False, slot[1:] == slot[:-1])[: len(slot)] & (slot % n_seats > 0)
    if not follows.any():
        return slot, code
    repeated = follows | np.roll(follows, -1)
    overall = np.bincount(code)
    chosen, _, _ = most_frequent(
        *count_pairs(slot[repeated], code[repeated], len(overall)), overall
    )
    code[repeated & ~follows] = chosen
    return slot[~follows], code[~follows]


def count_pairs(group: Ints, code: Ints, n_codes: int) -> tuple[Ints, Ints, Ints]:
    """Each distinct (group, code), sorted, with how often it occurs."""
    keys, counts = np.unique(group * n_codes + code, return_counts=True)
    return keys // n_codes, keys % n_codes, counts


def most_frequent(
    group: Ints, code: Ints, count: Ints, overall: Ints
) -> tuple[Ints, Ints, NDArray[np.bool_]]:
    """For each group of `count_pairs`: its most frequent code, that count, and whether it tied.

    A tie goes to the code that is more frequent `overall`, then to the first on the scale.
    """
    starts = np.flatnonzero(np.diff(group, prepend=-1))
    top = np.maximum.reduceat(count, starts)
    leads = count == np.repeat(top, np.diff(starts, append=len(group)))
    preferred = np.argsort(-overall, kind="stable")
    rank = np.where(leads, np.argsort(preferred)[code], len(overall))
    return preferred[np.minimum.reduceat(rank, starts)], top, np.add.reduceat(leads, starts) > 1


def sum_by(group: Ints, values: NDArray[Any], n_groups: int) -> Floats:
    return np.bincount(group, values, minlength=n_groups).astype(np.float64, copy=False)


def pairs_within(group: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Every pair of positions i < j that share a sorted group, in batches of linear size."""
    first, gap = np.arange(len(group)), 1
    while True:
        first = first[first + gap < len(group)]
        first = first[group[first] == group[first + gap]]
        if not len(first):
            return
        yield first, first + gap
        gap += 1
