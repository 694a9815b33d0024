"""How well the DATE patterns cover a corpus's prompts, and a project's own patterns."""

import random
import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from annotation.models import Corpus, Dialog
from annotation.rows import raw_rows
from dialjury.accounts.models import Project
from dialjury.errors import InputError
from scoring.features.date.entities import prompt_pattern
from scoring.features.date.patterns import compile_pattern
from scoring.features.date.scheme import DOMAINS, SPEECH_ACTS, Tag
from scoring.features.date.tagger import Utterance, coverage, tagger_for
from scoring.models.patterns import PromptPattern, patterns_of

# A sample finds the common prompts, and keeps the page quick on any corpus.
MAX_DIALOGS = 400
MAX_DISTINCT_CHARACTERS = 120_000
MAX_PROMPT_CHARACTERS = 4_000
MAX_PATTERNS = 2_000
N_LISTED = 20


class Prompt(NamedTuple):
    pattern: str
    example: str
    label: str
    n_uses: int


@dataclass
class Survey:
    n_dialogs: int
    coverage: dict[str, float]  # By stage; empty if the system never speaks.
    untagged: list[Prompt]
    tagged: list[Prompt]


def survey(corpus: Corpus) -> Survey:
    """The commonest utterances, from a fixed random sample of the dialogs."""
    tagger = tagger_for(patterns_of(corpus.project))
    pks = sorted(pk for (pk,) in raw_rows(corpus.dialogs.visible().values_list("pk")))
    chosen = random.Random(0).sample(pks, min(len(pks), MAX_DIALOGS))
    dialogs = dict(Dialog.objects.filter(pk__in=chosen).values_list("pk", "turns"))
    utterances: Counter[Utterance] = Counter()
    counts: Counter[tuple[str, str]] = Counter()
    examples: dict[tuple[str, str], str] = {}
    seen: set[str] = set()
    n_dialogs = n_characters = 0
    for pk in chosen:
        if n_characters > MAX_DISTINCT_CHARACTERS:
            break
        n_dialogs += 1
        for turn in dialogs[pk]:
            if turn["speaker"] != "system" or n_characters > 2 * MAX_DISTINCT_CHARACTERS:
                continue
            text = turn["text"][:MAX_PROMPT_CHARACTERS]
            n_characters += 0 if text in seen else len(text)
            seen.add(text)
            for utterance in tagger.tag(text):
                label = utterance.tag.label if utterance.tag else ""
                key = prompt_pattern(utterance.text, turn.get("acts", ())), label
                utterances[utterance] += 1
                counts[key] += 1
                examples.setdefault(key, utterance.text)
    prompts = [Prompt(key[0], examples[key], key[1], n) for key, n in counts.most_common()]
    return Survey(
        n_dialogs,
        coverage(utterances) if utterances else {},
        [prompt for prompt in prompts if not prompt.label][:N_LISTED],
        [prompt for prompt in prompts if prompt.label][:N_LISTED],
    )


def add_pattern(
    project: Project, text: str, *, speech_act: str, domain: str = "", subtask: str = ""
) -> PromptPattern:
    """Add a pattern, or change the tag of one. Without `domain`, the speech act's usual one."""
    if speech_act not in SPEECH_ACTS:
        raise InputError(f"Choose a speech act from: {', '.join(SPEECH_ACTS)}.")
    if domain and domain not in DOMAINS:
        raise InputError(f"Choose a conversational domain from: {', '.join(DOMAINS)}.")
    subtask = "_".join(re.findall(r"\w+", subtask.lower()))
    if len(subtask) > 40:
        raise InputError("A subtask's name has at most 40 characters.")
    tag = Tag(domain or SPEECH_ACTS[speech_act], speech_act, subtask)
    text = " ".join(text.replace("\0", " ").split())
    compile_pattern(text, tag)
    if project.prompt_patterns.exclude(text=text).count() >= MAX_PATTERNS:
        raise InputError(f"A project has at most {MAX_PATTERNS:,} patterns. Remove some first.")
    return project.prompt_patterns.update_or_create(text=text, defaults=tag._asdict())[0]
