"""Request bodies. Where a page has a form, the form describes the body and checks it."""

from decimal import Decimal
from typing import Any, Literal

from django import forms
from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema, create_model

from dialjury.api.errors import InvalidFields
from dialjury.errors import InputError

# A subclass comes before its base.
_TYPES: dict[type[forms.Field], Any] = {
    forms.BooleanField: bool,
    forms.DecimalField: Decimal,
    forms.FloatField: float,
    forms.IntegerField: int,
    forms.ModelChoiceField: int,
    forms.Field: str,
}


class Body(BaseModel):
    """A misspelt field, such as a budget, must not pass for one that was left out."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


def body_of(form: type[forms.Form], *, without: tuple[str, ...] = ()) -> Any:
    """A `Body` with the form's fields, to inherit from."""
    fields: dict[str, Any] = {}
    for name, field in form.base_fields.items():
        if name in without:
            continue
        kind = next(kind for base, kind in _TYPES.items() if isinstance(field, base))
        if kind is str and (choices := [c for c, _ in getattr(field, "choices", ()) if c]):
            kind = Literal[tuple(choices)]
        words = ". ".join(str(part) for part in (field.label, field.help_text) if part) or None
        if field.required and field.initial is None:
            fields[name] = (kind, Field(description=words))
        else:
            default = field.initial if field.required else None
            fields[name] = (kind | None, Field(default, description=words))
    return create_model(f"{form.__name__}Fields", __base__=Body, **fields)


def one_of(names: list[str]) -> GetPydanticSchema:
    """Annotates a `str`. Our enums share the name Status, which OpenAPI would take for one type."""
    return GetPydanticSchema(lambda _, handler: handler(Literal[tuple(names)]))


def cleaned(form: forms.Form) -> dict[str, Any]:
    if form.is_valid():
        return form.cleaned_data
    if general := form.non_field_errors():
        raise InputError(str(general[0]))
    raise InvalidFields({name: str(errors[0]) for name, errors in form.errors.items()})
