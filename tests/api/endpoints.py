"""Every endpoint, with the ids of a project's rows and a body that gets past validation."""

import re
from typing import NamedTuple

from dialjury.accounts.models import Role, Token
from dialjury.api.v1 import openapi
from hits.models import Batch
from scoring.models import Run
from scoring.models.trouble import TroubleSpot

_PLAIN = {"string": "1", "integer": 1, "number": 1, "boolean": True, "object": {}}


class Endpoint(NamedTuple):
    name: str
    method: str
    path: str
    role: Role
    body: dict | None


def endpoints():
    for path, operations in openapi()["paths"].items():
        for method, operation in operations.items():
            content = operation.get("requestBody", {}).get("content", {})
            body = content.get("application/json") and _least(content["application/json"]["schema"])
            role = Role[next(iter(operation["security"][0])).upper()]
            yield Endpoint(operation["operationId"], method.upper(), path, role, body)


def _least(schema):
    if "$ref" in schema:
        schema = openapi()["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    if "anyOf" in schema:
        return _least(schema["anyOf"][0])
    if "properties" in schema:
        return {name: _least(schema["properties"][name]) for name in schema.get("required", ())}
    if schema.get("format") == "date-time":
        return "2026-01-01T00:00:00Z"
    if "items" in schema:
        return [_least(schema["items"])]
    return schema["enum"][0] if "enum" in schema else _PLAIN[schema["type"]]


def ids_in(project):
    """By the word that comes before an id in an address."""
    batch = Batch.objects.filter(study__project=project).earliest("pk")
    study, spot = batch.study, TroubleSpot.objects.filter(system="").first()
    return {
        "corpora": study.corpus_id,
        "dialogs": study.items.first().dialog_id,
        "studies": study.pk,
        "items": study.items.first().pk,
        "checks": study.checks.first().pk,
        "batches": batch.pk,
        "assignments": batch.assignments.first().pk,
        "workers": batch.assignments.first().worker_id,
        "ledger": batch.ledger.first().pk,
        "models": Run.objects.filter(study=study).earliest("pk").pk,
        "jobs": project.jobs.filter(queue="default").first().pk,
        "members": project.memberships.earliest("pk").pk,
        "tokens": Token.objects.filter(membership__project=project).earliest("pk").pk,
        "spots": spot.key if spot else 1,
    }


def address(path, ids):
    return re.sub(r"(\w+)/{\w+}", lambda m: f"{m[1]}/{ids.get(m[1], 1)}", path)
