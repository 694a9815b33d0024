"""What a requester chooses for a batch. The page and the command check it with the same form."""

import re
from decimal import Decimal
from typing import Any

from django import forms
from django.core.validators import URLValidator
from django.http import QueryDict

from dialjury.errors import InputError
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


class MoneyField(forms.DecimalField):
    def __init__(self, *, least: str = "0", most: int = 10_000_000, **options: Any) -> None:
        options.setdefault("required", False)
        super().__init__(
            min_value=Decimal(least), max_value=Decimal(most), decimal_places=2, **options
        )


class BatchForm(QualityFields):
    """A field left empty takes its initial value, or what suits the study."""

    QUALIFICATIONS = ("min_approval_percent", "min_approved", "countries", "required", "excluded")
    ONLY_ON = {
        "link": ("invite_only", "id_parameter", "completion_code", "completion_url"),
        "mturk": (*QUALIFICATIONS, "keywords"),
        "prolific": ("expected_minutes",),
    }

    channel = forms.ChoiceField(choices=Batch.Channel, widget=forms.RadioSelect, initial="link")
    raters = forms.IntegerField(
        label="Raters per item", min_value=1, max_value=MAX_RATERS, initial=3, required=False
    )
    max_raters = forms.IntegerField(
        label="Most raters where they disagree",
        min_value=3,
        max_value=MAX_RATERS,
        required=False,
        help_text="Starts with the raters above and asks more, one at a time, only about unsure "
        "items.",
    )
    items_per_hit = forms.IntegerField(
        label="Items per HIT",
        min_value=1,
        max_value=100,
        required=False,
        help_text="If empty: 1, or 10 on Prolific.",
    )
    max_per_worker = forms.IntegerField(
        label="Most HITs per worker",
        min_value=1,
        max_value=1_000_000,
        required=False,
        help_text="If empty: any number, or 1 on Prolific.",
    )
    overlap_items = forms.IntegerField(
        label="Items with more raters",
        min_value=0,
        max_value=1_000_000,
        required=False,
        help_text="A random few, to measure agreement.",
    )
    overlap_raters = forms.IntegerField(
        label="Raters for each of those",
        min_value=2,
        max_value=MAX_RATERS,
        initial=16,
        required=False,
    )
    reward = MoneyField(
        label="Reward per HIT",
        most=1000,
        help_text="If empty: none on a link, 0.10 an item on MTurk, the target rate on Prolific.",
    )
    budget = MoneyField(help_text="The most that this batch may cost, with fees and bonuses.")
    hourly_target = MoneyField(
        label="Target pay per hour", least="0.01", most=1000, help_text="If empty: 12, or 9 in GBP."
    )
    invite_only = forms.BooleanField(
        label="Only people whom I invite",
        required=False,
        help_text="Each gets a personal link, and there is no open one.",
    )
    id_parameter = forms.RegexField(
        r"^[\w.-]+$",
        label="A panel's id parameter",
        max_length=40,
        required=False,
        strip=True,
        help_text="Such as pid, if a panel sends people to …?pid=123.",
    )
    completion_code = forms.CharField(
        label="Completion code",
        max_length=64,
        required=False,
        help_text="Shown to whoever has finished.",
    )
    completion_url = forms.CharField(
        label="Completion address",
        max_length=500,
        required=False,
        validators=[URLValidator(["http", "https"])],
        help_text="Where they are sent. {id} stands for their id.",
    )
    expected_minutes = forms.IntegerField(
        label="Minutes that a HIT should take",
        min_value=1,
        max_value=600,
        required=False,
        help_text="If empty: a minute for a dialog, or for four turns.",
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
        required=False,
        help_text="If empty: 30. Then the place is free again.",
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

    @classmethod
    def from_page(cls, data: QueryDict) -> "BatchForm":
        """Without the other channels' options, which the page hides but the browser sends."""
        shown = data.copy()
        for channel, names in cls.ONLY_ON.items():
            for name in names if channel != data.get("channel") else ():
                shown.pop(name, None)
        return cls(shown)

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
    budget = MoneyField()


class BonusForm(forms.Form):
    worker = forms.CharField(max_length=200, help_text="Their name or id.")
    amount = MoneyField(least="0.01", most=1000, required=True)
    reason = forms.CharField(max_length=900, help_text="MTurk shows it to the worker.")
    key = forms.RegexField("^[0-9a-f]{24}$", widget=forms.HiddenInput)


class TotalForm(forms.Form):
    """The sum that a person saw when they pressed a button."""

    total = MoneyField(required=True, most=10**10)


def checked(form: forms.Form) -> dict[str, Any]:
    if not form.is_valid():
        name, message = first_error(form)
        raise InputError(f"{form[name].label}: {message}")
    return form.cleaned_data


def first_error(form: forms.Form) -> tuple[str, str]:
    """The name of a field that was filled in wrongly, and what is wrong with it."""
    name, errors = next(iter(form.errors.items()))
    return name, str(errors[0])
