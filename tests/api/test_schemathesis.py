"""Generated requests, valid and not. API_EXAMPLES=100 runs it for longer."""

import os
import re

import schemathesis
from django.core.management import call_command
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from dialjury.accounts.models import Project
from dialjury.api.v1 import openapi
from tests.api.clients import Api
from tests.api.endpoints import ids_in

N_EXAMPLES = int(os.environ.get("API_EXAMPLES", 3))
# So that a generated body gets past the first lookup.
KNOWN = {"corpus": "busline", "questionnaire": "satisfaction", "target": "satisfaction"}


def test_no_request_causes_a_server_error(db, run_jobs, monkeypatch, request):
    monkeypatch.setattr("hits.demo.loading.N_DIALOGS", 60)
    call_command("load_demo")
    project = Project.objects.get(slug="demo")
    api = Api(project)
    project.jobs.filter(queue="training").exclude(arguments__target="satisfaction").delete()
    api.get(f"corpora/{project.corpora.get().pk}/trouble", 202)
    run_jobs()
    for signal in (request_started, request_finished):  # As Django's test client does.
        signal.disconnect(close_old_connections)
        request.addfinalizer(lambda signal=signal: signal.connect(close_old_connections))
    schema, ids, failures = schemathesis.openapi.from_dict(openapi()), ids_in(project), {}
    schema.app = get_wsgi_application()
    answered = set()

    for result in schema.get_all_operations():
        operation = result.ok()

        @settings(
            max_examples=N_EXAMPLES,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(
            case=st.one_of(*map(operation.as_strategy, GenerationMode)),
            is_wild=st.integers(0, 4).map(lambda n: n == 4),
        )
        def call(case, is_wild):
            if not is_wild:
                for word, name in re.findall(r"(\w+)/{(\w+)}", case.path):
                    case.path_parameters[name] = ids.get(word, 1)
                if isinstance(case.body, dict):
                    case.body |= {name: KNOWN[name] for name in KNOWN.keys() & case.body.keys()}
            with transaction.atomic():
                response = case.call(headers={"Authorization": f"Bearer {api.secret}"})
                transaction.set_rollback(True)
            if response.status_code >= 500:
                failures[case.operation.label] = (case.query, case.body)
            elif response.status_code >= 400:
                if not response.text.startswith('{"error": '):
                    failures[case.operation.label] = (case.path_parameters, response.text[:99])
            else:
                answered.add(case.operation.label)

        call()
    assert not failures, str(failures)
    assert len(answered) > 50
