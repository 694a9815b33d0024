"""SPDXML, the SpeDial project's format (Lopes et al., 2016, "The SpeDial Datasets").

Its schema keeps all labels in generic `attribute` elements. Their `category` says where one comes
from: `log`, `meta`, `label`, `answer:STUDY`, `consensus:STUDY` or `prediction:MODEL`.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring
from xml.sax.saxutils import quoteattr

import orjson

from scoring.exports.contents import Contents

Record = dict[str, Any]

_LOGGED = (
    *("system", "caller", "goal", "simulated", "events", "questionnaires"),
    *("start", "end", "nbest"),
    *("barge_in", "dtmf", "feedback", "parse", "acts_confidence", "annotated_acts"),
)
_TYPES = {bool: "boolean", int: "integer", float: "float"}
_NOT_IN_XML = re.compile("[\0-\b\v\f\x0e-\x1f\ufffe\uffff]")
_DAY_SECONDS = 86_400


def write(contents: Contents, folder: Path) -> None:
    with (folder / "corpus.xml").open("w", encoding="utf-8", newline="") as file:
        name = quoteattr(contents.corpus.name)
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write(f'<corpus xmlns="spedial" id={name} schema-version="1.0">\n')
        questionnaires = {study.name: study.spec for study in contents.studies}
        for chunk in contents.chunks():
            for dialog in chunk.documents():
                if questionnaires:
                    dialog["questionnaires"], questionnaires = questionnaires, {}
                indent(element := _dialog(dialog), " ")
                # A parser would turn a bare carriage return into a line feed.
                text = tostring(element, encoding="unicode").replace("\r", "&#13;")
                file.write(_NOT_IN_XML.sub("\ufffd", text) + "\n")
        file.write("</corpus>\n")


def _dialog(dialog: Record) -> Element:
    element = Element("dialogue", {"id": dialog["id"], "schema-version": "1.0"})
    if "started_at" in dialog:
        element.attrib["date"], element.attrib["start-time"] = dialog["started_at"].split("T")
    _add_attributes(element, dialog, "audio")
    exchanges, exchange = SubElement(element, "exchanges"), None
    for turn in dialog["turns"]:
        # An exchange is a system turn and then a user turn, and either may be missing.
        if exchange is None or turn["speaker"] == "system" or exchange[-1].tag == "user":
            exchange = SubElement(exchanges, "exchange", id=str(len(exchanges)))
        times = {n: turn[n] for n in ("start", "end") if 0 <= turn.get(n, -1) < _DAY_SECONDS - 1}
        spoken = SubElement(
            exchange, turn["speaker"], {f"{n}-time": _time(times[n]) for n in times}
        )
        unplaced = (_system if turn["speaker"] == "system" else _user)(spoken, turn)
        _add_attributes(spoken, turn, *unplaced)
    return element


def _system(element: Element, turn: Record) -> tuple[str, ...]:
    """Returns the fields that have no element here."""
    SubElement(element, "prompt").text = turn["text"]
    _add_acts(element, turn)
    return "audio", "transcript", "confidence"


def _user(element: Element, turn: Record) -> tuple[str, ...]:
    results = SubElement(element, "recognition-results")
    others = [hypothesis["text"] for hypothesis in turn.get("nbest", ())]
    texts = [turn["text"], *others[others[:1] == [turn["text"]] :]]
    for rank, text in enumerate(texts, 1):
        SubElement(results, "hypothesis", rank=str(rank)).text = text
    if "confidence" in turn:
        results[0].set("confidence", str(turn["confidence"]))
    _add_acts(results, turn)
    if "transcript" in turn:
        SubElement(SubElement(element, "transcriptions"), "transcription").text = turn["transcript"]
    if "audio" in turn:
        SubElement(element, "audio").text = turn["audio"]
    return ()


def _add_acts(element: Element, turn: Record) -> None:
    if acts := turn.get("acts"):
        hypothesis = SubElement(SubElement(element, "semantics"), "hypothesis")
        SubElement(hypothesis, "original").text = "|".join(acts)
        for act in acts:
            SubElement(hypothesis, "semantic-concept").text = act


def _add_attributes(element: Element, record: Record, *more: str) -> None:
    if found := list(_attributes(record, (*_LOGGED, *more))):
        parent = SubElement(element, "attributes")
        for category, name, value, worker in found:
            fields = {"name": name, "type": _TYPES.get(type(value), "string"), "category": category}
            attribute = SubElement(
                parent, "attribute", fields | ({"annotator": worker} if worker else {})
            )
            attribute.text = value if isinstance(value, str) else orjson.dumps(value).decode()


def _attributes(record: Record, logged: tuple[str, ...]) -> Iterator[tuple[str, str, Any, str]]:
    yield from (("log", name, record[name], "") for name in logged if name in record)
    yield from (("meta", name, v, "") for name, v in record.get("meta", {}).items())
    yield from (("label", name, v, "") for name, v in record.get("labels", {}).items())
    answers = [answer for answer in record.get("answers", ()) if answer["counted"]]
    if any(isinstance(value, list) for a in answers for value in a["values"].values()):
        yield "log", "answers", answers, ""  # The schema has no type for a list.
    else:
        for answer in answers:
            for name, value in answer["values"].items():
                yield f"answer:{answer['study']}", name, value, answer.get("worker", "")
    for entry in record.get("consensus", ()):
        by = "adjudication" if entry["is_decided"] else ""
        yield f"consensus:{entry['study']}", entry["question"], entry["label"], by
    for entry in record.get("predictions", ()):
        yield f"prediction:{entry['model']}", entry["target"], entry["prediction"], ""


def _time(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
