"""What people type to sign in, and to add projects, members and tokens."""

from typing import cast

from django import forms
from django.contrib.auth.forms import AuthenticationForm
from django.http import QueryDict

from dialjury.accounts.models import Role


class SignInForm(AuthenticationForm):
    def clean_username(self) -> str:
        return self.cleaned_data["username"].lower()


class ProjectForm(forms.Form):
    name = forms.CharField(max_length=100)


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=lambda value: Role(int(value)))


class MemberForm(RoleForm):
    username = forms.RegexField(r"^[\w.@+-]+$", max_length=150, label="Name or e-mail address")
    field_order = ["username"]


class TokenForm(RoleForm):
    name = forms.CharField(label="What it is for", max_length=100)
    field_order = ["name"]

    def __init__(self, data: QueryDict | None, *, highest: Role) -> None:
        super().__init__(data)
        allowed = [(value, label) for value, label in Role.choices if value <= highest]
        cast(forms.ChoiceField, self.fields["role"]).choices = allowed
