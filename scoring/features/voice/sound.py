"""From a recording's bytes to one channel of telephone-band samples."""

from collections.abc import Iterator, Sequence
from io import BytesIO

import numpy as np
from numpy.typing import NDArray

from dialjury.errors import InputError

Samples = NDArray[np.float32]
Span = tuple[float, float] | None  # Seconds into a recording; None for all of it.

# The telephone's, so that a model of one corpus fits the recordings of any other.
RATE = 8000
MAX_SECONDS = 60
# A rate outside these is a damaged header's, and resampling from it could take all the memory.
MIN_RATE, MAX_RATE = 1000, 400_000


def decoded(content: bytes, spans: Sequence[Span]) -> Iterator[Samples | None]:
    """Each span's samples, or None where they cannot be read."""
    try:
        import soundfile
    except ImportError:
        raise InputError("Listening needs, in DialJury's folder: pip install '.[audio]'") from None
    for span in spans:
        start, end = span or (0, MAX_SECONDS)
        try:
            with soundfile.SoundFile(BytesIO(content)) as file:
                rate = file.samplerate
                if start > 0:
                    file.seek(min(round(start * rate), file.frames))
                n_samples = round(min(max(end - start, 0), MAX_SECONDS) * rate)
                channels = file.read(n_samples, dtype="float32", always_2d=True)
        except soundfile.SoundFileError:
            yield None
            continue
        # The first test also fails for NaN. No recording is that far above full scale.
        is_sound = np.abs(channels).max(initial=0) < 1e5 and MIN_RATE <= rate <= MAX_RATE
        yield _resampled(_loudest(channels), rate) if is_sound else None


def _loudest(channels: Samples) -> Samples:
    """Calls often have a channel per side, and a mean would halve the user or add the system."""
    if channels.shape[1] == 1 or not len(channels):
        return channels[:, 0]
    return channels[:, channels.var(axis=0).argmax()]


def _resampled(samples: Samples, rate: int) -> Samples:
    if rate == RATE or not len(samples):
        return samples
    from scipy.signal import resample_poly  # It takes a second to import.

    return resample_poly(samples, RATE, rate).astype(np.float32)
