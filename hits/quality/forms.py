from typing import Any

from django import forms


class QualityFields(forms.Form):
    """The publish form's options for quality control."""

    def quality_options(self) -> dict[str, Any]:
        return {}
