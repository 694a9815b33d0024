"""The simulated crowd at work on a batch, through the same services as people."""

from collections.abc import Mapping, Sequence
from random import Random

from annotation.models import Worker
from dialjury.errors import InputError
from hits.demo.calls import Truth
from hits.demo.crowd import SimulatedWorker
from hits.models import Batch, Check
from hits.work.allocation import lease_next
from hits.work.answering import save_reply


def work_on(
    batch: Batch,
    crowd: Sequence[SimulatedWorker],
    truths: Mapping[str, Truth],
    *,
    n_assignments: int,
    rng: Random,
) -> None:
    """Have the crowd submit this many assignments, or all that it can. `truths` is by dialog id."""
    study = batch.study
    if not study.is_simulated:
        raise InputError(f"“{study}” is a real study, so the simulated crowd cannot answer it.")
    rows = study.items.values_list("pk", "dialog__key", "turn")
    items = {pk: (dialog, turn) for pk, dialog, turn in rows}
    checks = {-check.pk: check for check in study.checks.select_related("dialog")}
    items |= {pk: (check.dialog.key, check.turn) for pk, check in checks.items()}
    workers = {
        member: Worker.objects.get_or_create(
            project=study.project, channel=Worker.SIMULATED, key=member.name
        )[0]
        for member in crowd
    }
    while n_assignments and workers:
        member = rng.choice(list(workers))
        assignment = lease_next(batch, workers[member].pk)
        if assignment is None:
            del workers[member]
            continue
        assignment.worker = workers[member]
        for position, item in enumerate(assignment.item_ids):
            dialog, turn = items[item]
            if turn is None:
                values, seconds = member.rate_dialog(truths[dialog], rng), 45
            else:
                values = {"miscommunication": member.judge_turn(truths[dialog], turn, rng)}
                seconds = 9
            if item < 0 and checks[item].kind == Check.Kind.ATTENTION and not member.guess_rate:
                values |= checks[item].expected
            pace = rng.lognormvariate(0, 0.35) * (0.2 if member.guess_rate else 1)
            save_reply(assignment, position, values, seconds=seconds * pace)
        n_assignments -= 1
