"""Which models exist for which target. A model's module is imported only to build it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from dialjury.errors import InputError

if TYPE_CHECKING:
    from scoring.estimators.base import Estimator

AUTO = "auto"


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    targets: tuple[str, ...]
    path: str
    options: Mapping[str, Any] = field(default_factory=dict)
    min_examples: int = 10

    def build(self, *, seed: int = 0) -> "Estimator":
        estimator = resolve_name(self.path)(**self.options)
        if "random_state" in estimator.get_params(deep=False):
            estimator.set_params(random_state=seed)
        return estimator


# Best first: `auto` means the first entry for a target.
ENTRIES = (
    Entry(
        "paradise",
        "PARADISE",
        ("satisfaction",),
        "scoring.estimators.paradise:Paradise",
    ),
    Entry(
        "logistic",
        "Logistic regression",
        ("task_success",),
        "scoring.estimators.logistic:DialogLogistic",
    ),
    Entry(
        "logistic",
        "Logistic regression",
        ("miscommunication",),
        "scoring.estimators.logistic:SnippetLogistic",
    ),
)


def entries_for(target: str) -> list[Entry]:
    return [entry for entry in ENTRIES if target in entry.targets]


def entry_named(name: str, target: str) -> Entry:
    entries = entries_for(target)
    for entry in entries:
        if name in (AUTO, entry.name):
            return entry
    names = ", ".join(dict.fromkeys([AUTO, *(entry.name for entry in entries)]))
    raise InputError(f"There is no model “{name}” for {target}. Choose from: {names}.")
