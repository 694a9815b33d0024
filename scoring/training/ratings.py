"""Reading what a source says about each dialog or turn, as the numbers that a model learns."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from annotation.models import Corpus, Study
from annotation.questionnaires import Measure
from dialjury.errors import InputError
from scoring.estimators.scales import Scale
from scoring.estimators.targets import MAX_SCORE, TARGETS, Target
from scoring.features.feedback import thumbs_by_user_turn
from scoring.features.recognition import COMPARISONS
from scoring.models import Run
from scoring.results.answers import consensus_of
from scoring.training.predicting import Place, documents
from scoring.training.sources import FEEDBACK, Source, measure_for, sources_of, teaches

_TURN_SCORES = TARGETS["turn_satisfaction"].as_score
_COMPLETION = (TARGETS["task_completion"], TARGETS["task_success"])


class Rating(NamedTuple):
    value: float
    weight: float = 1.0
    shares: tuple[float, ...] = ()  # Of the votes, per class; empty where they are unknown.
    score: float = 0  # The rating that a class was cut from, from -1 to 1.
    is_doubtful: bool = False  # Most raters chose a grade between yes and no.
    votes: tuple[tuple[float, float], ...] = ()  # For classes to be cut: each level and its share.


@dataclass
class Ratings:
    by_place: dict[Place, Rating]
    scale: dict[str, float]
    revision: int = 0

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(repr(self.by_place).encode()).hexdigest()


def ratings_for(run: Run) -> Ratings:
    if not run.learns.is_cut:
        return ratings_in(run.corpus, Source(run.study, run.comparison), run.learns)
    scores = ratings_in(run.corpus, Source(run.study, run.comparison), run.learns.as_score)
    if run.study and not run.study.questionnaire.inferred and scores.scale:
        scale = Scale(**scores.scale)
    else:
        scale = Scale.holding([rating.value for rating in scores.by_place.values()])
    by_place = {place: _cut(rating, scale) for place, rating in scores.by_place.items()}
    return replace(scores, by_place=by_place, scale=scale._asdict())


def ratings_in(corpus: Corpus, source: Source, target: Target) -> Ratings:
    if not source.comparison:
        return _read(corpus, source.study, target)
    verdicts = (Rating(0), Rating(1))
    if source.comparison == FEEDBACK:
        thumbs: dict[Place, Rating] = {
            (pk, number): verdicts[is_up]
            for pk, dialog in documents(_pks(corpus))
            for number, is_up in thumbs_by_user_turn(dialog["turns"]).items()
        }
        return Ratings(thumbs, {})
    form = COMPARISONS[source.comparison]
    by_place: dict[Place, Rating] = {
        (pk, number): verdicts[form(turn["text"]) != form(turn["transcript"])]
        for pk, dialog in documents(_pks(corpus))
        for number, turn in enumerate(dialog["turns"])
        if turn["speaker"] == "user" and "transcript" in turn
    }
    return Ratings(by_place, {})


def _pks(corpus: Corpus) -> list[int]:
    return list(corpus.dialogs.visible().order_by("pk").values_list("pk", flat=True))


def _cut(rating: Rating, scale: Scale) -> Rating:
    shares = [0.0, 0.0, 0.0]
    for level, share in rating.votes or [(rating.value, 1)]:
        shares[scale.third(level)] += share
    third, score = scale.third(rating.value), scale.centred(rating.value)
    return Rating(third, rating.weight, tuple(shares), score)


def completion_for(run: Run) -> dict[int, float]:
    """By dialog, how far the task was completed according to the run's own source."""
    for target in _COMPLETION:
        if run.study is None or teaches(run.study, target):
            try:
                by_place = _read(run.corpus, run.study, target).by_place
            except InputError:  # Odd labels of another target must not stop this one.
                continue
            if by_place:
                return {dialog_id: rating.value for (dialog_id, _), rating in by_place.items()}
    return {}


def turn_ratings_for(run: Run) -> dict[int, dict[int | None, float]]:
    """By dialog and turn, the satisfaction with turns from one source.

    A study asks about dialogs or about turns, so they come from the fullest study of turns, or
    else from the labels.
    """
    studies = [study for study in run.corpus.studies.all() if teaches(study, _TURN_SCORES)]
    found = (_read(run.corpus, study, _TURN_SCORES).by_place for study in studies)
    fullest: dict[Place, Rating] = max(found, key=len, default={}) if run.study else {}
    if not fullest and Source() in sources_of(run.corpus, _TURN_SCORES):
        fullest = _labels(run.corpus, _TURN_SCORES)
    by_dialog: dict[int, dict[int | None, float]] = defaultdict(dict)
    for (dialog_id, turn), rating in fullest.items():
        by_dialog[dialog_id][turn] = rating.value
    return by_dialog


