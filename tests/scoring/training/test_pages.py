import subprocess
import sys

from django.urls import reverse

from annotation.studies import create_study
from dialjury.accounts.models import Role
from scoring.estimators.files import load_model
from scoring.models import Run
from scoring.training import train_now
from tests.scoring.training.calls import answer, rate_snippet


def url(name, *args):
    return reverse(name, args=["default", *args])


def test_a_researcher_trains_and_reads_the_model(labelled, client_of, run_jobs):
    client = client_of(Role.RESEARCHER)
    assert "No models yet" in client.get(url("runs")).text
    form = client.get(url("train", labelled.pk)).text
    assert "Train satisfaction" in form and "Train miscommunication" not in form
    assert "Train turn satisfaction" not in form  # Only dialogs have that label.
    data = {"target": "satisfaction", "source": "labels", "model": "paradise"}
    for _ in range(2):  # A double click.
        client.post(url("train", labelled.pk), data)
    (job,) = run_jobs()
    page = client.get(job.result["url"]).text
    assert "Mean recognition score" in page and "chart-bars" in page
    assert "Not logged" in page and "do not rely" not in page
    assert "In use" in client.get(url("runs")).text
    file = client.get(url("download_run", job.result["id"]))
    assert load_model(b"".join(file.streaming_content)).range_ == (1, 5)


def test_a_study_is_offered_once_it_has_answers(unlabelled, client_of, run_jobs):
    client, study = client_of(Role.RESEARCHER), create_study(unlabelled, "miscommunication")
    assert "Nothing to learn from yet" in client.get(url("train", unlabelled.pk)).text
    answer(study, study.items.all(), rate_snippet)
    assert "Train miscommunication" in client.get(url("train", unlabelled.pk)).text
    data = {"target": "miscommunication", "source": study.name, "model": "logistic"}
    data["retrains"] = "on"
    refused = client.post(url("train", unlabelled.pk), data | {"logistic.penalty": "much"})
    assert refused.status_code == 400 and "takes a number" in refused.text
    client.post(url("train", unlabelled.pk), data | {"logistic.penalty": "3"})
    (job,) = run_jobs()
    assert Run.objects.get().settings == {"penalty": 3}
    assert "Predicted problematic" in client.get(job.result["url"]).text


def test_an_earlier_model_is_put_back_in_use(labelled, client_of, run_jobs):
    old = train_now(labelled, "satisfaction", model="paradise")
    train_now(labelled, "satisfaction", model="paradise", seed=1)
    assert client_of(None).post(url("use_run", old.pk)).status_code == 404
    client_of(Role.RESEARCHER).post(url("use_run", old.pk))
    run_jobs()
    assert Run.objects.current().get() == old


def test_the_pages_load_no_numerical_library():
    code = (
        "import sys, django; django.setup(); import scoring.views.runs, scoring.tasks; "
        "print([name for name in ('sklearn', 'pandas', 'scipy') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
