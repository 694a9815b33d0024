"""The ratings that come inside dialogs: which study each belongs to, and whether they fit it."""

from dataclasses import dataclass, field
from typing import Any

import orjson

from annotation.formats.dialog import AnswerData, DecisionData, DialogData
from annotation.importing.spool import Spool
from annotation.models import Corpus, Study
from annotation.questionnaires import Questionnaire, check_values, from_spec, infer_questionnaire
from annotation.rows import to_json
from dialjury.errors import InputError


@dataclass
class Ratings:
    """What an import holds for one study."""

    study: Study  # Not saved yet, if it is new.
    is_about_turns: bool
    declared: dict[str, Any] | None = None
    # Replies repeat, so each distinct one is checked once: its JSON, with its number and place.
    seen: dict[str, tuple[int, str]] = field(default_factory=dict)
    stored_as: list[str] = field(default_factory=list)  # By that number, after `settle`.
    workers: set[str] = field(default_factory=set)
    decisions: dict[str, dict[str, Any]] = field(default_factory=dict)  # By the item's key.

    def settle(self) -> None:
        """Give the study a questionnaire that its old and new answers fit, and check these."""
        questionnaire = self._questionnaire()
        if (questionnaire.unit != "dialog") != self.is_about_turns:
            place = next(iter(self.seen.values()))[1]
            raise InputError(f"{place}: {_wrong_unit(self.study, self.is_about_turns)}")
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
        unit = known.unit if known else "turn" if self.is_about_turns else "dialog"
        return infer_questionnaire(unit, map(orjson.loads, self.seen), known=known)


def canonical(values: dict[str, Any]) -> str:
    """Equal replies give equal text."""
    return orjson.dumps(values, option=orjson.OPT_SORT_KEYS).decode()


class RatingCollector:
    """Takes the answers out of dialogs, and holds them until all of the import has been read.

    The spool has, per dialog, its id and a list of [turn, study's number, worker, reply's number,
    whether it counts, meta].
    """

    def __init__(self, corpus: Corpus, spool: Spool) -> None:
        self.spool = spool
        self.studies: list[Ratings] = []
        self._corpus = corpus
        self._numbers: dict[tuple[str | None, bool, bool], int] = {}
        self._declared: dict[str, dict[str, Any]] = {}

    def take(self, place: str, dialog: DialogData) -> None:
        self._declared.update(dialog.pop("questionnaires", ()))
        rows: list[Any] = []
        try:
            if "answers" in dialog:
                self._add(rows, place, dialog, None, dialog.pop("answers"))
            if "decisions" in dialog:
                self._decide(dialog["id"], dialog.pop("decisions"))
            for number, turn in enumerate(dialog["turns"]):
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
                number = self._numbers[kind] = self._number_of(*kind)
            ratings = self.studies[number]
            text = to_json(values)
            reply = ratings.seen.setdefault(text, (len(ratings.seen), place))[0]
            if worker := answer.get("worker"):
                ratings.workers.add(worker)
            rows.append(
                (turn, number, worker, reply, answer.get("counted", True), answer.get("meta"))
            )

    def _decide(self, key: str, decisions: list[DecisionData]) -> None:
        numbers = {given: number for (given, _, _), number in self._numbers.items()}
        for decision in decisions:
            if (number := numbers.get(decision["study"])) is not None:
                values = self.studies[number].decisions.setdefault(key, {})
                values[decision["question"]] = decision["label"]

    def _number_of(self, given: str | None, is_about_turns: bool, is_simulated: bool) -> int:
        given = given or ("turns" if is_about_turns else "dialogs")
        study = self._study_named(given, is_simulated)
        names = [ratings.study.name for ratings in self.studies]
        if study.name not in names:
            names.append(study.name)
            self.studies.append(Ratings(study, is_about_turns))
        ratings = self.studies[names.index(study.name)]
        if ratings.is_about_turns != is_about_turns:
            raise InputError(_wrong_unit(study, is_about_turns))
        if ratings.study.is_simulated != is_simulated:
            this, others = ("simulated", "real") if is_simulated else ("real", "simulated")
            raise InputError(f"a {this} answer cannot join the {others} study “{study}”.")
        ratings.declared = ratings.declared or self._declared.get(given)
        return names.index(study.name)

    def _study_named(self, given: str, is_simulated: bool) -> Study:
        """An exported study keeps its name, unless that is another corpus's."""
        corpus = self._corpus
        last_part = given.rpartition("/")[2]
        names = [given, f"{corpus.name}/{given}"[:200]]
        if last_part in ("dialogs", "turns"):
            names = [f"{corpus.name}/{last_part}"]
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
