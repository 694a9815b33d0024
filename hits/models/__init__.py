from hits.models.assignments import Assignment
from hits.models.batches import Batch, Hit
from hits.models.ledger import AuditEvent, LedgerEntry
from hits.models.quality import Adjudication, Check, Consent, ConsentForm, Sighting, Standing
from hits.models.recruiting import Invitation, ProlificAccount

__all__ = [
    "Adjudication",
    "Assignment",
    "AuditEvent",
    "Batch",
    "Check",
    "Consent",
    "ConsentForm",
    "Hit",
    "Invitation",
    "LedgerEntry",
    "ProlificAccount",
    "Sighting",
    "Standing",
]
