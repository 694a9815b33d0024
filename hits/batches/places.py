"""Offer places in a batch's HITs, as far as its budget goes, on every channel."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from annotation.rows import chunks, insert_rows, to_json
from dialjury.errors import InputError
from hits.batches.budget import lock, place_cost, room_in
from hits.batches.planning import ratable_items
from hits.marketplaces.clients import channel_of
from hits.models import Batch, Hit, LedgerEntry

CHUNK = 5000
Offers = dict[tuple[bool, int], list[int]]  # HITs' ids by whether they can grow, and by how much.


@transaction.atomic
def add_raters(batch: Batch, item_ids: Sequence[int], *, n: int = 1) -> list[int]:
    """Ask `n` more raters about these items of the study, the most wanted first.

    Returns those that the budget had room for. A HIT of nothing but chosen items grows; the
    others, and any that the batch did not have, go into new HITs. A marketplace hears of them
    in the next scheduled round. Each call adds, so a job records it in the same transaction.
    """
    lock(batch)
    if not (batch.is_open and batch.is_ready):
        raise InputError("Raters can be added only while the batch is open.")
    ranks = {item_id: rank for rank, item_id in enumerate(dict.fromkeys(item_ids))}
    ratable = ratable_items(batch.study)
    if n < 1 or len(ranks) != sum(ratable.filter(pk__in=c).count() for c in chunks(ranks, CHUNK)):
        raise InputError("Choose items of the batch's study, and at least one more rater.")
    bundles: list[tuple[list[int], int | None, bool, int]] = []
    loose, known = dict(ranks), set()
    originals = batch.hits.filter(raters__gt=0).values_list("pk", "item_ids", "places", "is_gone")
    for pk, ids, size, is_gone in originals:
        known.update(ids)
        if all(item_id in loose for item_id in ids):
            grows = _can_grow(batch, size, n, is_gone)
            bundles.append((ids, pk, grows, size + n if grows else n))
            for item_id in ids:
                del loose[item_id]
    for is_known in (True, False):
        alike = [item_id for item_id in loose if (item_id in known) == is_known]
        bundles += [(ids, None, False, n) for ids in chunks(alike, batch.items_per_hit)]

    room, granted, new = room_in(batch), [], []
    offers: Offers = defaultdict(list)
    for ids, hit_id, grows, size in sorted(
        bundles, key=lambda b: min(map(ranks.__getitem__, b[0]))
    ):
        room -= n * place_cost(batch, places=size)
        if room < 0:
            break
        granted += ids
        batch.n_places += n
        if hit_id:
            offers[grows, n].append(hit_id)
        elif ids[0] in known:
            new.append((to_json(ids), 0))
        else:
            new.append((to_json(ids), n))
            batch.n_items, batch.n_hits = batch.n_items + len(ids), batch.n_hits + 1
    for pks in chunks((pk for grown in offers.values() for pk in grown), CHUNK):
        Hit.objects.filter(pk__in=pks).update(raters=F("raters") + n)
    insert_rows(Hit, ["item_ids", "raters"], new, batch=batch, places=n, free_places=n)
    batch.save(update_fields=["n_places", "n_items", "n_hits"])
    _offer(batch, offers)
    return granted


def fund(batch: Batch) -> None:
    """Spend what room the budget has: on work already done, then on places in the HITs' order.

    The caller holds the batch's lock.
    """
    held = sorted(batch.ledger.filter(status=LedgerEntry.Status.HELD), key=lambda entry: entry.pk)
    is_waiting = batch.n_unfunded and batch.is_open and batch.is_ready
    if not (held or is_waiting):
        return
    room = room_in(batch)
    for entry in held:
        room -= entry.amount + entry.fee
        if room < 0:
            return
        LedgerEntry.objects.filter(pk=entry.pk).update(status=LedgerEntry.Status.OWED)
    if not is_waiting:
        return
    offers: Offers = defaultdict(list)
    waiting = batch.hits.filter(unfunded__gt=0).order_by("pk")
    for pk, size, wanted, is_gone in waiting.values_list("pk", "places", "unfunded", "is_gone"):
        grows = _can_grow(batch, size, wanted, is_gone)
        cost = place_cost(batch, places=size + wanted if grows else wanted)
        n = wanted if wanted * cost <= room else int(room // cost) if room > 0 else 0
        if n:
            offers[grows, n].append(pk)
            room -= n * cost
            batch.n_unfunded -= n
        if n < wanted:
            break
    for (_, n), hit_ids in offers.items():
        for pks in chunks(hit_ids, CHUNK):
            Hit.objects.filter(pk__in=pks).update(unfunded=F("unfunded") - n)
    batch.save(update_fields=["n_unfunded"])
    _offer(batch, offers)


def replace_places(batch: Batch, hit_ids: Iterable[int]) -> None:
    """Offer a new place for each that was taken and will not be paid: MTurk never reopens one."""
    for pk in hit_ids:
        hit = Hit.objects.filter(pk=pk)
        hit.update(void_places=F("void_places") + 1)
        size, is_gone = hit.values_list("places", "is_gone").get()
        _offer(batch, {(_can_grow(batch, size, 1, is_gone), 1): [pk]})


def ask_again(batch: Batch, hit_id: int) -> None:
    """A place was paid for but gave no answers. The caller holds the lock, and then funds."""
    Hit.objects.filter(pk=hit_id).update(unfunded=F("unfunded") + 1)
    batch.n_unfunded += 1
    batch.save(update_fields=["n_unfunded"])


def _can_grow(batch: Batch, size: int, by: int, is_gone: bool) -> bool:
    return not is_gone and (not size or channel_of(batch).can_grow(size, to=size + by))


def _offer(batch: Batch, offers: Offers) -> None:
    for (grows, n), hit_ids in offers.items():
        for pks in chunks(hit_ids, CHUNK):
            hits = Hit.objects.filter(pk__in=pks).order_by("pk")
            if grows:
                hits.update(places=F("places") + n, free_places=F("free_places") + n)
            else:
                clones = [(to_json(ids),) for ids in hits.values_list("item_ids", flat=True)]
                insert_rows(Hit, ["item_ids"], clones, batch=batch, places=n, free_places=n)
    note_change(batch)


def note_change(batch: Batch) -> None:
    """Called in a change's own transaction, so the schedule tells the marketplace after a crash."""
    if not batch.is_link:
        Batch.objects.filter(pk=batch.pk).update(resume_at=timezone.now())
