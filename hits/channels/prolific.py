"""Prolific's API. It counts money in minor units, but for the lines of a bonus."""

import html
import ipaddress
import json
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import ROUND_UP, Decimal
from functools import cache
from itertools import count
from math import ceil, sqrt
from typing import Any, Literal
from urllib.parse import urlencode, urlsplit

from dialjury.errors import InputError
from hits.channels.base import (
    CENT,
    Bonus,
    ChannelError,
    ReadyBonus,
    RemoteStatus,
    Submission,
    Terms,
    Throttled,
    Unavailable,
)

State = Literal["active", "paused", "stopped"]

PAGE_SIZE = 100
BACKOFF_SECONDS = (0.5, 1, 2)
MIN_HOURLY = {"GBP": Decimal(6), "USD": Decimal(8)}
MIN_REJECTION_LENGTH = 100
ARRIVAL = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
CATEGORIES = {
    "LOW_EFFORT": "Plainly low effort",
    "FAILED_CHECK": "Failed attention checks",
    "FAILED_INSTRUCTIONS": "Did not follow the instructions",
    "TOO_QUICKLY": "Far too quick",
    "NO_DATA": "No ratings",
    "MALINGERING": "Gave false answers on purpose",
    "OTHER": "Something else",
}
STATUSES: dict[str, RemoteStatus] = {
    "RESERVED": "working",
    "ACTIVE": "working",
    "PROCESSING": "working",
    "AWAITING REVIEW": "submitted",
    "APPROVED": "approved",
    "REJECTED": "rejected",
    "RETURNED": "lapsed",
    "TIMED-OUT": "lapsed",
    "SCREENED OUT": "lapsed",
}
TRANSITIONS = {
    ("UNPUBLISHED", "active"): "PUBLISH",
    ("PAUSED", "active"): "START",
    ("ACTIVE", "paused"): "PAUSE",
    ("ACTIVE", "stopped"): "STOP",
    ("PAUSED", "stopped"): "STOP",
}


class NotFound(ChannelError):
    pass


def shortest_limit_minutes(expected_minutes: int) -> int:
    return ceil(2 + 2 * expected_minutes + 2 * sqrt(expected_minutes))


