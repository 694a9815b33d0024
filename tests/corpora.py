"""Small corpora, written out in a line."""

from annotation.importing import import_dialogs
from annotation.models import Corpus


def dialog(key, *texts, **fields):
    """The system speaks first, and then the two take turns."""
    turns = [{"speaker": ("system", "user")[n % 2], "text": text} for n, text in enumerate(texts)]
    return {"id": key, "turns": turns, **fields}


def corpus_of(project, dialogs, name="calls"):
    import_dialogs(project, name, dialogs)
    return Corpus.objects.get(project=project, name=name)
