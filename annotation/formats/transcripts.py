"""Transcripts with “User: …” lines: in a plain text file, or in a table's cell."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from annotation.formats.dialog import SPEAKER_NAMES
from annotation.formats.files import File
from annotation.formats.mapping import Mapping, unknown_speakers
from annotation.formats.reader import Found, Reader
from annotation.formats.shapes import Json, assembled, filled
from annotation.formats.sources import Source

_STAMP = r"[\[(]?\d[\d:./T ,-]{2,24}(?:[AP]M|Z)?[\])]?"
_PREFIX = re.compile(
    rf"[^\S\n]*(?:(?P<before>{_STAMP})[^\S\n]+(?:- )?)?(?:\*\*)?"
    rf"(?P<name>[^\W\d][\w'.-]{{0,29}}(?: [\w'.-]{{1,20}}){{0,2}})"
    rf"(?:[^\S\n]*(?=[\[(])(?P<after>{_STAMP}))?(?:\*\*)?[^\S\n]*[:：](?!//)(?:\*\*)?(?P<text>.*)"
)
_USUAL = rf"(?:{'|'.join(SPEAKER_NAMES)}) *[:：]"
_FIRST_USUAL = re.compile(rf"(?:(?P<in_cell>[,;|\"]|\S\t)|^|\r) *{_USUAL}", re.I | re.M)
_HEADING = re.compile(
    r"[-=#*_ ]*(?:dialog(?:ue)?|conversation|call|session|chat)(?: id)?"
    r"[ :#_-]++(?=\S*\d)\S++[-=#*_ ]*"
    r"|[-=*_]{3,}",
    re.IGNORECASE,
)
_JSON_START = re.compile(r"\s*(\[\s*[\[{\]]|\{|<)")


def starts_with_speaker(text: str, mapping: Mapping) -> bool:
    match = _PREFIX.match(text)
    return bool(match and mapping.side_of(match["name"]) in ("user", "system"))


def sides_in(
    lines: Iterable[str], mapping: Mapping, place: str, /, **preview: Any
) -> dict[str, str]:
    """The side of each name before a colon. A rare one, such as “Note”, is part of the text."""
    counts = Counter(match["name"] for line in lines if (match := _PREFIX.match(line)))
    sides = {name: mapping.side_of(name) for name in counts}
    has_both = {"user", "system"} <= set(sides.values())
    often = max(2, counts.total() / 50) if has_both else counts.total() / 50
    if unknown := [name for name, n in counts.most_common() if not sides[name] and n >= often]:
        raise unknown_speakers(place, unknown, **preview)
    return {name: side for name, side in sides.items() if side and side != "text"}


def dialog_in(lines: Iterable[str], sides: dict[str, str]) -> Json:
    """A line without a speaker continues the turn before it; before the first, it is a heading."""
    heading: list[str] = []
    entries: list[Json] = []
    parts = heading
    for line in lines:
        match = _PREFIX.match(line)
        if match and match["name"] in sides:
            parts = [match["text"]]
            entry = {"speaker": sides[match["name"]], "kind": match["name"], "text": parts}
            if stamp := match["before"] or match["after"]:
                entry["meta"] = {"time": stamp.strip("[]() ")}
            entries.append(entry)
        else:
            parts.append(line)
    for entry in entries:
        entry["text"] = "\n".join(part.rstrip() for part in entry["text"]).strip()
    dialog = assembled(entries)
    if meta := filled({"heading": "\n".join(heading).strip()}):
        dialog["meta"] = meta
    return dialog


def _recognises(file: File, head: str) -> bool:
    if _JSON_START.match(head) or file.name.lower().endswith((".csv", ".tsv")) or "\0" in head:
        return False
    usual = _FIRST_USUAL.search(head[:50_000])
    if usual and usual["in_cell"]:
        return False
    lines = [line for line in head[:50_000].splitlines() if line.strip()]
    names = [match["name"].lower() for line in lines if (match := _PREFIX.match(line))]
    n_usual = sum(name in SPEAKER_NAMES for name in names)
    if n_usual and (n_usual >= len(lines) / 4 or starts_with_speaker(lines[0], Mapping())):
        return True
    # Speakers take turns, where the keys of a settings file occur once each.
    n_leading = sum(n for _, n in Counter(names).most_common(2))
    is_text = file.name.lower().endswith((".txt", ".log")) or "." not in file.base_name
    return is_text and n_leading > max(2, len(lines) / 2)


def _read(file: File, source: Source) -> Iterator[Found]:
    lines = file.text().split("\n")
    shown = [line[:200] for line in lines[:200] if line.strip()][:12]
    sides = sides_in(lines, source.mapping, file.name, lines=shown)
    spoken = [
        n for n, line in enumerate(lines) if (m := _PREFIX.match(line)) and m["name"] in sides
    ]
    starts = _starts(lines, spoken) if spoken else []
    for start, stop in pairwise([*starts, len(lines)]):
        block = lines[start:stop]
        while not block[-1].strip("-=*_ \t"):  # A closing rule.
            block.pop()
        yield file.place(start + 1), dialog_in(block, sides)


def _starts(lines: list[str], spoken: list[int]) -> list[int]:
    """Where each dialog begins: at headings or rules, or else at gaps wider than those of turns."""
    headings, gaps = [], {}
    for previous, number in pairwise(spoken):
        start = number
        while start - 1 > previous and not lines[start - 1].strip():
            start -= 1
        gaps[number] = number - start
        if start - 1 > previous and _HEADING.fullmatch(lines[start - 1].strip()):
            headings.append(start if not lines[start - 1].strip("-=*_ \t") else start - 1)
    narrowest = min(gaps.values(), default=0)
    return [0, *(headings or [number for number, gap in gaps.items() if gap > narrowest])]


READER = Reader("text", "Plain-text transcripts", _recognises, _read)
