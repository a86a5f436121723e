"""From a measurement to a network's input. Each is built as `FrontEnd(patterns, channels)` and has a `shape`."""

import torch
from torch import Tensor, nn

from ..physics import Bayer, Learned, Measurement, Patterns
from ..physics.numerics import block_mean, resize
from ..reconstruct import cgi, dgi


class Coefficients(nn.Module):
    """The coefficients themselves, each standardised over the training set.

    Full-field patterns give (channel, M). Block patterns give a map (channel x shared patterns, rows, columns).
    """

    def __init__(self, patterns: Patterns, channels: int) -> None:
        super().__init__()
        channels = 1 if isinstance(patterns, Bayer) else channels
        self.shape: tuple[int, ...] = (channels, patterns.count)
        if isinstance(patterns, Learned) and patterns.regions > 1:
            self.shape = (channels * len(patterns.weight), *patterns.grid)
        self.standardise = nn.BatchNorm1d(channels * patterns.count, affine=False)

    def scores(self, measurement: Measurement, patterns: Patterns) -> Tensor:
        """The standardised coefficients (batch, channel, M)."""
        # Unit-norm patterns keep the statistics steady while the patterns train.
        y = measurement.coefficients * patterns.energy().clamp(min=1e-12).rsqrt()
        y = self.standardise(y.flatten(1)).view_as(y)
        return y if measurement.mask is None else y * measurement.mask

    def forward(self, measurement: Measurement, patterns: Patterns) -> Tensor:
        y = self.scores(measurement, patterns)
        if isinstance(patterns, Learned) and patterns.regions > 1:
            y = patterns.per_region(y)
        return y.reshape(-1, *self.shape)


class TimedCoefficients(Coefficients):
    """`Coefficients` with one more row: when in its window each was measured, from -1 to 1.

    A rolling window starts anywhere in the sequence, and that decides where a moving object was for each pattern.
    """

    def __init__(self, patterns: Patterns, channels: int) -> None:
        super().__init__(patterns, channels)
        self.shape = (self.standardise.num_features // patterns.count + 1, patterns.count)

    def forward(self, measurement: Measurement, patterns: Patterns) -> Tensor:
        y = self.scores(measurement, patterns)
        place = (torch.arange(patterns.count, device=y.device) + 0.5) / patterns.count
        time = place if measurement.start is None else (place - measurement.start) % 1
        return torch.cat([y, (2 * time - 1).expand(y.shape[0], 1, -1)], 1)


class Backprojection(nn.Module):
    """The patterns' adjoint as a first, linear layer: it puts each coefficient back where its pattern lies.

    Args:
        side: Height of the map, whose width follows the patterns' proportions. None keeps the patterns' size.
        whiten: Add a map of the standardised coefficients, in which the weak, fine patterns count as much as any.
    """

    def __init__(self, patterns: Patterns, channels: int, side: int | None = None, whiten: bool = False) -> None:
        super().__init__()
        height, width = patterns.size
        if side is not None and side < 1:
            raise ValueError(f"the front end's side must be at least 1; got {side}")
        self.shape = (
            2 * channels if whiten else channels,
            side or height,
            max(1, round((side or height) * width / height)),
        )
        self.standardise: nn.Module = nn.BatchNorm2d(2 * channels if whiten else channels, affine=False)
        self.whiten = Coefficients(patterns, channels) if whiten else None

    def image(self, measurement: Measurement, patterns: Patterns) -> Tensor:
        maps = [cgi(patterns, measurement.coefficients)]
        if self.whiten:
            maps.append(cgi(patterns, self.whiten.scores(measurement, patterns) * patterns.energy().sqrt()))
        return torch.cat(maps, 1)

    def forward(self, measurement: Measurement, patterns: Patterns) -> Tensor:
        image = self.image(measurement, patterns)
        block = image.shape[2] // self.shape[1]
        if image.shape[2:] == (block * self.shape[1], block * self.shape[2]):
            image = block_mean(image, block)
        else:
            image = resize(image, self.shape[1:])
        return self.standardise(image).contiguous(memory_format=torch.channels_last)


class GhostImage(Backprojection):
    """A differential ghost image, standardised on its own, for networks that classify reconstructions."""

    def __init__(self, patterns: Patterns, channels: int, side: int | None = None) -> None:
        super().__init__(patterns, channels, side)
        self.standardise = nn.GroupNorm(1, channels, eps=1e-12, affine=False)

    def image(self, measurement: Measurement, patterns: Patterns) -> Tensor:
        return dgi(patterns, measurement.coefficients, measurement.flux, measurement.mask)
