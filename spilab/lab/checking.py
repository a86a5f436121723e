"""Checking readings against their sequence, and mending what can be mended."""

from dataclasses import dataclass

import numpy as np
import torch

from ..physics import Hadamard
from ..reconstruct import cgi
from .alignment import MOST_LAG, Alignment, align, first_misfit, shifted, slip_inside
from .faults import Fault, spans
from .levels import Levels
from .sequence import Sequence

MOST_LOST = 0.1  # of the patterns
ORDERS = ("cake_cutting", "zigzag", "sequency", "natural")


@dataclass(frozen=True)
class Checked:
    """`captures` is (n, frames), aligned and upright, with NaN for lost readings. It is empty if a fault is fatal."""

    captures: np.ndarray
    faults: list[Fault]

    def require(self, name: object) -> np.ndarray:
        if fatal := [fault for fault in self.faults if fault.outcome == "fatal"]:
            raise ValueError(f"{name}: {fatal[0]}" + (f" (and {len(fatal) - 1} more faults)" if fatal[1:] else ""))
        return self.captures


def check(readings: np.ndarray, sequence: Sequence, lag: int | None = None, undrift: bool = False) -> Checked:
    """Checks one or more whole sequences of readings. With `lag`, any readings outside them are dropped."""
    readings = np.where(np.isfinite(readings), readings, np.nan).astype(np.float64)
    frames, length = len(sequence), len(readings) - (lag or 0)
    count = max(1, (length + min(MOST_LAG, frames // 2)) // frames)
    excess = length - count * frames
    if excess < -min(MOST_LAG, frames // 2) or (lag is None and excess > max(MOST_LAG, frames // 4)):
        return _refused(_wrong_count(len(readings), sequence))
    if np.isnan(readings).mean() > 0.5 or np.nanmin(readings) == np.nanmax(readings):
        return _refused(Fault("dropout", "the readings are missing or all the same: no light was measured", "fatal"))
    alignment = align(readings, sequence, count, lag)
    if lag is None and excess and (alignment is None or alignment.lag != excess):
        return _refused(_wrong_count(len(readings), sequence))
    if alignment is None:
        message = (
            "the pairs do not add up, or the lit frame is not the brightest: check the patterns, order and scheme, "
            "or give --lag"
        )
        return _refused(Fault("misfit", message, "fatal"))
    faults = _alignment_faults(alignment, sequence, known=lag is not None)
    captures = alignment.sign * shifted(readings, alignment.lag, frames, count)
    if (stray := first_misfit(captures, sequence)) is not None:
        message = f"sequence {stray} of {count} does not start as the patterns do: check their size and count"
        return _refused(Fault("count", message, "fatal"))
    places = np.arange(count * frames).reshape(count, frames) + alignment.lag
    for capture, own in zip(captures, places, strict=True):
        faults += _check_levels(capture, sequence, int(own[0]), (own >= 0) & (own < len(readings)), undrift)
    return _refused(*faults) if any(fault.outcome == "fatal" for fault in faults) else Checked(captures, faults)


def _refused(*faults: Fault) -> Checked:
    return Checked(np.empty((0, 0)), list(faults))


def _wrong_count(count: int, sequence: Sequence) -> Fault:
    hint = "If the sequence starts at reading K, give --lag K; for a raw trace, --trigger or --pattern-rate-hz"
    if sequence.paired and count == sequence.count:
        hint = "One reading a pattern is --scheme direct, or --scheme signed if they are already differences"
    elif 1 < count < len(sequence) - MOST_LAG:
        hint = f"If only the first patterns were shown, give --count {count // (1 + sequence.paired)}"
    return Fault(
        "count", f"there are {count} readings, and one {sequence.scheme} sequence has {len(sequence)}. {hint}", "fatal"
    )


def _alignment_faults(alignment: Alignment, sequence: Sequence, known: bool) -> list[Fault]:
    faults, lag = [], alignment.lag
    if lag and not known:
        what = f"reading k{lag:+} belongs to frame k"
        slip = sequence.paired and lag % 2
        faults.append(
            Fault("slip", f"+ and - readings are out of step: {what}", "mended")
            if slip
            else Fault("lag", what, "mended")
        )
    if alignment.sign < 0:
        faults.append(Fault("polarity", "more light gives a lower reading, or + and - frames are exchanged", "mended"))
    return faults


def _check_levels(
    capture: np.ndarray, sequence: Sequence, first: int, in_file: np.ndarray, undrift: bool
) -> list[Fault]:
    """Mends `capture` in place. `first` is its first frame's place in the file."""
    if sequence.paired and sequence.count >= 64 and (frame := slip_inside(capture, sequence)) is not None:
        message = f"+ and - readings fall out of step near reading {first + frame}: one was lost or repeated"
        return [Fault("slip", message, "fatal", (first + frame,))]
    levels = Levels(capture.copy(), sequence)
    clipped = levels.clipped()
    dark = np.isnan(capture) & in_file | levels.dropouts() & ~levels.whole_pairs(clipped)
    if (lost := dark | clipped | ~in_file).any():
        capture[:] = levels.restored(lost)
        levels = Levels(capture.copy(), sequence)
    shows_pattern = (sequence.pattern >= 0).numpy()
    vital = sequence.evenly_lit(True)[-1:] + ([] if sequence.paired else sequence.evenly_lit(False))
    kinds = ("dropout", dark, "dark, missing or spiking"), ("clipping", clipped, "at the detector's limit")
    faults = []
    for kind, flags, what in (*kinds, ("count", ~in_file, "outside the file, and needed")):
        gone = np.isnan(capture) & flags
        fatal = gone[vital].any() or (gone & shows_pattern).mean() > MOST_LOST
        fatal |= kind == "clipping" and (flags.mean() > MOST_LOST or (flags.any() and not sequence.paired))
        if fatal or (flags.any() and kind != "count"):
            where = tuple((first + np.flatnonzero(flags)).tolist())
            faults.append(Fault(kind, f"{spans(flags, first)}: {what}", "fatal" if fatal else "mended", where))  # type: ignore[arg-type]
    if not faults and levels.is_only_noise():
        faults.append(Fault("misfit", "the lit frame does not stand out: the result may be only noise", "noted"))
    if any(fault.outcome == "fatal" for fault in faults) or not (drift := levels.drift()):
        return faults
    if (frame := levels.step(drift)) is not None:
        message = f"the light jumps at reading {first + frame}, and stays changed"
        faults.append(Fault("dropout", message, "fatal", (first + frame,)))
    else:
        outcome = "mended" if undrift else "noted"
        message = f"the light {'falls' if drift < 0 else 'rises'} by {abs(drift):.0%} over the run"
        faults.append(Fault("drift", message + ("" if undrift else "; --undrift divides that out"), outcome))  # type: ignore[arg-type]
        capture[:] = levels.undrifted() if undrift else capture
    return faults


def check_order(captures: np.ndarray, sequence: Sequence) -> list[Fault]:
    """Whether a complete Hadamard capture gives a much smoother image in another of the usual orders."""
    patterns = sequence.patterns
    if not (isinstance(patterns, Hadamard) and sequence.count == patterns.pixels >= 64 and len(captures)):
        return []
    y = sequence.measurement(torch.from_numpy(captures[:1])).coefficients

    def roughness(candidate: Hadamard) -> float:
        image = cgi(candidate, y)
        return float(image.diff(dim=2).abs().sum() + image.diff(dim=3).abs().sum())

    best, order = min((roughness(Hadamard(patterns.size, order=order)), order) for order in ORDERS)
    if best > 0.85 * roughness(patterns) - 1e-4 * float(y.abs().max()):
        return []
    return [Fault("order", f"the image may be scrambled: --order {order} gives a much smoother one", "noted")]


def whole_loops(readings: np.ndarray, sequence: Sequence) -> np.ndarray:
    """The whole sequences in a recording that starts and stops at any time. Its lit or dark frames mark their start."""
    frames, lit, dark = len(sequence), sequence.evenly_lit(True), sequence.evenly_lit(False)
    if (starts := len(readings) - frames + 1) < 1 or not lit:
        return readings
    centred = np.nan_to_num(readings - np.nanmedian(readings))
    signs = dict.fromkeys(lit, 1) | dict.fromkeys(dark, -1)
    contrast = np.sum([sign * centred[frame : frame + starts] for frame, sign in signs.items()], 0)
    phase = np.arange(starts) % frames
    folded = np.bincount(phase, contrast) / np.bincount(phase)
    folded /= np.abs(folded).max()
    # Other frames may light the whole object too, so the strongest few starts are tried, upright ones first.
    candidates = np.flatnonzero(np.abs(folded) >= 0.8)[:16]
    for start in sorted(candidates, key=lambda start: (folded[start] < 0, -np.abs(folded[start]).round(2))):
        strength = np.abs(contrast[start::frames])
        live = np.flatnonzero(strength > 0.1 * strength.max())  # the rest is idle time
        loops = readings[start + live[0] * frames : start + (live[-1] + 1) * frames]
        if (found := align(loops, sequence, len(loops) // frames, None)) and found.lag == 0:
            return loops
    return readings
