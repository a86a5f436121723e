"""From an oversampled photodiode trace to one reading an exposure."""

import numpy as np

WINDOW = (0.3, 0.9)  # the part of each exposure that is averaged
BLOCK_EXPOSURES = 256
SIGNIFICANT = 3.0


def trigger_edges(trigger: np.ndarray, edge: str = "rising") -> np.ndarray:
    """The samples at which exposures start. Ringing within a third of a pulse's height is ignored."""
    low, high = trigger.min(), trigger.max()
    above, below = trigger > low + 2 * (high - low) / 3, trigger < low + (high - low) / 3
    changes = {True: np.flatnonzero(above[1:] > above[:-1]) + 1, False: np.flatnonzero(below[1:] > below[:-1]) + 1}
    times = np.concatenate([[0] if above[0] or below[0] else [], *changes.values()]).astype(np.int64)
    times.sort()
    states = above[times]
    starts = times[1:][(states[1:] != states[:-1]) & (edge == "both" or states[1:] == (edge == "rising"))]
    if len(starts) < 2:
        raise ValueError(f"the trigger has {len(starts)} {edge} edges, and needs one for each exposure")
    starts = starts - 0.5  # the edge came at some time since the sample before
    period = _period(starts)
    if np.diff(starts).min() < period / 2 or np.mean(np.abs(np.diff(starts) - period) > 1 + period / 4) > 0.1:
        raise ValueError("the trigger's edges are irregular: it is noisy, or is another channel")
    # A scope that triggered on the first pulse starts inside it.
    opens = edge == "both" or bool(states[0]) == (edge == "rising")
    return (
        np.concatenate([[starts[0] - period], starts])
        if opens and abs(starts[0] - period) <= 1 + period / 10
        else starts
    )


def _period(starts: np.ndarray) -> float:
    gaps = np.diff(starts)
    return float(gaps[gaps <= 1.25 * np.median(gaps) + 1].mean())  # pauses between loads are no exposure


def clocked_edges(signal: np.ndarray, period: float, start: float | None = None) -> np.ndarray:
    """Exposures' starts for `period` samples each, which need not be whole.

    The steps in the signal give their phase and, in a long trace, the difference between the two instruments' clocks.
    """
    if not 2 <= period <= len(signal):
        raise ValueError(f"an exposure must span from 2 to {len(signal)} samples; the rates give {period:.4g}")
    steps = np.abs(np.diff(signal, prepend=signal[0])).astype(np.float32)
    length = min(len(steps), round(BLOCK_EXPOSURES * period))
    blocks = steps[: len(steps) // length * length].reshape(-1, length)
    blocks = blocks - blocks.mean(1, keepdims=True)
    turn = 2 * np.pi / period
    waves = np.stack([np.cos(turn * np.arange(length)), np.sin(turn * np.arange(length))], 1).astype(np.float32)
    origins = length * np.arange(len(blocks))
    beats = (blocks @ waves) @ [1, 1j] * np.exp(1j * turn * origins)
    clear = np.abs(beats) > SIGNIFICANT * np.sqrt(np.einsum("ij,ij->i", blocks, blocks))
    phase = np.angle(beats.sum()) / turn
    if clear.sum() >= 3:
        slip, phase = np.polyfit(origins[clear] + length / 2, np.unwrap(np.angle(beats[clear])) / turn, 1)
        period, phase = period / (1 - slip), phase / (1 - slip)
    # A step shows in the first sample after it. An exposure that lacks only its settling part still counts.
    first = (phase - 0.5 + WINDOW[0] * period) % period - WINDOW[0] * period if start is None else start
    return np.arange(first, len(signal), period)


def average_exposures(signal: np.ndarray, starts: np.ndarray, window: tuple[float, float] = WINDOW) -> np.ndarray:
    """The mean over each exposure's `window`, given as shares of its length. A cut-off last one is left out."""
    if not 0 <= window[0] < window[1] <= 1:
        raise ValueError(f"the window must be two shares of an exposure, with 0 <= start < end <= 1; got {window}")
    period = _period(starts) if len(starts) > 1 else len(signal)
    begin = np.ceil(starts + window[0] * period).astype(np.int64).clip(min=0)
    end = np.maximum(np.ceil(starts + window[1] * period).astype(np.int64), begin + 1)
    begin, end = begin[end <= len(signal)], end[end <= len(signal)]
    sums = np.add.reduceat(np.append(signal, 0.0), np.stack([begin, end], 1).ravel())[::2]
    return sums / (end - begin)
