"""What a requester chooses for an upload or a study. Pages and the API check it alike."""

import re
from pathlib import PurePath
from typing import Any, cast

from django import forms
from django.core.files.uploadedfile import UploadedFile

from annotation import uploads
from annotation.filters import Filters, dialogs_matching, systems_of
from annotation.formats.dialog import MAX_NAME_LENGTH, MAX_TURNS
from annotation.formats.files import MB
from annotation.formats.registry import READERS
from annotation.formats.sources import MAX_BYTES
from annotation.importing.lifecycle import clean_corpus_name
from annotation.library import questionnaires_of
from annotation.models import Corpus, Study
from annotation.studies import create_study, is_slow_to_search, name_for_study
from dialjury.accounts.models import Project
from dialjury.errors import InputError
from dialjury.jobs.models import Job
from dialjury.jobs.queue import enqueue
from dialjury.typed import comma_list

IMPORT_JOB = "annotation.importing.jobs.import_upload"
_SUFFIXES = re.compile(r"(\.[A-Za-z][A-Za-z0-9]{1,5}){1,2}$")
_AUTOMATIC = ("", "Work it out from the file")
MAX_DIALOGS_WITHOUT_A_JOB = 1_000


class UploadForm(forms.Form):
    name = forms.CharField(
        label="Corpus",
        required=False,
        max_length=MAX_NAME_LENGTH,
        help_text="A new name makes a corpus, and a known one adds to it. "
        "Left empty, it is the file’s name.",
        widget=forms.TextInput({"list": "corpus-names", "autocomplete": "off"}),
    )
    format = forms.ChoiceField(
        required=False,
        choices=[
            ("", "Recognise from the content"),
            *((r.name, r.title) for r in READERS.values()),
        ],
    )
    ask_first = forms.BooleanField(label="Preview a table’s columns first", required=False)

    def __init__(self, *args: Any, uploaded: list[UploadedFile], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.uploaded = uploaded

    def clean(self) -> None:
        if not self.uploaded:
            raise forms.ValidationError("Choose a file or a folder.")
        if sum(file.size or 0 for file in self.uploaded) > MAX_BYTES:
            raise forms.ValidationError(f"An upload takes at most {MAX_BYTES // 1024 // MB} GB.")
        stem = _SUFFIXES.sub("", str(self.uploaded[0].name))[:MAX_NAME_LENGTH]
        try:
            self.cleaned_data["name"] = clean_corpus_name(self.cleaned_data.get("name") or stem)
        except InputError as error:
            self.add_error("name", str(error))

    def start(self, project: Project, **mapping: Any) -> Job:
        arguments = {
            "project_id": project.pk,
            "name": self.cleaned_data["name"],
            "stored": uploads.store(self.uploaded),
            "format_name": self.cleaned_data["format"] or None,
            "mapping": mapping | {"ask_first": self.cleaned_data["ask_first"]},
        }
        return start_import(project, arguments)


def start_import(project: Project, arguments: dict[str, Any]) -> Job:
    title = f"Import into {arguments['name']}"
    return enqueue(IMPORT_JOB, project=project, title=title, arguments=arguments)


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
        questions = comma_list(chosen["questions"])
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


class FilterForm(forms.Form):
    search = forms.CharField(label="Containing", required=False, max_length=200)
    system = forms.ChoiceField(required=False)
    min_turns = forms.IntegerField(
        label="Fewest turns", required=False, min_value=1, max_value=MAX_TURNS
    )
    max_turns = forms.IntegerField(
        label="Most turns", required=False, min_value=1, max_value=MAX_TURNS
    )

    def __init__(self, *args: Any, corpus: Corpus, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.systems = systems_of(corpus)
        choices = [("", "Any"), *((system, system) for system in self.systems)]
        cast(forms.ChoiceField, self.fields["system"]).choices = choices

    def filters(self) -> Filters:
        given = {name: self.cleaned_data.get(name) for name in Filters.__annotations__}
        return cast(Filters, {name: value for name, value in given.items() if value})


class StudyForm(FilterForm):
    questionnaire = forms.ChoiceField()
    sample = forms.IntegerField(
        label="Random sample",
        required=False,
        min_value=1,
        max_value=10**9,
        help_text="How many dialogs to draw. Empty takes them all.",
    )
    seed = forms.IntegerField(
        required=False,
        initial=0,
        min_value=0,
        max_value=10**15,
        help_text="The same seed draws the same dialogs.",
    )
    name = forms.CharField(
        required=False,
        max_length=Study.MAX_NAME_LENGTH,
        help_text="Workers never see it. Empty names it after the corpus and the questionnaire.",
    )

    def __init__(self, *args: Any, corpus: Corpus, **kwargs: Any) -> None:
        super().__init__(*args, corpus=corpus, **kwargs)
        self.known = questionnaires_of(corpus.project)
        cast(forms.ChoiceField, self.fields["questionnaire"]).choices = [(n, n) for n in self.known]

    def start(self, corpus: Corpus) -> Study | Job:
        """The study, or the job that sets up a large one."""
        chosen = self.cleaned_data
        questionnaire = self.known[chosen["questionnaire"]]
        options = {
            "name": name_for_study(corpus, questionnaire, chosen["name"]),
            "sample": chosen["sample"],
            "seed": chosen["seed"] or 0,
            "filters": self.filters(),
        }
        if not is_slow_to_search(corpus):
            matching = dialogs_matching(corpus, self.filters(), real_ids=True)
            n_dialogs = chosen["sample"] or matching.count()
            if n_dialogs <= MAX_DIALOGS_WITHOUT_A_JOB:
                return create_study(corpus, questionnaire, **options)
        return enqueue(
            "annotation.studies.create_study_job",
            project=corpus.project,
            title=f"Set up the study {options['name']}"[:200],
            arguments={"corpus_id": corpus.pk, "spec": questionnaire.to_spec(), **options},
        )
