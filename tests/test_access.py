"""Walks every URL of a project that has everything in it."""

import re

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client
from django.urls import URLResolver, get_resolver

from dialjury.accounts.models import Membership, Project, Role
from dialjury.accounts.projects import create_project, first_owner

PARAMETER = re.compile(r"<(?:(\w+):)?(\w+)>")
OPEN_TO_ALL = {"sign-in/", "health/"}
PROJECT = "p/<slug:project>/"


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
