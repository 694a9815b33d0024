"""A server on loopback that behaves as Prolific's API is documented to, awkward parts included."""

import json
import re
import secrets
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from math import sqrt
from threading import Lock, Thread
from urllib.parse import parse_qsl, urlsplit

from django.utils import timezone

TOKEN, WORKSPACE = "stand-in-token-0123456789", "a" * 24
HOLDS_A_PLACE = {"ACTIVE", "AWAITING REVIEW", "APPROVED"}
REQUIRED = {
    *("name", "description", "external_study_url", "prolific_id_option", "reward"),
    *("total_available_places", "estimated_completion_time", "completion_codes"),
}


class Refusal(Exception):
    pass


def require(condition, detail, status=400):
    if not condition:
        raise Refusal(status, detail)


def new_id():
    return secrets.token_hex(12)


class StandIn:
    """`faults` holds (part of a call, "throttled" | "dropped" | "broken"); each strikes once."""

    def __init__(self):
        self.studies, self.submissions, self.bulks = {}, {}, {}
        self.balance, self.fee_rate = 1_000_000, 1 / 3
        self.faults, self.calls, self.paid, self.queued = [], [], [], []
        self.pays_at_once, self.lock = True, Lock()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.stand_in = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.api_url = f"{self.url}/api/v1/"

    def __enter__(self):
        Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    # What participants do.

    @property
    def study(self):
        (only,) = self.studies.values()
        return only

    def join(self, participant=None):
        """Take a place, and return the submission with the address that it leads to."""
        study, participant = self.study, participant or new_id()
        assert study["status"] == "ACTIVE" and self._n_in(HOLDS_A_PLACE) < self._places()
        ids = {"PROLIFIC_PID": participant, "STUDY_ID": study["id"], "SESSION_ID": new_id()}
        submission = self.submissions[ids["SESSION_ID"]] = {
            "id": ids["SESSION_ID"],
            "participant": participant,
            "study_id": study["id"],
            "status": "ACTIVE",
            "completed_at": None,
            "entered_code": None,
            "return_requested": None,
            "bonus_payments": [],
            "url": re.sub(r"{{%(\w+)%}}", lambda m: ids[m[1]], study["external_study_url"]),
        }
        return submission

    def complete(self, submission, code="NOCODE"):
        now = timezone.now().isoformat()
        submission |= {"status": "AWAITING REVIEW", "entered_code": code, "completed_at": now}
        if self._n_in({"AWAITING REVIEW", "APPROVED"}) >= self._places():
            self.study["status"] = "AWAITING REVIEW"

    def give_up(self, submission, status="RETURNED"):
        submission["status"] = status
        if self.study["status"] == "AWAITING REVIEW":
            self.study["status"] = "ACTIVE"

    def pay_out(self):
        for submission_id, amount in self.queued:
            self.submissions[submission_id]["bonus_payments"].append(amount)
            self.paid.append((submission_id, amount))
        self.queued = []

    def _places(self):
        return self.study["total_available_places"]

    def _n_in(self, statuses):
        return sum(found["status"] in statuses for found in self.submissions.values())

    # The API.

    def respond(self, method, path, query, body):
        require(path.endswith("/"), "Paths end in a slash.", 404)
        match [method, *path.split("/")[:-1]]:
            case ["GET", "users", "me"]:
                return 200, {"id": "b" * 24}
            case ["GET", "workspaces", workspace, "balance"]:
                require(workspace == WORKSPACE, "No such workspace.", 404)
                return 200, {"currency_code": "GBP", "available_balance": self.balance}
            case ["POST", "study-cost-calculator"]:
                rewards = body["reward"] * body["total_available_places"]
                return 200, {"total_cost": round(rewards * (1 + self.fee_rate))}
            case ["GET", "studies"]:
                return 200, self._page(list(self.studies.values()), query)
            case ["POST", "studies"]:
                return 201, self._create(body)
            case ["GET", "studies", study_id]:
                return 200, self.studies[study_id]
            case ["PATCH", "studies", study_id]:
                study = self.studies[study_id]
                require(body["total_available_places"] >= self._places(), "Only upward.")
                if study["status"] in ("AWAITING REVIEW", "COMPLETED"):
                    study["status"] = "ACTIVE"
                study.update(body)
                return 200, study
            case ["POST", "studies", study_id, "transition"]:
                return 200, self._move(self.studies[study_id], body["action"])
            case ["GET", "submissions"]:
                listed = [
                    {"participant_id": found["participant"], "ip": "203.0.113.7"}
                    | {name: found[name] for name in ("id", "status", "completed_at")}
                    for found in self.submissions.values()
                    if found["study_id"] == query["study"]
                ]
                return 200, self._page(listed, query)
            case ["POST", "submissions", "bonus-payments"]:
                return 201, self._set_up_bonuses(body)
            case ["POST", "bulk-bonus-payments", bulk_id, "pay"]:
                self.queued += self.bulks[bulk_id]  # Again, if it is asked again.
                if self.pays_at_once:
                    self.pay_out()
                return 202, "Bonus payment request has been received."
            case ["GET", "submissions", submission_id]:
                require(submission_id in self.submissions, "Not found.", 404)
                return 200, self.submissions[submission_id]
            case ["POST", "submissions", submission_id, "transition"]:
                return 200, self._decide(self.submissions[submission_id], body)
            case ["POST", "submissions", submission_id, "request-return"]:
                self.submissions[submission_id]["return_requested"] = body["request_return_reasons"]
                return 200, {}
        raise Refusal(404, "Not found.")

    def _page(self, rows, query):
        number, size = int(query.get("page", 1)), int(query.get("page_size", 20))
        require(number == 1 or (number - 1) * size < len(rows), "Invalid page.", 404)
        following = f"?page={number + 1}" if number * size < len(rows) else None
        results = rows[(number - 1) * size : number * size]
        return {"results": results, "_links": {"next": {"href": following}}}

    def _create(self, body):
        require(body.keys() >= REQUIRED, {"missing": sorted(REQUIRED - body.keys())})
        minutes = body["estimated_completion_time"]
        require(body["maximum_allowed_time"] >= 2 + 2 * minutes + 2 * sqrt(minutes), "Too short.")
        require(isinstance(body["reward"], int) and body["reward"] >= 10 * minutes, "Underpaid.")
        study = body | {"id": new_id(), "status": "UNPUBLISHED"}
        self.studies[study["id"]] = study
        return study

    def _move(self, study, action):
        sources, target = {
            "PUBLISH": (["UNPUBLISHED"], "ACTIVE"),
            "PAUSE": (["ACTIVE"], "PAUSED"),
            "START": (["PAUSED"], "ACTIVE"),
            "STOP": (["ACTIVE", "PAUSED"], "COMPLETED"),
        }[action]
        require(study["status"] in sources, [f"Cannot {action} from {study['status']}."])
        study["status"] = target
        return study

    def _decide(self, submission, body):
        if body["action"] == "APPROVE" and submission["status"] == "APPROVED":
            return submission
        require(submission["status"] == "AWAITING REVIEW", f"It is {submission['status']}.")
        if body["action"] == "APPROVE":
            submission["status"] = "APPROVED"
            self.paid.append((submission["id"], self.study["reward"]))
        else:
            require(len(body["message"]) >= 100 and body["rejection_category"], "Say more.")
            self.give_up(submission, "REJECTED")
        return submission

    def _set_up_bonuses(self, body):
        lines = [line.split(",") for line in body["csv_bonuses"].splitlines()]
        require(body["study_id"] in self.studies, "No such study.")
        require(all(name in self.submissions for name, _ in lines), "Not in the study.")
        bulk_id = new_id()
        self.bulks[bulk_id] = [(name, int(Decimal(major) * 100)) for name, major in lines]
        amount = sum(minor for _, minor in self.bulks[bulk_id])
        fees = round(amount * self.fee_rate)
        return {"id": bulk_id, "amount": amount, "fees": fees, "total_amount": amount + fees}


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def handle_call(self):
        stand_in, url = self.server.stand_in, urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        if url.path == "/submissions/complete":
            latest = [s for s in stand_in.submissions.values() if s["status"] == "ACTIVE"][-1]
            stand_in.complete(latest, query["cc"])
            return self.reply(200, "Submission complete")
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        path = url.path.removeprefix("/api/v1/")
        with stand_in.lock:
            call = f"{self.command} {path}"
            stand_in.calls.append(call)
            struck = next((fault for fault in stand_in.faults if fault[0] in call), None)
            fault = struck and (stand_in.faults.remove(struck) or struck[1])
            try:
                require(fault != "throttled", "Request was throttled.", 429)
                given = self.headers["Authorization"]
                require(given == f"Token {TOKEN}", f"Invalid header: {given}", 401)
                status, reply = stand_in.respond(self.command, path, query, body)
                require(fault != "broken", "Bad gateway.", 502)
            except Refusal as refusal:
                status, detail = refusal.args
                reply = {"error": {"status": status, "title": "Refused", "detail": detail}}
            return None if fault == "dropped" else self.reply(status, reply)

    do_GET = do_POST = do_PATCH = handle_call

    def reply(self, status, body):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
