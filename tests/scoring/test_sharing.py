"""Work that Celery workers help with."""

import pytest

from annotation.importing import import_dialogs
from dialjury.jobs import sharing
from dialjury.jobs.models import Part
from dialjury.jobs.queue import Progress
from scoring.training import predicting, train_now
from tests.scoring.training.calls import make_calls

PARTS = [{"n": n} for n in range(5)]


@pytest.fixture(autouse=True)
def _always_worth_sharing(monkeypatch):
    monkeypatch.setattr(sharing, "WORTH_SHARING_SECONDS", 0)
    monkeypatch.setattr(sharing, "PATIENCE_SECONDS", 0)


def started(function="builtins.dict"):
    results = sharing.share(function, PARTS, Progress(), "", here=lambda n: f"own {n}")
    assert next(results) == "own 0"
    return results, Part.objects.latest("pk").work


def test_with_no_helper_the_owner_does_everything(db):
    results, _ = started()
    assert list(results) == ["own 1", "own 2", "own 3", "own 4"]
    assert not Part.objects.exists()


def test_the_owner_takes_what_helpers_deliver_and_redoes_what_a_dead_one_holds(db):
    results, work = started()
    Part.objects.filter(number=3).update(status=Part.Status.TAKEN)
    assert next(results) == "own 1"
    sharing.do_open_parts(work)
    assert list(results) == [{"n": 2}, "own 3", {"n": 4}]


def test_a_part_that_fails_for_a_helper_goes_back(db):
    results, work = started("builtins.int")
    sharing.do_open_parts(work)
    assert list(results) == ["own 1", "own 2", "own 3", "own 4"]


def test_helpers_score_as_the_owner_does(project, monkeypatch):
    run = train_now(
        import_dialogs(project, "a", make_calls(30)).corpus, "task_success", model="logistic"
    )
    other = import_dialogs(project, "b", make_calls(20, seed=1)).corpus
    alone = list(predicting.predictions_for(run, other))
    monkeypatch.setattr(predicting, "N_DIALOGS_PER_CHUNK", 4)
    shared = predicting.predictions_for(run, other)
    first = next(shared)
    sharing.do_open_parts(Part.objects.latest("pk").work)
    assert Part.objects.filter(status=Part.Status.DONE).count() == 4
    for (key, row), (alone_key, alone_row) in zip([first, *shared], alone, strict=True):
        assert (key, row[:3]) == (alone_key, alone_row[:3])
        assert row.probability == pytest.approx(alone_row.probability)


def test_a_sites_celery_worker_helps_a_command(site):
    # Alone, this would take two minutes and give only None.
    code = (
        "import time; from dialjury.jobs.sharing import Progress, share;"
        "pids = share('os.getpid', [{}] * 120, Progress(), '', here=lambda: time.sleep(1));"
        "print(len(set(pids) - {None}))"
    )
    assert site.command("shell", "--verbosity=0", f"--command={code}").stdout.strip() == "1"
