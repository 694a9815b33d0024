"""A real marketplace answers requests for erasure itself. Ours follows the site's."""

from typing import Any

from django.dispatch import receiver

from annotation.signals import worker_erased
from hits.sandbox import market
from hits.sandbox.models import Assignment, Bonus, Message, Qualification, Worker


@receiver(worker_erased)
def erase_worker(*, key: str, stand_in: str, hit_ids: list[str], **_: Any) -> None:
    """Their account stays as long as they have work in another project's HITs."""
    theirs, wanted = Assignment.objects.filter(worker_id=key), set(hit_ids)
    with market.changing():
        pks = [pk for pk, code in theirs.values_list("pk", "hit__code") if code in wanted]
        Bonus.objects.filter(assignment__in=pks).update(reason="")
        Assignment.objects.filter(pk__in=pks).update(worker_id=stand_in, answer="", feedback="")
        if not theirs.exists():
            Worker.objects.filter(pk=key).delete()
            Message.objects.filter(worker_id=key).delete()
            Qualification.objects.filter(worker_id=key).delete()
