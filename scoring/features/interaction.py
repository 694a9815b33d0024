"""The ten interaction features of a dialog, in their system and user groups.

Yang, Levow and Meng (2012), "Predicting user satisfaction in spoken dialog system evaluation
with collaborative filtering", IEEE J. Sel. Topics Signal Process. 6(8), Table VI.
"""

from statistics import fmean

from scoring.features import cues
from scoring.features.examples import Example, Feature

INTERACTION_FEATURES = (
    Feature("system_turns", "System turns", "system"),
    Feature("recognition_score", "Mean recognition score", "system"),
    Feature("system_questions", "System questions", "system"),
    Feature("user_turns", "User turns", "user"),
    Feature("words_per_user_turn", "Words per user turn", "user"),
    Feature("speaking_rate", "User's speaking rate", "user"),
    Feature("barge_ins", "Barge-ins", "user"),
    Feature("help_requests", "Help requests", "user"),
    Feature("user_questions", "User questions", "user"),
    Feature("dtmf", "Touch-tone uses", "user"),
)


def interaction_features(example: Example) -> dict[str, float]:
    """The features that this dialog's log supports; the others are absent, never 0."""
    turns = example.dialog["turns"]
    system = [turn for turn in turns if turn["speaker"] == "system"]
    user = [turn for turn in turns if turn["speaker"] == "user"]
    lengths = [len(cues.words(turn["text"])) for turn in user]
    found: dict[str, float] = {
        "system_turns": len(system),
        "user_turns": len(user),
        "system_questions": sum(cues.is_system_question(turn["text"]) for turn in system),
        "user_questions": sum(cues.is_user_question(turn["text"]) for turn in user),
        "help_requests": sum(cues.asks_for_help(turn["text"]) for turn in user),
    }
    if user:
        found["words_per_user_turn"] = fmean(lengths)
    if scores := [turn["confidence"] for turn in user if "confidence" in turn]:
        found["recognition_score"] = fmean(scores)
    if rates := [
        n_words / (turn["end"] - turn["start"])
        for turn, n_words in zip(user, lengths, strict=True)
        if n_words and "start" in turn and "end" in turn and turn["end"] > turn["start"]
    ]:
        found["speaking_rate"] = fmean(rates)
    if barge_ins := [turn["barge_in"] for turn in turns if "barge_in" in turn]:
        found["barge_ins"] = sum(barge_ins)
    if tones := [turn["dtmf"] for turn in user if "dtmf" in turn]:
        found["dtmf"] = sum(tones)
    return found
