"""What the dialog list and a transcript show: dialogs with their ratings and predictions."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from annotation.formats.dialog import TurnData
from annotation.models import Answer, Dialog, Item, Study
from annotation.pseudonyms import Keys
from annotation.questionnaires import Measure, Question
from scoring.models import Prediction, Run
from scoring.results.kept import consensus_for
from scoring.trouble.kinds import KINDS

EXCERPT_LENGTH = 140


def _by_score(dialogs: QuerySet[Dialog], run: Run, *, highest_first: bool) -> QuerySet[Any]:
    """The pks of those that the run has scored. Its index is walked, so nothing is sorted."""
    scored = run.predictions.filter(Exists(dialogs.filter(pk=OuterRef("dialog"))))
    if len(run.learns.classes) == 2:
        scored = scored.filter(probability__isnull=False).order_by("probability", "dialog_id")
    else:
        scored = scored.order_by("value", "dialog_id")
    return (scored.reverse() if highest_first else scored).values_list("dialog_id", flat=True)


def list_rows(
    pks: list[int], runs: list[Run], terms: list[str], keys: Keys
) -> list[dict[str, Any]]:
    dialogs = Dialog.objects.only("key", "system", "n_turns", "turns").in_bulk(pks)
    predicted = defaultdict(list)
    for prediction in Prediction.objects.filter(run__in=runs, dialog__in=pks):
        predicted[prediction.run_id, prediction.dialog_id].append(prediction)
    return [
        {
            "dialog": dialogs[pk],
            "key": keys.shown(dialogs[pk].key, pk),
            "excerpt": _excerpt(dialogs[pk].turns, terms),
            "scores": [_summary(run, predicted[run.pk, pk]) for run in runs],
        }
        for pk in pks
    ]


def _summary(run: Run, predictions: list[Prediction]) -> str:
    if not predictions:
        return "–"
    if run.learns.unit == "dialog":
        (only,) = predictions
        is_yes_or_no = run.learns.is_yes_or_no and only.probability is not None
        return f"{only.probability:.0%}" if is_yes_or_no else run.learns.describe(only.value)
    if len(run.learns.classes) > 2:
        n_lowest = sum(prediction.value == 0 for prediction in predictions)
        return f"{n_lowest} of {len(predictions)} {run.learns.classes[0]}"
    total = sum(prediction.value for prediction in predictions)
    if run.learns.classes:
        return f"{total:.0f} of {len(predictions)}"
    return f"{total / len(predictions):.2f}"


def _excerpt(turns: list[TurnData], terms: list[str]) -> tuple[str, str, str]:
    """The words before, of and after the first match; or else how the user began."""
    for term in terms:
        for turn in turns:
            for text in (turn.get("transcript", ""), turn["text"]):
                if found := re.search(re.escape(term), text, re.IGNORECASE):
                    start = max(0, found.start() - EXCERPT_LENGTH // 3)
                    before = ("…" if start else "") + text[start : found.start()]
                    return before, found[0], _shortened(text[found.end() :])
    texts = [turn.get("transcript", turn["text"]) for turn in turns if turn["speaker"] == "user"]
    return "", "", _shortened(next(filter(None, texts), turns[0]["text"]))


def _shortened(text: str) -> str:
    return text if len(text) <= EXCERPT_LENGTH else text[:EXCERPT_LENGTH] + "…"


@dataclass
class Verdicts:
    """What people and models made of a dialog, or of one of its turns."""

    ratings: list[dict[str, Any]] = field(default_factory=list)
    predictions: list[dict[str, Any]] = field(default_factory=list)

    @property
    def is_flagged(self) -> bool:
        return any(row["is_yes"] and row["run"].target in KINDS for row in self.predictions)


def verdicts_on(dialog: Dialog) -> dict[int | None, Verdicts]:
    """By turn number, with None for the dialog as a whole."""
    verdicts: dict[int | None, Verdicts] = defaultdict(Verdicts)
    answers = defaultdict(list)
    given = Answer.objects.visible().filter(item__dialog=dialog, purpose=Answer.Purpose.WORK)
    for answer in given.select_related("worker").order_by("pk"):
        answers[answer.item_id].append(answer)
    items = defaultdict(list)
    for item in Item.objects.filter(dialog=dialog):
        if item.pk in answers:
            items[item.study_id].append(item)

    for study in Study.objects.filter(pk__in=list(items)).order_by("pk"):
        questionnaire = study.questionnaire
        consensus = consensus_for(study, [item.pk for item in items[study.pk]])
        for item in items[study.pk]:
            agreed = consensus.get(item.pk, {})
            rating = {
                "study": study,
                "questions": questionnaire.questions,
                "answers": [_answer_row(a, questionnaire.questions) for a in answers[item.pk]],
                "consensus": [
                    _consensus_row(measure, agreed[name])
                    for name, measure in questionnaire.measures.items()
                    if name in agreed
                ],
            }
            verdicts[item.turn].ratings.append(rating)

    runs = Run.objects.current().filter(corpus=dialog.corpus_id).in_bulk()
    for prediction in Prediction.objects.filter(dialog=dialog, run__in=runs).order_by("run_id"):
        run = runs[prediction.run_id]
        verdicts[prediction.turn].predictions.append(_prediction_row(run, prediction))
    return verdicts


def _consensus_row(measure: Measure, agreed: dict[str, Any]) -> dict[str, Any]:
    return agreed | {"title": measure.title, "text": measure.label_of(agreed["label"])}


def _answer_row(answer: Answer, questions: tuple[Question, ...]) -> dict[str, Any]:
    replies = [answer.values.get(question.name, "–") for question in questions]
    why_not_counted = ""
    if answer.state != Answer.State.CONFIRMED:
        why_not_counted = "rejected" if answer.state == Answer.State.REJECTED else "unconfirmed"
    elif answer.is_excluded or answer.is_surplus:
        why_not_counted = "left out"
    return {
        "worker": answer.worker,
        "replies": [", ".join(map(str, r)) if isinstance(r, list) else str(r) for r in replies],
        "why_not_counted": why_not_counted,
    }


def _prediction_row(run: Run, prediction: Prediction) -> dict[str, Any]:
    text, probability = run.learns.describe(prediction.value), prediction.probability
    if probability is not None:
        about = run.learns.classes[1] if len(run.learns.classes) == 2 else text
        text += f" · P({about}) = {probability:.2f}"
    if (details := prediction.details or {}).keys() >= {"low", "high"}:
        text += f" (90% interval {details['low']:.2f} to {details['high']:.2f})"
    if "stage" in details:
        text += f" · by {details['stage']}"
    return {"run": run, "text": text, "is_yes": run.learns.is_yes_or_no and prediction.value == 1}


def in_order(matching: QuerySet[Dialog], sort: str, runs: list[Run]) -> QuerySet[Any]:
    for run in runs:
        if run.target == sort.removeprefix("-"):
            return _by_score(matching, run, highest_first=sort.startswith("-"))
    order = {"turns": ["n_turns"], "-turns": ["-n_turns"]}.get(sort, [])
    return matching.order_by(*order, "pk").values_list("pk", flat=True)
