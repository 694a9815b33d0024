"""Features of a four-turn snippet S1 U2 S3 U4, for judging the system turn S3.

The groups follow Lopes et al. (2016), "The SpeDial Datasets".
"""

from statistics import fmean

from annotation.snippets import snippet_at
from scoring.features import cues
from scoring.features.examples import Example, Feature

SNIPPET_FEATURES = (
    Feature("u2_confidence", "Recognition score of the user's turn", "recognition"),
    Feature("u2_words", "Words in the user's turn", "recognition"),
    Feature("u2_is_empty", "Nothing was recognised", "recognition"),
    Feature("u2_barge_in", "The user barged in", "recognition"),
    Feature("u2_acts", "Acts understood from the user", "understanding"),
    Feature("s3_words", "Words in the system's turn", "generation"),
    Feature("s3_is_question", "The system asks a question", "generation"),
    Feature("s3_not_understood", "The system apologises or asks for a repeat", "generation"),
    Feature("position", "Turns so far", "discourse"),
    Feature("u2_is_question", "The user asked a question", "discourse"),
    Feature("u2_corrects", "The user was correcting the system", "discourse"),
    Feature("s3_repeats_s1", "The system repeats itself", "discourse"),
    Feature("s3_echoes_u2", "The system takes up the user's words", "discourse"),
    Feature("is_last", "The dialog ends here", "reaction"),
    Feature("u4_confidence", "Recognition score of the reply", "reaction"),
    Feature("u4_words", "Words in the reply", "reaction"),
    Feature("u4_barge_in", "The reply barges in", "reaction"),
    Feature("u4_corrects", "The reply corrects the system", "reaction"),
    Feature("u4_repeats_u2", "The user repeats themselves", "reaction"),
)


def snippet_features(example: Example) -> dict[str, float]:
    """The features that this snippet's log supports; the others are absent, never 0."""
    assert example.turn is not None
    turns = example.dialog["turns"]
    s1, u2, s3, u4 = (turns[part.start : part.stop] for part in snippet_at(turns, example.turn))
    s1_text, u2_text, s3_text, u4_text = (
        " ".join([turn["text"] for turn in part]) for part in (s1, u2, s3, u4)
    )
    u2_words, s3_words = cues.words(u2_text), cues.words(s3_text)
    found: dict[str, float] = {
        "u2_words": len(u2_words),
        "u2_is_empty": not u2_words,
        "s3_words": len(s3_words),
        "s3_is_question": cues.is_system_question(s3_text),
        "s3_not_understood": cues.signals_non_understanding(s3_text),
        "position": example.turn,
        "u2_is_question": cues.is_user_question(u2_text),
        "u2_corrects": cues.corrects(u2_text),
        "s3_repeats_s1": overlap(s3_words, cues.words(s1_text)),
        "s3_echoes_u2": overlap(u2_words, s3_words),
        "is_last": not u4,
    }
    if acts := [len(turn["acts"]) for turn in u2 if "acts" in turn]:
        found["u2_acts"] = sum(acts)
    if u4:
        u4_words = cues.words(u4_text)
        found["u4_words"] = len(u4_words)
        found["u4_corrects"] = cues.corrects(u4_text)
        found["u4_repeats_u2"] = overlap(u2_words, u4_words)
    for name, part in (("u2", u2), ("u4", u4)):
        if scores := [turn["confidence"] for turn in part if "confidence" in turn]:
            found[f"{name}_confidence"] = fmean(scores)
        if barge_ins := [turn["barge_in"] for turn in part if "barge_in" in turn]:
            found[f"{name}_barge_in"] = any(barge_ins)
    return found


def overlap(some: list[str], others: list[str]) -> float:
    """The share of all their distinct words that both have (Jaccard's index); 0 without any."""
    first, second = set(some), set(others)
    return len(first & second) / (len(first | second) or 1)
