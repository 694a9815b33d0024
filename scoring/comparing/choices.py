"""What there is to compare in a corpus: sources, their questions, and ways to group dialogs."""

from dataclasses import dataclass

from annotation.models import Corpus, Study
from annotation.questionnaires import Measure
from dialjury.errors import InputError
from scoring.estimators.targets import TARGETS
from scoring.training.sources import LABELS, answered_studies

GROUPINGS = ("system", "week", "month")
_DIALOGS_SAMPLED = 300


@dataclass(frozen=True)
class Choice:
    """One question of a study, or with no study one label of the dialogs."""

    study: Study | None
    question: str
    title: str

    @property
    def source(self) -> str:
        return self.study.name if self.study else LABELS

    @property
    def is_satisfaction(self) -> bool:
        of_dialogs = self.study is None or self.study.questionnaire.unit == "dialog"
        return of_dialogs and self.question == "satisfaction"


def choices_in(corpus: Corpus, question: str | None = None) -> list[Choice]:
    """The likeliest first: satisfaction, then an overall rating, then dialogs before turns."""
    studies = sorted(answered_studies(corpus), key=lambda s: s.questionnaire.unit != "dialog")
    choices = [
        Choice(study, name, measure.title)
        for study in studies
        for name, measure in study.questionnaire.measures.items()
        if _has_mean(measure)
    ]
    choices += [Choice(None, name, name) for name in _label_names(corpus, question)]
    return sorted(choices, key=lambda c: (not c.is_satisfaction, "overall" not in c.question))


def choice_named(corpus: Corpus, source: str | None, question: str | None) -> Choice:
    choices = choices_in(corpus, question)
    if not choices:
        raise InputError(f"“{corpus.name}” has no ratings or labels to compare yet.")
    fitting = [c for c in choices if source in (None, c.source) and question in (None, c.question)]
    if not fitting:
        known = "; ".join(f"{choice.source}: {choice.question}" for choice in choices[:40])
        raise InputError(f"There is no such source or question. Choose from: {known}.")
    first = fitting[0]
    rivals = [
        c.source
        for c in fitting
        if (c.question, c.is_satisfaction) == (first.question, first.is_satisfaction)
    ]
    if len(rivals) > 1:
        names = ", ".join(f"“{name}”" for name in rivals)
        raise InputError(f"{first.question} is rated in {names}. Choose one with --source.")
    return first


def groupings_in(corpus: Corpus) -> list[str]:
    """Those that the first dialogs suggest. Any field of `meta` can be asked for by name."""
    fields = corpus.dialogs.visible().values_list("system", "started_at", "meta")
    rows = list(fields[:_DIALOGS_SAMPLED])
    names = ["system"] if corpus.dialogs.exclude(system="").exists() else []
    names += ["week", "month"] if any(started_at for _, started_at, _ in rows) else []
    plain = (k for *_, meta in rows for k, v in meta.items() if isinstance(v, str | int | bool))
    return list(dict.fromkeys([*names, *plain]))


def _has_mean(measure: Measure) -> bool:
    return measure.scale != "nominal" or len(measure.levels) == 2


def _label_names(corpus: Corpus, asked: str | None) -> list[str]:
    """Those of the first dialogs; of any dialog, if it is a target or `asked` for."""
    imported = corpus.imports.filter(is_complete=True).values_list("label_names", flat=True)
    names = dict.fromkeys(name for names in imported for name in names)
    # Imports list the labels of dialogs and of turns together; looking for one takes a scan.
    dialogs = corpus.dialogs.visible()
    sampled = dialogs.values_list("labels", flat=True)[:_DIALOGS_SAMPLED]
    seen = {name for labels in sampled for name in labels} if names else set()
    sought = {asked, *(name for name, target in TARGETS.items() if target.unit == "dialog")}
    return [
        name
        for name in names
        if name in seen or (name in sought and dialogs.filter(labels__has_key=name).exists())
    ]
