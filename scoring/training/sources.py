"""What a target can be learned from: one study's consensus, labels, transcripts or thumbs."""

import re
from dataclasses import dataclass
from itertools import chain

from django.db.models import Exists, F, OuterRef

from annotation.models import Answer, Corpus, Dialog, Study
from annotation.questionnaires import Measure
from dialjury.errors import InputError
from scoring.estimators.targets import Target

LABELS, FEEDBACK = "labels", "feedback"
N_DIALOGS_PROBED = 900
_UNSPECIFIC = ("label", "answer", "rating", "score", "overall")
_PHRASES = {
    "": "the corpus's labels",
    "transcripts": "the transcripts, compared word for word",
    "content_words": "the transcripts' content words",
    FEEDBACK: "the users' own thumbs",
}


@dataclass(frozen=True)
class Source:
    study: Study | None = None
    comparison: str = ""  # One of its target's `comparisons`, or FEEDBACK.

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


def measure_for(study: Study, target: Target) -> Measure | None:
    """The one that teaches the target by name, or else an imported `label` whose scale fits."""
    questionnaire = study.questionnaire
    if teaches(study, target):
        return questionnaire.target(target.name)
    if not questionnaire.inferred or (questionnaire.unit == "dialog") != (target.unit == "dialog"):
        return None
    names = (*_UNSPECIFIC, target.name, target.name.removeprefix("turn_"))
    found = [measure for name, measure in questionnaire.measures.items() if name.lower() in names]
    # Such as “Overall quality” or `user_satisfaction`, among the questions of a longer form.
    for word in ("satisfaction", "overall") if target.name.endswith("satisfaction") else ():
        found = found or [
            measure
            for name, measure in questionnaire.measures.items()
            if word in re.findall("[a-z]+", name.lower()) and measure.scale != "nominal"
        ]
    if len(found) != 1:
        return None
    [measure] = found
    if not target.classes or target.is_cut:
        return measure if measure.scale != "nominal" else None
    unread = [level for level in measure.levels if target.encode(level) is None]
    fits = measure.levels and all(str(level).lower() in target.undecided for level in unread)
    return measure if fits else None


def answered_studies(corpus: Corpus) -> list[Study]:
    answers = Answer.objects.counted().filter(study=OuterRef("pk"))
    return list(corpus.studies.filter(Exists(answers)).order_by("pk"))


def sources_of(corpus: Corpus, target: Target) -> list[Source]:
    """Those that have something to teach."""
    studies = answered_studies(corpus)
    sources = [Source(study) for study in studies if teaches(study, target)]
    if _has_labels(corpus, target):
        sources.append(Source())
    if target.comparisons and _turns_have(corpus, "transcript"):
        sources += [Source(comparison=name) for name in target.comparisons]
    # A bare rating is taken for satisfaction. What a bare yes or no means, only --source can say.
    if not sources and target.name.endswith("satisfaction"):
        sources = [Source(study) for study in studies if measure_for(study, target)]
    if target.takes_feedback and _turns_have(corpus, FEEDBACK):
        sources.append(Source(comparison=FEEDBACK))
    return sources


def _has_labels(corpus: Corpus, target: Target) -> bool:
    imports = corpus.imports.filter(is_complete=True).values_list("label_names", flat=True)
    name = target.label_in({"labels": {name: name for name in chain.from_iterable(imports)}})
    if name is None:
        return False
    # Imports list the labels of dialogs and of turns together.
    labelled = corpus.dialogs.visible().filter(labels__has_key=name)
    if target.unit == "dialog":
        return labelled.exists()
    return _turns_have(corpus, name) or not labelled.exists()


def _turns_have(corpus: Corpus, name: str) -> bool:
    """Reading them all would be slow, so this looks at a spread of dialogs."""
    dialogs = corpus.dialogs.visible()
    place = F("pk") % (dialogs.count() // N_DIALOGS_PROBED | 1)
    spread = Dialog.objects.filter(pk__in=dialogs.alias(place=place).filter(place=0).values("pk"))
    return spread.filter(turns__icontains=f'"{name}":').exists()


def _other_ratings(corpus: Corpus, target: Target) -> str:
    """What the corpus has instead, for someone who expected it to teach this target."""
    studies = [study for study in answered_studies(corpus) if study.questionnaire.inferred]
    if fitting := [f"“{study}”" for study in studies if measure_for(study, target)]:
        return f"If that is what {' or '.join(fitting)} rates, name the study with --source."
    asked = [f"“{study}” has {', '.join(study.questionnaire.measures)}" for study in studies]
    return f"{'; '.join(asked)}. Import the ratings under that name." if asked else ""


def source_named(corpus: Corpus, target: Target, name: str | None) -> Source:
    """Without a name, the only source that there is."""
    if not name:
        sources = [
            source
            for source in sources_of(corpus, target)
            if source.comparison not in target.comparisons[1:]
        ]
        # Few users give thumbs, and seldom at random, so any ratings come first.
        sources = [source for source in sources if source.comparison != FEEDBACK] or sources
        if len(sources) > 1:
            names = ", ".join(f"“{source.name}”" for source in sources)
            raise InputError(
                f"“{corpus.name}” has several sources for {target.name}: {names}. "
                "A model learns from one; choose it with --source."
            )
        if not sources and (others := _other_ratings(corpus, target)):
            raise InputError(f"Nothing in “{corpus.name}” is named {target.name}. {others}")
        return sources[0] if sources else Source(None, *target.comparisons[:1])
    study = corpus.studies.filter(name=name).first()
    if study and measure_for(study, target):
        return Source(study)
    if name == LABELS:
        return Source()
    if name in target.comparisons or (name == FEEDBACK and target.takes_feedback):
        return Source(comparison=name)
    cause = f"does not ask about {target.name}" if study else f"is no study of “{corpus.name}”"
    names = ", ".join(f"“{source.name}”" for source in sources_of(corpus, target)) or "none yet"
    raise InputError(f"“{name}” {cause}. Sources for {target.name}: {names}.")
