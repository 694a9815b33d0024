"""A turn's frames as one row of numbers: percentiles, extremes, moments and peaks."""

import numpy as np

from scoring.features.examples import Feature
from scoring.features.voice.frames import BANDS, N_CEPSTRA, STEP, Frames
from scoring.features.voice.sound import RATE, Samples

_SHARES = np.array([0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98])
_STATISTICS = (
    *("lowest", "10th percentile", "lower quartile", "median"),
    *("upper quartile", "90th percentile", "highest"),
    *("mean", "deviation", "skew", "kurtosis", "mean change", "deviation of change", "peak rate"),
)
_MFCC = [(f"MFCC {n}", "MFCC") for n in range(1, N_CEPSTRA)]
_BANDS = [(f"{low}–{high // 10 * 10} Hz", "Spectrum") for low, high in BANDS]
_OF_SPEECH = (
    *(("Energy", "Energy"), ("Periodicity", "Voice quality")),
    *(("Spectral centroid", "Spectrum"), ("Spectral flatness", "Spectrum"), *_MFCC, *_BANDS),
)
_OF_VOICED = (
    *(("Pitch", "Pitch"), ("Jitter", "Jitter"), ("Shimmer", "Voice quality")),
    *(("Voiced energy", "Energy"), ("Harmonics to noise", "Voice quality")),
    *((f"Voiced {name}", "Voiced spectrum") for name, _ in (*_MFCC, *_BANDS)),
)
_TIMING = ("Length of speech", "Share of pauses", "Share voiced", "Voiced stretches per second")

VOICE_FEATURES = (
    *(
        Feature(f"{contour}, {statistic}", f"{contour}, {statistic}", group)
        for contour, group in (*_OF_SPEECH, *_OF_VOICED)
        for statistic in _STATISTICS
    ),
    *(Feature(title, title, "Timing") for title in _TIMING),
)


def summary_of(frames: Frames) -> Samples:
    """The values of `VOICE_FEATURES`. At least three frames must be voiced."""
    is_voiced = frames.is_voiced
    spectrum = np.column_stack([frames.mfcc, frames.bands])
    speech = [frames.decibels, frames.periodicity, frames.centroid, frames.flatness, spectrum]
    semitones, decibels = 12 * np.log2(frames.pitch[is_voiced]), frames.decibels[is_voiced]
    harmonic = np.minimum(frames.periodicity[is_voiced], 0.999)
    voiced = [
        *(semitones, _unevenness(semitones), _unevenness(decibels), decibels),
        *(10 * np.log10(harmonic / (1 - harmonic)), spectrum[is_voiced]),
    ]
    n_spanned = frames.numbers[-1] - frames.numbers[0] + 1
    seconds = n_spanned * STEP / RATE
    n_stretches = 1 + np.sum(np.diff(frames.numbers[is_voiced]) > 1)
    timing = [np.log(seconds), 1 - len(is_voiced) / n_spanned, is_voiced.mean()]
    parts = [_statistics(np.column_stack(contours)) for contours in (speech, voiced)]
    return np.concatenate([*parts, timing, [n_stretches / seconds]], dtype=np.float32)


def _unevenness(contour: Samples) -> Samples:
    """The change from frame to frame, on a log scale that keeps an octave's slip from ruling."""
    return np.log(np.abs(np.diff(contour, prepend=contour[1])) + 0.05)


def _statistics(columns: Samples) -> Samples:
    n = len(columns)
    percentiles = np.sort(columns, axis=0)[np.rint(_SHARES * (n - 1)).astype(int)]
    mean = columns.mean(axis=0)
    centred, changes = columns - mean, columns[1:] - columns[:-1]
    deviation = np.sqrt((centred**2).mean(axis=0))
    z = centred / (deviation + 1e-6)
    squares = z * z
    moments = [mean, deviation, (squares * z).mean(axis=0), np.log1p((squares**2).mean(axis=0))]
    is_peak = (changes[:-1] > 0) & (changes[1:] <= 0)
    movement = [np.abs(changes).mean(axis=0), changes.std(axis=0), is_peak.sum(axis=0) / n]
    return np.vstack([percentiles, *moments, *movement]).T.ravel()
