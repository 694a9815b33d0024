"""SPDXML, the SpeDial project's format. Lopes et al. (2016), "The SpeDial Datasets", LREC.

Its schema leaves labels to generic `attribute` elements. We go by their `category`:

- none, or `label`: a label;
- `log`: the field of that name in our own format, as JSON where it is a list or an object;
- `answer` or `answer:STUDY`: one `annotator`'s reply to the question of that name;
- `consensus…` and `prediction…`: left out, since they are worked out;
- any other: metadata.
"""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from annotation.formats.files import File
from annotation.formats.reader import Found, Reader
from annotation.formats.shapes import Json, expecting, present
from annotation.formats.sources import Source
from annotation.formats.storable import json_in
from dialjury.errors import InputError

JSON_FIELDS = {
    *("meta", "events", "labels", "answers", "questionnaires"),
    *("acts", "nbest", "annotated_acts"),
}
MAX_DEPTH = 50

_ROOT = re.compile(r"<(\w+:)?(corpora|corpus|dialogue)[\s>]|<!DOCTYPE (\w+:)?(corp|dialogue)")
_CLOCK = re.compile(r"(\d{1,6}):(\d\d):(\d\d(?:\.\d+)?)")
_DAY_SECONDS = 24 * 3600
_TARGETS = {"satisfaction", "task_success", "gender", "anger", "miscommunication", "asr_error"}


def _recognises(file: File, head: str) -> bool:
    return head.lstrip().startswith("<") and bool(_ROOT.search(head))


def _read(file: File, source: Source) -> Iterator[Found]:
    for position, element in enumerate(_dialogues(file), 1):
        place = f"{file.name}, dialogue {element.get('id') or position}"
        with expecting("SPDXML", place):
            dialog = _dialog(element)
        yield place, dialog


def _dialogues(file: File) -> Iterator[Element]:
    depth = 0
    try:
        with file.open() as stream, io.TextIOWrapper(stream, file.encoding) as text:
            for event, element in ElementTree.iterparse(text, ("start", "end")):
                depth += 1 if event == "start" else -1
                if depth > MAX_DEPTH:
                    raise InputError(f"{file.name} is nested over {MAX_DEPTH} deep.")
                if event == "end":
                    element.tag = element.tag.rpartition("}")[2]
                    if element.tag == "dialogue":
                        yield element
                        element.clear()
    except DefusedXmlException:
        raise InputError(f"{file.name} declares an XML entity, which we do not read.") from None
    except (ParseError, UnicodeError) as error:
        raise InputError(f"{file.name} is not valid XML: {error}.") from None


def _dialog(element: Element) -> Json:
    day, clock = element.get("date"), element.get("start-time")
    parts = [
        (part, exchange)
        for exchange in element.iterfind("exchanges/exchange")
        for part in exchange
        if part.tag in ("system", "user")
    ]
    origin = _origin(clock, [part.get("start-time") for part, _ in parts])
    turns = []
    for part, exchange in parts:
        turn = _system_turn(part) if part.tag == "system" else _user_turn(part)
        for name in ("start", "end"):
            if (seconds := _seconds(part.get(f"{name}-time"))) is not None:
                is_past_midnight = seconds < origin - 1
                turn[name] = round(seconds - origin + is_past_midnight * _DAY_SECONDS, 6)
        if part.tag == "system" or exchange.find("system") is None:
            _add_attributes(turn, exchange)
        turns.append(_add_attributes(turn, part))
    started_at = f"{day[:10]}T{clock or '00:00:00'}" if day else None
    dialog = present(id=element.get("id"), started_at=started_at, turns=turns)
    return _add_attributes(dialog, element)


def _origin(clock: str | None, starts: list[str | None]) -> float:
    """Turns give the time of day, written as the dialog's is, or else the time since its start."""
    first = next(filter(None, starts), None)
    if not clock or not first or _CLOCK.sub("", clock) != _CLOCK.sub("", first):
        return 0.0
    began = _seconds(clock) or 0.0
    return began if (_seconds(first) or 0.0) >= began - 1 else 0.0


