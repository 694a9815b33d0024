"""The address of every page of a filled project, found from the routes, so that none is missed."""

import re

from django.urls import URLResolver, get_resolver

from dialjury.api import v1

PARAMETER = re.compile(r"([\w-]+)/<(?:\w+:)?(\w+)>")
QUERIES = {
    "corpora/N/dialogs/": [
        "page=99999999",
        "sort=satisfaction",
        "sort=-turns&system=busline-2",
        "search=airport",
        "search=zeppelin",
        "search=zürich",
    ],
    "api/v1/corpora/N/dialogs": ["search=zeppelin", "limit=1000"],
    "api/v1/corpora/N/comparison": ["source=all"],
    "api/v1/studies/N/answers": ["limit=1000"],
    "studies/N/results/": ["page=99999999"],
    "studies/N/preview/": ["page=99999999"],
    "batches/N/review/": ["page=99999999"],
    "batches/N/log/": ["page=99999999"],
}


def addresses(project):
    """By a name that is the same at every size. Some take only a POST."""
    rows, found = _rows(project), {}
    for route in [*_routes(get_resolver().url_patterns), *_routes(v1.urlpatterns, "api/v1/")]:
        wanted = PARAMETER.findall(route)
        if route.count("<") != len(wanted) or any(not _value(rows, *pair) for pair in wanted):
            continue
        path = "/" + PARAMETER.sub(lambda m: f"{m[1]}/{_value(rows, m[1], m[2])}", route)
        name = re.sub(r"/<[^>]+>", "/N", route).removeprefix("p/N/") or "/"
        name = name if route != "p/<slug:project>/" else "project"
        found[name] = path
        found |= {f"{name}?{query}": f"{path}?{query}" for query in QUERIES.get(name, ())}
    return found


def _value(rows, segment, name):
    return rows.get(name if name == "project" else segment)


def _rows(project):
    """What a number stands for after each word of an address: always the largest of its kind."""
    study = project.studies.get(name="all")
    batch = study.batches.get()
    assignment = batch.assignments.filter(status="submitted").order_by("pk")[0]
    item = study.items.get(pk=assignment.item_ids[0])
    return {
        "project": project.slug,
        "corpora": study.corpus_id,
        "dialogs": item.dialog_id,
        "studies": study.pk,
        "disputes": item.pk,
        "items": item.pk,
        "workers": assignment.worker_id,
        "batches": batch.pk,
        "review": assignment.pk,
        "assignments": assignment.pk,
        "work": batch.key,
        "models": study.corpus.runs.order_by("pk")[0].pk,
        "jobs": project.jobs.order_by("pk")[0].pk,
    }


def _routes(patterns, prefix=""):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from _routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern)
