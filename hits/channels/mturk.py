"""Any marketplace that speaks Mechanical Turk's requester API, through boto3."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import ROUND_UP, Decimal
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit
from xml.sax.saxutils import escape

from dialjury.errors import InputError
from hits.channels.base import (
    CENT,
    Bonus,
    ChannelError,
    HitGone,
    HitSpec,
    ReadyBonus,
    RemoteStatus,
    Submission,
    Terms,
    Unavailable,
)

LOOPBACK = ("127.0.0.1", "localhost")
LARGE_HIT = 10  # From this many places on the fee doubles, and a smaller HIT cannot grow to it.
MIN_LIFETIME_SECONDS = 30
QUESTION = (
    '<ExternalQuestion xmlns="http://mechanicalturk.amazonaws.com/'
    'AWSMechanicalTurkDataSchemas/2006-07-14/ExternalQuestion.xsd">'
    "<ExternalURL>{url}</ExternalURL><FrameHeight>0</FrameHeight></ExternalQuestion>"
)
THRESHOLDS = {
    "min_approval_percent": "000000000000000000L0",
    "min_approved": "00000000000000000040",
}
LOCALE = "00000000000000000071"
STATUSES: dict[str, RemoteStatus] = {
    "Submitted": "submitted",
    "Approved": "approved",
    "Rejected": "rejected",
}


@dataclass(frozen=True)
class MTurk:
    endpoint_url: str
    access_key: str
    secret_key: str = field(repr=False)
    worker_site: str
    pause_seconds: float = 0  # Before each call, for a marketplace that limits their rate.
    ignores_repeats = True

    @property
    def submit_url(self) -> str:
        return self.worker_site.rstrip("/") + "/mturk/externalSubmit"

    def check(self, terms: Terms) -> None:
        for name in ("title", "description", "keywords"):
            if found := re.search("[\U00010000-\U0010ffff]", getattr(terms, name)):
                raise InputError(f"MTurk refuses emoji: remove {found[0]} from the {name}.")

    def fee(self, reward: Decimal, *, places: int) -> Decimal:
        rate = Decimal("0.4" if places >= LARGE_HIT else "0.2")
        return max(CENT, (reward * rate).quantize(CENT, ROUND_UP))

    def bonus_fee(self, amount: Decimal) -> Decimal:
        return self.fee(amount, places=1)

    def can_grow(self, places: int, *, to: int) -> bool:
        return places >= LARGE_HIT or to < LARGE_HIT

    def balance(self) -> Decimal:
        return Decimal(self._call("get_account_balance")["AvailableBalance"])

    def publish(self, terms: Terms, hit: HitSpec) -> str:
        """Create the HIT and return its remote id."""
        lifetime = int((hit.expires_at - datetime.now(UTC)).total_seconds())
        try:
            reply = self._call(
                "create_hit",
                Title=terms.title,
                Description=terms.description,
                Keywords=terms.keywords,
                Reward=f"{terms.reward:.2f}",
                AssignmentDurationInSeconds=terms.lease_seconds,
                AutoApprovalDelayInSeconds=terms.auto_approval_seconds,
                QualificationRequirements=requirements(terms.qualifications),
                LifetimeInSeconds=max(lifetime, MIN_LIFETIME_SECONDS),
                MaxAssignments=hit.places,
                Question=QUESTION.format(url=escape(hit.url)),
                RequesterAnnotation=hit.key,
                UniqueRequestToken=hit.key,
            )
        except ChannelError as error:
            # boto3 resends after a lost reply, and the repeat is refused with the first one's id.
            if existing := re.search(r'HIT with ID "(\w+)" already exists', str(error)):
                return existing[1]
            raise
        return reply["HIT"]["HITId"]

    def published(self) -> Iterator[tuple[str, str]]:
        """The key and remote id of every HIT there, to find those whose reply was lost."""
        for hit in self._list("list_hits", "HITs"):
            yield hit.get("RequesterAnnotation", ""), hit["HITId"]

    def set_places(self, hit_id: str, places: int) -> None:
        current = self._places(hit_id)
        if current >= places:
            return
        try:
            # The token names the starting count, so two callers cannot both add to it.
            self._call(
                "create_additional_assignments_for_hit",
                HITId=hit_id,
                NumberOfAdditionalAssignments=places - current,
                UniqueRequestToken=f"{hit_id[-50:]}-{current}",
            )
        except ChannelError:
            if self._places(hit_id) < places:
                raise

    def set_expiry(self, hit_id: str, expires_at: datetime) -> None:
        try:
            self._call("update_expiration_for_hit", HITId=hit_id, ExpireAt=expires_at)
        except ChannelError as error:
            if "has already been processed" not in str(error):
                raise

    def submissions(self, hit_id: str) -> list[Submission]:
        return [
            Submission(
                a["AssignmentId"], a["WorkerId"], STATUSES[a["AssignmentStatus"]], a["SubmitTime"]
            )
            for a in self._list("list_assignments_for_hit", "Assignments", HITId=hit_id)
        ]

    def decide(
        self, assignment_id: str, *, approve: bool, feedback: str, category: str
    ) -> RemoteStatus:
        operation = "approve_assignment" if approve else "reject_assignment"
        note = {"RequesterFeedback": feedback} if feedback else {}
        try:
            self._call(operation, AssignmentId=assignment_id, **note)
        except ChannelError:
            # A repeat is refused like any other fault, so only the state tells them apart.
            with suppress(ChannelError):
                found = self._call("get_assignment", AssignmentId=assignment_id)["Assignment"]
                if found["AssignmentStatus"] != "Submitted":
                    return STATUSES[found["AssignmentStatus"]]
            raise
        return "approved" if approve else "rejected"

    def prepare_bonus(self, bonus: Bonus) -> ReadyBonus:
        return ReadyBonus(bonus.key, self.bonus_fee(bonus.amount), Decimal(0))

    def send_bonus(self, bonus: Bonus, ticket: str) -> None:
        self._call(
            "send_bonus",
            WorkerId=bonus.worker,
            AssignmentId=bonus.assignment_id,
            BonusAmount=f"{bonus.amount:.2f}",
            # The token is forgotten after a day, and is not listed. The reason is kept.
            Reason=f"{bonus.reason} (reference {bonus.key})",
            UniqueRequestToken=ticket,
        )

    def has_paid(self, bonus: Bonus) -> bool:
        paid = self._list("list_bonus_payments", "BonusPayments", AssignmentId=bonus.assignment_id)
        return any(bonus.key in payment.get("Reason", "") for payment in paid)

    def _places(self, hit_id: str) -> int:
        return self._call("get_hit", HITId=hit_id)["HIT"]["MaxAssignments"]

    def _list(self, operation: str, key: str, **params: Any) -> Iterator[dict[str, Any]]:
        while True:
            page = self._call(operation, MaxResults=100, **params)
            yield from page.get(key, [])
            if not page.get("NextToken"):
                return
            params["NextToken"] = page["NextToken"]

    def _call(self, operation: str, **params: Any) -> dict[str, Any]:
        from botocore.exceptions import BotoCoreError, ClientError

        time.sleep(self.pause_seconds)
        try:
            return getattr(self._client, operation)(**params)
        except ClientError as error:
            message = re.sub(r" \(\d{13}( s)?\)$", "", error.response["Error"].get("Message", ""))
            kind = ChannelError
            if re.match(r"Hit \w+ does not exist", message):
                kind = HitGone
            elif (
                error.response["Error"].get("Code") == "ThrottlingException"
                or error.response["ResponseMetadata"]["HTTPStatusCode"] >= 500
            ):
                kind = Unavailable
            raise kind(f"The marketplace said: {message or error}") from error
        except BotoCoreError as error:
            raise Unavailable(f"The marketplace could not be reached: {error}") from error

    @cached_property
    def _client(self) -> Any:
        # Imported late: web processes need this class's rules, but never its client.
        from boto3.session import Session
        from botocore.config import Config

        # Left empty, boto3 would fall back on Amazon's address and the machine's own keys.
        if not (self.endpoint_url and self.access_key and self.secret_key):
            raise ChannelError("The MTurk channel needs an endpoint, an access key and a secret.")
        config = Config(
            retries={"mode": "standard", "total_max_attempts": 5},
            connect_timeout=5,
            read_timeout=30,
            proxies={} if urlsplit(self.endpoint_url).hostname in LOOPBACK else None,
            # Left to the environment, this can make boto3 ask the cloud's metadata service.
            defaults_mode="legacy",  # type: ignore[arg-type]
        )
        return Session(self.access_key, self.secret_key, region_name="us-east-1").client(
            "mturk", endpoint_url=self.endpoint_url, config=config
        )


def requirements(qualifications: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Turn a batch's qualifications into MTurk's QualificationRequirements."""
    found: list[dict[str, Any]] = [
        {
            "QualificationTypeId": type_id,
            "Comparator": "GreaterThanOrEqualTo",
            "IntegerValues": [qualifications[name]],
        }
        for name, type_id in THRESHOLDS.items()
        if name in qualifications
    ]
    if countries := qualifications.get("countries"):
        locales = [{"Country": country} for country in countries]
        found.append({"QualificationTypeId": LOCALE, "Comparator": "In", "LocaleValues": locales})
    for name, comparator in (("required", "Exists"), ("excluded", "DoesNotExist")):
        found += [
            {"QualificationTypeId": type_id, "Comparator": comparator}
            for type_id in qualifications.get(name, [])
        ]
    return found
