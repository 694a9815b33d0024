from django.dispatch import Signal

# Sent with `study` when its counted answers have changed. Receivers must be cheap.
answers_changed = Signal()
