from datetime import datetime
from typing import Any

from django.http import FileResponse
from ninja import Field, Query, Router, Schema

from annotation.api.studies import StudyOut, study_or_job
from annotation.lookups import corpus_of, keys_for
from annotation.models.corpora import corpus_named
from dialjury.accounts.access import ProjectRequest
from dialjury.api.access import REQUESTER, RESEARCHER
from dialjury.api.bodies import Body, body_of, cleaned
from dialjury.api.paging import Id, Page, Paging, by_id, by_position
from dialjury.jobs.api import JobOut
from dialjury.jobs.models import Job
from scoring.attachments import model_file
from scoring.estimators.registry import AUTO, entries_for
from scoring.estimators.targets import TARGETS
from scoring.forms import LeastSureForm
from scoring.lookups import run_of, run_to_show
from scoring.models import Run
from scoring.training import start_training, use_run
from scoring.training.least_sure import start_least_sure
from scoring.training.live import score_dialog
from scoring.training.predicting import Predicted
from scoring.training.sources import sources_of

router = Router(tags=["Models"], auth=RESEARCHER)

LeastSureIn = body_of(LeastSureForm)
_PREDICTION = (
    "`turn`, `prediction`, `out_of_fold`, and `probability` or an interval's `low` and `high`."
)


class ModelOut(Schema):
    id: int
    corpus: int = Field(validation_alias="corpus_id")
    target: str
    source: str = Field(validation_alias="source_name")
    model: str
    is_current: bool
    retrains: bool
    settings: dict[str, Any]
    chosen: dict[str, Any]
    scale: dict[str, Any]
    n_examples: int
    n_folds: int
    metrics: dict[str, Any] = Field(description="Cross-validated.")
    intervals: dict[str, Any]
    baseline: dict[str, Any]
    paradise: dict[str, Any]
    ceiling: dict[str, Any]
    created_at: datetime


class ModelDetail(ModelOut):
    sections: list[Any] = Field(description="The tables and charts of the model's page.")


class TrainIn(Body):
    target: str = Field(description=", ".join(TARGETS), examples=["satisfaction"])
    model: str = AUTO
    source: str | None = Field(
        None, description="A study's name or `labels`, if there are several."
    )
    settings: dict[str, str | int | float | bool] = {}
    seed: int = 0
    retrains: bool = Field(True, description="As new answers come.")


class TargetOut(Schema):
    target: str
    sources: list[str]
    models: dict[str, list[str]] = Field(description="Each with the names of its settings.")


class ScoreIn(Body):
    corpus: str = Field(description="The name of the corpus whose current model scores it.")
    target: str = "satisfaction"
    dialog: dict[str, Any] = Field(
        description="In the corpus format. It need not be finished.",
        examples=[{"turns": [{"speaker": "system", "text": "Where to?"}]}],
    )


class Scored(Schema):
    model: int
    target: str
    scale: dict[str, Any]
    predictions: list[dict[str, Any]] = Field(description=_PREDICTION)


@router.post("/live/score", response=Scored, tags=["A live system"])
def score_a_dialog(request: ProjectRequest, body: ScoreIn) -> Any:
    """With the current model. Nothing is stored."""
    return score_dialog(corpus_named(request.project, body.corpus), body.dialog, target=body.target)


@router.get("/models", response=Page[ModelOut])
def list_models(
    request: ProjectRequest,
    paging: Query[Paging],
    corpus: Id | None = None,
    target: str | None = None,
    is_current: bool | None = None,
) -> Any:
    given = {"corpus": corpus, "target": target, "is_current": is_current}
    runs = Run.objects.complete().filter(corpus__project=request.project)
    runs = runs.filter(**{name: value for name, value in given.items() if value is not None})
    return by_id(request, runs.select_related("study").defer("sections"), paging)


@router.get("/corpora/{int:id}/targets", response=Page[TargetOut])
def list_targets(request: ProjectRequest, id: int, paging: Query[Paging]) -> Any:
    """What the corpus can teach, from which sources, and with which models."""
    corpus = corpus_of(request, id)
    rows = [
        {
            "target": name,
            "sources": [source.name for source in sources],
            "models": {entry.name: [s.name for s in entry.settings] for entry in entries_for(name)},
        }
        for name, target in TARGETS.items()
        if (sources := sources_of(corpus, target))
    ]
    return by_position(request, rows, paging)


@router.post("/corpora/{int:id}/models", response={202: JobOut})
def train_model(request: ProjectRequest, id: int, body: TrainIn) -> Job:
    return start_training(corpus_of(request, id), **body.given())


@router.get("/models/{int:id}", response=ModelDetail)
def get_model(request: ProjectRequest, id: int) -> Run:
    return run_to_show(request, id)


@router.get("/models/{int:id}/predictions", response=Page[dict[str, Any]])
def list_predictions(request: ProjectRequest, id: int, paging: Query[Paging]) -> Any:
    """The columns of `dialjury predict`. A model not in use keeps only those out of fold."""
    run = run_of(request, id)
    # In the order of an index, so a page sorts nothing.
    ordered = run.predictions.order_by("dialog_id", "turn")
    found = by_position(request, ordered.values_list("pk", flat=True), paging)
    rows = ordered.filter(pk__in=found["items"]).values_list("dialog__key", *Predicted._fields)
    keys = keys_for(request, (row[1] for row in rows))
    return found | {
        "items": [
            {"dialog": row[0], "key": keys.shown(key, row[0])}
            | Predicted(*row).as_record(run.learns)
            for key, *row in rows
        ]
    }


@router.post("/models/{int:id}/use", response={202: JobOut})
def use_model(request: ProjectRequest, id: int) -> Job:
    """Make it the current one of its target, and score the corpus with it."""
    return use_run(run_of(request, id))


@router.get("/models/{int:id}/file")
def download_model(request: ProjectRequest, id: int) -> FileResponse:
    return model_file(run_of(request, id))


@router.post("/models/{int:id}/least-sure", response={201: StudyOut, 202: JobOut}, auth=REQUESTER)
def create_least_sure_study(request: ProjectRequest, id: int, body: LeastSureIn) -> Any:  # type: ignore[valid-type]
    """A study of the items that the model is least sure of; in a large corpus, by a job."""
    return study_or_job(
        request, start_least_sure(run_of(request, id), **cleaned(LeastSureForm(dict(body))))
    )
