"""Working out what a table's columns hold, from the person's mapping and from their names."""

from dataclasses import dataclass
from typing import Any

from annotation.formats.mapping import ROLES, Mapping, MappingNeeded
from annotation.formats.tables import Table, column_key
from annotation.formats.transcripts import starts_with_speaker

# By role, groups of names. A later group counts only where no column has a name of an earlier one.
_NAMES = {
    "speaker": ("speaker role speakerrole", "sender from author who party participant actor"),
    "text": ("text utterance message content messagetext utterancetext", "body value transcript"),
    "dialog": (
        "dialogid dialogueid conversationid convid",
        "dialog dialogue conversation conv callid chatid sessionid threadid",
        "call chat session thread",
    ),
    "turn": ("turn turnindex turnnumber turnno turnidx uttidx", "turnid position seq sequence"),
    "time": ("timestamp datetime startedat createdat sentat ts", "time", "date"),
    "caller": ("callerid userid customerid", "caller user customer"),
    "system": ("system systemid systemname systemversion", "bot botid model version"),
    "worker": ("worker workerid rater raterid annotator annotatorid",),
    "goal": ("goal",),
    "transcript": ("transcript transcription",),
    "confidence": ("confidence asrconfidence",),
    "start": ("start",),
    "end": ("end",),
    "barge_in": ("bargein",),
    "audio": ("audio audiofile recording wav",),
}
_EXCHANGE_NAMES = {
    "user_text": ("user customer human usertext usermessage userutterance userinput",),
    "system_text": (
        "assistant agent bot systemtext systemresponse botresponse botmessage response reply",
        "system",
    ),
}
_TRANSCRIPT_NAMES = "conversation dialog dialogue transcript context chat history"
_OF_TURNS = ("speaker", "text", "turn", "transcript", "confidence", "start", "end", "barge_in")

# Those that help to find a header. Names of speakers would match the rows below it.
EXPECTED = {name for groups in _NAMES.values() for name in " ".join(groups).split()}
EXPECTED = (EXPECTED | {"id", "context"}) - {"user", "customer", "caller", "system", "bot"}


@dataclass
class Columns:
    table: Table
    mapping: Mapping
    roles: dict[int, str]  # By position. A column that is left out has no role yet.

    def position(self, role: str) -> int | None:
        return next((position for position, found in self.roles.items() if found == role), None)

    def __contains__(self, role: str) -> bool:
        return role in self.roles.values()

    def cells(self, role: str) -> list[str]:
        position = self.position(role)
        return [""] * len(self.table) if position is None else self.cells_at(position)

    def cells_at(self, position: int) -> list[str]:
        return self.table.cells[position]

    def name(self, position: int) -> str:
        return self.table.columns[position]

    @property
    def unassigned(self) -> list[int]:
        return [p for p, name in enumerate(self.table.columns) if name and p not in self.roles]

    @property
    def holds_dialogs(self) -> bool:
        pairs = (("speaker", "text"), ("user_text", "system_text"), ("conversation",))
        return any(all(role in self for role in pair) for pair in pairs)

    def preview(self) -> dict[str, Any]:
        """What the mapping page shows: per column its role, first cells and values if few."""
        columns = []
        for position, name in enumerate(self.table.columns[:200]):
            cells = self.cells_at(position)
            values = [value for value in dict.fromkeys(cells) if value]
            are_few = len(values) <= 12 and all(len(value) <= 40 for value in values)
            columns.append(
                {
                    "name": name,
                    "role": self.roles.get(position, ""),
                    "cells": [cell[:200] for cell in cells[:6]],
                    "values": values if are_few else [],
                }
            )
        return {"columns": [c for c in columns if c["name"]], "n_rows": len(self.table)}

    def question(self, cause: str, advice: str) -> MappingNeeded:
        return MappingNeeded(cause, advice, **self.preview())

    def assign(self, role: str, groups: tuple[str, ...]) -> None:
        if role in self:
            return
        for group in groups:
            found = [p for p in self.unassigned if column_key(self.name(p)) in group.split()]
            if len(found) > 1:
                names = " or ".join(f"“{self.name(position)}”" for position in found)
                raise self.question(
                    f"{self.table.name}: “{ROLES[role]}” could be the column {names}.",
                    f'Say which, as in --column "{self.name(found[0])}={role}".',
                )
            if found:
                self.roles[found[0]] = role
                return


def columns_of(table: Table, mapping: Mapping) -> Columns:
    columns = Columns(table, mapping, {})
    for name, role in mapping.columns.items():
        if (position := table.find(name)) is not None:
            columns.roles[position] = role
    if not columns.holds_dialogs:
        _find_the_words(columns)
    is_per_dialog = "conversation" in columns
    for role, groups in _NAMES.items():
        is_unused = role in _OF_TURNS if is_per_dialog else role == "worker"
        if not is_unused and not (columns.holds_dialogs and role in ("speaker", "text")):
            columns.assign(role, groups)
    position = table.find("id")
    if "dialog" not in columns and position in columns.unassigned and mapping.gap_minutes is None:
        ids = columns.cells_at(position)
        if is_per_dialog or len(set(ids)) < len(ids):  # Or it numbers the rows.
            columns.roles[position] = "dialog"
    return columns


def _find_the_words(columns: Columns) -> None:
    columns.assign("speaker", _NAMES["speaker"])
    if "speaker" in columns:
        columns.assign("text", _NAMES["text"])
    if columns.holds_dialogs:
        return
    found = [p for p in columns.unassigned if _are_transcripts(columns, p)]
    if len(found) == 1:
        columns.roles[found[0]] = "conversation"
    elif found:
        columns.assign("conversation", (" ".join(column_key(columns.name(p)) for p in found),))
    elif "speaker" not in columns:
        keys = {column_key(name) for name in columns.table.columns}
        if all(keys & set(" ".join(groups).split()) for groups in _EXCHANGE_NAMES.values()):
            is_named = keys & set(" ".join(_NAMES["text"]).split())  # Then `user` is an id.
            for role, groups in () if is_named else _EXCHANGE_NAMES.items():
                columns.assign(role, groups)


def _are_transcripts(columns: Columns, position: int) -> bool:
    cells = [cell for cell in columns.cells_at(position)[:50] if cell]
    if column_key(columns.name(position)) in _TRANSCRIPT_NAMES.split():
        return sum(":" in cell[:50] and "\n" in cell for cell in cells) > len(cells) / 2 or any(
            starts_with_speaker(cell, columns.mapping) for cell in cells
        )
    return sum(starts_with_speaker(cell, columns.mapping) for cell in cells) > len(cells) / 2
