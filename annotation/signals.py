from django.dispatch import Signal

# Sent with a marketplace worker's `key`, a `stand_in` for it, and their project's `hit_ids` there.
worker_erased = Signal()

# Sent with `study`, in the transaction that completes an import of answers or items into it.
answers_imported = Signal()
