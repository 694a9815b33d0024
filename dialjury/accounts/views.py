from typing import cast

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView, LogoutView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from dialjury.accounts.access import ProjectRequest, project_view, require_role
from dialjury.accounts.forms import MemberForm, ProjectForm, RoleForm, SignInForm, TokenForm
from dialjury.accounts.links import use_sign_in_link
from dialjury.accounts.models import Membership, Role
from dialjury.accounts.projects import add_member, create_project, set_role
from dialjury.accounts.tokens import make_token, tokens_seen_by
from dialjury.errors import InputError
from dialjury.site import site_url


@require_GET
def sign_in_by_link(request: HttpRequest, token: str) -> HttpResponse:
    if user := use_sign_in_link(token):
        login(request, user)
        request.session["signed_in_by_link"] = True
    elif not request.user.is_authenticated:
        messages.error(request, "This sign-in link has been used or has expired.")
    return redirect("home")


@login_required
def home(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form = ProjectForm(request.POST or None)
    if form.is_valid():
        try:
            return redirect("corpora", create_project(form.cleaned_data["name"], owner=user).slug)
        except InputError as error:
            form.add_error("name", str(error))
    memberships = user.memberships.select_related("project").order_by("project__name")
    return render(request, "accounts/home.html", {"memberships": memberships, "form": form})


@login_required
def password(request: HttpRequest) -> HttpResponse:
    """A sign-in link is also how a forgotten password gets replaced."""
    user = cast(User, request.user)
    form_class = SetPasswordForm if request.session.get("signed_in_by_link") else PasswordChangeForm
    form = form_class(user, request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        request.session["signed_in_by_link"] = False
        messages.success(request, f"You can now sign in as {user.username} with this password.")
        return redirect("home")
    return render(request, "accounts/password.html", {"form": form})


@project_view(Role.RESEARCHER)
def project_home(request: ProjectRequest) -> HttpResponse:
    return redirect("corpora", request.project.slug)


@project_view(Role.RESEARCHER)
def members(request: ProjectRequest) -> HttpResponse:
    """Every member sees the list; only owners add to it."""
    form, link = MemberForm(request.POST or None), None
    if request.method == "POST":
        require_role(request, Role.OWNER)
    if form.is_valid():
        link = add_member(request.project, **form.cleaned_data)
        form = MemberForm()
    memberships = request.project.memberships.select_related("user").order_by("-role", "pk")
    context = {"memberships": memberships, "form": form, "link": link, "roles": Role.choices}
    return render(request, "accounts/members.html", context)


@project_view(Role.OWNER)
@require_POST
def change_member(request: ProjectRequest, pk: int) -> HttpResponse:
    membership = get_object_or_404(Membership, project=request.project, pk=pk)
    form = RoleForm(request.POST)
    if "remove" in request.POST:
        set_role(membership, None)
        if membership.user == request.user:
            return redirect("home")
    elif form.is_valid():
        set_role(membership, form.cleaned_data["role"])
    return redirect("members", request.project.slug)


@project_view(Role.RESEARCHER)
@never_cache
def tokens(request: ProjectRequest) -> HttpResponse:
    """Every member makes their own, with at most their role."""
    form, secret = TokenForm(request.POST or None, highest=request.role), None
    if form.is_valid():
        secret = make_token(request.project, request.user, **form.cleaned_data)[1]
        form = TokenForm(None, highest=request.role)
    listed = tokens_seen_by(request.project, request.user, request.role)
    context = {"tokens": listed, "form": form, "secret": secret, "site": site_url()}
    return render(request, "accounts/tokens.html", context)


@project_view(Role.RESEARCHER)
@require_POST
def revoke_token(request: ProjectRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(tokens_seen_by(request.project, request.user, request.role), pk=pk)
    token.delete()
    messages.success(request, f"Revoked “{token.name}”.")
    return redirect("tokens", request.project.slug)


_sign_in = LoginView.as_view(template_name="accounts/sign_in.html", form_class=SignInForm)

public_urlpatterns = [
    path("", home, name="home"),
    path("sign-in/", _sign_in, name="sign_in"),
    path("sign-in/<str:token>/", sign_in_by_link, name="sign_in_by_link"),
    path("sign-out/", LogoutView.as_view(), name="sign_out"),
    path("password/", password, name="password"),
]
urlpatterns = [
    path("", project_home, name="project"),
    path("members/", members, name="members"),
    path("members/<int:pk>/", change_member, name="change_member"),
    path("tokens/", tokens, name="tokens"),
    path("tokens/<int:pk>/revoke/", revoke_token, name="revoke_token"),
]
