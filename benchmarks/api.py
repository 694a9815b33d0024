"""How long a live system waits for the API, over HTTP, on a corpus of generated dialogs.

python -m benchmarks.api 110000
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from random import Random
from statistics import quantiles
from tempfile import TemporaryDirectory

import httpx
import orjson

from hits.demo.crowd import make_crowd
from hits.demo.generator import generate

N_CALLS = 200
N_RATED = 600


def write_corpus(path: Path, n_dialogs: int) -> None:
    crowd, rng = make_crowd(120), Random(0)
    with path.open("wb") as file:
        for dialog, truth in generate(n_dialogs):
            dialog["answers"] = [
                {"worker": worker.name, "values": worker.rate_dialog(truth, rng)}
                for worker in rng.sample(crowd, 3)
            ]
            file.write(orjson.dumps(dialog) + b"\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("n_dialogs", type=int, nargs="?", default=110_000)
    n_dialogs = parser.parse_args().n_dialogs
    with TemporaryDirectory() as folder:
        os.environ.update(DIALJURY_HOME=f"{folder}/home", DATABASE_URL="", REDIS_URL="")
        command = [sys.executable, "-m", "dialjury"]
        rated, large = Path(folder, "rated.jsonl"), Path(folder, "large.jsonl")
        write_corpus(rated, N_RATED)
        dialogs = [dialog for dialog, _ in generate(N_RATED + N_CALLS)][N_RATED:]
        with large.open("wb") as file:
            for n in range(n_dialogs):
                file.write(orjson.dumps(dialogs[n % N_CALLS] | {"id": f"old-{n}"}) + b"\n")
        for arguments in (
            ["import_corpus", large, "--corpus=large"],
            ["import_corpus", rated, "--corpus=rated"],
            ["train", "--corpus=rated", "--target=satisfaction"],
            ["token", "benchmark", "--role=requester"],
        ):
            token = subprocess.check_output([*command, *arguments], text=True).strip()
        serve = [*command, "serve", "--port=0", "--only", "web"]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = server.stdout.readline().removeprefix("DialJury is at ").partition(",")[0]
                headers = {"Authorization": f"Bearer {token}"}
                measure(httpx.Client(base_url=url, headers=headers, timeout=60), dialogs)
            finally:
                server.terminate()


def measure(api: httpx.Client, dialogs: list) -> None:
    thumbs_up = {"corpus": "large", "turn": 0, "feedback": True}
    bodies = {
        "score": [{"corpus": "rated", "dialog": dialog} for dialog in dialogs],
        "dialogs": [{"corpus": "large", "dialogs": [dialog]} for dialog in dialogs],
        "feedback": [thumbs_up | {"dialog": dialog["id"]} for dialog in dialogs],
    }
    for name, calls in bodies.items():
        times = []
        for body in calls:
            started = time.perf_counter()
            api.post(f"/api/v1/live/{name}", json=body).raise_for_status()
            times.append(1000 * (time.perf_counter() - started))
        cuts = quantiles(times, n=20)
        print(f"live/{name}: median {cuts[9]:.1f} ms, p95 {cuts[18]:.1f}, first {times[0]:.0f}")


if __name__ == "__main__":
    main()
