"""The formats that we read, and reading a whole source with them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from annotation.formats import (
    chat,
    convai2,
    convlab,
    dbdc,
    dialog_tables,
    dstc,
    getgoing,
    jsonl,
    sgd,
    spdxml,
    transcripts,
    uss,
)
from annotation.formats.dates import AmbiguousDate, has_an_order, iso_time, moment_in, proven_order
from annotation.formats.dialog import DialogData, validate_dialog
from annotation.formats.files import File
from annotation.formats.mapping import Mapping, date_question, unknown_speakers
from annotation.formats.reader import NoDialogs, Reader
from annotation.formats.recordings import audio_type, recordings_of
from annotation.formats.records import digest_of_records
from annotation.formats.sources import Source
from dialjury.errors import InputError

# The first that recognises a file reads it, so the least particular comes last.
READERS = {
    reader.name: reader
    for reader in (
        *(dstc.READER, dbdc.READER, convai2.READER, getgoing.READER, sgd.READER, convlab.READER),
        *(chat.MESSAGES, chat.SHAREGPT, spdxml.READER, uss.READER),
        *(transcripts.READER, dialog_tables.READER, jsonl.READER),
    )
}
# What else people call a format.
_ALSO = {"csv": "table", "tsv": "table", "xlsx": "table", "txt": "text"}
_ALSO |= {"dstc2": "dstc", "dstc3": "dstc"}
_SIDES = ("user", "system")


class Reading:
    """Iterates over a source's valid dialogs, each with its place in its file and with an id."""

    def __init__(self, source: Source, format_name: str | None = None) -> None:
        chosen = (format_name or "").lower()
        self._chosen = READERS.get(_ALSO.get(chosen, chosen))
        if chosen and not self._chosen:
            names = ", ".join(READERS)
            raise InputError(f"There is no format “{format_name}”. Choose from: {names}.")
        self.source = source
        # Sees each valid dialog first, and may change it.
        self.prepare: Callable[[DialogData], None] = lambda dialog: None
        self.formats: list[str] = []  # Those met so far.
        # A dialog's id, the name of a recording in it, and that file if the source has it.
        self.recordings: list[tuple[str, str, File | None]] = []
        self.n_bytes = sum(file.size for file in source.files)
        self._n_bytes_passed = 0
        self._date_orders: dict[File, str] = {}
        self._file: File | None = None

    @property
    def n_bytes_read(self) -> int:
        return self._n_bytes_passed + (min(self._file.n_read, self._file.size) if self._file else 0)

    def __iter__(self) -> Iterator[tuple[str, DialogData]]:
        is_empty, why_empty = True, None
        for file in self.source.files:
            self._file = file
            if file not in self.source.taken and (reader := self._reader_of(file)):
                try:
                    for found in self._read(file, reader):
                        is_empty = False
                        yield found
                except NoDialogs as passed:
                    self.source.taken.discard(file)
                    why_empty = why_empty or passed.why
            self._file = None
            self._n_bytes_passed += file.size
        if is_empty:
            raise why_empty or InputError(self._why_empty())

    def _reader_of(self, file: File) -> Reader | None:
        is_alone = len(self.source.files) == 1
        if self._chosen and is_alone:
            return self._chosen
        if audio_type(file.start(12)):
            return None
        head = file.head()
        readers = [self._chosen] if self._chosen else READERS.values()
        found = next((reader for reader in readers if reader.recognises(file, head)), None)
        if found is None and is_alone and head.lstrip().startswith(("{", "[")):
            return jsonl.READER  # Which will say what the first record lacks.
        return found

    def _read(self, file: File, reader: Reader) -> Iterator[tuple[str, DialogData]]:
        self.source.taken.add(file)
        order, digest = self.source.mapping.date_order, ""
        for position, (place, raw) in enumerate(reader.read(file, self.source), 1):
            if position == 1 and reader.name not in self.formats:
                self.formats.append(reader.name)
            if isinstance(raw, dict) and has_an_order(raw.get("started_at")):
                order = order or self._date_order(file, reader)
                _settle_date(raw, order, place)
            if self.source.mapping.speakers or reader in (chat.MESSAGES, chat.SHAREGPT):
                _settle_speakers(raw, self.source.mapping, place)
            try:
                dialog = validate_dialog(raw)
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
            if "id" not in dialog:
                digest = digest or (digest_of_records(file) if reader.is_json else file.digest)
                dialog["id"] = f"{digest}-{position}"
            self.prepare(dialog)
            for name, recording in recordings_of(dialog, file, self.source):
                self.recordings.append((dialog["id"], name, recording))
            yield place, dialog

    def _date_order(self, file: File, reader: Reader) -> str:
        if file not in self._date_orders:
            records = (raw for _, raw in reader.read(file, self.source) if isinstance(raw, dict))
            self._date_orders[file] = proven_order(raw.get("started_at") for raw in records)
        return self._date_orders[file]

    def _why_empty(self) -> str:
        files = self.source.files
        if not files:
            return "There are no files to import."
        if len(files) == 1 and not files[0].head().strip():
            return f"{files[0].name} is empty."
        names = ", ".join(file.name for file in files[:3])
        more = f" and {len(files) - 3:,} more files" if len(files) > 3 else ""
        readers = [self._chosen] if self._chosen else READERS.values()
        titles = "; ".join(reader.title for reader in readers)
        return f"No dialogs were found in {names}{more}. We looked for: {titles}."


def _settle_date(raw: dict[str, Any], order: str, place: str) -> None:
    with suppress(ValueError):  # Validation names what is wrong with it.
        try:
            raw["started_at"] = iso_time(moment_in(raw["started_at"], order))
        except AmbiguousDate:
            if not order:
                raise date_question(place, raw["started_at"]) from None


def _settle_speakers(raw: Any, mapping: Mapping, place: str) -> None:
    with suppress(TypeError, KeyError, AttributeError):  # Validation names what is wrong with it.
        names = dict.fromkeys(turn["speaker"] for turn in raw["turns"])
        sides = {name: name if name in _SIDES else mapping.side_of(name) for name in names}
        if unknown := [name for name, side in sides.items() if side not in _SIDES]:
            raise unknown_speakers(place, unknown)
        for turn in raw["turns"]:
            turn["speaker"] = sides[turn["speaker"]]
