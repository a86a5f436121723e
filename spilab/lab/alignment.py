"""Which reading belongs to which frame, and which way up the detector is.

Three things give it away. A frame and its complement add up to the same light. No frame is brighter than a fully lit
one, or darker than a dark one. And random patterns correlate with their own readings only.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional as F

from ..physics import Learned
from ..reconstruct import cgi
from .faults import spread
from .sequence import Sequence

MOST_LAG = 4
NEIGHBOURS = 8  # frames on each side that a lit or dark frame is compared with
SIGMAS = 6.0


@dataclass(frozen=True)
class Alignment:
    lag: int  # reading k + lag belongs to frame k
    sign: int


def shifted(readings: np.ndarray, lag: int, frames: int, captures: int) -> np.ndarray:
    """(captures, frames), with NaN where the file has no reading."""
    places = np.arange(captures * frames) + lag
    inside = (places >= 0) & (places < len(readings))
    return np.where(inside, readings[places.clip(0, len(readings) - 1)], np.nan).reshape(captures, frames)


def pair_sums(captures: np.ndarray, sequence: Sequence) -> np.ndarray:
    return captures[..., sequence.places(1).numpy()] + captures[..., sequence.places(-1).numpy()]


def align(readings: np.ndarray, sequence: Sequence, captures: int, lag: int | None) -> Alignment | None:
    """The alignment that the readings allow, at `lag` if that is known. None if they allow none, or leave it open."""
    if sequence.scheme == "signed":
        return Alignment(lag or 0, _polarity(shifted(readings, lag or 0, len(sequence), captures), sequence))
    excess = len(readings) - captures * len(sequence)
    reach = min(MOST_LAG, (len(sequence) - 1) // 2)
    lags = [lag] if lag is not None else sorted({*range(-reach, reach + 1), max(excess, -reach)}, key=abs)
    views = {lag: shifted(readings, lag, len(sequence), min(captures, 64)) for lag in lags}
    if sequence.paired:
        lags = _smoothest(views, sequence)
    verdicts = {(lag, sign): _anchors(sign * views[lag], sequence) for lag in lags for sign in (1, -1)}
    allowed = {choice: confirmed for choice, confirmed in verdicts.items() if confirmed is not None}
    support = {lag: max(allowed.get((lag, sign), -1) for sign in (1, -1)) for lag in lags}
    support = {lag: confirmed for lag, confirmed in support.items() if confirmed >= 0}
    if (correlating := _correlating_lag(readings, sequence, lags)) is not None and correlating in support:
        support = {correlating: support[correlating]}
    if (lag := _chosen_lag(support, excess)) is None:
        return None
    signs = [sign for sign in (1, -1) if (lag, sign) in allowed]
    return Alignment(lag, signs[0] if len(signs) == 1 else _polarity(views[lag], sequence))


def _chosen_lag(support: dict[int, int], excess: int) -> int | None:
    """`support` holds the lags that nothing contradicts, each with the lit and dark frames that speak for it."""
    if 0 in support and support[0] >= support.get(excess, 0):
        return 0  # readings are never moved without a reason
    if excess in support:
        return excess
    best = [lag for lag in support if support[lag] == max(support.values())]
    return best[0] if len(best) == 1 or (best and support[best[0]]) else None


def _steps(captures: np.ndarray, sequence: Sequence) -> np.ndarray:
    sums, regions = pair_sums(captures, sequence), sequence.patterns.regions
    return sums[:, regions:] - sums[:, :-regions]


def _smoothest(views: dict[int, np.ndarray], sequence: Sequence) -> list[int]:
    """The lags whose pair sums are not clearly rougher than the best one's."""
    steps = {lag: _steps(view, sequence) for lag, view in views.items()}
    count = min(np.isfinite(step).sum() for step in steps.values())
    if count < 2:
        return list(views)
    rounding = (1e-5 * np.nanmax(np.abs(next(iter(views.values()))))) ** 2
    power = {lag: np.nanmean(step**2) + rounding for lag, step in steps.items()}
    # Lags of whole pairs share all but a few steps, and are as smooth as the best of them.
    group = 4 if sequence.scheme == "four_step" else 2
    power = {lag: min(power[other] for other in power if (other - lag) % group == 0) for lag in power}
    return [lag for lag in views if power[lag] <= min(power.values()) * np.exp(1.5 * SIGMAS / np.sqrt(count))]


