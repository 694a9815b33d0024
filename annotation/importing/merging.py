"""What a later import may do to a known dialog: add recordings and what people added."""

from collections.abc import Collection, Mapping
from typing import Any

from annotation.formats.dialog import ADDED_DIALOG_FIELDS, ADDED_TURN_FIELDS
from dialjury.errors import InputError


def merge(known: dict[str, Any], given: Mapping[str, Any]) -> bool:
    """Add to `known`, and say whether there was anything to add. `given` may leave fields out."""
    if len(known["turns"]) != len(given["turns"]):
        raise _conflict(known, "number of turns", len(known["turns"]), len(given["turns"]))
    changed = _merge(known, known, given, (*ADDED_DIALOG_FIELDS, "audio"), "")
    for number, (old, new) in enumerate(zip(known["turns"], given["turns"], strict=True)):
        if old != new:
            changed |= _merge(known, old, new, (*ADDED_TURN_FIELDS, "audio"), f"turns[{number}].")
    return changed


def _merge(
    dialog: Mapping[str, Any],
    old: dict[str, Any],
    new: Mapping[str, Any],
    addable: Collection[str] | None,
    path: str,
) -> bool:
    changed = False
    for name, value in new.items():
        is_open = addable is None or name in addable
        if addable is not None and (name in ("turns", "simulated") or value in ({}, [])):
            continue
        if name == "labels" and addable is not None:
            changed |= _merge(dialog, old.setdefault(name, {}), value, None, f"{path}labels.")
        elif name not in old and is_open:
            old[name], changed = value, True
        elif old.get(name) != value:
            raise _conflict(dialog, path + name, old.get(name), value)
    return changed


def _conflict(dialog: Mapping[str, Any], what: str, old: object, new: object) -> InputError:
    was = "missing" if old is None else repr(old)[:80]
    return InputError(
        f"another dialog has the id “{dialog['id']}”, and its {what} is {was}, not "
        f"{repr(new)[:80]}. An import can add labels, transcripts and answers to a known dialog, "
        "but cannot change it. Use a new id, or a new corpus."
    )
