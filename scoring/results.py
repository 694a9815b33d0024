"""A study's counted answers as tables, and what they aggregate to.

This module loads pandas: views and tasks import it where they use it.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import Any

import numpy as np
import orjson
import pandas as pd
from django.db.models import BigIntegerField, TextField
from django.db.models.functions import Cast, Coalesce

from annotation.models import Study
from annotation.questionnaires import Measure
from scoring.stats.consensus import METHODS
from scoring.stats.ratings import UNKNOWN_WORKER, Ratings, make_ratings

_WORKER = Coalesce("worker_id", UNKNOWN_WORKER, output_field=BigIntegerField())


class Answers:
    """A study's counted answers, read once. Items and workers are known by their primary keys."""

    def __init__(self, study: Study) -> None:
        self.measures = study.questionnaire.measures
        rows = study.answers.counted().values_list("item_id", _WORKER, Cast("values", TextField()))
        # Few answers differ in their values, so each distinct text is numbered and parsed once.
        number_of: dict[str, int] = defaultdict(count().__next__)
        table = np.fromiter(
            ((item, worker, number_of[text]) for item, worker, text in rows.iterator(10_000)),
            dtype=(np.int64, 3),
        )
        self.item, self.worker, self._form = table[np.lexsort((table[:, 1], table[:, 0]))].T
        self._forms = [orjson.loads(text) for text in number_of]

    def ratings(self, measure: Measure) -> Ratings:
        replies = pd.Series([_reply(measure, values) for values in self._forms], dtype=object)
        codes, distinct = pd.factorize(replies)
        return make_ratings(
            self.item,
            np.where(self.worker == UNKNOWN_WORKER, np.nan, self.worker),
            pd.Series(pd.Categorical.from_codes(codes[self._form], distinct)),
            level=measure.scale,
            categories=measure.levels,
            off_scale=measure.off_scale,
        )


def _reply(measure: Measure, values: dict[str, Any]) -> Any:
    given = values.get(measure.name)
    return given if given in measure.off_scale else measure.value_of(values)


def consensus_of(
    study: Study, names: Iterable[str] | None = None, *, method: str = "auto"
) -> dict[str, pd.DataFrame]:
    """For each measure, or those named, a row per item that has a counted, on-scale answer.

    The columns are `item` (its primary key), `key`, `dialog` (primary key) and `turn`, the last
    two None where the item has none; `label`, `confidence`, `n_answers`, `is_tie`; and `mean`, the
    mean answer. On a yes/no scale that is the share of yes; other nominal scales have NaN.
    """
    answers = Answers(study)
    rows = study.items.values_list("pk", "key", "dialog_id", "turn")
    items = pd.DataFrame(list(rows), columns=["item", "key", "dialog", "turn"], dtype=object)
    items = items.astype({"item": np.int64})
    tables = {}
    for name in answers.measures if names is None else names:
        ratings = answers.ratings(answers.measures[name])
        table = METHODS[method](ratings).assign(mean=_means(ratings))
        tables[name] = items.merge(table, on="item").sort_values("item", ignore_index=True)
    return tables


def _means(ratings: Ratings) -> Any:
    if ratings.level == "nominal" and ratings.categories.tolist() != [0, 1]:
        return np.nan
    return ratings.item_means
