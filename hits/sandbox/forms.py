from django import forms

from hits.sandbox.models import Worker


class CapitalsField(forms.RegexField):
    def to_python(self, value: str | None) -> str:
        return (value or "").strip().upper()


class SignInForm(forms.Form):
    worker = CapitalsField(
        r"\AA[A-Z0-9]{1,63}\Z",
        error_messages={
            "invalid": "A worker id starts with A and has 2 to 64 letters and digits, like ALICE7."
        },
    )


class ProfileForm(forms.ModelForm):
    locale = CapitalsField(
        r"\A([A-Z]{2}|US-[A-Z]{2})\Z",
        label="Location",
        error_messages={"invalid": "Give a country's two letters, like GB, or a state: US-PA."},
    )
    n_approved_elsewhere = forms.IntegerField(
        label="HITs approved elsewhere", min_value=0, max_value=1_000_000
    )

    class Meta:
        model = Worker
        fields = ["locale", "n_approved_elsewhere", "is_master"]
        labels = {"is_master": "Masters qualification"}