def _seconds(clock: str | None) -> float | None:
    if not clock:
        return None
    if not (match := _CLOCK.match(clock.strip())):
        raise ValueError(f"“{clock[:40]}” should be a time such as 00:01:07.5")
    return int(match[1]) * 3600 + int(match[2]) * 60 + float(match[3])


def _system_turn(element: Element) -> Json:
    return present(speaker="system", text=element.findtext("prompt", ""), **_semantics(element))


def _user_turn(element: Element) -> Json:
    heard = _ranked(element, "recognition-results/hypothesis")
    nbest = [present(text=h.text or "", score=_confidence(h)) for h in heard]
    written = _ranked(element, "transcriptions/transcription")
    transcript = (written[0].text or "") if written else None
    audio = element.find("audio")
    return present(
        speaker="user",
        text=nbest[0]["text"] if nbest else transcript or "",
        confidence=nbest[0].get("score") if nbest else None,
        nbest=nbest if len(nbest) > 1 else None,
        transcript=transcript,
        annotated_acts=_semantics(element, "transcriptions/").get("acts"),
        audio=None if audio is None else (audio.text or "").strip() or audio.get("url"),
        **_semantics(element, "recognition-results/"),
    )


def _semantics(element: Element, path: str = "") -> Json:
    """The best hypothesis: concepts are acts, and `original` is the parse if it says more."""
    for best in _ranked(element, f"{path}semantics/hypothesis")[:1]:
        acts = [concept.text for concept in best.iterfind("semantic-concept") if concept.text]
        original = best.findtext("original") or None
        parse = None if original in ("|".join(acts), " ".join(acts)) else original
        return {"acts": acts or None, "parse": parse, "acts_confidence": _confidence(best)}
    return {}


def _ranked(element: Element, path: str) -> list[Element]:
    return sorted(element.iterfind(path), key=lambda one: int(one.get("rank") or 0))


def _confidence(element: Element) -> float | None:
    text = element.get("confidence")
    return float(text) if text and text != "NaN" else None


def _add_attributes(record: Json, element: Element) -> Json:
    answers: dict[tuple[str, str | None], list[Json]] = {}
    for attribute in element.iterfind("attributes/attribute"):
        name, value = attribute.attrib["name"], _value(attribute)
        category, _, study = attribute.get("category", "label").partition(":")
        if category == "log":
            record[name] = json_in(value) if name in JSON_FIELDS else value
        elif category == "answer":
            given = answers.setdefault((study, attribute.get("annotator")), [{}])
            if name in given[-1]:  # This rater, or another unknown one, answers again.
                given.append({})
            given[-1][name] = _unpacked(value)
        elif category == "label":
            labels = record.setdefault("labels", {})
            name = name.lower() if name.lower() in _TARGETS else name
            if labels.setdefault(name, value) != value:  # Annotators differ, and none is lost.
                labels[f"{name} ({attribute.get('annotator') or len(labels)})"] = value
        elif category not in ("consensus", "prediction"):
            record.setdefault("meta", {})[name] = _unpacked(value)
    for (study, worker), given in answers.items():
        named = present(study=study or None, worker=worker or None)
        record.setdefault("answers", []).extend(named | {"values": values} for values in given)
    return record


def _unpacked(value: Any) -> Any:
    """The schema has no type for lists and objects, so our exports write them as JSON."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError):
            return json_in(value)
    return value


def _value(attribute: Element) -> Any:
    text, kind = attribute.text or "", attribute.get("type")
    if kind == "boolean":
        if text.strip().lower() not in ("true", "false", "1", "0"):
            raise ValueError(f"“{text[:40]}” should be true or false")
        return text.strip().lower() in ("true", "1")
    return int(text) if kind == "integer" else float(text) if kind == "float" else text


READER = Reader("spdxml", "SPDXML", _recognises, _read)
