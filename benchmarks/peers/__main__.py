"""Import, the worker cycle and export over HTTP: DialJury beside Turkle and Potato.

python -m benchmarks.peers [--dialogs 11000] [--seconds 10] [--tools dialjury turkle potato]

The peers are installed from PyPI into --environments, once. A cycle is a worker getting the next
dialog and submitting five replies, with no time to think; only answers that were stored count.
DialJury is then run again at ten times the size.
"""

import argparse
import signal
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory, gettempdir

from benchmarks.peers import workload
from benchmarks.peers.ours import DialJury
from benchmarks.peers.potato import Potato
from benchmarks.peers.servers import Failed
from benchmarks.peers.turkle import Turkle

TOOLS = {"dialjury": DialJury, "turkle": Turkle, "potato": Potato}
N_EXPORTS, EXPORT_SECONDS = 3, 8


def timed(action):
    started = time.perf_counter()
    result = action()
    return time.perf_counter() - started, result


def cycles(tool, seconds):
    workers = [tool.worker(number, Random(number)) for number in range(workload.N_WORKERS)]
    for worker in workers:
        next(worker)  # Signs in.
    times, errors, cpu = [], [], tool.server.cpu_seconds()
    started = time.perf_counter()

    def work(worker):
        try:
            while (before := time.perf_counter()) < started + seconds:
                next(worker)
                times.append(time.perf_counter() - before)
        except StopIteration:
            pass
        except Failed as error:
            errors.append(error)

    with ThreadPoolExecutor(len(workers)) as pool:
        list(pool.map(work, workers))
    elapsed, cpu = time.perf_counter() - started, tool.server.cpu_seconds() - cpu
    n_stored = tool.n_answers()
    if len(times) < 2:
        raise Failed(f"No worker got work: {errors[:1]}")
    if errors:
        print(f"{len(errors)} workers stopped; the first: {errors[0]}", file=sys.stderr)
    return {
        "cycles a second": n_stored / elapsed,
        "cycle p95, ms": 1000 * statistics.quantiles(times, n=20)[-1],
        "server CPU a cycle, ms": 1000 * cpu / max(n_stored, 1),
        "tries that stored nothing": len(times) + len(errors) - n_stored,
    }


def exports(tool):
    """The first export also pays for loading code. It is repeated while that is quick."""
    figures = {}
    for name, export in tool.exports.items():
        times, cpus = [], []
        while len(times) < N_EXPORTS and sum(times) < EXPORT_SECONDS:
            cpu = tool.server.cpu_seconds()
            seconds, is_whole = timed(export)
            cpus.append(tool.server.cpu_seconds() - cpu)
            if not times and not is_whole():
                raise Failed(f"The {name} lacks answers.")
            times.append(seconds)
        figures |= {f"{name}, first, s": times[0], f"{name}, best, s": min(times)}
        figures[f"{name}, best, server CPU s"] = min(cpus)
    return figures


def measure(kind, n_dialogs, options):
    print(f"{kind.__name__}, {n_dialogs:,} dialogs…", file=sys.stderr)
    with TemporaryDirectory() as folder:
        tool = kind(Path(folder), options.environments, workload.dialogs(n_dialogs))
        with tool.running():
            figures = {"import, s": timed(tool.import_dialogs)[0]}
            tool.publish()
            figures |= cycles(tool, options.seconds)
            tool.add_answers()
            figures |= exports(tool)
            return figures | {"largest process, MB": tool.server.peak_megabytes()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dialogs", type=int, default=11_000)
    parser.add_argument("--seconds", type=float, default=10, help="that the workers work for")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--no-scaling", action="store_true", help="skip ten times the size")
    parser.add_argument("--environments", type=Path, default=Path(gettempdir(), "dialjury-peers"))
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped.
    columns = {name: measure(TOOLS[name], options.dialogs, options) for name in options.tools}
    if "dialjury" in columns and not options.no_scaling:
        columns["dialjury ×10"] = measure(DialJury, 10 * options.dialogs, options)
    print(f"| {options.dialogs:,} dialogs | {' | '.join(columns)} |")
    print("|---" * (len(columns) + 1) + "|")
    for name in dict.fromkeys(name for figures in columns.values() for name in figures):
        cells = (f"{round(f[name], 2):g}" if name in f else "" for f in columns.values())
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
