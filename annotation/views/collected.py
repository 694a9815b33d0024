"""Upload answers that were collected elsewhere."""

from pathlib import PurePath
from typing import Any, cast

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from annotation import uploads
from annotation.library import questionnaires_of
from annotation.models import Corpus, Study
from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Project, Role
from dialjury.jobs.models import Job
from dialjury.jobs.queue import enqueue

_AUTOMATIC = ("", "Work it out from the file")


class AnswersForm(forms.Form):
    file = forms.FileField(label="CSV, TSV, XLSX or JSON file")
    name = forms.CharField(
        label="Study",
        required=False,
        max_length=Study.MAX_NAME_LENGTH,
        help_text="A new one, or one to add to. Empty names it after the file.",
    )
    corpus = forms.ModelChoiceField(
        Corpus.objects.none(),
        required=False,
        empty_label="None: only the answers",
        help_text="If the items are its dialogs' ids, models can learn from the answers.",
    )
    questionnaire = forms.ChoiceField(required=False)
    scale = forms.ChoiceField(
        label="Numbers are",
        required=False,
        choices=[
            _AUTOMATIC,
            ("ordinal", "Points of a scale"),
            ("nominal", "Codes of categories"),
            ("interval", "Measurements"),
        ],
    )
    columns = forms.ChoiceField(
        label="The columns of replies are",
        required=False,
        choices=[
            _AUTOMATIC,
            ("questions", "Questions"),
            ("raters", "Raters"),
            ("items", "Numbered items of a HIT"),
        ],
    )
    item = forms.CharField(label="Item column", required=False, max_length=200)
    worker = forms.CharField(label="Worker column", required=False, max_length=200)
    questions = forms.CharField(
        label="Only these columns", required=False, help_text="Their names, between commas."
    )

    def __init__(self, *args: Any, project: Project, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.known = questionnaires_of(project)
        titles = [(name, q.title or name) for name, q in self.known.items()]
        cast(Any, self.fields["questionnaire"]).choices = [_AUTOMATIC, *titles]
        cast(Any, self.fields["corpus"]).queryset = project.corpora.visible().order_by("name")

    def start(self, project: Project) -> Job:
        chosen = self.cleaned_data
        name = chosen["name"] or PurePath(chosen["file"].name).stem[: Study.MAX_NAME_LENGTH]
        questions = [part.strip() for part in chosen["questions"].split(",") if part.strip()]
        questionnaire = self.known.get(chosen["questionnaire"])
        return enqueue(
            "annotation.collected.jobs.import_upload",
            project=project,
            title=f"Import answers into {name}"[:200],
            arguments={
                "project_id": project.pk,
                "name": name,
                "stored": uploads.store([chosen["file"]]),
                "layout": {key: chosen[key] for key in ("item", "worker", "columns")}
                | {"questions": questions},
                "corpus_id": chosen["corpus"] and chosen["corpus"].pk,
                "spec": questionnaire and questionnaire.to_spec(),
                "scale": chosen["scale"],
            },
        )


@project_view(Role.REQUESTER)
def upload_answers(request: ProjectRequest) -> HttpResponse:
    data = (request.POST, request.FILES) if request.method == "POST" else ()
    form = AnswersForm(*data, project=request.project, initial=request.GET.dict())
    if not form.is_valid():
        return render(request, "studies/upload_answers.html", {"form": form})
    return redirect("job", request.project.slug, form.start(request.project).pk)


urlpatterns = [path("studies/import/", upload_answers, name="upload_answers")]
