import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from annotation.models import Study
from dialjury.site import remember_address
from hits.models import Batch
from tests.hits.crowds import Page, in_sandbox

NEW = ["--corpus=buses", "--questionnaire=miscommunication"]


def publish(*arguments):
    output = StringIO()
    call_command("publish", *arguments, "--json", stdout=output)
    return json.loads(output.getvalue())


def test_a_link_leads_to_the_sampled_items(study):
    result = publish(*NEW, "--channel=link", "--sample=2", "--study=pilot")
    assert (result["study"], result["items"], result["hits"]) == ("pilot", 2, 2)
    page = Page(result["url"]).send()
    assert "Judge this turn" in page.text
    assert publish("--study= pilot", "--channel=link", "--items-per-hit=5")["hits"] == 1


def test_mturk_needs_no_server_and_the_same_command_resumes(study, transactional_db, settings):
    settings.SANDBOX_FUNDS = 0
    with pytest.raises(CommandError, match=r"holds 0\.00.*resumes"):
        publish(*NEW, "--channel=mturk")
    settings.SANDBOX_FUNDS = 10
    result = publish(*NEW, "--channel=mturk")
    batch = Batch.objects.get()
    assert result["hits"] == batch.hits.exclude(remote_id="").count() == 3
    assert batch.title in Page(result["url"] + "&worker=ALICE").text


def test_hits_follow_a_site_that_is_first_served_on_another_port(
    study, transactional_db, settings, tmp_path
):
    settings.HOME, settings.SITE_URL = tmp_path, ""
    publish(*NEW, "--channel=mturk", "--sample=1")
    remember_address("http://127.0.0.1:9123")
    page = in_sandbox(Batch.objects.get().hits.get(), "ALICE")
    assert 'src="http://127.0.0.1:9123/work/' in page.text


def test_an_estimate_leaves_nothing_behind(study):
    assert publish(*NEW, "--channel=mturk", "--reward=1", "--estimate")["cost"] == "10.80"
    assert Study.objects.get() == study and not Batch.objects.exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([*NEW, "--raters=0"], "--raters: Ensure"),
        ([*NEW, f"--seed={2**63}"], "at most 18 digits"),
        ([*NEW, "--reward=NaN"], "--reward: Enter a number"),
        ([*NEW, "--countries=US"], "cannot check qualifications"),
        (["--corpus=trams", "--questionnaire=satisfaction"], "Choose from: buses"),
        (["--study=nothing"], "no study named"),
        ([*NEW, "--study=buses/satisfaction"], "another --questionnaire"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(study, arguments, words):
    with pytest.raises(CommandError, match=words):
        publish(*arguments, "--channel=link")
    assert Study.objects.get() == study and not Batch.objects.exists()
