from django.dispatch import Signal


# Sent with a marketplace worker's `key`, a `stand_in` for it, and their project's `hit_ids` there.
worker_erased = Signal()
