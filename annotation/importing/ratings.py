"""The ratings that come inside dialogs: which study each belongs to, and whether they fit it."""

from dataclasses import dataclass, field
from typing import Any

import orjson

from annotation.formats.dialog import AnswerData, DecisionData, DialogData, ItemData
from annotation.importing.spool import Spool
from annotation.models import Corpus, Study
from annotation.questionnaires import Questionnaire, check_values, from_spec, infer_questionnaire
from annotation.questionnaires.answers import replies_in
from annotation.rows import to_json
from dialjury.errors import InputError


@dataclass
class Ratings:
    """What an import holds for one study."""

    study: Study  # Not saved yet, if it is new.
    is_about_turns: bool
    first_place: str
    declared: dict[str, Any] | None = None
    selection: Any = None
    # Replies repeat, so each distinct one is checked once: its JSON, with its number and place.
    seen: dict[str, tuple[int, str]] = field(default_factory=dict)
    stored_as: list[str] = field(default_factory=list)  # By that number, after `settle`.
    workers: set[str] = field(default_factory=set)
    decisions: dict[str, dict[str, Any]] = field(default_factory=dict)  # By the item's key.
    gold: dict[str, int] = field(default_factory=dict)  # The reply's number, by the item's key.

    def number_of(self, values: dict[str, Any], place: str) -> int:
        return self.seen.setdefault(to_json(values), (len(self.seen), place))[0]

    def settle(self) -> None:
        """Give the study a questionnaire that its old and new answers fit, and check these."""
        questionnaire = self._questionnaire()
        if (questionnaire.unit != "dialog") != self.is_about_turns:
            raise InputError(f"{self.first_place}: {_wrong_unit(self.study, self.is_about_turns)}")
        self.study.spec = questionnaire.to_spec()
        for text, (_, place) in self.seen.items():
            try:
                self.stored_as.append(canonical(check_values(questionnaire, orjson.loads(text))))
            except InputError as error:
                raise InputError(
                    f"{place}: {text[:80]} does not fit the study “{self.study}”. {error}"
                ) from None

    def _questionnaire(self) -> Questionnaire:
        known = from_spec(self.study.spec) if self.study.pk else None
        if known and not known.inferred:
            return known
        if self.declared and not known:
            return from_spec(self.declared)
        if not (known or self.seen):
            raise InputError(
                f"{self.first_place}: the study “{self.study}” has neither answers nor an entry "
                "in `questionnaires`."
            )
        unit = known.unit if known else "turn" if self.is_about_turns else "dialog"
        return infer_questionnaire(unit, map(orjson.loads, self.seen), known=known)


def canonical(values: dict[str, Any]) -> str:
    """Equal replies give equal text."""
    return orjson.dumps(values, option=orjson.OPT_SORT_KEYS).decode()