@dataclass(frozen=True)
class Prolific:
    api_url: str
    site_url: str
    token: str = field(default="", repr=False)
    workspace_id: str = ""
    project_id: str = ""
    fee_rate: Decimal = Decimal(0)
    ignores_repeats = False

    def check(self, terms: Terms) -> None:
        self.check_address()
        if terms.qualifications:
            raise InputError("Those qualifications are MTurk's. Remove them to use Prolific.")
        lowest = MIN_HOURLY.get(terms.currency, CENT)
        least = (lowest * terms.expected_minutes / 60).quantize(CENT, ROUND_UP)
        if terms.reward < least:
            raise InputError(
                f"Prolific asks for at least {lowest} {terms.currency} an hour: "
                f"{least} for a HIT of {terms.expected_minutes} minutes."
            )
        if terms.lease_seconds < 60 * (limit := shortest_limit_minutes(terms.expected_minutes)):
            raise InputError(
                f"Prolific allows at least {limit} minutes for a HIT that is expected to take "
                f"{terms.expected_minutes}."
            )

    def check_address(self) -> None:
        if _is_local(self.site_url) and not _is_local(self.api_url):
            raise InputError(
                f"Prolific's participants cannot reach {self.site_url}. "
                "Set DIALJURY_URL to this site's public address."
            )

    def fee(self, reward: Decimal, *, places: int) -> Decimal:
        return self.bonus_fee(reward)

    def bonus_fee(self, amount: Decimal) -> Decimal:
        return (amount * self.fee_rate).quantize(CENT, ROUND_UP)

    def can_grow(self, places: int, *, to: int) -> bool:
        return True

    def currency(self) -> str:
        self._get("users/me/")
        return self._get(f"workspaces/{self.workspace_id}/balance/")["currency_code"]

    def balance(self) -> Decimal:
        return _major(self._get(f"workspaces/{self.workspace_id}/balance/")["available_balance"])

    def total_cost(self, reward: Decimal, *, places: int) -> Decimal:
        asked = {"reward": _minor(reward), "total_available_places": places}
        return _major(self._repeated("POST", "study-cost-calculator/", asked)["total_cost"])

    def find_study(self, key: str) -> str | None:
        studies = self._pages("studies/")
        return next((study["id"] for study in studies if study.get("internal_name") == key), None)

    def create_study(self, terms: Terms, *, key: str, url: str, places: int, code: str) -> str:
        """Make a draft. After any fault, `find_study` comes before another try."""
        study = {
            "name": terms.title,
            "internal_name": key,
            "description": f"<p>{html.escape(terms.description)}</p>",
            "external_study_url": url + ARRIVAL,
            "prolific_id_option": "url_parameters",
            "total_available_places": places,
            "reward": _minor(terms.reward),
            "estimated_completion_time": terms.expected_minutes,
            "maximum_allowed_time": terms.lease_seconds // 60,
            "completion_codes": [
                {"code": code, "code_type": "COMPLETED", "actions": [{"action": "MANUALLY_REVIEW"}]}
            ],
            "filters": [],
            "submissions_config": {"max_submissions_per_participant": terms.max_per_worker},
            "device_compatibility": ["desktop", "tablet", "mobile"],
        } | ({"project": self.project_id} if self.project_id else {})
        return self._call("POST", "studies/", study)["id"]

    def set_places(self, study_id: str, places: int) -> None:
        if self._get(f"studies/{study_id}/")["total_available_places"] < places:
            self._repeated("PATCH", f"studies/{study_id}/", {"total_available_places": places})

    def set_state(self, study_id: str, state: State) -> None:
        """Nothing is done to a study that is already there, or is full."""
        status = self._get(f"studies/{study_id}/")["status"]
        if status == "PUBLISHING" and state != "active":
            raise Unavailable("Prolific is still publishing the study.")
        if action := TRANSITIONS.get((status, state)):
            self._call("POST", f"studies/{study_id}/transition/", {"action": action})

    def submissions(self, study_id: str) -> list[Submission]:
        listed = self._pages("submissions/", study=study_id, ordering="started_at")
        return [_submission(found, found["participant_id"]) for found in listed]

    def submission(self, submission_id: str, *, study_id: str) -> Submission | None:
        """None unless it is a submission to this study."""
        with suppress(NotFound):
            found = self._get(f"submissions/{submission_id}/")
            if found["study_id"] == study_id:
                return _submission(found, found["participant"])
        return None

    def decide(
        self, assignment_id: str, *, approve: bool, feedback: str, category: str
    ) -> RemoteStatus:
        rejection = {"action": "REJECT", "message": feedback, "rejection_category": category}
        refusal = ChannelError("Prolific took the decision, but does not show it yet.")
        try:
            path = f"submissions/{assignment_id}/transition/"
            self._repeated("POST", path, {"action": "APPROVE"} if approve else rejection)
        except Unavailable:
            raise
        except ChannelError as error:
            refusal = error
        status = _status(self._get(f"submissions/{assignment_id}/"))
        if status in ("working", "submitted"):
            raise refusal
        return status

    def ask_to_return(self, submission_id: str, reason: str) -> None:
        if not self._get(f"submissions/{submission_id}/").get("return_requested"):
            reasons = {"request_return_reasons": [reason]}
            self._call("POST", f"submissions/{submission_id}/request-return/", reasons)

    def prepare_bonus(self, bonus: Bonus) -> ReadyBonus:
        line = f"{bonus.assignment_id},{bonus.amount:.2f}"
        asked = {"study_id": bonus.study_id, "csv_bonuses": line}
        made = self._repeated("POST", "submissions/bonus-payments/", asked)
        if (amount := _major(made["amount"])) != bonus.amount:
            raise ChannelError(f"Prolific set up {amount} where {bonus.amount} was meant.")
        return ReadyBonus(made["id"], _major(made["total_amount"]) - amount, self._paid(bonus))

    def send_bonus(self, bonus: Bonus, ticket: str) -> None:
        # Never repeated: Prolific would pay again.
        self._call("POST", f"bulk-bonus-payments/{ticket}/pay/", {})

    def has_paid(self, bonus: Bonus) -> bool:
        return self._paid(bonus) >= bonus.paid_before + bonus.amount

    def _paid(self, bonus: Bonus) -> Decimal:
        found = self._get(f"submissions/{bonus.assignment_id}/")
        return _major(sum(found.get("bonus_payments") or []))

    def _pages(self, path: str, **query: str) -> Iterator[dict[str, Any]]:
        for number in count(1):
            page = self._get(
                f"{path}?{urlencode(query | {'page': number, 'page_size': PAGE_SIZE})}"
            )
            yield from page["results"]
            if not (page.get("_links", {}).get("next") or {}).get("href"):
                return

    def _get(self, path: str) -> Any:
        return self._repeated("GET", path)

    def _repeated(self, method: str, path: str, body: Any = None) -> Any:
        """For calls that do no harm if they take effect twice."""
        for seconds in BACKOFF_SECONDS:
            with suppress(Unavailable):
                return self._call(method, path, body)
            time.sleep(seconds)
        return self._call(method, path, body)

    def _call(self, method: str, path: str, body: Any = None) -> Any:
        from urllib3.exceptions import HTTPError

        headers = {"Authorization": f"Token {self.token}"}
        try:
            reply = _pool().request(method, self.api_url + path, json=body, headers=headers)
        except HTTPError as error:
            raise Unavailable(f"Prolific could not be reached ({type(error).__name__}).") from None
        text = reply.data.decode(errors="replace")
        if reply.status < 300:
            try:
                return json.loads(text or "null")
            except ValueError:
                raise Unavailable("Prolific's reply could not be read.") from None
        kind = {404: NotFound, 429: Throttled}.get(reply.status, ChannelError)
        detail = _detail(text).replace(self.token, "…")[:300]
        raise (Unavailable if reply.status >= 500 else kind)(
            f"Prolific said ({reply.status}): {detail}"
        )


@cache
def _pool() -> Any:
    import urllib3

    return urllib3.PoolManager(retries=False, timeout=urllib3.Timeout(connect=5, read=30))


def _detail(text: str) -> str:
    """An error comes with or without its wrapper, and its detail in any shape."""
    try:
        body = json.loads(text)
        error = body.get("error", body)
        return str(error.get("detail") or error.get("message") or error.get("title") or error)
    except (ValueError, AttributeError):
        return text


def _status(found: dict[str, Any]) -> RemoteStatus:
    return STATUSES.get(found["status"], "unclear")


def _submission(found: dict[str, Any], worker: str) -> Submission:
    ended = found.get("completed_at")
    at = datetime.fromisoformat(ended) if ended else datetime.now(UTC)
    return Submission(found["id"], worker, _status(found), at.replace(tzinfo=at.tzinfo or UTC))


def _minor(amount: Decimal) -> int:
    return int(amount * 100)


def _major(minor_units: float) -> Decimal:
    return (Decimal(str(minor_units)) / 100).quantize(CENT)


def _is_local(url: str) -> bool:
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
