import pytest

from annotation.importing import import_dialogs
from tests.scoring.training.calls import make_calls


@pytest.fixture
def labelled(project):
    """60 calls with labels, then 20 without."""
    calls = make_calls(60) + make_calls(20, seed=1, prefix="new", labelled=False)
    return import_dialogs(project, "calls", calls).corpus


@pytest.fixture
def unlabelled(project):
    return import_dialogs(project, "plain", make_calls(60, labelled=False)).corpus