class RatingCollector:
    """Takes the answers out of dialogs, and holds them until all of the import has been read.

    The spool has, per dialog, its id and a list of [turn, study's number, worker, reply's number,
    whether it counts, meta]. An item without an answer is only [turn, study's number].
    """

    def __init__(self, corpus: Corpus, spool: Spool) -> None:
        self.spool = spool
        self.studies: list[Ratings] = []
        self._corpus = corpus
        self._numbers: dict[tuple[str | None, bool, bool], int] = {}
        self._declared: dict[str, dict[str, Any]] = {}
        self._selections: dict[str, Any] = {}

    def take(self, place: str, dialog: DialogData) -> None:
        self._declared.update(dialog.pop("questionnaires", ()))
        self._selections.update(dialog.pop("study_selections", ()))
        rows: list[Any] = []
        try:
            if "asked_in" in dialog:
                self._ask(rows, place, dialog, None, dialog.pop("asked_in"))
            if "answers" in dialog:
                self._add(rows, place, dialog, None, dialog.pop("answers"))
            if "decisions" in dialog:
                self._decide(dialog["id"], dialog.pop("decisions"))
            for number, turn in enumerate(dialog["turns"]):
                if "asked_in" in turn:
                    self._ask(rows, place, dialog, number, turn.pop("asked_in"))
                if "answers" in turn:
                    self._add(rows, place, dialog, number, turn.pop("answers"))
                if "decisions" in turn:
                    self._decide(f"{dialog['id']}#{number}", turn.pop("decisions"))
            if rows:
                self.spool.put(len(self.spool), to_json([dialog["id"], rows]))
        except InputError as error:
            raise InputError(f"{place}: {error}") from None

    def _add(
        self,
        rows: list[Any],
        place: str,
        dialog: DialogData,
        turn: int | None,
        answers: list[AnswerData],
    ) -> None:
        is_simulated = dialog.get("simulated", False)
        for answer in answers:
            values = answer["values"]
            if not any(values.values()) and all(v in (None, "") for v in values.values()):
                continue
            kind = (answer.get("study"), turn is not None, answer.get("simulated", is_simulated))
            number = self._numbers.get(kind)
            if number is None:
                number = self._numbers[kind] = self._number_of(place, *kind)
            ratings = self.studies[number]
            reply = ratings.number_of(values, place)
            if worker := answer.get("worker"):
                ratings.workers.add(worker)
            rows.append(
                (turn, number, worker, reply, answer.get("counted", True), answer.get("meta"))
            )

    def _ask(
        self,
        rows: list[Any],
        place: str,
        dialog: DialogData,
        turn: int | None,
        items: list[ItemData],
    ) -> None:
        is_simulated = dialog.get("simulated", False)
        key = dialog["id"] if turn is None else f"{dialog['id']}#{turn}"
        for item in items:
            kind = (item["study"], turn is not None, item.get("simulated", is_simulated))
            number = self._numbers.get(kind)
            if number is None:
                number = self._numbers[kind] = self._number_of(place, *kind)
            rows.append((turn, number))
            gold = item.get("gold", {})
            if any(replies_in(gold, name) for name in gold):
                self.studies[number].gold[key] = self.studies[number].number_of(gold, place)

    def _decide(self, key: str, decisions: list[DecisionData]) -> None:
        numbers = {given: number for (given, _, _), number in self._numbers.items()}
        for decision in decisions:
            if (number := numbers.get(decision["study"])) is not None:
                values = self.studies[number].decisions.setdefault(key, {})
                values[decision["question"]] = decision["label"]

    def _number_of(
        self, place: str, given: str | None, is_about_turns: bool, is_simulated: bool
    ) -> int:
        unnamed = "turns" if is_about_turns else "dialogs"
        study = self._study_named(given or f"/{unnamed}", is_simulated)
        given = given or unnamed
        names = [ratings.study.name for ratings in self.studies]
        if study.name not in names:
            names.append(study.name)
            self.studies.append(Ratings(study, is_about_turns, place))
        ratings = self.studies[names.index(study.name)]
        if ratings.is_about_turns != is_about_turns:
            raise InputError(_wrong_unit(study, is_about_turns))
        if ratings.study.is_simulated != is_simulated:
            this, others = ("simulated", "real") if is_simulated else ("real", "simulated")
            raise InputError(f"a {this} answer cannot join the {others} study “{study}”.")
        ratings.declared = ratings.declared or self._declared.get(given)
        ratings.selection = ratings.selection or self._selections.get(given)
        return names.index(study.name)

    def _study_named(self, given: str, is_simulated: bool) -> Study:
        """An exported study keeps its name, unless that is another corpus's."""
        corpus = self._corpus
        names = [given, f"{corpus.name}/{given}"[:200]]
        if given.endswith(("/dialogs", "/turns")):
            names = [f"{corpus.name}/{given.rpartition('/')[2]}"]
        taken = {
            s.name: s for s in Study.with_unfinished.filter(project=corpus.project, name__in=names)
        }
        for name in names:
            if name in taken and taken[name].corpus_id == corpus.pk:
                return taken[name]
        for name in names:
            if name not in taken:
                return Study(
                    project=corpus.project, corpus=corpus, name=name, is_simulated=is_simulated
                )
        raise InputError(f"the study “{names[-1]}” is about another corpus. Use another name.")


def _wrong_unit(study: Study, is_about_turns: bool) -> str:
    this, other = ("turn", "whole dialogs") if is_about_turns else ("dialog", "turns")
    return f"this answer is on a {this}, but the study “{study}” asks about {other}."
