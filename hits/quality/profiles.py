"""What a study's answers say about each of its workers."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean, median
from typing import Any

from django.db.models import Avg, Count, Exists, OuterRef, Q

from annotation.models import Answer, Study, Worker
from annotation.questionnaires import Question
from hits.models import Assignment, Consent, Standing
from hits.quality import signs
from hits.quality.checks import is_close
from scoring.results.kept import worker_quality

LATEST_ANSWERS = 500
LATEST_ASSIGNMENTS = 200


@dataclass(frozen=True)
class Agreement:
    """With the other raters of the same items. `others` is theirs among themselves."""

    question: Question
    n_items: int
    share: float | None
    others: float | None
    bias: float | None
    quality: float | None  # As the consensus estimates it, from all their answers.


@dataclass(frozen=True)
class Profile:
    agreements: list[Agreement]
    pace: list[tuple[int, float, bool]]  # For each item: its words, the seconds, whether too few.
    median_seconds: float | None
    longest_run: int
    is_straight_lining: bool
    n_pasted: int
    automation: list[str]
    assignments: list[Assignment]

    @property
    def n_hasty(self) -> int:
        return sum(is_hasty for _, _, is_hasty in self.pace)


def workers_of(study: Study) -> list[tuple[int, int]]:
    """Each worker's id, with how many of their assignments await review in doubt; most first."""
    waiting = Assignment.objects.filter(
        batch__in=list(study.batches.all()), status=Assignment.Status.SUBMITTED, doubt__gt=0
    )
    n_doubtful = dict(waiting.values_list("worker").annotate(Count("pk")))
    ids = {
        *Worker.objects.filter(project=study.project_id)
        .filter(is_in(study))
        .values_list("pk", flat=True),
        *n_doubtful,
    }
    return sorted(((pk, n_doubtful.get(pk, 0)) for pk in ids), key=lambda row: (-row[1], row[0]))


def totals_of(study: Study, worker_ids: Collection[int]) -> dict[int, dict[str, Any]]:
    """By worker: `n_answers` and `mean_seconds`."""
    work = study.answers.filter(worker__in=worker_ids, purpose=Answer.Purpose.WORK)
    totals = work.values("worker").annotate(n_answers=Count("pk"), mean_seconds=Avg("seconds"))
    return {row["worker"]: dict(row) for row in totals}


def is_in(study: Study) -> Q:
    """Workers who answered, consented or began the study's introduction."""
    return (
        Q(pk__in=Standing.objects.filter(study=study).values("worker"))
        | Q(pk__in=Consent.objects.filter(form__study=study).values("worker"))
        | Q(Exists(study.answers.filter(worker=OuterRef("pk"))))
    )


def profile_of(study: Study, worker: Worker) -> Profile:
    """From the worker's latest answers and assignments, so that its cost is bounded."""
    questionnaire = study.questionnaire
    work = study.answers.visible().filter(worker=worker, purpose=Answer.Purpose.WORK)
    newest = Answer.objects.filter(pk__in=work.order_by("-pk").values("pk")[:LATEST_ANSWERS])
    latest = list(newest.order_by("-pk").values_list("item", "values", "seconds"))
    peers = Answer.objects.counted().filter(item__in={row[0] for row in latest})
    others: dict[int, list[dict[str, Any]]] = defaultdict(list)
    for item_id, values in peers.exclude(worker=worker).values_list("item", "values"):
        others[item_id].append(values)
    pairs = [(values, others[item_id]) for item_id, values, _ in latest]

    finished = worker.assignments.filter(batch__study=study, submitted_at__isnull=False)
    assignments = list(finished.order_by("-pk")[:LATEST_ASSIGNMENTS])
    replies = [reply for assignment in assignments for reply in assignment.replies]
    seen = Counter(sign for reply in replies for sign in reply.get("signs", ()))
    automation = [f"{words} ({seen[s]:,}×)" for s, words in signs.AUTOMATION.items() if seen[s]]
    seconds = [row[2] for row in latest if row[2] is not None]
    if signs.is_clockwork(seconds):
        automation.append("The same time on every item")
    longest_run = max((len(list(run)) for _, run in groupby(row[1] for row in latest)), default=0)
    estimated = worker_quality(study, worker.pk)
    return Profile(
        agreements=[
            _agreement(q, pairs, estimated.get(q.name, {}))
            for q in questionnaire.questions
            if q.measure
        ],
        pace=[
            (
                n_words,
                reply["seconds"],
                reply["seconds"] < signs.least_seconds(questionnaire, n_words),
            )
            for assignment in assignments
            for n_words, reply in zip(
                assignment.quality.get("words", ()), assignment.replies, strict=False
            )
        ][:LATEST_ANSWERS],
        median_seconds=median(seconds) if seconds else None,
        longest_run=longest_run,
        is_straight_lining=longest_run >= signs.suspect_run(questionnaire),
        n_pasted=sum(signs.is_pasted(questionnaire, reply) for reply in replies),
        automation=automation,
        assignments=assignments,
    )


def _agreement(
    question: Question,
    pairs: list[tuple[dict[str, Any], list[dict[str, Any]]]],
    estimated: dict[str, Any],
) -> Agreement:
    """Two replies agree if they are the same category, or within a step or a tenth of the scale."""
    measure = question.measure
    assert measure
    span = (measure.high or 0) - (measure.low or 0)
    tolerance = span / 10 if question.kind == "number" else int(len(question.levels) > 3)

    def n_near(value: Any, votes: Counter[Any]) -> int:
        return sum(n for v, n in votes.items() if is_close(question, v, value, tolerance))

    shares, among, differences = [], [], []
    for values, others in pairs:
        own = measure.value_of(values)
        theirs = [value for value in map(measure.value_of, others) if value is not None]
        if own is None or not theirs:
            continue
        votes, n = Counter(theirs), len(theirs)
        shares.append(n_near(own, votes) / n)
        if n > 1:
            n_pairs = sum(k * (n_near(value, votes) - 1) for value, k in votes.items())
            among.append(n_pairs / (n * (n - 1)))
        if question.kind != "nominal":
            differences.append(own - fmean(theirs))
    share, others_share, bias = (fmean(x) if x else None for x in (shares, among, differences))
    return Agreement(question, len(shares), share, others_share, bias, estimated.get("quality"))
