"""What a target can be learned from: one study's consensus, the labels, or the transcripts."""

from dataclasses import dataclass
from itertools import chain

from django.db.models import Exists, OuterRef

from annotation.models import Answer, Corpus, Study
from dialjury.errors import InputError
from scoring.estimators.targets import Target

LABELS = "labels"
N_DIALOGS_PROBED = 900
_PHRASES = {
    "": "the corpus's labels",
    "transcripts": "the transcripts, compared word for word",
    "content_words": "the transcripts' content words",
}


@dataclass(frozen=True)
class Source:
    study: Study | None = None
    comparison: str = ""  # One of its target's `comparisons`.

    @property
    def name(self) -> str:
        return self.study.name if self.study else self.comparison or LABELS

    @property
    def phrase(self) -> str:
        return f"the study “{self.study.name}”" if self.study else _PHRASES[self.comparison]


def teaches(study: Study, target: Target) -> bool:
    questionnaire = study.questionnaire
    measure = questionnaire.target(target.name)
    return measure is not None and (questionnaire.unit == "dialog") == (target.unit == "dialog")


def answered_studies(corpus: Corpus) -> list[Study]:
    answers = Answer.objects.counted().filter(study=OuterRef("pk"))
    return list(corpus.studies.filter(Exists(answers)).order_by("pk"))


def sources_of(corpus: Corpus, target: Target) -> list[Source]:
    """Those that have something to teach."""
    sources = [Source(study) for study in answered_studies(corpus) if teaches(study, target)]
    if _has_labels(corpus, target):
        sources.append(Source())
    if target.comparisons and _turns_have(corpus, "transcript"):
        sources += [Source(comparison=name) for name in target.comparisons]
    return sources


def _has_labels(corpus: Corpus, target: Target) -> bool:
    imports = corpus.imports.filter(is_complete=True).values_list("label_names", flat=True)
    name = target.label_in({"labels": {name: name for name in chain.from_iterable(imports)}})
    if name is None:
        return False
    # Imports list the labels of dialogs and of turns together.
    dialogs = corpus.dialogs.visible()
    on_dialogs = dialogs.filter(labels__has_key=name).exists()
    if target.unit == "dialog":
        return on_dialogs
    return not on_dialogs or _turns_have(corpus, name)


def _turns_have(corpus: Corpus, name: str) -> bool:
    """Reading them all would be slow, so this looks at a spread of dialogs."""
    dialogs = corpus.dialogs.visible()
    pks = list(dialogs.order_by("pk").values_list("pk", flat=True))
    spread = dialogs.filter(pk__in=pks[:: len(pks) // N_DIALOGS_PROBED + 1])
    return spread.filter(turns__icontains=f'"{name}":').exists()


def source_named(corpus: Corpus, target: Target, name: str | None) -> Source:
    """Without a name, the only source that there is."""
    if not name:
        sources = [
            source
            for source in sources_of(corpus, target)
            if source.comparison not in target.comparisons[1:]
        ]
        if len(sources) > 1:
            names = ", ".join(f"“{source.name}”" for source in sources)
            raise InputError(
                f"“{corpus.name}” has several sources for {target.name}: {names}. "
                "A model learns from one; choose it with --source."
            )
        return sources[0] if sources else Source(None, *target.comparisons[:1])
    study = corpus.studies.filter(name=name).first()
    if study and teaches(study, target):
        return Source(study)
    if name == LABELS:
        return Source()
    if name in target.comparisons:
        return Source(comparison=name)
    cause = f"does not ask about {target.name}" if study else f"is no study of “{corpus.name}”"
    names = ", ".join(f"“{source.name}”" for source in sources_of(corpus, target)) or "none yet"
    raise InputError(f"“{name}” {cause}. Sources for {target.name}: {names}.")
