"""What a member chooses when they browse, train or tag. Pages and the API check it alike."""

from importlib.util import find_spec
from typing import Any

from django import forms

from annotation.formats.files import File
from annotation.forms import FilterForm
from scoring.estimators.registry import AUTO, EXTRAS, Entry, Setting, entries_for, entry_named
from scoring.estimators.targets import Target
from scoring.features.date.scheme import DOMAINS, SPEECH_ACTS
from scoring.models import Run
from scoring.training.least_sure import MAX_ITEMS


class TrainForm(forms.Form):
    """Each model's settings are fields named `MODEL.SETTING`; only the chosen model's count."""

    target = forms.CharField(widget=forms.HiddenInput)
    source = forms.CharField(widget=forms.HiddenInput, strip=False)
    model = forms.ChoiceField()
    retrains = forms.BooleanField(label="Retrain as new answers come", required=False, initial=True)

    def __init__(self, *args: Any, target: Target, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        entries = entries_for(target.name)
        named = {entry.name: _title_of(entry) for entry in entries if entry.name != AUTO}
        choices = {AUTO: "Automatic (recommended)"} | named
        self.entries = entries
        self.fields["model"] = forms.ChoiceField(choices=choices)
        for entry in entries:
            for setting in entry.settings:
                self.fields[f"{entry.name}.{setting.name}"] = _field_for(setting)

    def setting_groups(self) -> list[tuple[str, str, list[forms.BoundField]]]:
        """For each model that has settings: the choices that mean it, its title and its fields."""
        return [
            (
                f"{entry.name} {AUTO}" if entry is self.entries[0] else entry.name,
                entry.title,
                [self[f"{entry.name}.{setting.name}"] for setting in entry.settings],
            )
            for entry in self.entries
            if entry.settings
        ]

    def options(self) -> dict[str, Any]:
        data = self.cleaned_data
        entry = entry_named(data["model"], data["target"])
        given = {setting.name: data[f"{entry.name}.{setting.name}"] for setting in entry.settings}
        for setting in entry.settings:
            if setting.reader and (upload := given[setting.name]):
                given[setting.name] = setting.read(File.of(upload.name, upload.read()))
        return {
            **{name: data[name] for name in ("source", "model", "retrains")},
            "settings": {name: value for name, value in given.items() if value},
        }


def _title_of(entry: Entry) -> str:
    if entry.extra and not find_spec(EXTRAS[entry.extra]):
        return f"{entry.title} (needs the extra “{entry.extra}”)"
    return entry.title


def _field_for(setting: Setting) -> forms.Field:
    options: dict[str, Any] = {"label": setting.title, "required": False}
    if setting.reader:
        return forms.FileField(allow_empty_file=True, **options)
    if setting.kind is bool:
        return forms.ChoiceField(choices={"": "Default", "yes": "Yes", "no": "No"}, **options)
    return forms.CharField(**options)


class LeastSureForm(forms.Form):
    n_items = forms.IntegerField(label="Items", initial=100, min_value=1, max_value=MAX_ITEMS)
    name = forms.CharField(label="Name of the study", required=False, help_text="Optional.")


class PatternForm(forms.Form):
    text = forms.CharField(
        label="Pattern",
        help_text="* or <name> is any words, (a|b) a choice, [a] optional, and <number>, <time>, "
        "<date> or <price> an entity. Case and punctuation do not count.",
    )
    speech_act = forms.ChoiceField(
        choices={"": "Choose"} | {act: act.replace("_", " ").capitalize() for act in SPEECH_ACTS}
    )
    domain = forms.ChoiceField(choices={"": "The act's usual one"} | DOMAINS, required=False)
    subtask = forms.CharField(required=False, help_text="Left empty, the words decide.")


class ListForm(FilterForm):
    sort = forms.CharField(label="Order", required=False)

    def __init__(self, *args: Any, runs: list[Run], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        orders = [("", "As imported")]
        for run in runs:
            orders.append((run.target, f"{run.learns.title}, lowest first"))
            orders.append((f"-{run.target}", f"{run.learns.title}, highest first"))
        orders += [("-turns", "Longest first"), ("turns", "Shortest first")]
        self.fields["sort"].widget = forms.Select({"data-submit": True}, orders)
        self.fields["system"].widget.attrs["data-submit"] = True
        self.fields["search"].label = "Search"
        self.fields["search"].widget.attrs["placeholder"] = 'Words, a "phrase" or an id'
