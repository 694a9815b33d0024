"""The rows that a request's project may see, for pages and the API alike."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Count, IntegerField, Max, OuterRef, Q, QuerySet, Subquery, Sum
from django.shortcuts import get_object_or_404

from annotation.models import Answer, Corpus, Dialog, Item, Study
from annotation.pseudonyms import Keys
from dialjury.accounts.access import ProjectRequest
from dialjury.accounts.models import Project, Role


def corpus_of(request: ProjectRequest, pk: int) -> Corpus:
    return get_object_or_404(request.project.corpora.visible(), pk=pk)


def dialog_of(request: ProjectRequest, pk: int) -> Dialog:
    visible = Dialog.objects.visible().filter(corpus__project=request.project)
    return get_object_or_404(visible.select_related("corpus"), pk=pk)


def study_of(request: ProjectRequest, pk: int) -> Study:
    return get_object_or_404(request.project.studies.select_related("corpus"), pk=pk)


def study_with_corpus(request: ProjectRequest, pk: int) -> Study:
    """Answers that came without their dialogs have nothing to show to workers."""
    return get_object_or_404(request.project.studies, pk=pk, corpus__isnull=False)


def sees_real_ids(request: ProjectRequest) -> bool:
    """Researchers know workers and callers by their pseudonyms alone."""
    return request.role >= Role.REQUESTER


def selection_for(request: ProjectRequest, study: Study) -> dict[str, Any]:
    return study.selection if sees_real_ids(request) else study.public_selection


def keys_for(request: ProjectRequest, dialog_ids: Iterable[int | None]) -> Keys:
    return Keys(request.project, dialog_ids, real_ids=sees_real_ids(request))


def counted_corpora(project: Project) -> QuerySet[Corpus]:
    complete = Q(imports__is_complete=True)
    listed = Corpus.objects.visible().filter(project=project)
    return listed.annotate(
        n_dialogs=Sum("imports__n_dialogs", filter=complete),
        n_turns=Sum("imports__n_turns", filter=complete),
        imported_at=Max("imports__created_at", filter=complete),
    )


def with_counts(rows: QuerySet[Study]) -> QuerySet[Study]:
    return rows.annotate(
        n_items=_count(Item.objects.all()), n_answers=_count(Answer.objects.counted())
    )


def _count(rows: QuerySet[Any]) -> Subquery:
    of_study = rows.filter(study=OuterRef("pk")).values("study")
    return Subquery(of_study.annotate(n=Count("*")).values("n"), IntegerField())
