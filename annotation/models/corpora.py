from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, cast

import orjson
from django.db import models
from django.db.models import Exists, OuterRef
from django.db.models.functions import Cast

from dialjury.accounts.models import Project
from dialjury.errors import InputError

if TYPE_CHECKING:
    from annotation.formats.dialog import DialogData

_PLAIN_FIELDS = ("system", "caller", "started_at", "audio", "goal")
_JSON_FIELDS = ("meta", "events", "labels", "turns")


class CorpusQuerySet(models.QuerySet["Corpus"]):
    def visible(self) -> "CorpusQuerySet":
        """Without those whose first import has not finished."""
        return self.filter(Exists(Import.objects.filter(corpus=OuterRef("pk"), is_complete=True)))


class Corpus(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="corpora")
    name = models.CharField(max_length=200)
    is_simulated = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = CorpusQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="corpus_name_in_project")
        ]

    def __str__(self) -> str:
        return self.name


def corpus_named(project: Project, name: str) -> Corpus:
    corpora = Corpus.objects.visible().filter(project=project)
    if corpus := corpora.filter(name=name.strip()).first():
        return corpus
    names = ", ".join(corpora.order_by("name").values_list("name", flat=True)[:20])
    advice = f"Choose from: {names}." if names else "Import one with import_corpus."
    raise InputError(f"There is no corpus “{name}”. {advice}")


class Import(models.Model):
    """One upload. Its rows are committed in chunks, and stay invisible until it is complete."""

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="imports")
    title = models.TextField(blank=True)  # The names of its files.
    is_complete = models.BooleanField(default=False)
    is_abandoned = models.BooleanField(default=False)  # Its rows are being deleted.
    created_at = models.DateTimeField(auto_now_add=True)
    # What it added.
    n_dialogs = models.PositiveIntegerField(default=0)
    n_turns = models.BigIntegerField(default=0)
    n_answers = models.BigIntegerField(default=0)
    n_recordings = models.PositiveIntegerField(default=0)
    n_missing_recordings = models.PositiveIntegerField(default=0)  # Named, but absent or broken.
    label_names = models.JSONField(default=list)
    # Dialogs that the corpus already had, with and without something new about them.
    n_updated = models.PositiveIntegerField(default=0)
    n_skipped = models.PositiveIntegerField(default=0)
    # Files that held no dialogs; a long list is cut.
    n_ignored = models.PositiveIntegerField(default=0)
    ignored = models.JSONField(default=list)

    @property
    def audio_folder(self) -> str:
        return f"audio/{self.pk}"


class DialogQuerySet(models.QuerySet["Dialog"]):
    def visible(self) -> "DialogQuerySet":
        return self.filter(imported_by__is_complete=True)

    def documents(self, *, parse_turns: bool = True) -> Iterator[tuple[int, "DialogData"]]:
        """Each row's primary key and its dialog in our corpus format, without answers, streamed.

        Without `parse_turns`, `turns` is left as JSON text, for a caller that only writes it out.
        """
        parsed = [name for name in _JSON_FIELDS if parse_turns or name != "turns"]
        texts = (Cast(name, models.TextField()) for name in _JSON_FIELDS)
        rows = self.values_list("pk", "key", "corpus__is_simulated", *_PLAIN_FIELDS, *texts)
        for pk, key, is_simulated, *cells in rows.iterator(chunk_size=500):
            fields = dict(zip(_PLAIN_FIELDS + _JSON_FIELDS, cells, strict=True))
            for name in parsed:
                fields[name] = orjson.loads(fields[name])
            yield pk, _document(key, is_simulated, fields)


class Dialog(models.Model):
    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="dialogs", db_index=False)
    imported_by = models.ForeignKey(Import, models.CASCADE, related_name="dialogs")
    key = models.CharField(max_length=200)  # The corpus's own id.
    system = models.CharField(max_length=200, blank=True)
    caller = models.CharField(max_length=200, blank=True)
    started_at = models.DateTimeField(null=True)
    n_turns = models.PositiveIntegerField()
    audio = models.TextField(blank=True)
    goal = models.TextField(blank=True)
    meta = models.JSONField(default=dict)
    events = models.JSONField(default=list)
    labels = models.JSONField(default=dict)
    turns = models.JSONField()

    objects = DialogQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["corpus", "key"], name="dialog_key_in_corpus")
        ]
        indexes = [
            # Counts by corpus and system come from this alone, without reading any turns.
            models.Index(
                fields=["corpus", "system", "imported_by", "n_turns"], name="dialog_counts"
            ),
            models.Index(fields=["caller", "corpus"], name="dialog_of_caller"),
        ]


class RecordingQuerySet(models.QuerySet["Recording"]):
    def visible(self) -> "RecordingQuerySet":
        return self.filter(imported_by__is_complete=True)


class Recording(models.Model):
    """The stored file behind an `audio` name. Two dialogs may mean different files by one name."""

    dialog = models.ForeignKey(Dialog, models.CASCADE, related_name="recordings")
    imported_by = models.ForeignKey(Import, models.CASCADE, related_name="recordings")
    name = models.TextField()
    path = models.CharField(max_length=200)  # In storage.
    media_type = models.CharField(max_length=20)
    digest = models.CharField(max_length=64)

    objects = RecordingQuerySet.as_manager()


def _document(key: str, is_simulated: bool, fields: Mapping[str, Any]) -> "DialogData":
    document: dict[str, Any] = {"id": key, "simulated": True} if is_simulated else {"id": key}
    document.update((name, value) for name, value in fields.items() if value)
    if "started_at" in document:
        document["started_at"] = document["started_at"].replace(tzinfo=None).isoformat() + "Z"
    return cast("DialogData", document)
