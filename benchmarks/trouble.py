"""Miscommunication and ASR errors through the commands, and the trouble-spots page at size.

python -m benchmarks.trouble [miscommunication] [asr_error] [page] [--dialogs 110000]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks.breakdowns import T, X
from benchmarks.corpora import DATA, DSTC2, read_dialogs
from scoring.estimators.metrics import metrics_of
from scoring.features.recognition import spoken

Truth = dict[tuple[str, int], bool]


def dialjury(*arguments: object) -> Any:
    command = [sys.executable, "manage.py", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def report(target: str, train: str, test: str, truth: Truth, model: str, *settings: str) -> None:
    options = [f"--set={setting}" for setting in settings]
    run = dialjury("train", f"--corpus={train}", f"--target={target}", f"--model={model}", *options)
    predictions = dialjury("predict", run["id"], f"--corpus={test}")["predictions"]
    rows = {(row["dialog"], row["turn"]): row for row in predictions}
    yes = np.array([rows[place]["probability"] for place in truth])
    columns = {
        "value": np.array([rows[place]["prediction"] for place in truth]),
        "probabilities": np.column_stack([1 - yes, yes]),
    }
    measured = metrics_of(np.array(list(truth.values()), dtype=float), columns)
    for name, metrics in ((f"{len(truth)} turns", measured), ("as train has it", run["metrics"])):
        figures = ", ".join(f"{figure} {value:.3f}" for figure, value in metrics.items())
        print(target, model, *settings, f"({name}): {figures}", flush=True)


def miscommunication() -> None:
    paths = {part: DATA / f"dbdc3/dbdc3_en_{part}.zip" for part in ("dev", "eval")}
    for part, path in paths.items():
        dialjury("import_corpus", path, f"--corpus={part}")
    truth: Truth = {}
    for dialog in read_dialogs(paths["eval"]):
        for number, turn in enumerate(dialog["turns"]):
            grades = [answer["values"]["breakdown"] for answer in turn.get("answers", ())]
            if grades and (plurality := np.bincount(grades).argmax()) != T:
                truth[dialog["id"], number] = plurality == X
    for model in ("auto", "forest", "svm", "rules"):
        report("miscommunication", "dev", "eval", truth, *model.split())


def asr_error() -> None:
    """`predict` gives the training corpus's predictions out of fold, in five folds by caller."""
    dialjury("import_corpus", DSTC2, "--corpus=calls")
    truth = {
        (dialog["id"], number): spoken(turn["text"]) != spoken(turn["transcript"])
        for dialog in read_dialogs(DSTC2)
        for number, turn in enumerate(dialog["turns"])
        if turn.get("barge_in")
    }
    for model in ("barge_in variance=no", "barge_in", "auto"):
        report("asr_error", "calls", "calls", truth, *model.split())


def page(n_dialogs: int) -> None:
    """On generated calls, whose ASR errors and anger come from their transcripts and labels."""
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "dialjury.settings"
    path = Path(os.environ["DIALJURY_HOME"], "generated.jsonl")
    with path.open("wb") as file:
        generator = [sys.executable, "-m", "hits.demo.generator", str(n_dialogs)]
        subprocess.run(generator, stdout=file, check=True)
    dialjury("import_corpus", path, "--corpus=generated")
    django.setup()
    from django.test import Client

    from annotation.models import Corpus
    from dialjury.accounts.projects import first_owner
    from dialjury.jobs.queue import Progress
    from scoring.trouble.counting import find_trouble
    from scoring.trouble.spots import ranked_spots

    corpus, client = Corpus.objects.get(name="generated"), Client(SERVER_NAME="localhost")
    started = time.perf_counter()
    url = find_trouble(Progress(), corpus_id=corpus.pk)["url"]
    print(f"the job on {n_dialogs:,} dialogs: {time.perf_counter() - started:.1f} s")
    client.force_login(first_owner())
    spot = f"{url}{ranked_spots(corpus.trouble_report)[0].key}/"
    for address in (url, f"{url}?system=busline-2&kind=asr_error", spot):
        seconds = []
        for _ in range(7):
            started = time.perf_counter()
            assert client.get(address).status_code == 200
            seconds.append(time.perf_counter() - started)
        print(f"{address}: median {1000 * median(seconds):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["miscommunication", "asr_error", "page"])
    parser.add_argument("--dialogs", type=int, default=110_000)
    options = parser.parse_args()
    parts = {"miscommunication": miscommunication, "asr_error": asr_error}
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"DIALJURY_HOME": home, "DATABASE_URL": ""}
        for name in options.parts:
            page(options.dialogs) if name == "page" else parts[name]()


if __name__ == "__main__":
    main()
