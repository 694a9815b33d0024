"""What a model can learn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from annotation.formats.dialog import DialogData
from annotation.snippets import judged_turns
from dialjury.errors import InputError
from scoring.features.recognition import COMPARISONS

MAX_SCORE = 1e12  # Some learners square a score in single precision.
_YES_OR_NO = {"yes": 1, "true": 1, "no": 0, "false": 0}
_GENDERS = {"female": 0, "f": 0, "woman": 0, "male": 1, "m": 1, "man": 1}


@dataclass(frozen=True)
class Target:
    """`name` is also the name of the label, question or derived score that teaches it.

    A target with `classes` is learned as their positions 0, 1, …; of two, the second is "yes".
    Without `classes` it is a number on its source's scale. `turns` lists the turns of a dialog
    that get a prediction, and is None for a dialog target. `classify` gives the class of a
    rating, for a target whose classes go by other names. A label in `undecided` is left out; any
    other that does not fit is an error. The three classes of an `is_cut` target lie below, at and
    above the middle of its source's scale: read its ratings `as_score`, and cut them with
    `scales.Scale`.
    """

    name: str
    title: str
    classes: tuple[str, ...] = ()
    turns: Callable[[DialogData], Sequence[int]] | None = None
    classify: Callable[[Any], float | None] | None = None
    undecided: tuple[str, ...] = ("", "n/a", "na", "nan", "unknown", "cannot tell")
    is_cut: bool = False
    is_named: bool = False  # Its two classes are not a yes and a no, so predictions name them.
    # Further sources, which compare a turn's text with its transcript. The first is the default.
    comparisons: tuple[str, ...] = ()
    takes_feedback: bool = False  # The users' thumbs are a source too.

    @property
    def as_score(self) -> "Target":
        """The ratings that the classes are cut from. The classes' own names count -1, 0 and 1."""
        return replace(self, classes=(), is_cut=False, classify=self._score_of)

    def _score_of(self, value: Any) -> float | None:
        word = str(value).strip().lower()
        if word in self.classes:
            return self.classes.index(word) - 1
        return _YES_OR_NO.get(word, Target(self.name, self.title).encode(value))

    @property
    def is_yes_or_no(self) -> bool:
        return len(self.classes) == 2 and not self.is_named

    @property
    def noun(self) -> str:
        """The title, inside a sentence."""
        return self.title if self.title[:2].isupper() else self.title.lower()

    @property
    def unit(self) -> str:
        return "turn" if self.turns else "dialog"

    def places(self, dialog: DialogData) -> Sequence[int | None]:
        """The `turn` of each prediction that this dialog gets."""
        return self.turns(dialog) if self.turns else [None]

    def label_in(self, record: Mapping[str, Any]) -> Any:
        """The label of a dialog or a turn, if it has one. `turn_X` is a turn's label `X` too."""
        labels = record.get("labels", {})
        return labels.get(self.name, labels.get(self.name.removeprefix("turn_")))

    def encode(self, value: Any) -> float | None:
        """A label or consensus as the number to learn; None for one such as "cannot tell"."""
        if self.classify:
            return self.classify(value)
        if isinstance(value, str):
            word = value.strip().lower()
            if word in self.classes:
                return self.classes.index(word)
            if word in _YES_OR_NO and len(self.classes) == 2:
                return _YES_OR_NO[word]
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            return None
        if self.classes:
            return number if number in range(len(self.classes)) else None
        return number if abs(number) <= MAX_SCORE else None

    def decode(self, value: float) -> float | int | str:
        """A stored prediction as exports give it: a score, 1 or 0, or a class's name."""
        if not self.classes:
            return value
        return int(value) if self.is_yes_or_no else self.classes[int(value)]

    def describe(self, value: float) -> str:
        """A stored prediction as pages give it."""
        return self.classes[int(value)] if self.classes else f"{value:.2f}"


def _snippet_turns(dialog: DialogData) -> list[int]:
    return judged_turns(dialog["turns"])


def _user_turns(dialog: DialogData) -> list[int]:
    return [number for number, turn in enumerate(dialog["turns"]) if turn["speaker"] == "user"]


TARGETS = {
    target.name: target
    for target in (
        Target("satisfaction", "Satisfaction"),
        Target("task_success", "Task success", ("failure", "success")),
        Target("task_completion", "Task completion", ("none", "partial", "full")),
        # The user's mood as of this turn: its models look at nothing after it.
        Target(
            "turn_satisfaction",
            "Turn satisfaction",
            ("dissatisfied", "neutral", "satisfied"),
            _user_turns,
            is_cut=True,
            takes_feedback=True,
        ),
        Target(
            "miscommunication",
            "Miscommunication",
            ("not problematic", "problematic"),
            _snippet_turns,
            undecided=(*Target.undecided, "2", "2.0"),
        ),
        Target(
            "asr_error",
            "ASR error",
            ("recognised", "misrecognised"),
            _user_turns,
            undecided=(*Target.undecided, "2", "2.0"),
            comparisons=tuple(COMPARISONS),
        ),
        Target("anger", "Anger", ("not angry", "angry"), _user_turns),
        # As perceived from the voice. A call with two voices teaches neither.
        Target(
            "gender",
            "Gender",
            ("female", "male"),
            classify=lambda value: _GENDERS.get(str(value).strip().lower()),
            undecided=(*Target.undecided, "mixed", "other"),
            is_named=True,
        ),
    )
}


def target_named(name: str) -> Target:
    if name not in TARGETS:
        raise InputError(f"There is no target “{name}”. Choose from: {', '.join(TARGETS)}.")
    return TARGETS[name]
