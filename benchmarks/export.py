"""Time and memory of `dialjury export` on generated dialogs with three answers each.

python -m benchmarks.export 11000 110000
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import orjson

from hits.demo.crowd import make_crowd
from hits.demo.generator import generate


def write_corpus(path: Path, n_dialogs: int) -> None:
    crowd, rng = make_crowd(120), Random(0)
    with path.open("wb") as file:
        for dialog, truth in generate(n_dialogs):
            dialog["answers"] = [
                {"worker": worker.name, "values": worker.rate_dialog(truth, rng)}
                for worker in rng.sample(crowd, 3)
            ]
            file.write(orjson.dumps(dialog) + b"\n")


def measure(home: Path, *arguments: object) -> str:
    command = [sys.executable, "-m", "dialjury", *map(str, arguments), "--corpus=calls"]
    environment = os.environ | {"DIALJURY_HOME": str(home), "DATABASE_URL": ""}
    started = time.perf_counter()
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    if status:
        raise SystemExit(f"Failed: {command}")
    return f"{seconds:.2f} s, {cpu:.2f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[11_000, 110_000])
    for n_dialogs in parser.parse_args().sizes:
        with TemporaryDirectory() as folder:
            home, corpus = Path(folder, "home"), Path(folder, "calls.jsonl")
            write_corpus(corpus, n_dialogs)
            measure(home, "import_corpus", corpus)
            for format in ("jsonl", "csv"):
                output = Path(folder, format)
                figures = measure(home, "export", "--format", format, "--output", output)
                print(f"{n_dialogs:,} dialogs as {format}: {figures}", flush=True)


if __name__ == "__main__":
    main()
