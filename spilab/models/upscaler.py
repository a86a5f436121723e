"""From a measurement to an enlarged image."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..physics import Bayer, Measurement, Patterns
from ..reconstruct import cgi
from .layers import channels_last

Generator = Callable[[int, int, int], nn.Module]
# Bring the planes near unit size.
CONTRAST, NOISE_GAIN, MISSING_GAIN = 4.0, 10.0, 5.0
EDGE_PX = 3.0


def noise_level(measurement: Measurement, patterns: Patterns) -> Tensor:
    """(batch, 1, 1): the noise of the ghost image in grey levels, or 0 where the scheme does not show it.

    A frame and its complement always add up to the same light, so their sum varies by the noise alone, and that noise
    is as large as their difference's. Comparing neighbours leaves slow drift out.
    """
    flux, lag = measurement.flux, patterns.regions
    if flux is None or flux.shape[2] <= lag:
        return torch.zeros_like(measurement.coefficients[:, :1, :1])
    shown = torch.ones_like(flux[:, :1], dtype=torch.bool) if measurement.mask is None else measurement.mask
    steps = (flux[..., lag:] - flux[..., :-lag]).square() / (2 * patterns.energy()[lag:])
    # A source that wanders within a pair's time changes the sums more than the differences. The finest patterns'
    # coefficients are noise and a little detail, so they set a ceiling.
    finest = shown & (4 * shown.cumsum(2) > 3 * shown.sum(2, keepdim=True))
    ceiling = _mean(measurement.coefficients.square() / patterns.energy(), finest)
    return (_mean(steps, shown[..., lag:] & shown[..., :-lag]).minimum(ceiling) + 1e-20).sqrt()


def _mean(values: Tensor, chosen: Tensor) -> Tensor:
    return (values.mean(1, keepdim=True) * chosen).sum(2, keepdim=True) / chosen.sum(2, keepdim=True).clamp(min=1)


def ghost_planes(measurement: Measurement, patterns: Patterns) -> Tensor:
    """The ghost image; its noise and the share of patterns not shown; nearness to the edge; any Bayer mosaic."""
    image, noise = cgi(patterns, measurement.coefficients), noise_level(measurement, patterns)
    missing = torch.zeros_like(noise) if measurement.mask is None else 1 - measurement.mask.float().mean(2, True)
    known = torch.cat([NOISE_GAIN * noise, MISSING_GAIN * missing], 1)[..., None].expand(-1, -1, *patterns.size)
    mosaic = [patterns.mosaic().expand_as(image)] if isinstance(patterns, Bayer) else []
    # Blur loses light at the field's edge, which a window's own edge must not be mistaken for.
    down, across = (torch.arange(side, device=image.device) for side in patterns.size)
    distance = down.minimum(down.flip(0))[:, None].minimum(across.minimum(across.flip(0)))
    return torch.cat([image, known, (-distance / EDGE_PX).exp().expand_as(image[:, :1]), *mosaic], 1)


def bicubic(image: Tensor, scale: int) -> Tensor:
    return F.interpolate(image.contiguous(), scale_factor=scale, mode="bicubic")


class Upscaler(nn.Module):
    """Adds a generator's detail to the bicubic enlargement of the image in `ghost_planes`."""

    def __init__(self, generator: Generator, patterns: Patterns, channels: int, scale: int) -> None:
        super().__init__()
        self.channels, self.scale = channels, scale
        self.inputs = channels + 3 + 3 * isinstance(patterns, Bayer)
        self.detail = channels_last(generator(self.inputs, channels, scale))

    def forward(self, planes: Tensor) -> Tensor:
        image = planes[:, : self.channels]
        x = torch.cat([CONTRAST * (image - 0.5), planes[:, self.channels :]], 1)
        detail = self.detail(x.contiguous(memory_format=torch.channels_last))
        return bicubic(image, self.scale).add(detail, alpha=1 / CONTRAST)
