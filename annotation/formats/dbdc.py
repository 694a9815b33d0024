"""DBDC: a JSON file per dialog, with every annotator's vote on each system turn.

Higashinaka et al. (2017), "Overview of Dialogue Breakdown Detection Challenge 3", DSTC6.
"""

from annotation.formats.dialog import speaker_named
from annotation.formats.shapes import Json, filled, has_keys, present, record_reader

GRADES = {"O": 0, "T": 1, "X": 2}

QUESTIONNAIRE = {
    "name": "dbdc",
    "title": "Dialog breakdown",
    "citation": "Higashinaka et al. (2017), Overview of Dialogue Breakdown Detection Challenge 3.",
    "unit": "turn",
    "speaker": "system",
    "questions": [
        {
            "name": "breakdown",
            "title": "Breakdown",
            "text": "Does this system turn break the dialog down?",
            "options": [
                {"value": 0, "label": "O: not a breakdown"},
                {"value": 1, "label": "T: a possible breakdown"},
                {"value": 2, "label": "X: a breakdown"},
            ],
        }
    ],
    # T is a grade between the two, so it is a vote for neither.
    "scores": [
        {
            "name": "miscommunication",
            "title": "Miscommunication",
            "rule": "one_of",
            "of": ["breakdown"],
            "values": [GRADES["X"]],
            "without": [GRADES["T"]],
        }
    ],
}


def _dialog(record: Json) -> Json:
    return present(
        id=record["dialogue-id"],
        system=record.get("group-id") or None,
        # Often one value for a whole set, so it is no caller.
        meta=filled({"speaker_id": record.get("speaker-id")}),
        simulated=record.get("simulated"),  # Our own export's mark.
        turns=[_turn(turn) for turn in record["turns"]],
        questionnaires={"turns": QUESTIONNAIRE},
    )


def _turn(turn: Json) -> Json:
    return present(
        speaker=speaker_named(turn["speaker"]) or turn["speaker"],
        text=turn["utterance"] or "",
        meta=filled({"time": turn.get("time"), "annotation_id": turn.get("annotation-id")}),
        answers=[_answer(vote) for vote in turn.get("annotations") or ()] or None,
    )


def _answer(vote: Json) -> Json:
    grade = GRADES.get(vote["breakdown"].strip().upper())
    if grade is None:
        raise ValueError(f"a vote should be O, T or X, but is “{vote['breakdown'][:40]}”")
    answer: Json = {"values": {"breakdown": grade}}
    if (worker := vote.get("annotator-id")) not in (None, ""):
        answer["worker"] = worker
    if "simulated" in vote:
        answer["simulated"] = vote["simulated"]
    comment, grammar = vote.get("comment"), vote.get("ungrammatical-sentence")
    if comment or grammar:
        answer["meta"] = filled({"comment": comment, "ungrammatical_sentence": grammar})
    return answer


READER = record_reader(
    "dbdc",
    "DBDC breakdown votes",
    lambda head: has_keys(head, "dialogue-id"),
    _dialog,
)
