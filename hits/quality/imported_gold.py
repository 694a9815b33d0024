"""Gold that comes in a file becomes checks, which the requester can see, use and retire."""

from typing import Any

from django.dispatch import receiver

from annotation.models import Study
from annotation.signals import answers_imported
from hits.models import Check


@receiver(answers_imported)
def _check_imported_gold(study: Study, **kwargs: Any) -> None:
    checked = study.checks.filter(is_retired=False, item__isnull=False).values("item")
    items = study.items.filter(gold__isnull=False, dialog__isnull=False).exclude(pk__in=checked)
    same = {"study": study, "kind": Check.Kind.GOLD, "tolerance": 1}
    Check.objects.bulk_create(
        Check(item_id=pk, dialog_id=dialog, turn=turn, expected=gold, **same)
        for pk, dialog, turn, gold in items.values_list("pk", "dialog", "turn", "gold")
    )
