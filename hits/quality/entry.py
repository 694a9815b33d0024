"""What a worker goes through before any work: consent, instructions, examples, practice, test."""

from dataclasses import dataclass
from typing import Any, Literal

from django.db import transaction
from django.utils import timezone

from annotation.models import Study
from hits import sql
from hits.models import Assignment, Batch, Check, Consent, ConsentForm, Sighting, Standing
from hits.quality.checks import record, unseen_checks
from hits.quality.options import options_of
from hits.quality.standings import set_standing, standing_of

Kind = Check.Kind


@dataclass(frozen=True)
class Step:
    name: Literal["barred", "consent", "instructions", "check"]
    check: Check | None = None
    n_left: int = 0  # Of the check's kind, itself included.


def next_step(batch: Batch, worker_id: int) -> Step | None:
    """None once the worker may work. It follows from what is stored, so no cookie is needed."""
    standing = standing_of(batch.study_id, worker_id)
    if standing.is_barred:
        return None if _is_at_work(batch, worker_id) else Step("barred")
    if (text := options_of(batch).consent) and not _has_agreed(batch, worker_id, text):
        return Step("consent")
    checks = unseen_checks(batch.study_id, worker_id, Check.BEFORE_WORK)
    if not checks:
        return None
    if not standing.is_instructed:
        return Step("instructions")
    check = min(checks, key=lambda found: Check.BEFORE_WORK.index(Kind(found.kind)))
    return Step("check", check, sum(other.kind == check.kind for other in checks))


@transaction.atomic
def consent_form(batch: Batch) -> ConsentForm:
    """The batch's wording, numbered within its study the first time that it is shown."""
    text, forms = options_of(batch).consent, ConsentForm.objects.filter(study=batch.study_id)
    Study.with_unfinished.select_for_update(no_key=True).only("pk").get(pk=batch.study_id)
    return forms.filter(text=text).first() or forms.create(
        study_id=batch.study_id, version=forms.count() + 1, text=text
    )


def agree(form: ConsentForm, worker_id: int) -> None:
    Consent.objects.get_or_create(form=form, worker_id=worker_id)


def mark_instructed(batch: Batch, worker_id: int) -> None:
    Standing.objects.update_or_create(
        study_id=batch.study_id, worker_id=worker_id, defaults={"is_instructed": True}
    )


def mark_read(example: Check, worker_id: int) -> None:
    Sighting.objects.get_or_create(shown=example, worker_id=worker_id)


@transaction.atomic
def answer_check(batch: Batch, check: Check, worker_id: int, values: dict[str, Any]) -> None:
    """The test's last answer settles it. A worker who fails gets no work until a person allows."""
    record(batch.study, check, worker_id, values)
    if check.kind != Kind.TEST or unseen_checks(batch.study_id, worker_id, [Kind.TEST]):
        return
    tests = batch.study.checks.filter(kind=Kind.TEST, is_retired=False)
    sightings = Sighting.objects.filter(shown__in=tests, worker_id=worker_id)
    n_right, n_asked = sightings.filter(is_right=True).count(), sightings.count()
    if n_right * 100 < options_of(batch).pass_percent * n_asked:
        reason = f"Failed the qualification test with {n_right} of {n_asked}."
        set_standing(batch.study, worker_id, is_barred=True, by=None, reason=reason)


def _has_agreed(batch: Batch, worker_id: int, text: str) -> bool:
    forms = "SELECT id FROM hits_consentform WHERE study_id = %s AND text = %s"
    where = f"worker_id = %s AND form_id IN ({forms})"
    return bool(sql.select(Consent, where, [worker_id, batch.study_id, text], only="form"))


def _is_at_work(batch: Batch, worker_id: int) -> bool:
    """Whoever is barred in the middle of a HIT may finish it and be paid."""
    begun = (Assignment.Status.ACCEPTED, Assignment.Status.SAVED)
    pending = batch.assignments.filter(worker_id=worker_id, status__in=begun)
    return pending.filter(expires_at__gt=timezone.now()).exists()
