"""What a requester chooses for a batch. The page and the command check it with the same form."""

import re
from decimal import Decimal
from typing import Any

from django import forms
from django.conf import settings

from hits.models import Batch
from hits.quality.forms import QualityFields

MAX_RATERS = 100


class CodesField(forms.CharField):
    """A list of codes, typed with commas or spaces between them."""

    def __init__(self, pattern: str, example: str, *, limit: int, **options: Any) -> None:
        super().__init__(required=False, **options)
        self.pattern, self.example, self.limit = pattern, example, limit

    def clean(self, value: str | None) -> list[str]:
        codes = list(dict.fromkeys(re.findall(r"[^\s,;]+", super().clean(value).upper())))
        for code in codes:
            if not re.fullmatch(self.pattern, code):
                raise forms.ValidationError(f"“{code}” is not {self.example}.")
        if len(codes) > self.limit:
            raise forms.ValidationError(f"Give at most {self.limit}.")
        return codes


class BatchForm(QualityFields):
    """A field left empty takes its initial value, or what suits the study."""

    QUALIFICATIONS = ("min_approval_percent", "min_approved", "countries", "required", "excluded")

    channel = forms.ChoiceField(choices=Batch.Channel, widget=forms.RadioSelect, initial="link")
    raters = forms.IntegerField(
        label="Raters per item", min_value=1, max_value=MAX_RATERS, initial=3, required=False
    )
    items_per_hit = forms.IntegerField(
        label="Items per HIT",
        min_value=1,
        max_value=100,
        initial=1,
        required=False,
        help_text="A HIT counts once all its items are answered.",
    )
    reward = forms.DecimalField(
        label=f"Reward per HIT ({settings.CURRENCY})",
        min_value=Decimal(0),
        max_value=Decimal(1000),
        decimal_places=2,
        required=False,
        help_text="If empty: nothing on a link, and 0.10 an item on MTurk.",
    )
    title = forms.CharField(max_length=128, required=False)
    description = forms.CharField(
        max_length=2000, required=False, widget=forms.Textarea(attrs={"rows": 2})
    )
    keywords = forms.CharField(
        max_length=1000, required=False, initial="dialog, conversation, rating"
    )
    minutes = forms.IntegerField(
        label="Minutes allowed per HIT",
        min_value=1,
        max_value=10_080,
        initial=30,
        required=False,
        help_text="After that the place goes to someone else.",
    )
    days = forms.IntegerField(
        label="Days open", min_value=1, max_value=365, initial=30, required=False
    )
    approve_after_days = forms.IntegerField(
        label="Days to review",
        min_value=0,
        max_value=30,
        initial=3,
        required=False,
        help_text="Work that you have not reviewed by then is approved.",
    )
    min_approval_percent = forms.IntegerField(
        label="Lowest approval rate (%)", min_value=0, max_value=100, required=False
    )
    min_approved = forms.IntegerField(
        label="Fewest approved HITs", min_value=0, max_value=1_000_000, required=False
    )
    countries = CodesField(
        "[A-Z]{2}", "a two-letter country code", limit=30, help_text="Such as US, GB, CA."
    )
    required = CodesField(
        "[A-Z0-9]{1,64}", "a qualification's id", limit=4, label="Must hold these qualifications"
    )
    excluded = CodesField(
        "[A-Z0-9]{1,64}", "a qualification's id", limit=3, label="Must not hold these"
    )

    def clean(self) -> dict[str, Any]:
        for name, value in self.cleaned_data.items():
            if value in (None, ""):
                self.cleaned_data[name] = self.fields[name].initial
        return self.cleaned_data

    def options(self) -> dict[str, Any]:
        """The arguments of `plan_batch` and `create_batch`."""
        chosen = {k: v for k, v in self.cleaned_data.items() if k not in QualityFields.base_fields}
        chosen["quality"] = self.quality_options()
        qualifications = {name: chosen.pop(name) for name in self.QUALIFICATIONS}
        return chosen | {"qualifications": {k: v for k, v in qualifications.items() if v}}


class ExtendForm(forms.Form):
    raters = forms.IntegerField(
        label="Raters per item", min_value=1, max_value=MAX_RATERS, required=False
    )
    days = forms.IntegerField(
        label="Days open from now", min_value=1, max_value=365, required=False
    )


def first_error(form: forms.Form) -> tuple[str, str]:
    """The name of a field that was filled in wrongly, and what is wrong with it."""
    name, errors = next(iter(form.errors.items()))
    return name, str(errors[0])
