"""HITs that hold several items number their fields: `Input.dialog_2` and `Answer.q1_2`."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from annotation.formats.answers.sheet import listed
from annotation.formats.tables import column_key
from dialjury.errors import InputError

# A number after one of these words counts things that were rated.
_THING = re.compile(
    r"(?<![a-z])(item|dialog|dialogue|conversation|turn|snippet|utterance|segment|sentence"
    r"|example|pair|clip|image)$",
    re.IGNORECASE,
)
_SEPARATORS = "_-. "


@dataclass
class Slot:
    """One item's place in a row. Each name without its number leads to the column's name."""

    inputs: dict[str, str] = field(default_factory=dict)
    fields: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Split:
    before: str
    number: str
    after: str

    @property
    def follows_a_thing(self) -> bool:
        return bool(_THING.search(self.before))

    @property
    def name(self) -> str:
        return f"{self.before}_{self.after}".strip("_")

    @property
    def question(self) -> str:
        before = _THING.sub("", self.before).rstrip(_SEPARATORS)
        return f"{before}_{self.after}".strip("_") or self.name or "label"


def slots_of(
    inputs: Collection[str], fields: Sequence[str], ids: Sequence[str], reading: str
) -> dict[str, Slot]:
    """The slots by number, or one without a number if a row is about a single item."""
    single = {"": Slot(fields={name: name for name in fields})}
    given, asked = _series(inputs), _series(fields)
    if reading == "questions" or not (asked or reading):
        return single
    if not asked:
        raise InputError(f"There are no numbered fields among {listed(fields)}.")
    id_keys = {column_key(name).rstrip("0123456789") for name in ids}
    of_ids = {s.number for s in given.values() if column_key(s.name) in id_keys}
    of_inputs = {split.number for split in given.values()}
    numbers = {split.number for split in asked.values() if split.follows_a_thing}
    if reading == "items":
        numbers = {split.number for split in asked.values()}
    numbers = numbers or of_ids & {split.number for split in asked.values()}
    if not numbers and of_inputs == {split.number for split in asked.values()}:
        if any(column_key(split.before) in ("q", "question") for split in asked.values()):
            raise InputError(
                f"The fields {listed(list(asked))} could be questions about one item, or one "
                f"question about each of {listed(list(given))}. Say which with "
                "--columns questions or --columns items."
            )
        numbers = of_inputs
    if len(numbers) < 2:
        return single
    slots = {number: Slot() for number in sorted(numbers, key=int)}
    is_by_thing = not reading and any(split.follows_a_thing for split in asked.values())
    for name, split in asked.items():
        if split.number in slots and (split.follows_a_thing or not is_by_thing):
            slots[split.number].fields[split.question] = name
    for name, split in given.items():
        if split.number in slots:
            slots[split.number].inputs[split.name] = name
    return slots


def _series(names: Collection[str]) -> dict[str, _Split]:
    """The names that differ from another only in a number, each split at the likeliest one."""
    splits = {
        name: [
            _Split(
                name[: match.start()].rstrip(_SEPARATORS),
                str(int(match[0])),
                name[match.end() :].lstrip(_SEPARATORS),
            )
            for match in re.finditer(r"[0-9]{1,6}", name[:200])
        ]
        for name in names
    }
    numbers = defaultdict(set)
    for split in (split for found in splits.values() for split in found):
        numbers[split.before, split.after].add(split.number)

    def likelihood(split: _Split) -> tuple[bool, bool, int]:
        is_question = re.search(r"(?<![a-z])(q|question)$", split.before.lower())
        return split.follows_a_thing, not is_question, len(split.before)

    varying = {
        name: [split for split in found if len(numbers[split.before, split.after]) > 1]
        for name, found in splits.items()
    }
    return {name: max(found, key=likelihood) for name, found in varying.items() if found}
