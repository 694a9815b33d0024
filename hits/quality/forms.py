from typing import Any

from django import forms
from django.db import transaction

from annotation.questionnaires import Questionnaire
from annotation.questionnaires.spec import MAX_TEXT_LENGTH
from hits import audit
from hits.models import Batch, Check
from hits.quality.options import Options


class QualityFields(forms.Form):
    """A batch's options for quality control, at publication and afterwards."""

    consent = forms.CharField(
        label="Consent form",
        max_length=20_000,
        required=False,
        widget=forms.Textarea(attrs={"rows": 4}),
        help_text="Workers must agree to this text first. A new wording asks everyone again.",
    )
    check_percent = forms.IntegerField(
        label="Hidden checks per 100 items",
        min_value=0,
        max_value=100,
        initial=Options.check_percent,
        required=False,
        help_text="Gold and attention checks, if the study has any. They add to a HIT's length.",
    )
    pass_percent = forms.IntegerField(
        label="Pass mark in percent",
        min_value=0,
        max_value=100,
        initial=Options.pass_percent,
        required=False,
        help_text="For the qualification test, if the study has one.",
    )
    # These three are worded so that a box left out of a request means the safe choice.
    review_all = forms.BooleanField(
        label="Review all work myself",
        initial=False,
        required=False,
        help_text="Otherwise clean work is approved as it comes in.",
    )
    unmasked = forms.BooleanField(
        label="Show users' phone numbers, card numbers and e-mail addresses",
        initial=False,
        required=False,
    )
    audio = forms.BooleanField(
        label="Let workers hear the recordings",
        initial=False,
        required=False,
        help_text="A voice can identify its speaker.",
    )

    def quality_options(self) -> dict[str, Any]:
        chosen = {name: self.cleaned_data.get(name) for name in QualityFields.base_fields}
        chosen["consent"] = (chosen["consent"] or "").replace("\r\n", "\n")
        return {name: value for name, value in chosen.items() if value not in (None, "")}


class CheckForm(forms.Form):
    kind = forms.ChoiceField(
        label="Use it as",
        choices=[choice for choice in Check.Kind.choices if choice[0] != Check.Kind.ATTENTION],
        initial=Check.Kind.GOLD,
    )
    tolerance = forms.FloatField(
        min_value=0,
        initial=1,
        help_text="How many steps of an ordinal scale, or how far from a number, is still right.",
    )
    explanation = forms.CharField(
        max_length=5000,
        required=False,
        widget=forms.Textarea(attrs={"rows": 3}),
        help_text="Workers read it with an example, and after a practice item.",
    )


class ValuesForm(forms.Form):
    """A requester's answer to some of a questionnaire's questions."""

    def __init__(
        self, questionnaire: Questionnaire, data: Any, *, blank: str, initial: Any = None
    ) -> None:
        super().__init__(data, prefix="answer", initial=initial)
        for question in questionnaire.questions:
            choices = [(str(o.value), o.label or str(o.value)) for o in question.options]
            field: forms.Field
            if question.kind == "several":
                field = forms.MultipleChoiceField(
                    choices=choices, widget=forms.CheckboxSelectMultiple
                )
            elif question.has_options:
                field = forms.ChoiceField(choices=[("", blank), *choices])
            elif question.kind == "number":
                field = forms.FloatField(min_value=question.minimum, max_value=question.maximum)
            else:
                field = forms.CharField(max_length=MAX_TEXT_LENGTH)
            field.label, field.required = question.text, False
            self.fields[question.name] = field

    @property
    def values(self) -> dict[str, Any]:
        return {name: v for name, v in self.cleaned_data.items() if v not in (None, "", [])}


@transaction.atomic
def save_quality(batch: Batch, form: QualityFields, *, by: audit.Actor) -> None:
    batch.quality = form.quality_options()
    batch.save(update_fields=["quality"])
    changed = ", ".join(f"{name}: {form.cleaned_data[name]}" for name in form.changed_data)
    audit.record(batch, by, "changed the quality options", changed[:500])
