"""`auto` for miscommunication and for ASR errors."""

from collections.abc import Sequence

from scoring.estimators.auto import AutoClassifier
from scoring.estimators.miscommunication import OfSnippets
from scoring.estimators.ridges import Prior
from scoring.features.descriptions import Description
from scoring.features.examples import Example, Floats, Integers, feature_matrix
from scoring.features.snippets import ADDED_FEATURES, added_features
from scoring.features.trouble import describe_hearing, describe_snippets
from scoring.features.turns import Turns


class AutoMiscommunication(OfSnippets, AutoClassifier):
    rising = "a miscommunication"
    priors = (Prior(0.1, 0.4), Prior(0.02, 1.5))

    def describe(self, examples: Sequence[Example], turns: Turns, rows: Integers) -> Description:
        found = describe_snippets(examples, turns, rows, online=self.online)
        if self.sees():
            added = feature_matrix(examples, added_features, ADDED_FEATURES)
            return found.with_numbers(added, [feature.title for feature in ADDED_FEATURES])
        return found

    def _outputs(self, y: Floats, scores: Floats | None, shares: Floats | None) -> Floats:
        return y[:, None] if shares is None else shares[:, 1:]


class AutoAsrError(AutoClassifier):
    """Offline it also sees the system's answer and the user's next turn. Never a transcript."""

    rising = "an error"
    priors = (Prior(0.4, 0.3), Prior(0.1, 1.0))
    reads_history = True
    balance = 0.5  # Between accuracy, which the paper measures, and UAR.

    def __init__(self, online: bool = False, random_state: int = 0) -> None:
        self.online = online
        self.random_state = random_state

    def describe(self, examples: Sequence[Example], turns: Turns, rows: Integers) -> Description:
        return describe_hearing(examples, turns, rows, online=self.online)
