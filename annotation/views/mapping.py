"""Saying what an upload's columns and speakers mean, where its import had to ask."""

from dataclasses import asdict
from typing import Any

from django import forms
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from annotation.formats.mapping import ROLES, SHARED_ROLES, SIDES, Mapping
from annotation.forms import IMPORT_JOB, start_import
from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from dialjury.errors import InputError

_ROLE_CHOICES = [("", "Decide for me"), *(ROLES | SHARED_ROLES).items()]
_SIDE_CHOICES = [("", "Choose…"), *SIDES.items()]


class MappingForm(forms.Form):
    gap_minutes = forms.FloatField(
        label="Gap between dialogs, in minutes",
        required=False,
        help_text="Only for a log without dialog ids. A longer silence of one caller starts a "
        "new dialog.",
    )
    date_order = forms.ChoiceField(
        label="03/04/2026 means",
        required=False,
        choices=[
            ("", "What the file’s other dates show"),
            ("day-first", "3 April"),
            ("month-first", "March 4"),
        ],
    )

    def __init__(self, data: Any, *, preview: dict[str, Any], known: Mapping) -> None:
        super().__init__(data, initial=asdict(known))
        self.known = known
        self.columns = [dict(column) for column in preview.get("columns", [])]
        # The speakers that the import asked about, and each column's values in case it has them.
        self.asked = [self._speaker(name) for name in preview.get("speakers", [])]
        for number, column in enumerate(self.columns):
            role = column["role"] if column["role"] in ROLES | SHARED_ROLES else ""
            self.fields[f"column-{number}"] = forms.ChoiceField(
                label=column["name"], choices=_ROLE_CHOICES, required=False, initial=role
            )
            column["field"] = self[f"column-{number}"]
            names = [name for name in column["values"] if name not in preview.get("speakers", [])]
            column["speakers"] = [self._speaker(name) for name in names]

    def _speaker(self, name: str) -> forms.BoundField:
        key = f"speaker-{len(self.fields)}"
        self.fields[key] = forms.ChoiceField(
            label=name, choices=_SIDE_CHOICES, required=False, initial=self.known.side_of(name)
        )
        return self[key]

    def clean(self) -> None:
        chosen = self.cleaned_data
        roles = {c["name"]: role for c in self.columns if (role := chosen.get(c["field"].name))}
        speakers = self.asked + [
            field
            for c in self.columns
            if roles.get(c["name"]) == "speaker"
            for field in c["speakers"]
        ]
        sides = {str(field.label): side for field in speakers if (side := chosen.get(field.name))}
        shown = {column["name"] for column in self.columns}
        # An upload of several tables is asked about one at a time.
        earlier = {
            name: role
            for name, role in self.known.columns.items()
            if name not in shown and (role in SHARED_ROLES or role not in roles.values())
        }
        try:
            self.mapping = Mapping(
                earlier | roles,
                self.known.speakers | sides,
                chosen.get("gap_minutes"),
                chosen.get("date_order", ""),
            )
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


@project_view(Role.REQUESTER)
def map_upload(request: ProjectRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(request.project.jobs, function=IMPORT_JOB, pk=pk)
    if "preview" not in (job.result or {}):
        raise Http404
    preview, known = job.result["preview"], Mapping(**job.arguments["mapping"])
    data = request.POST if request.method == "POST" else None
    form = MappingForm(data, preview=preview, known=known)
    if form.is_valid():
        started = start_import(request.project, job.arguments | {"mapping": asdict(form.mapping)})
        return redirect("job", request.project.slug, started.pk)
    context = {"form": form, "preview": preview, "name": job.arguments["name"]}
    return render(request, "corpora/mapping.html", context | {"cause": job.result["cause"]})


urlpatterns = [path("corpora/upload/<int:pk>/", map_upload, name="map_upload")]
