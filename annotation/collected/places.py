"""Which dialog and turn of a corpus each of a table's items is."""

from annotation.formats.answers import Sheet
from annotation.formats.answers.sheet import listed
from annotation.models import Corpus
from annotation.rows import chunks
from dialjury.errors import InputError

Place = tuple[int | None, int | None]  # A dialog's primary key, and a turn in it.


def places_in(corpus: Corpus, sheet: Sheet) -> dict[str, Place]:
    """An item is a dialog's id, or `ID#TURN`. All must be dialogs, or all turns."""
    items = list(dict.fromkeys(sheet.items))
    dialogs: dict[str, tuple[int, int]] = {}
    for chunk in chunks({*items, *(item.rpartition("#")[0] for item in items)}, 2000):
        found = corpus.dialogs.visible().filter(key__in=chunk).values_list("key", "pk", "n_turns")
        dialogs |= {key: (pk, n_turns) for key, pk, n_turns in found}

    def refusal(item: str, cause: str) -> InputError:
        return InputError(f"{sheet.place(sheet.items.index(item))}: {cause}")

    places: dict[str, Place] = {}
    for item in items:
        key, _, turn = item.rpartition("#")
        if item in dialogs:
            places[item] = dialogs[item][0], None
        elif key not in dialogs:
            some = listed(list(corpus.dialogs.visible().values_list("key", flat=True)[:3]))
            raise refusal(
                item,
                f"the corpus “{corpus}” has no dialog “{item[:80]}”; its ids look like {some}. "
                "Name the column of dialog ids with --item, or import without a corpus.",
            )
        elif turn.isdecimal() and len(turn) < 9 and int(turn) < dialogs[key][1]:
            places[item] = dialogs[key][0], int(turn)
        else:
            last = dialogs[key][1] - 1
            raise refusal(item, f"the dialog “{key}” has turns 0 to {last}, but no “{turn[:20]}”.")
        if (places[item][1] is None) != (places[items[0]][1] is None):
            raise refusal(item, "the file rates both dialogs and turns. Split it into two studies.")
    return places
