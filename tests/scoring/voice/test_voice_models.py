import csv
import json
import sys
from io import StringIO

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse

from annotation.importing import import_dialogs, import_files
from dialjury.accounts.models import Role
from dialjury.errors import InputError
from scoring.features.voice import clips
from scoring.models import Clip, Run
from scoring.training import train_now
from scoring.training.predicting import estimator_of, predictions_for
from tests.scoring.voice.sounds import saved, spoken_calls, write_corpus

LEXICON = "word,valence,arousal,dominance\n" + "\n".join(
    ["stupid,1,9,5", "damn,1,9,5", "hate,1,9,6", "please,8,1,4", "yes,9,2,4", "good,9,2,4"]
)


def command(project, *arguments):
    output = StringIO()
    call_command(*arguments, f"--project={project.slug}", stdout=output)
    return output.getvalue()


@pytest.fixture
def spoken(project, tmp_path):
    """The last dialog's clips are silent, short, broken, missing and silent."""
    calls, files = spoken_calls(13)
    files["12-0.wav"] = files["12-4.wav"] = saved(np.zeros(8000))
    files["12-1.wav"], files["12-2.wav"] = saved(np.zeros(80)), files["12-2.wav"][:20]
    del files["12-3.wav"]
    return import_files(project, "calls", [write_corpus(tmp_path / "calls", calls, files)]).corpus


def test_fusion_finds_the_anger_that_speech_or_text_alone_misses(spoken):
    runs = {name: train_now(spoken, "anger", model=name) for name in ("speech", "text", "fusion")}
    runs["auto"] = train_now(spoken, "anger")
    auc = {name: run.metrics["auc"] for name, run in runs.items()}
    assert 0.6 < auc["speech"] < 0.85 and 0.6 < auc["text"] < 0.85
    assert auc["fusion"] > 0.9 and runs["auto"].metrics["uar"] > 0.9
    assert (runs["speech"].n_examples, runs["fusion"].n_examples) == (60, 65)
    for name in ("fusion", "auto"):
        evidence = {
            key: row.details["evidence"] for key, row in predictions_for(runs[name], spoken)
        }
        assert (evidence["c0"], evidence["c12"]) == ("both", "text")


@pytest.mark.parametrize("model", [["auto"], ["network", "--set=frames=1000"]])
def test_gender_by_command_and_on_its_page(spoken, project, client_of, tmp_path, model):
    options = ["--corpus=calls", "--target=gender", "--json", "--model", *model]
    trained = json.loads(command(project, "train", *options))
    assert trained["clips"] == {"heard": 60, "silent": 2, "short": 1, "broken": 1, "missing": 1}
    assert trained["examples"] == 12 and trained["metrics"]["auc"] > 0.9
    import_files(project, "other", [write_corpus(tmp_path / "other", *spoken_calls(2))])
    printed = command(project, "predict", trained["id"], "--corpus=other")
    female, male = csv.DictReader(StringIO(printed))
    assert float(female["probability"]) < float(male["probability"])
    if model == ["auto"]:
        assert (female["prediction"], male["prediction"]) == ("female", "male")
        assert (male["turns_female"], male["turns_male"]) == ("", "0 1 2 3 4")
    page = client_of(Role.RESEARCHER).get(reverse("run", args=[project.slug, trained["id"]])).text
    assert "Per turn" in page and "Named, but not imported" in page


def test_clips_are_measured_once(spoken, monkeypatch):
    first = train_now(spoken, "gender")
    monkeypatch.delattr(clips, "measure")
    assert train_now(spoken, "gender").metrics == first.metrics
    assert Clip.objects.count() == 64


def test_without_the_extra_anger_goes_by_the_words(spoken, monkeypatch):
    monkeypatch.setitem(sys.modules, "soundfile", None)
    run = train_now(spoken, "anger")
    assert run.metrics["uar"] > 0.65 and not estimator_of(run).listens
    assert train_now(spoken, "anger", model="text").metrics["auc"] > 0.6
    with pytest.raises(InputError, match=r"\.\[audio\]"):
        train_now(spoken, "gender")


def test_gender_without_recordings_says_what_is_lacking(project):
    corpus = import_dialogs(project, "plain", spoken_calls()[0]).corpus
    with pytest.raises(InputError, match="recording of the user's speech"):
        train_now(corpus, "gender")


def test_a_lexicon_comes_as_a_file_by_command_or_form(
    spoken, project, client_of, run_jobs, tmp_path
):
    (path := tmp_path / "norms.csv").write_text(LEXICON)
    options = ["--corpus=calls", "--target=anger", "--model=text", f"--set=lexicon={path}"]
    command(project, "train", *options)
    form = {"target": "anger", "source": "labels", "model": "text"}
    form["text.lexicon"] = SimpleUploadedFile("norms.csv", LEXICON.encode())
    client_of(Role.RESEARCHER).post(reverse("train", args=[project.slug, spoken.pk]), form)
    run_jobs()
    by_command, by_form = Run.objects.order_by("pk")
    assert by_command.settings == by_form.settings
    assert "your lexicon in these dialogs: 6." in estimator_of(by_form).affect_.describe()
    with pytest.raises(InputError, match="The lexicon"):  # A setting is never read as a path.
        train_now(spoken, "anger", settings={"lexicon": str(path)})
