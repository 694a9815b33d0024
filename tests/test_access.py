"""Walks every URL of a project that has everything in it."""

import re

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import transaction
from django.db.models import Value
from django.db.models.functions import Concat
from django.test import Client
from django.urls import URLResolver, get_resolver

from annotation.models import Item
from dialjury.accounts.models import Membership, Project, Role
from dialjury.accounts.projects import create_project, first_owner
from tests.api.clients import Api
from tests.api.endpoints import address, endpoints, ids_in

PARAMETER = re.compile(r"<(?:(\w+):)?(\w+)>")
OPEN_TO_ALL = {"sign-in/", "health/", "api/v1/"}
PROJECT = "p/<slug:project>/"
# What the API's roles should be, said apart from its own declarations.
RESEARCHERS_MAY_CHANGE = {
    *("train_model", "use_model", "export_corpus", "score_a_dialog"),
    *("cancel_job", "retry_job", "revoke_token"),
}
NAMES_WORKERS = (
    "assignments|ledger|money|debts|events|invitations|workers|checks|disputes|decisions"
)
FOR_OWNERS = "prolific|deletions|erasures"


def routes(patterns=None, prefix=""):
    for pattern in patterns or get_resolver().url_patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern)


def filled(route, slug):
    return "/" + PARAMETER.sub(lambda m: slug if m[2] == "project" else "1", route)


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def crawl(client, start, attributes="href|action|src"):
    """The project's URLs that its pages lead to, a few of each shape, with their responses."""
    found, waiting, n_of_shape = {}, [start], {}
    while waiting:
        url = waiting.pop(0)
        shape = re.sub(r"\d+", "N", url)
        if url in found or n_of_shape.get(shape, 0) >= 3:
            continue
        n_of_shape[shape] = n_of_shape.get(shape, 0) + 1
        response = found[url] = client.get(url, follow=True)
        if not response.streaming and "html" in response.get("Content-Type", ""):
            waiting += re.findall(f'(?:{attributes})="(/p/[^"#?]+)', response.text)
    return found


@pytest.fixture
def demo(db, run_jobs):
    call_command("load_demo")
    run_jobs()
    return Project.objects.get(corpora__is_simulated=True)


def test_only_members_get_anything(demo):
    pages = crawl(signed_in(first_owner()), f"/p/{demo.slug}/")
    assert len(pages) > 30
    assert {url for url, page in pages.items() if page.status_code not in (200, 405)} == set()
    assert all("default-src" in page["Content-Security-Policy"] for page in pages.values())

    stranger = User.objects.create(username="stranger")
    theirs = create_project("theirs", owner=stranger)
    outsider, visitor = signed_in(stranger), Client()
    every_url = {*pages, *(filled(r, demo.slug) for r in routes() if r.startswith(PROJECT))}
    for url in every_url:
        for method in ("get", "post"):
            assert getattr(visitor, method)(url).url.startswith("/sign-in/"), url
            assert getattr(outsider, method)(url).status_code == 404, url
            if re.search(r"/\d+/", url):  # Nor by asking for our rows under their own project.
                borrowed = url.replace(f"/p/{demo.slug}/", f"/p/{theirs.slug}/")
                assert getattr(outsider, method)(borrowed).status_code in (404, 405), url

    for route in routes():
        if not route.startswith(PROJECT):
            response = visitor.get(filled(route, demo.slug))
            assert response.status_code < 500, route
            assert response.status_code != 200 or route in OPEN_TO_ALL, route

    researcher = User.objects.create(username="researcher")
    Membership.objects.create(project=demo, user=researcher, role=Role.RESEARCHER)
    theirs_to_see = crawl(signed_in(researcher), f"/p/{demo.slug}/", "href")
    assert {url for url, page in theirs_to_see.items() if page.status_code == 403} == set()
    for url in pages:
        if "/batches/" in url:
            assert signed_in(researcher).post(url).status_code in (200, 403, 405), url


def least_role(endpoint):
    is_read = endpoint.method == "GET"
    if re.search(FOR_OWNERS, endpoint.path) or ("members" in endpoint.path and not is_read):
        return Role.OWNER
    is_open = is_read or endpoint.name in RESEARCHERS_MAY_CHANGE
    is_open = is_open and not re.search(NAMES_WORKERS, endpoint.path)
    return Role.RESEARCHER if is_open else Role.REQUESTER


