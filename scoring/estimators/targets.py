"""What a model can learn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from annotation.formats.dialog import DialogData
from dialjury.errors import InputError
from scoring.features.snippets import judged_turns


@dataclass(frozen=True)
class Target:
    """`name` is also the name of the label, question or derived score that teaches it.

    A target with `classes` is learned as their positions 0, 1, …; any other value, such as
    "cannot tell", is left out. Without `classes` it is a number on its source's scale.
    `turns` lists the turns of a dialog that get a prediction, and is None for a dialog target.
    """

    name: str
    title: str
    classes: tuple[str, ...] = ()
    turns: Callable[[DialogData], Sequence[int]] | None = None

    @property
    def unit(self) -> str:
        return "turn" if self.turns else "dialog"

    def places(self, dialog: DialogData) -> Sequence[int | None]:
        """The `turn` of each prediction that this dialog gets."""
        return self.turns(dialog) if self.turns else [None]


TARGETS = {
    target.name: target
    for target in (
        Target("satisfaction", "Satisfaction"),
        Target("task_success", "Task success", ("failure", "success")),
        Target(
            "miscommunication", "Miscommunication", ("not problematic", "problematic"), judged_turns
        ),
    )
}


def target_named(name: str) -> Target:
    if name not in TARGETS:
        raise InputError(f"There is no target “{name}”. Choose from: {', '.join(TARGETS)}.")
    return TARGETS[name]
