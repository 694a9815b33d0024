from urllib.parse import urlsplit

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from dialjury.accounts.links import make_sign_in_link
from dialjury.accounts.models import Role, SignInLink
from dialjury.accounts.projects import add_member, project_named, set_role
from dialjury.errors import InputError


def signs_in(link):
    client = Client()
    client.get(urlsplit(link).path)
    return client if "_auth_user_id" in client.session else None


def test_a_sign_in_link_works_once(owner):
    link = make_sign_in_link(owner)
    assert signs_in(link)
    assert not signs_in(link)


def test_a_sign_in_link_expires(owner):
    link = make_sign_in_link(owner)
    SignInLink.objects.update(expires_at=timezone.now())
    assert not signs_in(link)


def test_an_invited_member_sets_a_password_and_signs_in_with_it(project):
    client = signs_in(add_member(project, "Rater@Example.org", role=Role.RESEARCHER))
    client.post(reverse("password"), dict.fromkeys(["new_password1", "new_password2"], "k3-sail-9"))
    form = {"username": "RATER@example.org", "password": "k3-sail-9"}
    assert Client().post(reverse("sign_in"), form).url == reverse("home")


def test_inviting_an_existing_account_gives_no_way_into_it(project):
    User.objects.create(username="taken")
    assert add_member(project, "taken", role=Role.RESEARCHER) is None
    assert not SignInLink.objects.exists()


def test_the_last_owner_stays(project):
    with pytest.raises(InputError, match="needs an owner"):
        set_role(project.memberships.get(), None)


def test_only_owners_add_members(project, client_of):
    form = {"username": "new", "role": Role.OWNER}
    response = client_of(Role.REQUESTER).post(reverse("members", args=[project.slug]), form)
    assert response.status_code == 403
    assert not User.objects.filter(username="new").exists()


def test_a_mistyped_project_is_named_not_made(project):
    with pytest.raises(InputError, match="Projects: default"):
        project_named("defualt")
    assert project_named("対話", create=True) == project_named("対話")