def test_the_api_gives_only_to_the_projects_tokens_within_their_role(demo, run_jobs):
    ours = {role: Api(demo, role) for role in reversed(Role)}
    owner, researcher = ours[Role.OWNER], ours[Role.RESEARCHER]
    owner.send("GET", f"corpora/{demo.corpora.get().pk}/trouble")
    run_jobs()
    outsider = Api(create_project("theirs", owner=User.objects.create(username="stranger")))
    revoked, ids, cookie = Api(demo), ids_in(demo), signed_in(first_owner())
    revoked.token.delete()
    absent = {"download_audio", "download_export", "get_questionnaire", "get_prolific_account"}

    for endpoint in endpoints():
        method, url, body = endpoint.method, address(endpoint.path, ids), endpoint.body
        assert endpoint.role == least_role(endpoint), endpoint
        assert cookie.generic(method, url).status_code == 401, endpoint
        revoked.call(method, url, body, 401)
        for role in Role:
            if role < endpoint.role:
                ours[role].call(method, url, body, 403)
        if method == "GET" and endpoint.name not in absent:
            ours[endpoint.role].get(url)
        with transaction.atomic():
            if "{" in endpoint.path:
                outsider.call(method, url, body, 404)
            elif method == "GET" and re.search("corpora|studies|batches|models|jobs", url):
                assert outsider.get(url)["items"] == [], endpoint
            transaction.set_rollback(True)

    assert len(outsider.all("members")) == len(outsider.all("tokens")) == 1
    for kind, word in [("corpus", "corpora"), ("study", "studies"), ("batch", "batches")]:
        outsider.post("deletions", {"kind": kind, "id": ids[word]}, 404)
    assert "no corpus" in outsider.refusal("live/score", {"corpus": "busline", "dialog": {}})
    researcher.post(f"jobs/{ids['jobs']}/retry", status=403)
    researcher.call("DELETE", f"tokens/{owner.token.pk}", status=404)


def test_researchers_never_see_a_callers_id_inside_a_dialogs(demo, run_jobs):
    corpus, secret = demo.corpora.get(), "4125550187"
    corpus.dialogs.update(caller=f"+{secret}", key=Concat(Value(f"{secret}-"), "key"))
    corpus.dialogs.update(meta={"line": secret})
    Item.objects.update(key=Concat(Value(f"{secret}-"), "key"))
    for study in corpus.studies.all():
        study.selection |= {"filters": {"search": secret}}
        study.save()
    for run in corpus.runs.all():
        for dialog in (d for section in run.sections for d in section.get("dialogs", ())):
            dialog["key"] = f"{secret}-{dialog['key']}"
        run.save()
    researcher = User.objects.create(username="researcher")
    Membership.objects.create(project=demo, user=researcher, role=Role.RESEARCHER)

    def naming(client, api):
        pages = crawl(client, f"/p/{demo.slug}/", "href")
        pages["by line"] = client.get(f"/p/{demo.slug}/corpora/{corpus.pk}/compare/?by=line")
        for endpoint in endpoints():
            if endpoint.method == "GET":
                pages[endpoint.name] = api.send("GET", address(endpoint.path, ids_in(demo)))
        return {name for name, page in pages.items() if secret.encode() in page.getvalue()}

    assert len(naming(signed_in(first_owner()), Api(demo))) > 12
    api = Api(demo, Role.RESEARCHER)
    assert naming(signed_in(researcher), api) == set()

    shown = api.get(f"corpora/{corpus.pk}/dialogs")["items"][7]
    for query in ("key", "search"):
        found = api.get(f"corpora/{corpus.pk}/dialogs?{query}={shown['key']}")["items"]
        assert [dialog["id"] for dialog in found] == [shown["id"]]

    real = corpus.dialogs.get(pk=shown["id"]).key
    for query in (f"key={real}", f"search={real}", f"search={secret[:7]}"):
        assert Api(demo).get(f"corpora/{corpus.pk}/dialogs?{query}")["items"]
        assert api.get(f"corpora/{corpus.pk}/dialogs?{query}")["items"] == []
    page = f"/p/{demo.slug}/corpora/{corpus.pk}/dialogs/?search={real}"
    assert f"/dialogs/{shown['id']}/" in signed_in(first_owner()).get(page).text
    assert f"/dialogs/{shown['id']}/" not in signed_in(researcher).get(page).text
