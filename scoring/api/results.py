from datetime import datetime
from typing import Any

from ninja import Field, Query, Router, Schema, Status

from annotation.lookups import corpus_of, keys_for, study_of
from annotation.models import Item
from dialjury.accounts.access import ProjectRequest
from dialjury.api.access import RESEARCHER
from dialjury.api.paging import Page, Paging, page
from dialjury.errors import InputError
from dialjury.jobs.api import JobOut
from scoring.attachments import report_page
from scoring.comparing.choices import choice_named, choices_in, groupings_in
from scoring.comparing.kept import comparison_of
from scoring.results.kept import consensus_from, results_of

router = Router(tags=["Results"], auth=RESEARCHER)


class ResultsOut(Schema):
    n_answers: int
    n_dropped: int
    n_answered_items: int
    n_workers: int
    measures: dict[str, Any] = Field(description="By question: agreement, mean and distribution.")
    computed_at: datetime
    updating: JobOut | None = Field(description="The job at work, if newer answers have come.")


class ConsensusOut(Schema):
    item: int
    key: str
    dialog: int | None
    turn: int | None
    consensus: dict[str, Any] = Field(
        description="By question: `label`, `confidence`, `n_answers`, `is_tie` and `is_decided`."
    )


class Comparing(Schema):
    source: str | None = Field(None, description="A study's name or `labels`.")
    question: str | None = Field(None, description="If empty: satisfaction.")
    by: str = Field("system", description="system, week, month or a field of `meta`.")
    rated_only: bool = Field(False, description="Use no model's scores.")
    assume_random: bool = Field(False, description="Imported ratings are a random sample.")


class ComparisonOut(Schema):
    comparison: dict[str, Any] = Field(description="What `dialjury compare --json` prints.")
    updating: JobOut | None = Field(description="The job at work, if the corpus has changed.")


class Choice(Schema):
    source: str
    question: str
    title: str


class Choices(Schema):
    choices: list[Choice]
    groupings: list[str]


@router.get("/studies/{int:id}/results", response={200: ResultsOut, 202: JobOut})
def get_results(request: ProjectRequest, id: int) -> Any:
    """Agreement and distributions. A job works out a large study's; ask again after it."""
    kept, job = results_of(study_of(request, id))
    if kept is None:
        return Status(202, job)
    return kept.summary | {"computed_at": kept.computed_at, "updating": job}


@router.get("/studies/{int:id}/consensus", response={200: Page[ConsensusOut], 202: JobOut})
def list_consensus(request: ProjectRequest, id: int, paging: Query[Paging]) -> Any:
    """A row for each answered item, as of the study's results."""
    kept, job = results_of(study_of(request, id))
    if kept is None:
        return Status(202, job)
    consensus = consensus_from(kept, paging.cursor, paging.limit)
    items = Item.objects.filter(pk__in=consensus).order_by("pk")
    places = list(items.values_list("pk", "key", "dialog", "turn"))
    keys = keys_for(request, (place[2] for place in places))
    rows = [
        {"item": pk, "key": keys.shown(key, dialog), "dialog": dialog, "turn": turn}
        | {"consensus": consensus[pk]}
        for pk, key, dialog, turn in places
    ]
    end = paging.cursor + paging.limit
    return page(request, rows, end if end < kept.summary["n_answered_items"] else None)


@router.get("/studies/{int:id}/report", response={200: None, 202: JobOut})
def download_report(request: ProjectRequest, id: int) -> Any:
    """One HTML file."""
    study = study_of(request, id)
    kept, job = results_of(study)
    if kept is None:
        return Status(202, job)
    if not kept.summary["n_answers"]:
        raise InputError("The report can be made once the study has answers.")
    return report_page(study, kept)


@router.get("/corpora/{int:id}/comparison", response={200: ComparisonOut, 202: JobOut})
def compare_systems(request: ProjectRequest, id: int, query: Query[Comparing]) -> Any:
    """Means, intervals, ranks and differences. A job works out a large corpus's."""
    corpus = corpus_of(request, id)
    choice = choice_named(corpus, query.source, query.question)
    options = {name: value for name, value in query if value}
    options |= {"source": choice.source, "question": choice.question, "by": query.by or "system"}
    comparison, job = comparison_of(corpus, options)
    return {"comparison": comparison, "updating": job} if comparison else Status(202, job)


@router.get("/corpora/{int:id}/comparison/choices", response=Choices)
def get_comparison_choices(request: ProjectRequest, id: int) -> Any:
    corpus = corpus_of(request, id)
    return {"choices": choices_in(corpus), "groupings": groupings_in(corpus)}
