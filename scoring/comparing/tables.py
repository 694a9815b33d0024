"""The two tables that `scoring.stats.comparison.compare` takes, read from the database."""

from datetime import datetime, timedelta
from functools import cache
from typing import Any

import numpy as np
import orjson
import pandas as pd
from django.db.models import TextField
from django.db.models.functions import Cast

from annotation.models import Corpus, Study
from annotation.pseudonyms import Pseudonyms
from dialjury.errors import InputError
from scoring.comparing.choices import GROUPINGS, Choice
from scoring.estimators.targets import TARGETS, Target
from scoring.results.answers import Answers
from scoring.stats.ratings import UNKNOWN_WORKER

_COLUMNS = ["dialog", "item", "worker", "value"]


def dialogs_by(corpus: Corpus, by: str) -> pd.DataFrame:
    """Indexed by primary key, with `group` missing for a dialog that has no such field."""
    field = {"system": "system", "week": "started_at", "month": "started_at"}.get(by)
    rows = corpus.dialogs.visible().values_list(
        "pk", "caller", "system", "imported_by", field or Cast("meta", TextField())
    )
    table = pd.DataFrame(
        [(*row, _group_of(by, value)) for *row, value in rows.iterator(5000)],
        columns=["dialog", "caller", "system", "imported_by", "group"],
    ).set_index("dialog")
    if field is None:  # A field of `meta` may repeat the caller's id.
        hidden = cache(Pseudonyms(corpus.project).in_name)
        named = table[table["group"].notna()]
        table.loc[named.index, "group"] = list(map(hidden, named["group"], named["caller"]))
    # One caller id on everything, such as "anonymous", identifies nobody.
    is_known = (table["caller"] != "") & (table["caller"].nunique() > 1)
    return table.assign(caller=table["caller"].where(is_known))


def _group_of(by: str, value: Any) -> str | None:
    if isinstance(value, datetime):
        monday = value - timedelta(days=value.weekday())
        return f"{value:%Y-%m}" if by == "month" else f"{monday:%Y-%m-%d}"
    if by not in GROUPINGS:
        value = orjson.loads(value).get(by.removeprefix("meta."))
    return None if value in (None, "") else str(value)


def answers_to(corpus: Corpus, choice: Choice) -> pd.DataFrame:
    if choice.study:
        return _study_answers(choice.study, choice.question)
    target = TARGETS.get(choice.question) or Target(choice.question, choice.question)
    labelled = corpus.dialogs.visible().filter(labels__has_key=choice.question)
    rows = []
    for pk, key, labels in labelled.values_list("pk", "key", "labels").iterator(5000):
        label = labels[choice.question]
        if (value := target.encode(label)) is not None:
            rows.append((pk, pk, np.nan, value))
        elif str(label).strip().lower() not in target.undecided:
            raise InputError(f"Dialog {key} has {choice.question} “{label}”, which has no mean.")
    return pd.DataFrame(rows, columns=_COLUMNS)


def _study_answers(study: Study, question: str) -> pd.DataFrame:
    measure = study.questionnaire.measures[question]
    ratings = Answers(study).ratings(measure)
    points = np.arange(2.0) if measure.scale == "nominal" else ratings.points
    answers = pd.DataFrame(
        {
            "item": ratings.items[ratings.item],
            "worker": np.where(ratings.worker == UNKNOWN_WORKER, np.nan, ratings.worker),
            "value": points[ratings.code],
        }
    )
    point_of = dict(zip(ratings.categories.tolist(), points.tolist(), strict=True))
    decisions = study.items.filter(decision__isnull=False).values_list("pk", "decision")
    decided = [
        (pk, np.nan, point_of.get(value, value))
        for pk, decision in decisions
        if (value := measure.value_of(decision or {})) is not None
    ]
    if decided:
        overruled = answers["item"].isin([pk for pk, *_ in decided])
        answers = pd.concat([answers[~overruled], pd.DataFrame(decided, columns=answers.columns)])
    items = study.items.filter(dialog__isnull=False).values_list("pk", "dialog")
    return answers.merge(pd.DataFrame(list(items), columns=["item", "dialog"]))[_COLUMNS]
