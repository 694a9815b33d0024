"""Finding a dialog's recordings among the files of its import."""

from collections.abc import Iterator

from annotation.formats.dialog import DialogData
from annotation.formats.files import File
from annotation.formats.sources import Source

_SUFFIXES = (".wav", ".flac", ".mp3", ".ogg")


def audio_type(start: bytes) -> str | None:
    """The media type, from a file's first 12 bytes. Telephone systems often call an MP3 `.wav`."""
    if start.startswith((b"RIFF", b"RF64")) and start[8:12] == b"WAVE":
        return "audio/wav"
    if start.startswith(b"fLaC"):
        return "audio/flac"
    if start.startswith(b"OggS"):
        return "audio/ogg"
    # A frame of layer III. UTF-16's byte order mark has the same sync bits, but layer I's.
    is_frame = len(start) > 1 and start[0] == 0xFF and start[1] & 0xE6 == 0xE2
    return "audio/mpeg" if is_frame or start.startswith((b"ID3\2", b"ID3\3", b"ID3\4")) else None


def recordings_of(
    dialog: DialogData, file: File, source: Source
) -> Iterator[tuple[str, File | None]]:
    """Each recording that the dialog names, with its file if the import has it.

    A dialog that names none for the whole call gets the one that is named after its id.
    """
    if "audio" not in dialog and len(source.files) > 1:
        for suffix in _SUFFIXES:
            if source.find(dialog["id"] + suffix, beside=file):
                dialog["audio"] = dialog["id"] + suffix
                break
    names = [turn["audio"] for turn in dialog["turns"] if "audio" in turn]
    for name in dict.fromkeys(filter(None, [dialog.get("audio"), *names])):
        if found := source.find(name, beside=file):
            source.taken.add(found)
        yield name, found
