from datetime import datetime
from typing import Any

import orjson
from django.db.models import TextField
from django.db.models.functions import Cast
from django.http import HttpResponse
from ninja import Field, Query, Router, Schema

from annotation.filters import dialogs_matching
from annotation.forms import FilterForm
from annotation.id_search import id_is
from annotation.lookups import corpus_of, dialog_of, sees_real_ids
from annotation.models import Answer, Dialog, Study
from annotation.pseudonyms import Pseudonyms
from dialjury.accounts.access import ProjectRequest, require_role
from dialjury.accounts.models import Role
from dialjury.api.access import RESEARCHER
from dialjury.api.bodies import cleaned
from dialjury.api.errors import InvalidFields
from dialjury.api.paging import Page, Paging, by_position, page
from scoring.browsing import in_order
from scoring.models import Prediction
from scoring.results.kept import consensus_for
from scoring.training.predicting import Predicted

router = Router(tags=["Dialogs"], auth=RESEARCHER)


class Search(Paging):
    search: str | None = Field(None, description='Words, a "phrase" or an id.')
    key: str | None = Field(None, description="Exactly this id of the corpus's own.")
    system: str | None = None
    min_turns: int | None = None
    max_turns: int | None = None
    sort: str = Field("", description="`turns` or a current model's target; a leading - reverses.")
    real_ids: bool = Field(False, description="Callers' own ids, for requesters.")


class DialogOut(Schema):
    id: int
    key: str = Field(description="The corpus's own id.")
    system: str
    caller: str = Field(description="The pseudonym that exports give them.")
    started_at: datetime | None
    n_turns: int
    goal: str
    meta: dict[str, Any]
    labels: dict[str, Any]
    events: list[Any]
    turns: list[Any]


class DialogDetail(DialogOut):
    corpus: int = Field(validation_alias="corpus_id")
    ratings: list[dict[str, Any]] = Field(
        description="For each rated item: `study`, `turn`, the counted `answers` and `consensus`."
    )
    predictions: list[dict[str, Any]] = Field(description="Those of the current models.")

    @staticmethod
    def resolve_ratings(dialog: Dialog) -> list[dict[str, Any]]:
        rated: dict[int, dict[str, Any]] = {}
        answers = Answer.objects.counted().filter(item__dialog=dialog).order_by("pk")
        for item, study_id, turn, given in answers.values_list(
            "item", "study", "item__turn", "values"
        ):
            empty: dict[str, Any] = {
                "study": study_id,
                "turn": turn,
                "answers": [],
                "consensus": {},
            }
            rated.setdefault(item, empty)["answers"].append(given)
        for study in Study.objects.filter(pk__in={row["study"] for row in rated.values()}):
            items = [item for item, row in rated.items() if row["study"] == study.pk]
            for item, consensus in consensus_for(study, items).items():
                rated[item]["consensus"] = consensus
        return list(rated.values())

    @staticmethod
    def resolve_predictions(dialog: Dialog) -> list[dict[str, Any]]:
        runs = dialog.corpus.runs.current().only("target", "corpus").in_bulk()
        stored = Prediction.objects.filter(dialog=dialog, run__in=runs).order_by("run", "turn")
        return [
            {"model": run, "target": runs[run].target} | Predicted(*row).as_record(runs[run].learns)
            for run, *row in stored.values_list("run", *Predicted._fields)
        ]


@router.get("/corpora/{int:id}/dialogs", response=Page[DialogOut])
def list_dialogs(request: ProjectRequest, id: int, query: Query[Search]) -> Any:
    corpus = corpus_of(request, id)
    form = FilterForm(dict(query), corpus=corpus)
    cleaned(form)
    matching = dialogs_matching(corpus, form.filters(), real_ids=sees_real_ids(request))
    if query.key is not None:
        matching = matching.filter(id_is(corpus, query.key, real_ids=sees_real_ids(request)))
    if query.sort:
        runs = [r for r in corpus.runs.current().defer("sections") if r.learns.unit == "dialog"]
        if query.sort.removeprefix("-") not in (orders := ["turns", *(r.target for r in runs)]):
            raise InvalidFields({"sort": f"Choose from: {', '.join(orders)}."})
        found = by_position(request, in_order(matching, query.sort, runs), query)
    else:
        pks = list(in_order(matching.filter(pk__gt=query.cursor), "", [])[: query.limit + 1])
        found = page(request, pks[: query.limit], pks[-2] if len(pks) > query.limit else None)
    # Django's decoder and the schema's checks would each take longer than all the rest.
    texts = Dialog.objects.defer("turns").annotate(text=Cast("turns", TextField()))
    dialogs = texts.in_bulk(found["items"])
    for dialog in dialogs.values():
        dialog.turns = orjson.loads(dialog.text)
    shown = _shown(request, [dialogs[pk] for pk in found["items"]], query.real_ids)
    found["items"] = [{name: getattr(d, name) for name in DialogOut.model_fields} for d in shown]
    return HttpResponse(orjson.dumps(found, option=orjson.OPT_UTC_Z), "application/json")


@router.get("/dialogs/{int:id}", response=DialogDetail)
def get_dialog(request: ProjectRequest, id: int, real_ids: bool = False) -> Dialog:
    """With what raters and models made of it."""
    return _shown(request, [dialog_of(request, id)], real_ids)[0]


def _shown(request: ProjectRequest, dialogs: list[Dialog], real_ids: bool) -> list[Dialog]:
    if real_ids:
        require_role(request, Role.REQUESTER)
        return dialogs
    pseudonyms = Pseudonyms(request.project)
    for dialog in dialogs:
        key = dialog.key
        pseudonyms.hide_caller(dialog)
        dialog.key = key if sees_real_ids(request) else dialog.key  # As every other list gives it.
    return dialogs
