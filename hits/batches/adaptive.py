"""Adaptive batches: a further rater, one at a time, only for items whose consensus is unsure."""

from itertools import chain, zip_longest
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from annotation.models import Study
from dialjury.jobs.queue import Progress, enqueue
from hits.batches.budget import lock
from hits.batches.places import add_raters
from hits.models import AdaptiveRound, Assignment, Batch, FurtherRater

# Each round reads all the study's answers, so a larger batch rests longer between them.
REST_SECONDS_PER_PLACE = 1 / 2000


def start_due_rounds() -> None:
    """For each open adaptive batch whose answers or budget have changed since its last round."""
    batches = Batch.objects.filter(max_raters__gt=0, is_ready=True, expires_at__gt=timezone.now())
    for batch in batches.select_related("study__project"):
        if not AdaptiveRound.objects.filter(batch=batch, state=_state(batch)).exists():
            rest_seconds = int(batch.n_places * REST_SECONDS_PER_PLACE)
            enqueue(
                f"{__name__}.ask_where_unsure",
                project=batch.study.project,
                title=f"Ask about the unsure items of {batch.study.name}",
                arguments={"batch_id": batch.pk},
                key=f"adaptive:{batch.pk}",
                delay_seconds=rest_seconds,
            )


def ask_where_unsure(progress: Progress, *, batch_id: int) -> dict[str, Any]:
    batch = Batch.objects.select_related("study").filter(pk=batch_id).first()
    if batch is None or not batch.is_open:
        return {"summary": "The batch is closed."}
    # Read before the answers: an item with no place open by now has all of its answers in them.
    complete = _items_with_no_open_place(batch)
    unsure = [item for item in _unsure(batch.study, batch.max_raters) if item in complete]
    with transaction.atomic():
        state = _state(batch)
        lock(batch)
        further = dict(batch.further_raters.values_list("item", "n"))
        most = batch.max_raters - batch.raters
        wanted = [item for item in unsure if further.get(item, 0) < most]
        granted = add_raters(batch, wanted) if wanted else []
        FurtherRater.objects.bulk_create(
            [FurtherRater(batch=batch, item_id=i, n=further.get(i, 0) + 1) for i in granted],
            update_conflicts=True,
            unique_fields=["batch", "item"],
            update_fields=["n"],
        )
        AdaptiveRound.objects.update_or_create(batch=batch, defaults={"state": state})
        rounds = batch.study.project.jobs.filter(key=f"adaptive:{batch.pk}", status="done")
        rounds.delete()  # Or they would crowd the jobs page.
    return {"summary": f"Asked another rater about {len(granted):,} of {len(wanted):,} items."}


def _state(batch: Batch) -> str:
    return f"{batch.study.revision} {batch.budget}"


def _items_with_no_open_place(batch: Batch) -> set[int]:
    leased = batch.assignments.filter(status__in=Assignment.UNFINISHED, has_place=True)
    is_open = Q(free_places__gt=0) | Q(unfunded__gt=0) | Q(pk__in=leased.values("hit"))
    hits = batch.hits.annotate(is_open=is_open).values_list("item_ids", "is_open")
    items: dict[bool, set[int]] = {True: set(), False: set()}
    for item_ids, has_open_place in hits:
        items[bool(has_open_place)].update(item_ids)
    return items[False] - items[True]


def _unsure(study: Study, max_answers: int) -> list[int]:
    """Least sure first, by the derived scores if the questionnaire has any, else its questions."""
    from scoring.results.answers import Answers  # It loads pandas.
    from scoring.stats.stopping import unsure_items

    answers = Answers(study)
    measures = list(answers.measures.values())
    by_measure = [
        unsure_items(answers.ratings(measure), max_answers=max_answers).tolist()
        for measure in [m for m in measures if m.is_derived] or measures
    ]
    return [item for item in dict.fromkeys(chain(*zip_longest(*by_measure))) if item is not None]
