from hits.models.assignments import Assignment
from hits.models.batches import Batch, Hit
from hits.models.ledger import AuditEvent, LedgerEntry
from hits.models.recruiting import Invitation, ProlificAccount

__all__ = [
    "Assignment",
    "AuditEvent",
    "Batch",
    "Hit",
    "Invitation",
    "LedgerEntry",
    "ProlificAccount",
]
