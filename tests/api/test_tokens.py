import errno
import json
import re
import subprocess
import sys
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from dialjury.accounts.models import Membership, Role, Token
from dialjury.disk import DISK_FULL


def me(secret):
    return Client().get("/api/v1/me", headers={"Authorization": f"Bearer {secret}"})


def test_a_token_is_shown_once_and_never_outranks_or_outlives_its_member(client_of):
    member, page = client_of(Role.REQUESTER), "/p/default/tokens/"
    assert "djt_" not in member.post(page, {"name": "bot", "role": Role.OWNER.value}).text
    made = member.post(page, {"name": "bot", "role": Role.REQUESTER.value})
    secret = re.search(r"djt_[\w-]+", made.text)[0]
    assert "no-store" in made["Cache-Control"]
    assert secret not in member.get(page).text + str(Token.objects.values().get())
    assert me(secret).json() == {"project": "default", "username": "member-2", "role": "requester"}

    other, revoke = client_of(Role.RESEARCHER), f"{page}{Token.objects.get().pk}/revoke/"
    assert other.post(revoke).status_code == 404
    Membership.objects.filter(user__username="member-2").update(role=Role.RESEARCHER)
    assert me(secret).json()["role"] == "researcher"
    client_of(Role.OWNER).post(revoke)
    assert me(secret).status_code == 401

    secret = re.search(r"djt_[\w-]+", member.post(page, {"name": "b", "role": 1}).text)[0]
    Membership.objects.filter(user__username="member-2").delete()
    assert me(secret).status_code == 401


def test_the_command_makes_lists_and_revokes(project):
    def run(*arguments):
        call_command("token", *arguments, stdout=(out := StringIO()))
        return out.getvalue().strip()

    secret = run("notebook")
    assert me(secret).json()["role"] == "researcher"
    (listed,) = json.loads(run("--list", "--json"))["tokens"]
    assert listed["name"] == "notebook" and listed["last_used_on"]
    assert run("--revoke", str(listed["id"])) == "This project has no tokens."
    assert me(secret).status_code == 401
    with pytest.raises(CommandError, match="no token"):
        run("--revoke", str(listed["id"]))


def test_members(api):
    added = api.post("members", {"username": "Ada", "role": "requester"}, 201)
    assert "/sign-in/" in added["sign_in_link"]
    url = f"members/{added['member']['id']}"
    assert api.call("PATCH", url, {"role": "researcher"})["role"] == "researcher"
    api.call("DELETE", url, status=204)
    (owner,) = api.all("members")
    assert (
        "needs an owner"
        in api.call("DELETE", f"members/{owner['id']}", status=400)["error"]["message"]
    )
    api.call("DELETE", f"tokens/{api.all('tokens')[0]['id']}", status=204)
    api.get("me", 401)


def test_errors_have_one_shape(api, monkeypatch):
    dialog = {"id": "a", "turns": [{"speaker": "user", "text": "hi"}]}

    def failing_with(error):
        def fail(*arguments):
            raise error

        monkeypatch.setattr("annotation.api.live.receive_dialogs", fail)
        return api.send("POST", "live/dialogs", {"corpus": "c", "dialogs": [dialog]})

    cases = [
        (401, "unauthorized", "Bearer", Client().get("/api/v1/corpora")),
        (404, "not_found", "no such endpoint", api.send("GET", "no%0Athing")),
        (404, "not_found", "nothing at", api.send("GET", f"corpora/{10**30}")),
        (405, "method_not_allowed", "GET", api.send("DELETE", "me")),
        (400, "invalid", "limit: ", api.send("GET", "corpora?limit=0")),
        (400, "invalid", "NUL", api.send("GET", "corpora?name=%00")),
        (400, "invalid", "NUL", api.send("POST", "members", {"username": "\0"})),
        (400, "invalid", "not JSON", api.send("POST", "members", "{")),
        (400, "invalid", "rol: Extra", api.send("POST", "members", {"username": "a", "rol": 1})),
        (413, "too_large", "2.5 MB", api.send("POST", "members", {"username": "a" * 2**22})),
        (507, "disk_full", DISK_FULL, failing_with(OSError(errno.ENOSPC, "full"))),
        (500, "server_error", "our side", failing_with(KeyError("secret"))),
    ]
    for status, code, words, response in cases:
        error = response.json()["error"]
        assert (response.status_code, error["code"]) == (status, code), error
        assert words in error["message"] and error.keys() == {"code", "message", "fields"}


def test_the_reference_lists_every_endpoint_and_loads_nothing_foreign(client, db):
    page, schema = client.get("/api/v1/"), client.get("/api/v1/openapi.json").json()
    names = [o["operationId"] for path in schema["paths"].values() for o in path.values()]
    assert (
        sorted(re.findall(r'<details id="(\w+)"', page.text)) == sorted(set(names)) == sorted(names)
    )
    assert "unsafe" not in page["Content-Security-Policy"]
    assert not re.search(r'(src|href)="(http|//)|style=|<script>', page.text)


def test_pages_and_commands_do_not_load_the_api():
    code = (
        "import django, sys; django.setup(); from django.urls import reverse; "
        "from dialjury.cli import overview; overview(); reverse('home'); "
        "sys.exit('ninja' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