def _read(corpus: Corpus, study: Study | None, target: Target) -> Ratings:
    if study is None:
        by_place = _labels(corpus, target)
        return Ratings(by_place, _scale(by_place, target))
    # Read before the answers, so that one which comes in between causes another training.
    study.refresh_from_db(fields=["revision"])
    measure = measure_for(study, target)
    assert measure is not None
    by_place = _consensus(study, measure, target)
    return Ratings(by_place, _scale(by_place, target, measure), study.revision)


def _scale(
    by_place: dict[Place, Rating], target: Target, measure: Measure | None = None
) -> dict[str, float]:
    """The declared ends of a score's scale, or else the ends that occur."""
    if target.classes or not by_place:
        return {}
    if measure and measure.low is not None and measure.high is not None:
        return {"low": measure.low, "high": measure.high}
    values = [rating.value for rating in by_place.values()]
    return {"low": min(values), "high": max(values)}


def _consensus(study: Study, measure: Measure, target: Target) -> dict[Place, Rating]:
    # A mean keeps more of what the raters said than a median. Classes go by vote, also where an
    # import took their numbers for a scale, and a tied vote decides nothing.
    by_vote = measure.scale == "nominal" or bool(target.classes and not target.classify)
    method = "majority" if by_vote and measure.scale != "nominal" else "auto"
    table = consensus_of(study, [measure.name], method=method)[measure.name]
    doubtful = _doubtful(study, measure)
    columns = ("dialog", "turn", "label", "mean", "confidence", "is_tie", "shares")
    levels = [target.encode(level) for level in measure.levels] if target.classify else []
    by_place = {}
    for dialog_id, turn, label, mean, confidence, is_tie, by_level in zip(
        *(table[name].tolist() for name in columns), strict=True
    ):
        if dialog_id is None or (by_vote and is_tie):
            continue
        if (value := target.encode(label if by_vote else mean)) is None:
            continue
        pairs = zip(levels, by_level, strict=False)
        votes = tuple((level, share) for level, share in pairs if level is not None)
        is_yes_or_no = len(target.classes) == 2 and measure.levels == (0, 1)
        if is_yes_or_no and mean == 0.5:  # A model of the workers may have broken this tie.
            continue
        shares = (1 - mean, mean) if is_yes_or_no else ()
        is_doubtful = (dialog_id, turn) in doubtful
        by_place[dialog_id, turn] = Rating(
            value, confidence, shares, is_doubtful=is_doubtful, votes=votes
        )
    return by_place


def _doubtful(study: Study, measure: Measure) -> set[Place]:
    """Where the commonest reply, such as DBDC's T, is one that this score counts for neither side.

    A tie goes to the earlier option.
    """
    score = next((s for s in study.questionnaire.scores if s.name == measure.name), None)
    if score is None or not score.without:
        return set()
    question = study.questionnaire.measures[score.of[0]]
    table = consensus_of(study, [question.name], method="majority")[question.name]
    return {
        (dialog_id, turn)
        for dialog_id, turn, shares in zip(
            table["dialog"], table["turn"], table["shares"], strict=True
        )
        if question.levels[shares.index(max(shares))] in score.without
    }


def _labels(corpus: Corpus, target: Target) -> dict[Place, Rating]:
    by_place = {}
    for place, key, label in _labels_in(corpus, target):
        if (value := target.encode(label)) is not None:
            by_place[place] = Rating(value)
        elif str(label).strip().lower() not in target.undecided:
            where = "" if place[1] is None else f", turn {place[1]},"
            wanted = ", ".join(f"{i} ({name})" for i, name in enumerate(target.classes))
            raise InputError(
                f"Dialog “{key}”{where} has the {target.name} label “{label}”. It should be "
                + (f"one of {wanted}." if wanted else f"a number within ±{MAX_SCORE:g}.")
            )
    return by_place


def _labels_in(corpus: Corpus, target: Target) -> Iterator[tuple[Place, str, Any]]:
    dialogs = corpus.dialogs.visible().order_by("pk")
    if target.unit == "dialog":
        labelled = dialogs.filter(labels__has_key=target.name)
        for pk, key, labels in labelled.values_list("pk", "key", "labels"):
            yield (pk, None), key, labels[target.name]
        return
    for pk, dialog in documents(_pks(corpus)):
        for number, turn in enumerate(dialog["turns"]):
            if (label := target.label_in(turn)) is not None:
                yield (pk, number), dialog["id"], label
