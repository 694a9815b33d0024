"""One comparison, as the plain values that the page, the command and the API give."""

from dataclasses import asdict, replace
from math import inf
from typing import Any

import pandas as pd

from annotation.models import Corpus
from dialjury.errors import InputError
from scoring.comparing.choices import Choice, choice_named, groupings_in
from scoring.comparing.tables import answers_to, dialogs_by
from scoring.comparing.unrated import Declined, with_predictions
from scoring.estimators.scales import Scale
from scoring.estimators.targets import TARGETS
from scoring.stats.comparison import Group, compare

MAX_GROUPS = 120


def compare_corpus(
    corpus: Corpus,
    *,
    source: str | None = None,
    question: str | None = None,
    by: str = "system",
    rated_only: bool = False,
    assume_random: bool = False,
) -> dict[str, Any]:
    choice = choice_named(corpus, source, question)
    dialogs, answers = dialogs_by(corpus, by), answers_to(corpus, choice)
    if dialogs["group"].isna().all():
        others = ", ".join(groupings_in(corpus)) or "nothing; give the dialogs a system"
        raise InputError(f"No dialog has a “{by}”. This corpus can be compared by: {others}.")
    n_rated = answers["dialog"].nunique()
    dialogs = dialogs[dialogs["group"].notna()]
    answers = answers[answers["dialog"].isin(dialogs.index)]
    n_groups = dialogs["group"].loc[answers["dialog"].unique()].nunique()
    if not 0 < n_groups <= MAX_GROUPS:
        raise InputError(
            f"The dialogs rated for {choice.question} have {n_groups:,} values of “{by}”. "
            f"A comparison takes 1 to {MAX_GROUPS}."
        )

    unrated: dict[str, Any] = {"used": False, "reason": "you asked for the rated ones only"}
    if not rated_only:
        try:
            dialogs, run = with_predictions(
                corpus, choice, dialogs, answers["dialog"], is_random=assume_random
            )
            unrated = {"used": True, "model": run.pk}
        except Declined as reason:
            unrated["reason"] = str(reason)
    comparison, ends = compare(answers, dialogs), _ends_of(choice, answers["value"])
    if unrated["used"]:
        among = dialogs["group"].isin([group.name for group in comparison.groups])
        n_unrated = int(among.sum() - answers["dialog"].nunique())
        unrated |= {"dialogs": n_unrated, "weight": comparison.model_weight}
    return {
        "source": choice.source,
        "question": choice.question,
        "title": _title(choice),
        "by": by,
        "simulated": corpus.is_simulated,
        "systems": [asdict(_within(group, *ends)) for group in comparison.groups],
        "differences": [asdict(difference) for difference in comparison.differences],
        "unrated": unrated,
        "notes": _cautions(choice, answers, dialogs, by, n_rated),
    }


def _ends_of(choice: Choice, values: pd.Series) -> tuple[float, float]:
    """Of the scale, if there is one. Ratings that declare none need not have reached its ends."""
    usual = Scale.holding([values.min(), values.max()])
    if choice.study is None:
        if choice.question not in TARGETS:
            return -inf, inf
        classes = TARGETS[choice.question].classes
        return (0, len(classes) - 1) if classes else usual
    measure = choice.study.questionnaire.measures[choice.question]
    if measure.scale == "nominal":
        return 0, 1
    if choice.study.questionnaire.inferred and measure.scale == "ordinal":
        return usual
    low, high = measure.low, measure.high
    return -inf if low is None else low, inf if high is None else high


def _within(group: Group, low: float, high: float) -> Group:
    """No true mean lies off its scale, so its interval loses nothing by ending there."""
    if group.low is None or group.high is None:
        return group
    low, high = max(group.low, min(low, group.mean)), min(group.high, max(high, group.mean))
    return replace(group, low=float(low), high=float(high))


def _title(choice: Choice) -> str:
    measure = choice.study.questionnaire.measures[choice.question] if choice.study else None
    if measure and measure.scale == "nominal":
        return f"{choice.title}: the share of “{measure.label_of(measure.levels[1])}”"
    return choice.title


def _cautions(
    choice: Choice, answers: pd.DataFrame, dialogs: pd.DataFrame, by: str, n_rated: int
) -> list[str]:
    notes = []
    if n_left_out := n_rated - answers["dialog"].nunique():
        notes.append(f"{n_left_out:,} rated dialogs have no “{by}” and are left out.")
    if choice.study and choice.study.selection.get("is_random") is False:
        notes.append("These dialogs were not drawn at random: the means describe them alone.")
    raters = answers["worker"].groupby(answers["dialog"].map(dialogs["group"])).nunique()
    if (raters == 1).any():
        names = ", ".join(raters.index[raters == 1][:10])
        notes.append(f"One person rated {names}: the intervals cannot allow for their bias.")
    elif choice.study and not raters.any():
        notes.append("The raters are unknown, so the intervals cannot allow for shared ones.")
    return notes
