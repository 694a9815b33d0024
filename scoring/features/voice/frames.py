"""Descriptors of the speech in a clip, over frames of 30 ms every 10 ms."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from scoring.features.voice.sound import RATE, Samples

WIDTH, STEP = 240, 80
N_CEPSTRA = 13
SILENCE_DB = -80
# Speech lies this close to a clip's loudest frames, and this far above its quietest.
SPEECH_RANGE_DB, ABOVE_NOISE_DB = 35, 6
MIN_LAG, MAX_LAG = RATE // 600, RATE // 62
MIN_PERIODICITY = 0.6
BANDS = ((0, 250), (250, 500), (500, 1000), (1000, 1500), (1500, 2250), (2250, 3000), (3000, 4001))

_N_FFT, _N_LAG_FFT = 256, 384
_HERTZ = np.fft.rfftfreq(_N_FFT, 1 / RATE).astype(np.float32)
_WINDOW = np.hamming(WIDTH).astype(np.float32)
_TINY = np.float32(1e-12)


def _triangles(n_filters: int) -> tuple[Samples, NDArray[np.float64]]:
    """Filters evenly spaced on the mel scale, a column each, and their centres."""
    edges = 700 * np.expm1(np.linspace(np.log1p(60 / 700), np.log1p(3800 / 700), n_filters + 2))
    filters = [np.interp(_HERTZ, edges[n : n + 3], [0, 1, 0]) for n in range(n_filters)]
    return np.array(filters, dtype=np.float32).T, edges[1:-1]


_MEL, _CENTRES = _triangles(26)
_DCT = fft.dct(np.eye(26, dtype=np.float32), norm="ortho")[:, 1:N_CEPSTRA]
_BANDS = np.array([(low <= _HERTZ) & (high > _HERTZ) for low, high in BANDS], np.float32).T
# Hermansky (1990), "Perceptual linear predictive (PLP) analysis of speech": the ear's
# sensitivity, by squared angular frequency.
_W2 = (2 * np.pi * _CENTRES) ** 2
_EQUAL_LOUDNESS = (_W2 + 56.8e6) * _W2**2 / ((_W2 + 6.3e6) ** 2 * (_W2 + 0.38e9))


class Frames(NamedTuple):
    """A row per frame of speech."""

    numbers: NDArray[np.intp]  # Among all of the clip's frames.
    decibels: Samples
    pitch: Samples  # In hertz.
    periodicity: Samples
    mfcc: Samples  # From the first; energy stands for the zeroth.
    bands: Samples  # Each band's share of the energy, in decibels.
    centroid: Samples
    flatness: Samples
    plp: Samples

    @property
    def is_voiced(self) -> NDArray[np.bool_]:
        return self.periodicity > MIN_PERIODICITY


def speech_frames(samples: Samples) -> Frames | None:
    """None for silence. The clip must be at least a frame long."""
    frames = sliding_window_view(samples - samples.mean(), WIDTH)[::STEP]
    decibels = 10 * np.log10(np.einsum("ij,ij->i", frames, frames) / WIDTH + _TINY)
    ranked = np.sort(decibels)
    noise, peak = ranked[len(ranked) // 20], ranked[-min(3, len(ranked))]
    # A clip that is cut close has no pause, and its quietest frames are speech too.
    floor = max(peak - SPEECH_RANGE_DB, min(noise + ABOVE_NOISE_DB, peak - 12), SILENCE_DB)
    numbers = np.flatnonzero(decibels > floor)
    if not len(numbers):
        return None
    frames = frames[numbers]
    # At one level, so that the spectral measures do not depend on the gain.
    frames = frames * 10 ** (-decibels[numbers, None] / 20)
    power = _squared(fft.rfft(frames * _WINDOW, _N_FFT)) + np.float32(1e-6)
    total, mel = power.sum(axis=1), power @ _MEL
    log_mel = np.log(mel)
    return Frames(
        numbers,
        decibels[numbers],
        *_pitch(frames),
        mfcc=log_mel @ _DCT,
        bands=10 * np.log10(power @ _BANDS / total[:, None]),
        centroid=np.log(power @ _HERTZ / total + 1),
        flatness=log_mel.mean(axis=1) - np.log(mel.mean(axis=1)),
        plp=_plp(mel, decibels[numbers] - peak),
    )


def _squared(spectrum: NDArray[np.complex64]) -> Samples:
    return spectrum.real**2 + spectrum.imag**2


def _pitch(frames: Samples) -> tuple[Samples, Samples]:
    """By the normalised square difference: McLeod and Wyvill (2005), "A smarter way to find pitch".

    It needs only two periods in a frame, so 30 ms reach down to low voices.
    """
    frames = frames - frames.mean(axis=1, keepdims=True)
    lags = np.arange(MIN_LAG - 1, MAX_LAG + 2)
    products = fft.irfft(_squared(fft.rfft(frames, _N_LAG_FFT)), _N_LAG_FFT)[:, lags]
    energy = np.cumsum(frames**2, axis=1)
    overlap = energy[:, WIDTH - 1 - lags] + energy[:, -1:] - energy[:, lags - 1]
    likeness = 2 * products / (overlap + np.float32(1e-3))
    before, at, after = likeness[:, :-2], likeness[:, 1:-1], likeness[:, 2:]
    peaks = np.where((at > before) & (at >= after), at, 0)
    # Every multiple of the period is a peak too, so take the first that is nearly the highest.
    chosen = (peaks >= 0.9 * peaks.max(axis=1, keepdims=True)).argmax(axis=1)
    cells = np.arange(len(frames)), chosen
    left, middle, right = before[cells], at[cells], after[cells]
    shift = np.clip((right - left) / (2 * np.abs(2 * middle - left - right) + _TINY), -0.5, 0.5)
    return (RATE / (MIN_LAG + chosen + shift)).astype(np.float32), peaks[cells]


def _plp(mel: Samples, decibels: Samples) -> Samples:
    """Energy, and the cepstrum of a twelfth-order all-pole fit to the loudness spectrum."""
    lags = fft.irfft(np.cbrt(mel * _EQUAL_LOUDNESS))[:, :N_CEPSTRA].T.copy()
    poles, error = np.zeros_like(lags), lags[0].copy()
    poles[0] = 1
    for order in range(1, N_CEPSTRA):  # Levinson's recursion, on all frames at once.
        reflection = -np.einsum("ij,ij->j", poles[:order], lags[order:0:-1]) / error
        poles[1 : order + 1] += reflection * poles[order - 1 :: -1]
        error *= 1 - reflection**2
    log_spectrum = -np.log(_squared(fft.rfft(poles.T.astype(np.float32), 64)) + _TINY)
    cepstra = fft.irfft(log_spectrum)[:, :N_CEPSTRA]
    cepstra[:, 0] = decibels / 10
    return cepstra
