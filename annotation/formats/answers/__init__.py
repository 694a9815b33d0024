"""Tables of answers that were collected elsewhere: long, wide, or an MTurk batch's results."""

from annotation.formats.answers import exported, mturk, plain
from annotation.formats.answers.sheet import ITEM, LABEL, WORKER, Layout, Sheet
from annotation.formats.files import File
from annotation.formats.tables import read_table
from dialjury.errors import InputError

__all__ = ["Layout", "Sheet", "read_answers"]


def read_answers(file: File, layout: Layout) -> Sheet:
    named = [layout.item, layout.worker, *layout.questions]
    table = read_table(file, expected=[*ITEM, *WORKER, *LABEL, *mturk.HEADER, *filter(None, named)])
    if exported.recognises(table):
        table = exported.restored(table)
    sheet = (mturk.read if mturk.recognises(table) else plain.read)(table, layout)
    if "" in sheet.items:
        raise InputError(f"{sheet.place(sheet.items.index(''))}: the item is blank.")
    sheet.replies = {name: cells for name, cells in sheet.replies.items() if any(cells)}
    if not sheet.replies:
        raise InputError(f"{table.name} has no answers.")
    return sheet
