"""The DATE tagger against logged acts, from the text alone: python -m benchmarks.date"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from annotation.formats.dialog import DialogData
from benchmarks import date_acts
from benchmarks.corpora import DSTC2, USS, read_dialogs
from scoring.features.date.learned import ActClassifier, DateTagger, describe, utterances_in
from scoring.features.date.tagger import coverage, tagger_for

N_EXAMPLES = 3_000


def on_dstc2(dialogs: Sequence[DialogData], name: str, rewrite: Callable[[str], str]) -> None:
    texts: list[DialogData] = [
        {"turns": [{"speaker": t["speaker"], "text": rewrite(t["text"])} for t in d["turns"]]}
        for d in dialogs
    ]
    tagged = DateTagger().fit(texts).transform(texts)
    by_utterance, by_prompt = Counter[bool](), Counter[bool]()
    for dialog, turns in zip(dialogs, tagged, strict=True):
        for turn, utterances in zip(dialog["turns"], turns, strict=True):
            if turn["speaker"] != "system" or not turn.get("acts"):
                continue
            logged = [date_acts.DSTC2[act.split("(")[0]] for act in turn["acts"]]
            found = [utterance.tag and utterance.tag.speech_act for utterance in utterances]
            right = [any(act in acts for acts in logged) for act in found]
            by_utterance.update(right)
            by_prompt[all(right) and all(acts[0] in found for acts in logged)] += 1
    shares = coverage(utterances_in(tagged))
    print(
        f"{name}: patterns cover {shares['pattern']:.1%}, with context rules "
        f"{shares['pattern'] + shares['context']:.1%}; right: {_share(by_utterance)} utterances, "
        f"and wholly {_share(by_prompt)} prompts"
    )


def _share(outcomes: Counter[bool]) -> str:
    return f"{outcomes[True] / outcomes.total():.1%} of {outcomes.total():,}"


def sgd_prompts(dialog: DialogData) -> Iterator[tuple[str, list[str], str]]:
    """Each prompt's description, the speech acts that rules find in it, and its one logged act."""
    left, user_text = ["", ""], ""
    for turn in dialog["turns"]:
        if turn["speaker"] == "user":
            user_text = turn["text"]
            continue
        utterances = tagger_for().tag(turn["text"])
        words = [word for utterance in utterances for word in utterance.words]
        found = [utterance.tag.speech_act if utterance.tag else "?" for utterance in utterances]
        description = describe([*words, *(f"act:{act}" for act in found)], left, "", user_text)
        yield description, found, date_acts.SGD[turn["annotated_acts"][0]]
        left += found


def on_sgd() -> None:
    """The first dialogs' prompts are the examples, and all later dialogs' are the test."""
    train: list[tuple[str, list[str], str]] = []
    test: list[tuple[str, list[str], str]] = []
    for dialog in read_dialogs(USS["SGD"]):
        (train if len(train) < N_EXAMPLES else test).extend(sgd_prompts(dialog))
    descriptions, _, acts = zip(*train[:N_EXAMPLES], strict=True)
    learned = ActClassifier().fit(descriptions, acts).predict([row[0] for row in test])
    by_rules = Counter(act in found for _, found, act in test)
    by_examples = Counter(guess == row[2] for guess, row in zip(learned, test, strict=True))
    print(f"SGD: rules alone find the act in {_share(by_rules)} prompts")
    print(f"SGD: after {N_EXAMPLES:,} examples, {_share(by_examples)} prompts are right")


if __name__ == "__main__":
    calls = read_dialogs(DSTC2)
    on_dstc2(calls, "DSTC2", str)
    on_dstc2(calls, "DSTC2 without punctuation", lambda text: re.sub(r"[^\w\s]", "", text))
    on_sgd()
