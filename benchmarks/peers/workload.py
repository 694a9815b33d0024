"""MultiWOZ dialogs over and over with fresh ids, five 1-5 questions and three raters a dialog."""

from pathlib import Path
from random import Random

SOURCE = Path(__file__).resolve().parents[3] / "shared/data/uss/MWOZ.txt"
QUESTIONS = ("q1", "q2", "q3", "q4", "q5")
N_WORKERS, N_RATERS = 16, 3


def dialogs(n_dialogs):
    from annotation.formats.registry import Reading
    from annotation.formats.sources import open_source

    with open_source([SOURCE]) as source:
        real = [
            [{"speaker": turn["speaker"], "text": turn["text"]} for turn in dialog["turns"]]
            for _, dialog in Reading(source, None)
        ]
    return [{"id": f"d{n}", "turns": real[n % len(real)]} for n in range(n_dialogs)]


def as_html(dialog):
    return "<br>".join(f"{turn['speaker']}: {turn['text']}" for turn in dialog["turns"])


def replies(rng):
    return {question: rng.randint(1, 5) for question in QUESTIONS}


def answers(n_dialogs):
    """Each dialog's number, a worker's, and replies that lie around the dialog's own level."""
    rng = Random(0)
    for dialog in range(n_dialogs):
        level = rng.uniform(1, 5)
        for worker in rng.sample(range(N_WORKERS), N_RATERS):
            yield dialog, worker, {q: min(5, max(1, round(rng.gauss(level, 1)))) for q in QUESTIONS}
