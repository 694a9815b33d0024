import io
import json
from datetime import timedelta
from zipfile import ZipFile

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.urls import reverse

from dialjury.accounts.models import Role
from dialjury.jobs.models import Job
from scoring.exports import downloads


@pytest.fixture
def url(corpus):
    return reverse("exports", args=[corpus.project.slug, corpus.pk])


def body_of(response):
    assert response.status_code == 200
    return b"".join(response.streaming_content)


def test_a_small_corpus_downloads_at_once(client_of, url):
    client = client_of(Role.RESEARCHER)
    assert "JSON Lines" in client.get(url).text
    response = client.post(url, {"format": "csv"})
    assert 'filename="calls-csv.zip"' in response["Content-Disposition"]
    assert "answers.csv" in ZipFile(io.BytesIO(body_of(response))).namelist()
    assert client.post(url, {"format": "doc"}).status_code == 400
    assert client_of(None).post(url, {"format": "csv"}).status_code == 404


def test_a_large_corpus_gives_the_same_file_through_a_job(client_of, url, run_jobs, monkeypatch):
    client = client_of(Role.RESEARCHER)
    at_once = body_of(client.post(url, {"format": "jsonl"}))
    monkeypatch.setattr(downloads, "MAX_ROWS_AT_ONCE", 5)
    Job.objects.all().delete()
    assert client.post(url, {"format": "jsonl"}).status_code == 302
    (job,) = run_jobs()
    assert f"{url}{job.pk}/" in client.get(url).text
    assert body_of(client.get(f"{url}{job.pk}/")) == at_once

    downloads.delete_old_exports()
    assert default_storage.exists(job.result["file"])
    monkeypatch.setattr(downloads, "KEPT_FOR", timedelta(days=-1))
    downloads.delete_old_exports()
    assert not default_storage.exists(job.result["file"])
    assert client.get(f"{url}{job.pk}/").status_code == 404


def test_real_ids_take_a_requester(client_of, url, run_jobs, monkeypatch):
    form = {"format": "jsonl", "real_ids": "on"}
    researcher, requester = client_of(Role.RESEARCHER), client_of(Role.REQUESTER)
    assert researcher.post(url, form).status_code == 403
    monkeypatch.setattr(downloads, "MAX_ROWS_AT_ONCE", 1)
    Job.objects.all().delete()
    requester.post(url, form)
    (job,) = run_jobs()
    assert b"REALWORKER" in body_of(requester.get(f"{url}{job.pk}/"))
    assert researcher.get(f"{url}{job.pk}/").status_code == 403


def test_the_command_counts_what_it_wrote(corpus, tmp_path):
    out, path = io.StringIO(), tmp_path / "new" / "calls.jsonl"
    call_command("export", corpus="calls", output=str(path), json=True, stdout=out)
    counts = {"dialogs": 2, "answers": 4, "consensus": 8, "predictions": 2}
    assert json.loads(out.getvalue()) == counts | {"files": [str(path)]}
    with pytest.raises(CommandError, match="Choose from: calls"):
        call_command("export", corpus="cals", output=str(path))


def test_many_answers_give_the_same_table_through_a_job(client_of, corpus, run_jobs, monkeypatch):
    client, study = client_of(Role.RESEARCHER), corpus.studies.filter(answers__isnull=False)[0]
    url = reverse("study_answers", args=[corpus.project.slug, study.pk])
    at_once = body_of(client.get(url))
    monkeypatch.setattr(downloads, "MAX_ANSWERS_AT_ONCE", 1)
    Job.objects.all().delete()
    assert client.get(url).status_code == 302
    (job,) = run_jobs()
    assert f"{url}{job.pk}/" in client.get(job.result["url"]).text
    assert body_of(client.get(f"{url}{job.pk}/")) == at_once
    assert client_of(None).get(f"{url}{job.pk}/").status_code == 404
