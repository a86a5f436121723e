"""The photodiode: shot noise, read noise and dropped or saturated readings."""

from dataclasses import dataclass

import torch
from torch import Tensor

from .effects import Exposures, ReadingEffect
from .randomness import Draws, Range, bounds, check_ranges

FEW_PHOTONS = 10.0  # below this mean the Poisson distribution is summed term by term
TERMS = 36  # more counts than this have probability 1e-10 at that mean


@dataclass(frozen=True)
class Detector(ReadingEffect):
    """D = Poisson(photons S) / photons + read_noise e, e ~ N(0, 1); then some readings drop out or saturate.

    Args:
        photons: Mean photon count from one white pixel in one exposure. None turns shot noise off.
        read_noise: Standard deviation, in the readings' unit (a white pixel gives 1).
        salt_and_pepper: Share of readings replaced, half by zero and half by the reading of a fully lit frame.
    """

    photons: Range | None = None
    read_noise: Range = 0.0
    salt_and_pepper: Range = 0.0

    def __post_init__(self) -> None:
        check_ranges(self, "photons", positive=True)
        check_ranges(self, "read_noise")
        check_ranges(self, "salt_and_pepper", high=1)

    def draw(self, draws: Draws, channels: int, exposures: int) -> tuple[Tensor, ...]:
        photons = draws.value(self.photons or 0.0)[:, None, None]
        read = draws.value(self.read_noise)[:, None, None]
        share = draws.value(self.salt_and_pepper)[:, None, None]
        shot = draws.normal(channels, exposures) if self.photons else photons
        if bounds(self.read_noise)[1]:
            read = read * draws.normal(channels, exposures)
        luck = draws.uniform(channels, exposures) if bounds(self.salt_and_pepper)[1] else share
        return photons, shot, read, luck < share, luck < share / 2

    def apply(self, readings: Tensor, exposures: Exposures, *parameters: Tensor) -> Tensor:
        photons, shot, read, replaced, saturated = parameters
        if self.photons:
            readings = photon_counts(readings * photons, shot) / photons
        readings = readings + read
        if bounds(self.salt_and_pepper)[1]:
            readings = torch.where(replaced, exposures.white * saturated, readings)
        return readings


def photon_counts(mean: Tensor, normal: Tensor) -> Tensor:
    """Poisson counts at the quantiles of standard normal draws, with the gradient of mean + sqrt(mean) e.

    Unlike `torch.poisson`, the same draws give nearly the same counts for nearly the same light.
    """
    mean = mean.clamp(min=0)
    spread = (mean + 1e-6).sqrt()
    with torch.no_grad():
        # Cornish-Fisher expansion of the quantile, rounded to whole photons.
        square = normal.square()
        counts = (mean + spread * normal + (square - 1) / 6 - normal * (square + 2) / (72 * spread)).round().relu()
        dim = mean < FEW_PHOTONS
        if mean.device.type == "cpu":
            where = dim.nonzero(as_tuple=True)
            counts[where] = _summed_quantile(mean[where], normal[where])
        else:  # selecting would make the host wait for the device
            counts = torch.where(dim, _summed_quantile(mean, normal), counts)
        deviation = (counts - mean) / spread
    if not mean.requires_grad:
        return counts
    smooth = mean + spread * deviation
    return counts + (smooth - smooth.detach())


def _summed_quantile(mean: Tensor, normal: Tensor) -> Tensor:
    k = torch.arange(TERMS, dtype=mean.dtype, device=mean.device)
    probabilities = (torch.xlogy(k, mean[..., None]) - mean[..., None] - torch.lgamma(k + 1)).exp()
    cumulative = probabilities.cumsum(-1)
    # Scaled by the total, so that rounding cannot leave a quantile above every term.
    return (cumulative < torch.special.ndtr(normal)[..., None] * cumulative[..., -1:]).sum(-1).to(mean.dtype)
