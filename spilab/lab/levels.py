"""Faults in the light level of one aligned capture: dropouts, clipping and drift. No threshold depends on the unit."""

import numpy as np

from ..physics import Learned
from .alignment import SIGMAS, pair_sums
from .faults import runs, spread
from .sequence import Sequence

DROPOUT_DEPTH = 0.25  # of the light
SHORTEST_DARK_RUN = 4  # where readings have no partner to be checked against
LEAST_DRIFT = 0.05
LEAST_PAIRS = 6


class Levels:
    """The light over time: the pair sums or, without pairs, the readings themselves."""

    def __init__(self, capture: np.ndarray, sequence: Sequence) -> None:
        self.capture, self.sequence = capture, sequence
        self.plus = sequence.places(1).numpy()
        self.minus = sequence.places(-1).numpy() if sequence.paired else self.plus
        self.values = pair_sums(capture, sequence) if sequence.paired else capture[self.plus]
        self.usable = (
            sequence.patterns.regions == 1
            and sequence.scheme != "signed"
            and np.isfinite(self.values).sum() >= LEAST_PAIRS
        )
        if not self.usable:
            return
        places = np.flatnonzero(np.isfinite(self.values))
        parts = np.array_split(places, max(1, min(5, len(places) // 16)))
        middles, levels = [part.mean() for part in parts], [np.median(self.values[part]) for part in parts]
        self.trend = np.interp(np.arange(len(self.values)), middles, levels)
        self.residual = self.values - self.trend
        self.noise = spread(self.residual)
        darks = [capture[frame] for frame in sequence.evenly_lit(False) if np.isfinite(capture[frame])]
        self.dark = (1 + sequence.paired) * darks[0] if darks else None
        # Without a dark frame, the largest coefficient is the least that the light can be.
        least = np.nanmax(
            np.abs(capture[self.plus] - capture[self.minus])[np.abs(self.residual) <= SIGMAS * self.noise], initial=0
        )
        self.light = max(least, 0 if self.dark is None else float(np.median(self.trend)) - self.dark)

    def _frames(self, patterns: np.ndarray) -> np.ndarray:
        flags = np.zeros(len(self.capture), bool)
        flags[self.plus[patterns]] = flags[self.minus[patterns]] = True
        return flags

    def whole_pairs(self, frames: np.ndarray) -> np.ndarray:
        """The frames, and their partners."""
        return self._frames(frames[self.plus] | frames[self.minus])

    def dropouts(self) -> np.ndarray:
        """For each frame, whether its light is far from what it must be."""
        if not self.usable:
            return np.zeros(len(self.capture), bool)
        rounding = 1e-5 * np.nanmax(np.abs(self.values))
        if self.sequence.paired:
            # A few pairs give a poor idea of the noise.
            sigmas = SIGMAS * (1.3 + 24 / len(self.values))
            limit = max(sigmas * self.noise, DROPOUT_DEPTH * self.light, rounding)
            far = np.abs(self.residual) > limit
            for run in runs(far):  # a lamp's hum comes and goes smoothly, and pairs cancel it
                jumps = np.abs(np.diff(self.values[max(0, run.start - 2) : run.stop + 2]))
                far[run] = np.nanmax(jumps, initial=0) >= limit / 2
            return self._frames(far)
        dark = np.zeros(len(self.values), bool)
        for run in runs(self.residual < -max(4 * self.noise, rounding)):
            around = np.r_[self.residual[max(0, run.start - 32) : run.start], self.residual[run.stop : run.stop + 32]]
            if len(run) >= SHORTEST_DARK_RUN and run.start >= 32:
                dark[run] = -np.median(self.residual[run]) > 5 * np.sqrt(np.nanmean(around**2))
        return self._frames(dark)

    def clipped(self) -> np.ndarray:
        """For each frame, whether it sits at the detector's limit."""
        flags = np.zeros(len(self.capture), bool)
        if not self.usable:
            return flags
        values, counts = np.unique(self.capture[np.isfinite(self.capture)], return_counts=True)
        residual = self.values - self._local(np.arange(len(self.values)), flags)
        noise = max(spread(residual), spread(residual[:16]))
        for side, end in ((1, -1), (-1, 0)):
            at_limit = self.capture == values[end]
            piled = counts[end] >= max(5, 4 * np.delete(counts, end).max(initial=0)) and len(values) > 2
            if not self.sequence.paired:
                flags |= at_limit & (piled and side == 1 and not isinstance(self.sequence.patterns, Learned))
                continue
            short = -side * residual[at_limit[self.plus] | at_limit[self.minus]]
            short = short[np.isfinite(short)]
            uneven = np.nanstd(self.residual) > 1e-4 * self.light
            sigmas = SIGMAS * (1 + 24 / len(self.values))
            missing = len(short) and short.mean() > max(sigmas * noise / np.sqrt(len(short)), 0.03 * self.light)
            flags |= at_limit & bool((missing and (side == 1 or len(short) > 1)) or (piled and uneven and side == 1))
        return flags

    def is_only_noise(self) -> bool:
        """Whether the lit and dark frames differ by no more than noise would make them."""
        lit, dark = self.sequence.evenly_lit(True), self.sequence.evenly_lit(False)
        if not (self.usable and self.sequence.paired and lit and dark and len(self.values) >= 32):
            return False
        return bool(self.capture[lit[0]] - self.capture[dark[0]] < 4 * spread(np.diff(self.values)) / np.sqrt(2))

    def step(self, change: float) -> int | None:
        """The frame at which the `drift` happens all at once, as when a lamp goes out."""
        if not (self.usable and self.sequence.paired and abs(change) > DROPOUT_DEPTH):
            return None
        jumps = np.nan_to_num(self.values[2:] - self.values[:-2]) * np.sign(change)
        return (
            int(self.plus[jumps.argmax() + 1])
            if jumps.max() > np.ptp(self.trend) / 2 > SIGMAS * spread(jumps)
            else None
        )

    def drift(self) -> float:
        """The relative change of the light from the start to the end; 0 if it is small or could be noise."""
        if not self.usable or len(self.values) < 64 or not (self.sequence.paired or len(self.values) >= 256):
            return 0.0
        if not self.sequence.paired and isinstance(self.sequence.patterns, Learned):  # their brightness varies
            return 0.0
        values = self.values[np.isfinite(self.values)]
        length = max(16, len(values) // 32)
        start, end = values[:length], values[-length:]
        change = float(np.median(end) - np.median(start))
        noise = max(spread(np.diff(part)) for part in (start, end)) * 1.25 / np.sqrt(length)
        light = max(self.light * (self.dark is None), abs(np.median(start) - (self.dark or 0)))
        return change / light if abs(change) > max(SIGMAS * noise, LEAST_DRIFT * light) else 0.0

    def restored(self, lost: np.ndarray) -> np.ndarray:
        """The capture with NaN for lost readings, except where a partner and the pair sum give one back."""
        capture = np.where(lost, np.nan, self.capture)
        if self.usable and self.sequence.paired:
            for own, partner in ((self.plus, self.minus), (self.minus, self.plus)):
                gaps = np.flatnonzero(np.isnan(capture[own]) & np.isfinite(capture[partner]))
                capture[own[gaps]] = self._local(gaps, lost) - capture[partner[gaps]]
        return capture

    def _local(self, patterns: np.ndarray, lost: np.ndarray) -> np.ndarray:
        """The level near some patterns, from the sound pairs."""
        sound = np.flatnonzero(np.isfinite(self.values) & ~lost[self.plus] & ~lost[self.minus])
        if not len(patterns) or not len(sound):
            return np.full(len(patterns), np.nan)
        parts = np.array_split(sound, max(1, min(64, len(sound) // 16)))
        middles, levels = [part.mean() for part in parts], [np.median(self.values[part]) for part in parts]
        # The ends follow their own slope, since the lit frame that matters most is the very first.
        slopes = [
            np.median(np.diff(self.values[part]) / np.diff(part)) if len(part) > 1 else 0
            for part in (parts[0], parts[-1])
        ]
        beyond = slopes[0] * np.minimum(patterns - middles[0], 0) + slopes[1] * np.maximum(patterns - middles[-1], 0)
        return np.interp(patterns, middles, levels) + beyond

    def undrifted(self) -> np.ndarray:
        """The capture as if the light had stayed as it began."""
        capture, dark = self.capture.copy(), (self.dark or 0) / (1 + self.sequence.paired)
        light = self._local(np.arange(len(self.values)), np.isnan(capture)) - (self.dark or 0)
        for frames in (self.plus, self.minus):
            capture[frames] = dark + (self.capture[frames] - dark) * (light[0] / light)
        return capture
