"""A study's kept summary, laid out measure by measure for the results page and the report."""

from typing import Any

from django.utils.safestring import SafeString

from annotation.models import Study
from annotation.pseudonyms import hide_callers
from annotation.questionnaires import Measure, Questionnaire
from scoring.charts.bars import Bar, bar_columns, heat_map
from scoring.stats.titles import TITLES

WANTED_RELIABILITY = 0.8


def cards_of(
    study: Study, summary: dict[str, Any], *, real_ids: bool = False
) -> list[dict[str, Any]]:
    questionnaire, found = study.questionnaire, summary["measures"]
    # Derived scores are what the questions were asked for, so they come first.
    measures = [m for m in questionnaire.measures.values() if m.name in found]
    measures.sort(key=lambda measure: not measure.is_derived)
    disputed = {row["item"] for one in found.values() for row in one["disputed"]}
    items = study.items.only("key", "dialog_id", "turn", "study_id").in_bulk(disputed)
    hide_callers(study.project, items.values(), real_ids=real_ids)
    return [
        _card(measure, questionnaire, found[measure.name])
        | {
            "disputed": [
                (items[row["item"]], [(short(label), count) for label, count in row["votes"]])
                for row in found[measure.name]["disputed"]
                if row["item"] in items
            ]
        }
        for measure in measures
    ]


def _card(measure: Measure, questionnaire: Questionnaire, found: dict[str, Any]) -> dict[str, Any]:
    agreement, confusion = found["agreement"], found["confusion"]
    others = [
        {"title": title, **agreement[statistic]}
        for statistic, title in TITLES.items()
        if statistic in agreement and _is_worth_showing(statistic, measure)
    ]
    return found | {
        "measure": measure,
        "description": _description(measure, questionnaire),
        "chart": _chart(measure, found),
        "others": others,
        # One reason usually holds for several coefficients, and is given once.
        "reasons": dict.fromkeys(
            other["reason"]
            for other in others
            if other["reason"] not in (None, agreement["alpha"]["reason"])
        ),
        "needed": next(
            row for row in agreement["raters_needed"] if row["reliability"] == WANTED_RELIABILITY
        ),
        "heat_map": confusion
        and heat_map(
            [short(label) for label in confusion["labels"]],
            confusion["counts"],
            title=f"Other workers' answers on {measure.title}",
        ),
    }


def _is_worth_showing(statistic: str, measure: Measure) -> bool:
    """Alpha is shown apart, and an unweighted kappa takes 3.5 and 4 for as unlike as 1 and 5."""
    if measure.scale == "interval":
        return statistic.startswith(("cohen_kappa_", "icc"))
    return statistic != "alpha"


def short(label: str) -> str:
    """An option's name without the explanation that follows a dash."""
    return label.partition(" – ")[0]


def _description(measure: Measure, questionnaire: Questionnaire) -> str:
    for score in questionnaire.scores:
        if score.name == measure.name:
            parts = " and ".join(score.of)
            if score.rule == "one_of":
                return f"Yes where {parts} is one of {', '.join(map(str, score.values))}."
            return f"The {score.rule} of {parts} in each answer."
    text = next(q.text for q in questionnaire.questions if q.name == measure.name)
    return "" if text == measure.title else text


def _chart(measure: Measure, found: dict[str, Any]) -> SafeString:
    columns = {
        "Answers": _bars(found["distribution"], "n_answers"),
        "Items by consensus": _bars(found["distribution"], "n_items"),
    }
    return bar_columns(columns, title=f"Distribution of {measure.title}")


def _bars(distribution: list[dict[str, Any]], count: str) -> list[Bar]:
    total = sum(row.get(count, 0) for row in distribution) or 1
    return [
        Bar(
            row["label"],
            row.get(count, 0),
            f"{row[count]:,} ({row[count] / total:.0%})" if count in row else "–",
            muted="is_off_scale" in row,
        )
        for row in distribution
    ]
