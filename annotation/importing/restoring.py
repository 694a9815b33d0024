"""Recognising our own export: its pseudonyms stand for people whom its corpus already knows."""

from functools import cache, cached_property
from typing import Any, NamedTuple

from django.db.models import QuerySet

from annotation.formats.dialog import DialogData
from annotation.models import Answer, Corpus, Worker
from annotation.pseudonyms import Pseudonyms, replaced_in_name
from dialjury.accounts.models import Project


class Exported(NamedTuple):
    key: str
    caller: str
    pseudonym: str


class Restorer:
    """Puts the real ids back. Pseudonyms of people from any other corpus stay as they are."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._is_new = not corpus.dialogs.exists()

    def __call__(self, dialog: DialogData) -> None:
        if self._is_new:
            return
        holders: list[Any] = [dialog, *dialog["turns"]]
        given = dialog.get("caller")  # Some formats have no place for it.
        known = self._dialogs.get(dialog["id"]) if "caller-" in (given or dialog["id"]) else None
        if known and given in (None, pseudonym := known.pseudonym):
            dialog["id"], dialog["caller"] = known.key, known.caller
            # The stored dialog has these with the real id, and an import may leave fields out.
            for holder in holders:
                for name in holder.keys() & {"audio", "meta", "events"}:
                    if pseudonym in str(holder[name]):
                        del holder[name]
        for holder in holders:
            for answer in holder.get("answers", ()):
                if (name := answer.get("worker", "")).startswith("worker-"):
                    answer["worker"] = self._workers.get(name, name)

    @cached_property
    def _dialogs(self) -> dict[str, Exported]:
        return exported_dialogs(self._corpus)

    @cached_property
    def _workers(self) -> dict[str, str]:
        answers = Answer.objects.filter(study__corpus=self._corpus, imported_by__isnull=False)
        return exported_workers(self._corpus.project, answers)


def exported_dialogs(corpus: Corpus) -> dict[str, Exported]:
    """The dialogs that have a caller, by the id that an export gives them."""
    named = cache(Pseudonyms(corpus.project).caller)
    rows = corpus.dialogs.visible().exclude(caller="").values_list("key", "caller")
    return {
        replaced_in_name(key, caller, named(caller)): Exported(key, caller, named(caller))
        for key, caller in rows
    }


def exported_workers(project: Project, answers: QuerySet[Answer]) -> dict[str, str]:
    """The ids of those who gave these answers, by their pseudonyms."""
    pseudonyms = Pseudonyms(project)
    workers = Worker.objects.filter(pk__in=answers.values("worker"))
    return {pseudonyms.worker(*row): row[1] for row in workers.values_list("channel", "key")}
