"""Commands, each in a process of its own, so with Python's start."""

import os
import subprocess
import sys
import time

from benchmarks.features.rows import is_wanted, show

# In this order: those that only read come first. `{inputs}` holds the site's data as files.
COMMANDS = {
    "--help": "--help",
    "agreement": "agreement --study=all",
    "aggregate": "aggregate --study=all",
    "compare": "compare --corpus=calls --source=sample",
    "report": "report --study=all --output=report.html",
    "predict": "predict 1 --corpus=calls",
    "export jsonl": "export --corpus=calls --format=jsonl --output=out.jsonl",
    "export csv": "export --corpus=calls --format=csv --output=out.csv",
    "export parquet": "export --corpus=calls --format=parquet --output=tables",
    "backup": "backup site.zip",
    "train": "train --corpus=calls --target=task_success --source=sample",
    "publish": "publish --corpus=calls --questionnaire=satisfaction --channel=link --study=new",
    "import_answers": "import_answers {inputs}/answers.csv --study=imported --corpus=calls",
    "import_corpus jsonl": "import_corpus {inputs}/calls.jsonl --corpus=lines",
    "import_corpus csv": "import_corpus {inputs}/calls.csv --corpus=table",
}
LIMITS = {"--help": 1}


def measure(inputs, scratch, environment, size, options):
    for name, line in COMMANDS.items():
        if not is_wanted(options, "command", name):
            continue
        arguments = [word.format(inputs=inputs) for word in line.split()]
        with (scratch / "errors").open("w+") as errors:
            started = time.perf_counter()
            process = subprocess.Popen(
                [sys.executable, "-m", "dialjury", *arguments],
                cwd=scratch,
                env=environment,
                stdout=subprocess.DEVNULL,
                stderr=errors,
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            errors.seek(0)
            note = f"FAILED: {errors.read()[-300:]}" if status else f"{usage.ru_maxrss >> 10} MB"
        cpu_seconds = usage.ru_utime + usage.ru_stime
        show(size, "command", name, seconds, cpu_seconds, note, limit=LIMITS.get(name, 3600))
