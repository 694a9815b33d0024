from collections.abc import Callable

from dialjury.celery import app


def every(*, seconds: float) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """Make a function of an app's `tasks.py` a scheduled Celery task."""

    def schedule(function: Callable[[], None]) -> Callable[[], None]:
        task = app.task(function)
        # Runs that pile up while no Celery worker is there would only repeat each other.
        app.add_periodic_task(seconds, task.s(), name=task.name, expires=seconds)
        return task

    return schedule
