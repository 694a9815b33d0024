"""Stores a small site of this version, and what it must still give after every upgrade."""

import json
import sys
import tempfile
import zipfile
from pathlib import Path

from hits.demo.generator import generate
from tests.sites import Site

FOLDER = Path(__file__).parent
ANSWER = """
from hits.work.allocation import lease_next
from hits.work.answering import save_reply, worker_named
from hits.money.review import approve
batch = Batch.objects.get()
for name in "ab":
    worker = worker_named(batch, name)
    while lease := lease_next(batch, worker.pk):
        score = max(1, 6 - Item.objects.get(pk=lease.item_ids[0]).dialog.n_turns // 5)
        save_reply(lease, 0, {"q1": 5, "q2": 3, "q3": min(score, 5), "q4": 3, "q5": 7})
approve(batch, batch.assignments.all())
Job.objects.all().delete()  # They name the scratch folder.
"""
PRINT_LEDGER = """
print(*sorted(f"{entry.amount} {entry.status}" for entry in LedgerEntry.objects.all()))
"""


def succeeded(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


def make(version, scratch):
    site = Site(scratch / "home")
    for name, n_dialogs, seed in (("calls", 14, 1), ("unseen", 3, 2)):
        dialogs = (json.dumps(dialog) for dialog, _ in generate(n_dialogs, seed=seed))
        (scratch / "corpus.jsonl").write_text("\n".join(dialogs))
        site.run("import_corpus", scratch / "corpus.jsonl", f"--corpus={name}")
    site.run(
        *("publish", "--corpus=calls", "--questionnaire=satisfaction", "--channel=link"),
        *("--raters=2", "--reward=0.25"),
    )
    succeeded(site.command("shell", "-c", ANSWER))
    for model in ("paradise", "auto"):
        site.run("train", "--corpus=calls", "--target=satisfaction", f"--model={model}")
    site.run("export", "--corpus=calls", "--format=jsonl", f"--output={scratch}/export.jsonl")
    site.run("backup", FOLDER / f"{version}.zip")
    with zipfile.ZipFile(FOLDER / f"{version}-expected.zip", "w", zipfile.ZIP_DEFLATED) as expected:
        expected.write(scratch / "export.jsonl", "export.jsonl")
        expected.writestr("ledger.txt", succeeded(site.command("shell", "-v0", "-c", PRINT_LEDGER)))
        for model in (1, 2):
            scores = succeeded(site.command("predict", model, "--corpus=unseen"))
            expected.writestr(f"{model}.csv", scores)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make(int(sys.argv[1]), Path(folder))