def _anchors(captures: np.ndarray, sequence: Sequence) -> int | None:
    """How many lit and dark frames stand out as they should. None if one contradicts the light."""
    seen = np.isfinite(captures)
    mean = np.where(seen, captures, 0).sum(0) / np.where(seen.any(0), seen.sum(0), np.nan)
    noise = (
        spread(_steps(mean[None], sequence)) / 2 if sequence.paired else spread(np.diff(mean[len(mean) // 2 :])) / 1.4
    )
    confirmed = 0
    for side, frames in ((1, sequence.evenly_lit(True)), (-1, sequence.evenly_lit(False))):
        for frame in frames:
            near = side * mean[max(0, frame - NEIGHBOURS) : frame + NEIGHBOURS + 1]
            if np.isfinite(own := side * mean[frame]):
                span = np.nanmax(near) - np.nanmin(near)
                if np.nanmax(near) - own > max(span / 4, SIGMAS * noise) + 1e-6 * np.nanmax(np.abs(near)):
                    return None
                confirmed += bool(own == np.nanmax(near) and span > SIGMAS * noise)
    return confirmed


def first_misfit(captures: np.ndarray, sequence: Sequence) -> int | None:
    """Where a file of several sequences stops having lit and dark frames in their places."""
    if len(captures) < 2 or not sequence.evenly_lit(True):
        return None
    verdicts = [_anchors(capture[None], sequence) for capture in captures]
    if None in verdicts:
        return verdicts.index(None)
    # One long sequence, cut into pieces, has them in the first piece only.
    lit = captures[:, sequence.evenly_lit(True)[0]] - np.nanmedian(captures, 1)
    return 1 if verdicts[0] and not any(verdicts[1:]) and (lit[1:] < lit[0] / 10).all() else None


def _polarity(captures: np.ndarray, sequence: Sequence) -> int:
    """-1 if the coefficients are those of a negative scene. Learned patterns need not show it, and then give 1."""
    patterns = sequence.patterns
    if isinstance(patterns, Learned):
        return 1
    measurement = sequence.measurement(torch.from_numpy(captures))
    shown = measurement.mask[0, 0] & (patterns.energy() > 0)  # type: ignore[index]
    norms = patterns.energy()[shown].sqrt()
    y, flat = (
        measurement.coefficients[:, 0].mean(0)[shown] / norms,
        patterns(torch.ones(1, 3, *patterns.size))[0, 0, shown] / norms,
    )
    if not (sequence.paired or sequence.scheme == "signed"):  # their offset is unknown
        y, flat = y - y.mean(), flat - flat.mean()
    cosine = float(F.cosine_similarity(y, flat, 0, eps=1e-30)) if len(y) else 0
    sees_the_mean = (
        patterns.orthogonal and flat.square().sum() > 0.7 * patterns.pixels and sequence.scheme not in ("raw", "direct")
    )
    return -1 if cosine < (-0.05 if sees_the_mean else -4 / max(1, len(y)) ** 0.5) else 1


def _correlating_lag(readings: np.ndarray, sequence: Sequence, lags: list[int]) -> int | None:
    """For stored, random-like patterns: the one lag whose ghost image stands out from those of wrong lags."""
    patterns, frames = sequence.patterns, len(sequence)
    if patterns.orthogonal or isinstance(patterns, Learned) or sequence.count < 64 or len(lags) < 2:
        return None
    near = np.concatenate([shifted(readings, lag, frames, 1) for lag in lags])
    wrong = np.stack([np.roll(near[0], shift) for shift in range(16, 16 + 4 * 24, 4)])
    y = sequence.measurement(
        torch.from_numpy(np.concatenate([near, wrong]) - np.nanmedian(near[0])), dark=0
    ).coefficients
    y = y - y.median(2, keepdim=True).values
    limit = SIGMAS * y.abs().median(2, keepdim=True).values  # a stray lit frame must not decide it
    images = cgi(patterns, y.clamp(-limit, limit))
    for view in (images, F.avg_pool2d(images, 2, 1, 1)):
        power = view.square().sum((1, 2, 3)).numpy()
        scores = (power[: len(lags)] - power[len(lags) :].mean()) / (power[len(lags) :].std() + 1e-30)
        clear = [lag for lag, score in zip(lags, scores, strict=True) if score > max(SIGMAS, scores.max() / 3)]
        if len(clear) == 1:
            return clear[0]
    return None


def slip_inside(capture: np.ndarray, sequence: Sequence) -> int | None:
    """The frame near which a reading was lost or repeated, so that only the pairs before it add up."""
    moved = [_steps(shifted(capture, lag, len(sequence), 1), sequence)[0] for lag in (0, 1, -1)]
    own, *others = (np.nan_to_num(step) ** 2 + (1e-5 * np.nanmax(np.abs(capture))) ** 2 for step in moved)
    limit = 25 * np.median(own + others[0])  # a dropout's edges are no evidence
    # From each pair to the end, how much smoother the sums would be one reading on or back.
    for other in others:
        gain = (own.clip(max=limit) - other.clip(max=limit))[2:-2][::-1]
        scores = gain.cumsum() / np.sqrt((gain**2).cumsum() + 1e-300)
        if len(gain) and scores.max() > SIGMAS:
            return 2 * (len(gain) - int(gain.cumsum().argmax()) + 2)
    return None
