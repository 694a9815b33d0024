"""Reading a report: the ranking, a spot's snippets, and a study of them."""

from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from annotation.formats.dialog import TurnData
from annotation.models import Study
from annotation.pseudonyms import Keys
from annotation.questionnaires import built_in
from annotation.snippets import snippet_at
from annotation.studies import create_study_of
from scoring.models.trouble import TroubleReport, TroubleSpot
from scoring.training.predicting import documents
from scoring.trouble.kinds import KINDS

Counts = Mapping[str, Sequence[int]]
MAX_TURNS_SHOWN = 8


class Tally(NamedTuple):
    n_flagged: int
    n_judged: int

    @property
    def percent(self) -> float:
        return 100 * self.n_flagged / (self.n_judged or 1)


class Case(NamedTuple):
    dialog_id: int
    turn: int
    kind: str


def tally(counts: Counts, kind: str = "") -> Tally:
    """Of one kind of trouble, or of all."""
    pairs = [pair for name, pair in counts.items() if kind in ("", name)]
    return Tally(sum(pair[0] for pair in pairs), sum(pair[1] for pair in pairs))


def ranked_spots(report: TroubleReport, *, system: str = "", kind: str = "") -> list[TroubleSpot]:
    """Those with the most flagged turns first, and of those the ones with the highest rate."""
    spots = report.spots.filter(system=system).defer("places").order_by("pk")
    tallies = [(tally(spot.counts, kind), spot) for spot in spots]
    tallies.sort(key=lambda pair: (-pair[0].n_flagged, pair[0].n_judged))
    return [spot for own, spot in tallies if own.n_flagged]


def cases_of(spot: TroubleSpot, kind: str = "") -> list[Case]:
    """The surest first, with the kinds taking turns."""
    lists = [
        [Case(dialog_id, turn, name) for dialog_id, turn in spot.places.get(name, ())]
        for name in KINDS
        if kind in ("", name)
    ]
    return list(filter(None, chain.from_iterable(zip_longest(*lists))))


def _judged_turn(turns: list[TurnData], turn: int) -> int | None:
    """S3 of the snippet that holds this turn: as S3, else as U2, else as U4."""
    _, before, own, after = snippet_at(turns, turn)
    if turns[turn]["speaker"] == "system":
        return own.start if before else None
    return after.start if after else before.start if before and before.start else None


def snippets_of(cases: Sequence[Case], keys: Keys) -> list[dict[str, Any]]:
    """For each case, the turns around it. A flagged user turn follows the prompt it answers."""
    dialogs = dict(documents({case.dialog_id for case in cases}))
    found = []
    for case in (case for case in cases if case.dialog_id in dialogs):
        turns = dialogs[case.dialog_id]["turns"]
        s1, *rest = snippet_at(turns, case.turn)
        parts = [s1, *rest] if turns[case.turn]["speaker"] == "system" else rest
        near = [n for n in chain(*parts) if abs(n - case.turn) <= MAX_TURNS_SHOWN // 2]
        found.append(
            {
                "case": case,
                "title": KINDS[case.kind].one,
                "key": keys.shown(dialogs[case.dialog_id]["id"], case.dialog_id),
                "system": dialogs[case.dialog_id].get("system", ""),
                "turns": [(number, turns[number]) for number in near],
            }
        )
    return found


def study_of_spot(spot: TroubleSpot, kind: str = "") -> Study:
    """Asks about this kind of trouble, or without one whether each snippet is problematic."""
    questionnaire = built_in(KINDS[kind or "miscommunication"].questionnaire)
    chosen: list[tuple[int, int | None]] = [case[:2] for case in cases_of(spot, kind)]
    if questionnaire.unit == "snippet":
        dialogs = dict(documents({pk for pk, _ in chosen}))
        judged = [(pk, _judged_turn(dialogs[pk]["turns"], turn or 0)) for pk, turn in chosen]
        chosen = [place for place in judged if place[1] is not None]
    why = "Flagged at one of the trouble spots"  # Not its text, which would outlive an erasure.
    return create_study_of(spot.report.corpus, questionnaire, chosen, why=why)
