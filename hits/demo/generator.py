"""A seeded bus-information corpus of any size.

`python -m hits.demo.generator 110000 > corpus.jsonl` writes one in the corpus format.
"""

import argparse
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from random import Random

import orjson

from annotation.formats.dialog import DialogData
from hits.demo import town
from hits.demo.calls import Call, Caller, System, Truth

SYSTEMS = (
    System(
        name="busline-1",
        greeting="Welcome to the Brayford Transit automated timetable service.",
        error_rate=0.36,
        confirms_below=1.1,
        gives_hints=False,
        delay_seconds=1.4,
    ),
    System(
        name="busline-2",
        greeting="Welcome to Brayford Transit.",
        error_rate=0.24,
        confirms_below=0.45,
        gives_hints=False,
        delay_seconds=0.9,
    ),
    System(
        name="busline-3",
        greeting="Hello, this is Brayford Transit.",
        error_rate=0.12,
        confirms_below=0.72,
        gives_hints=True,
        delay_seconds=0.5,
    ),
)
FIRST_CALL_AT = datetime(2026, 3, 2, 7, 0, tzinfo=UTC)
# Only this many recent callers may ring again, which keeps memory flat.
N_REGULARS = 300


def generate(n_dialogs: int, *, seed: int = 0) -> Iterator[tuple[DialogData, Truth]]:
    """Dialogs in the order of their calls. A smaller corpus is the start of a larger one."""
    rng = Random(seed)
    regulars: list[Caller] = []
    started_at = FIRST_CALL_AT
    for number in range(1, n_dialogs + 1):
        if not regulars or rng.random() < 0.1 + 2 / (len(regulars) + 2):
            caller = new_caller(f"caller-{number}", rng)
            regulars = [*regulars[-N_REGULARS:], caller]
        else:
            caller = rng.choice(regulars)
        system = rng.choice(SYSTEMS)
        call = Call(system, caller, rng)
        truth = call.play()
        started_at += timedelta(seconds=rng.randint(300, 2400))
        if started_at.hour >= 22:
            started_at += timedelta(hours=8)
        dialog: DialogData = {
            "id": f"call-{number:06}",
            "system": system.name,
            "caller": caller.id,
            "started_at": f"{started_at:%Y-%m-%dT%H:%M:%SZ}",
            "meta": {"phone": caller.phone},
            "simulated": True,
            "turns": call.turns,
        }
        yield dialog, truth


def new_caller(caller_id: str, rng: Random) -> Caller:
    is_mobile = rng.random() < 0.65
    return Caller(
        id=caller_id,
        phone="mobile" if is_mobile else "landline",
        home=rng.choice(town.STOPS),
        error_factor=rng.uniform(0.5, 1.4) * (1.15 if is_mobile else 0.85),
        barge_in_rate=0.8 * rng.betavariate(0.8, 2),
        wordiness=rng.random(),
        patience=rng.randint(3, 7),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a simulated corpus as JSON Lines.")
    parser.add_argument("n_dialogs", type=int)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for dialog, _ in generate(options.n_dialogs, seed=options.seed):
        sys.stdout.buffer.write(orjson.dumps(dialog, option=orjson.OPT_APPEND_NEWLINE))


if __name__ == "__main__":
    main()
