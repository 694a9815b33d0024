"""A study's counted answers as tables, and what they aggregate to.

This module loads pandas: views and tasks import it where they use it.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
import orjson
import pandas as pd
from django.db.models import BigIntegerField, Q, TextField
from django.db.models.functions import Cast, Coalesce

from annotation.models import Answer, Study
from annotation.questionnaires import Measure
from annotation.rows import raw_rows
from scoring.stats.consensus import aggregate, vote_shares
from scoring.stats.ratings import UNKNOWN_WORKER, Ratings, make_ratings

_WORKER = Coalesce("worker_id", UNKNOWN_WORKER, output_field=BigIntegerField())


class Answers:
    """A study's counted answers, read once. Items and workers are known by their primary keys."""

    def __init__(self, study: Study) -> None:
        self.measures = study.questionnaire.measures
        rows = study.answers.counted().values_list(
            "item_id", _WORKER, Cast("values", TextField()), "is_extra"
        )
        # Few answers differ in their values, so each distinct text is numbered and parsed once.
        number_of: dict[str, int] = defaultdict(count().__next__)
        table = np.fromiter(
            (
                (item, worker, number_of[text], is_extra)
                for item, worker, text, is_extra in raw_rows(rows)
            ),
            dtype=(np.int64, 4),
        )
        table = table[np.lexsort((table[:, 1], table[:, 0]))]
        self.item, self.worker, self._form, self._is_extra = table.T
        self._forms = [orjson.loads(text) for text in number_of]
        marked = study.items.filter(Q(gold__isnull=False) | Q(decision__isnull=False))
        self._marked = list(marked.values_list("pk", "gold", "decision"))
        self._gold = _gold_answers(study) if any(gold for _, gold, _ in self._marked) else []

    def ratings(self, measure: Measure) -> Ratings:
        replies = pd.Series([_reply(measure, values) for values in self._forms], dtype=object)
        codes, distinct = pd.factorize(replies)

        def coded(rows: Any) -> Ratings:
            return make_ratings(
                self.item[rows],
                np.where(self.worker == UNKNOWN_WORKER, np.nan, self.worker)[rows],
                pd.Series(pd.Categorical.from_codes(codes[self._form[rows]], distinct)),
                level=measure.scale,
                categories=measure.levels,
                off_scale=measure.off_scale,
            )

        ratings = replace(
            coded(slice(None)),
            planned=coded(self._is_extra == 0) if self._is_extra.any() else None,
            decided={
                item: measure.value_of(decision)
                for item, _, decision in self._marked
                if decision and _reply(measure, decision) is not None
            },
        )
        return ratings.with_gold(
            [worker for worker, _, _ in self._gold],
            [measure.value_of(given) for _, given, _ in self._gold],
            [measure.value_of(right) for _, _, right in self._gold],
        )


def _gold_answers(study: Study) -> list[tuple[int, Any, Any]]:
    """The worker, their replies and the right ones. Practice is left out: it comes with help."""
    answers = study.answers.visible().filter(
        state=Answer.State.CONFIRMED,
        purpose__in=[Answer.Purpose.GOLD, Answer.Purpose.WORK],
        is_excluded=False,
        worker__isnull=False,
        item__gold__isnull=False,
    )
    return list(answers.order_by("pk").values_list("worker_id", "values", "item__gold"))


def _reply(measure: Measure, values: dict[str, Any]) -> Any:
    given = values.get(measure.name)
    return given if given in measure.off_scale else measure.value_of(values)


def consensus_of(
    study: Study, names: Iterable[str] | None = None, *, method: str = "auto"
) -> dict[str, pd.DataFrame]:
    """For each measure, or those named, a row per item that has a counted, on-scale answer.

    The columns are `item` (its primary key), `key`, `dialog` (primary key) and `turn`, the last
    two None where the item has none; `label`, `confidence`, `n_answers`, `is_tie`, `is_decided`;
    `mean`, the mean answer, which on a yes/no scale is the share of yes and on other nominal scales
    NaN; and `shares`, a tuple of the votes' shares of each declared level. A decision counts as a
    unanimous vote.
    """
    answers = Answers(study)
    rows = study.items.values_list("pk", "key", "dialog_id", "turn")
    items = pd.DataFrame(
        list(raw_rows(rows)), columns=["item", "key", "dialog", "turn"], dtype=object
    )
    items = items.astype({"item": np.int64})
    tables = {}
    for name in answers.measures if names is None else names:
        measure = answers.measures[name]
        ratings = answers.ratings(measure)
        table = _with_votes(aggregate(ratings, method), ratings, measure)
        tables[name] = items.merge(table, on="item").sort_values("item", ignore_index=True)
    return tables


def _with_votes(table: pd.DataFrame, ratings: Ratings, measure: Measure) -> pd.DataFrame:
    is_decided = table["is_decided"].to_numpy()
    row = np.searchsorted(ratings.items[ratings.per_item > 0], table["item"][~is_decided])
    decided = table["label"][is_decided].to_numpy()
    shares = np.zeros((len(table), len(measure.levels)))
    if measure.levels:
        order = pd.Index(ratings.categories).get_indexer(pd.Index(measure.levels))
        shares[~is_decided] = vote_shares(ratings)[row][:, order]
        shares[is_decided] = decided[:, None] == ratings.categories[order]
    means = np.full(len(table), np.nan)
    if ratings.level != "nominal" or ratings.categories.tolist() == [0, 1]:
        means[~is_decided], means[is_decided] = ratings.item_means[row], ratings.points_of(decided)
    by_item = list(zip(*shares.T.tolist(), strict=True)) or [()] * len(table)
    return table.assign(mean=means, shares=pd.Series(by_item, table.index, dtype=object))
