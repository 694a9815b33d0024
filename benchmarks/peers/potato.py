"""Potato, which reads its dialogs at every start and keeps a JSON file per annotator."""

import json
import re
from collections import defaultdict
from contextlib import ExitStack, contextmanager

from benchmarks.peers import workload
from benchmarks.peers.servers import HOST, PLAIN, Browser, Server, installed, n_rows

_JSON = {"Content-Type": "application/json"}
_CONFIG = {
    "annotation_task_name": "rate",
    "task_dir": ".",
    "data_files": ["calls.jsonl"],
    "item_properties": {"id_key": "id", "text_key": "text"},
    "output_annotation_dir": "output",
    "num_annotators_per_item": workload.N_RATERS,
    "admin_api_key": "benchmark",
    "user_config": {"allow_all_users": True},
    "annotation_schemes": [
        {"annotation_type": "radio", "name": q, "description": q, "labels": list("12345")}
        for q in workload.QUESTIONS
    ],
}


class Potato:
    def __init__(self, folder, environments, dialogs):
        self.folder, self.server, self.n_dialogs = folder, Server(), len(dialogs)
        self.program = installed(environments, "potato-annotation==2.12.1") / "potato"
        lines = (json.dumps({"id": d["id"], "text": workload.as_html(d)}) for d in dialogs)
        (folder / "calls.jsonl").write_text("\n".join(lines))
        (folder / "config.yaml").write_text(json.dumps(_CONFIG))
        self.exports = {"export": self.export}

    @contextmanager
    def running(self):
        with ExitStack() as self.stack:
            yield

    def import_dialogs(self):
        command = [self.program, "start", "config.yaml", f"-p{self.server.port}", f"--host={HOST}"]
        self.stack.enter_context(self.server.running(command, self.folder, PLAIN))

    def publish(self):
        """It is open once it has started."""

    def worker(self, number, rng):
        browser = Browser(self.server)
        browser.post("/register", {"email": f"w{number}", "pass": "benchmark"})
        yield
        while found := re.search(
            rb'name="instance_id"[^>]* value="([^"]+)"', browser.get("/annotate")
        ):
            item = {"instance_id": found[1].decode()}
            given = {f"{q}:{n}": str(n) for q, n in workload.replies(rng).items()}
            browser.send(
                "POST", "/updateinstance", json.dumps(item | {"annotations": given}), _JSON
            )
            onward = json.dumps(item | {"action": "next_instance"})
            headers = _JSON | {"X-Potato-Navigation": "1"}
            browser.send("POST", "/annotate", onward, headers, follow=False)
            yield

    def n_answers(self):
        states = (json.loads(path.read_text()) for path in self._states())
        return sum(len(state["instance_id_to_label_to_value"]) for state in states)

    def add_answers(self):
        """As further annotators' files: through its pages this would take half an hour."""
        self.n_expected = self.n_answers() + self.n_dialogs * workload.N_RATERS
        template, by_worker = json.loads(self._states()[0].read_text()), defaultdict(dict)
        for dialog, worker, values in workload.answers(self.n_dialogs):
            labels = [[{"schema": q, "name": str(n)}, str(n)] for q, n in values.items()]
            by_worker[f"earlier{worker}"][f"d{dialog}"] = labels
        for name, labels in by_worker.items():
            state = {"user_id": name, "instance_id_ordering": list(labels)}
            state |= {"instance_id_to_label_to_value": labels, "instance_id_to_behavioral_data": {}}
            (self.folder / "output" / name).mkdir()
            (self.folder / "output" / name / "user_state.json").write_text(
                json.dumps(template | state)
            )

    def export(self):
        headers = _JSON | {"X-API-Key": "benchmark"}
        Browser(self.server).send("POST", "/admin/api/export", '{"format": "csv"}', headers)

        def is_whole():
            newest = max(self.folder.rglob("annotations.csv"), key=lambda p: p.stat().st_mtime)
            return n_rows(newest.read_bytes()) == self.n_expected

        return is_whole

    def _states(self):
        return sorted(self.folder.glob("output/*/user_state.json"))
