from hits.models.adaptive import AdaptiveRound, FurtherRater
from hits.models.assignments import Assignment
from hits.models.batches import Batch, Hit
from hits.models.ledger import AuditEvent, LedgerEntry
from hits.models.quality import Adjudication, Check, Consent, ConsentForm, Sighting, Standing
from hits.models.recruiting import Invitation, ProlificAccount

__all__ = [
    "AdaptiveRound",
    "Adjudication",
    "Assignment",
    "AuditEvent",
    "Batch",
    "Check",
    "Consent",
    "ConsentForm",
    "FurtherRater",
    "Hit",
    "Invitation",
    "LedgerEntry",
    "ProlificAccount",
    "Sighting",
    "Standing",
]
