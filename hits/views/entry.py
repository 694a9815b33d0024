"""The pages before any work. One signed address serves them all, on any channel."""

from typing import Any

from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.urls import path
from django.utils.translation import gettext
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from annotation.presenting import instruction_blocks
from annotation.questionnaires import InvalidAnswer, clean_answer
from dialjury.typed import whole_number
from hits.models import Batch, Check, Sighting
from hits.quality import entry
from hits.quality.checks import item_for, marks, unseen_checks, wording
from hits.quality.hooks import ENTRY
from hits.quality.showing import batch_view, play
from hits.work.pages import worker_page

Kind = Check.Kind


@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def begin(request: HttpRequest, key: str, token: str) -> HttpResponse:
    batch, worker_id, onward = _arrival(key, token)
    step = entry.next_step(batch, worker_id)
    if request.method == "POST":
        return _take(request, batch, worker_id, step)
    if sighting := _practised(batch, worker_id, request.GET.get("feedback", "")):
        return _check_page(request, batch, entry.Step("check", sighting.shown), sighting.values)
    if step is None:
        return HttpResponseRedirect(onward)
    if step.check:
        return _check_page(request, batch, step)
    context: dict[str, Any] = {"here": request.path, "step": step.name}
    if step.name == "consent":
        context |= {"form": entry.consent_form(batch), "declined": "declined" in request.GET}
    elif step.name == "instructions":
        kinds = [
            check.kind for check in unseen_checks(batch.study_id, worker_id, Check.BEFORE_WORK)
        ]
        context |= {f"n_{kind.value}": kinds.count(kind) for kind in Check.BEFORE_WORK}
        context["instructions"] = instruction_blocks(batch.study.questionnaire.instructions)
    return worker_page(batch, "work/begin.html", context)


@require_safe
def recording(
    request: HttpRequest, key: str, token: str, turn: int | None = None
) -> HttpResponseBase:
    """Only that of the check which the worker is at."""
    batch, worker_id, _ = _arrival(key, token)
    step = entry.next_step(batch, worker_id)
    if step is None or step.check is None:
        raise Http404
    response = play(request, batch, item_for(batch.study, -step.check.pk), turn)
    response["Cache-Control"] = "no-store"  # The next check's recording has the same address.
    return response


def _arrival(key: str, token: str) -> tuple[Batch, int, str]:
    try:
        batch_id, worker_id, onward = signing.Signer(salt=ENTRY, sep=".").unsign_object(token)
    except signing.BadSignature:
        raise Http404 from None
    batch = get_object_or_404(Batch.objects.select_related("study"), pk=batch_id, key=key)
    return batch, worker_id, onward


def _take(
    request: HttpRequest, batch: Batch, worker_id: int, step: entry.Step | None
) -> HttpResponse:
    """A form names its step, so that one sent twice, or from an old page, answers no other."""
    sent, query = request.POST.get("_step", ""), ""
    if step and step.name == "consent":
        form = entry.consent_form(batch)
        if sent == f"consent-{form.version}" and "agree" in request.POST:
            entry.agree(form, worker_id)
        elif "decline" in request.POST:
            query = "?declined"
    elif step and step.name == "instructions" == sent:
        entry.mark_instructed(batch, worker_id)
    elif step and step.check and sent == str(step.check.pk):
        if step.check.kind == Kind.EXAMPLE:
            entry.mark_read(step.check, worker_id)
        else:
            try:
                values = clean_answer(batch.study.questionnaire, request.POST)
            except InvalidAnswer as error:
                return _check_page(request, batch, step, error=error)
            entry.answer_check(batch, step.check, worker_id, values)
    if _practised(batch, worker_id, sent):
        query = f"?feedback={sent}"
    return HttpResponseRedirect(request.path + query, status=303)


def _practised(batch: Batch, worker_id: int, check_id: str) -> Sighting | None:
    """Answers are revealed for practice only, and only once the worker has given theirs."""
    if not (pk := whole_number(check_id)):
        return None
    practice = batch.study.checks.filter(pk=pk, kind=Kind.PRACTICE)
    answered = Sighting.objects.filter(worker=worker_id, is_right__isnull=False)
    return answered.filter(shown__in=practice).select_related("shown").first()


def _check_page(
    request: HttpRequest,
    batch: Batch,
    step: entry.Step,
    given: dict[str, Any] | None = None,
    *,
    error: InvalidAnswer | None = None,
) -> HttpResponse:
    """A check to answer, a worked example, or the feedback on what was `given` in practice."""
    check, questionnaire = step.check, batch.study.questionnaire
    assert check
    is_example, is_feedback = check.kind == Kind.EXAMPLE, given is not None
    is_open = not (is_example or is_feedback)
    right = marks(questionnaire, check, given or {})
    context = {
        "here": request.path,
        "kind": check.kind,
        "step": check.pk,
        "n_left": step.n_left,
        "is_open": is_open,
        "is_feedback": is_feedback,
        "explanation": "" if is_open else check.explanation,
        "lessons": [
            (
                q.text,
                wording(q, check.expected[q.name]),
                wording(q, (given or {}).get(q.name)),
                right[q.name],
            )
            for q in questionnaire.questions
            if q.name in right and not is_open
        ],
        "view": batch_view(
            batch,
            item_for(batch.study, -check.pk),
            "" if is_feedback else request.path,
            form=request.POST if error else check.expected if is_example else given,
            errors=error.errors if error else None,
            submit_label=gettext("Example")
            if is_example
            else gettext("Saved")
            if is_feedback
            else "",
            can_submit=is_open,
        ),
    }
    return worker_page(batch, "work/check.html", context, status=400 if error else 200)


public_urlpatterns = [
    path("work/<slug:key>/begin/<token>/", begin, name="work_begin"),
    path("work/<slug:key>/begin/<token>/audio/", recording),
    path("work/<slug:key>/begin/<token>/audio/<int:turn>/", recording),
]
