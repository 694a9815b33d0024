from hits.models.assignments import Assignment
from hits.models.batches import Batch, Hit
from hits.models.ledger import LedgerEntry

__all__ = ["Assignment", "Batch", "Hit", "LedgerEntry"]
