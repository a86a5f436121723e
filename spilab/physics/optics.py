"""Downsampling, and blur on the illumination and detection paths."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from .effects import SceneEffect
from .numerics import block_mean, constant, convolve
from .randomness import Draws, Range, bounds, check_ranges

WIDEST_DIRECT, FEWEST_DIRECT = 8, 8  # kernel radius and scenes; past either an FFT is quicker


@dataclass(frozen=True)
class Blur:
    """A Gaussian kernel, in pattern pixels.

    Args:
        sigma_px: Standard deviation along the kernel's first axis.
        sigma_across_px: Standard deviation across it. None makes the kernel isotropic.
        angle_deg: Direction of the first axis: 0 is horizontal, 90 is vertical.
    """

    sigma_px: Range = 0.0
    sigma_across_px: Range | None = None
    angle_deg: Range = 0.0

    def __post_init__(self) -> None:
        check_ranges(self, "sigma_px", "sigma_across_px", high=256)
        check_ranges(self, "angle_deg", low=-math.inf)

    @property
    def radius_px(self) -> int:
        return math.ceil(3.5 * max(bounds(self.sigma_px)[1], bounds(self.sigma_across_px or 0.0)[1]))

    def kernels(self, draws: Draws) -> Tensor:
        """One kernel a sample, (batch, 1, side, side), each summing to 1."""
        along = draws.value(self.sigma_px)
        across = along if self.sigma_across_px is None else draws.value(self.sigma_across_px)
        angle = draws.value(self.angle_deg).deg2rad()
        cos, sin = angle.cos(), angle.sin()
        axes = torch.stack([cos, sin, -sin, cos], 1).view(-1, 2, 2) / torch.stack([along, across], 1)[..., None].clamp(
            1e-3
        )
        side = 2 * self.radius_px + 1
        # The floor keeps the tails out of the slow subnormal range.
        exponent = (axes @ _offsets(self.radius_px, draws.device)).square().sum(1).mul(-0.5).clamp(min=-30)
        return exponent.softmax(1).view(-1, 1, side, side)


@constant
def _offsets(radius: int, device: torch.device) -> Tensor:
    axis = torch.arange(-radius, radius + 1.0)
    return torch.stack(torch.meshgrid(axis, axis, indexing="xy")).flatten(1).to(device)


@dataclass(frozen=True)
class Optics(SceneEffect):
    """D = sum(aperture * B2(B1(P) * down(x))), computed as sum(P * B1'(B2'(aperture) * down(x))).

    Moving the blurs onto the scene costs one blur a sample, not one a pattern. Light blurred past the field or past
    the detector's edge is lost.

    Args:
        downsample: Side of the block of scene pixels that one pattern pixel averages.
        illumination_blur: B1, between the modulator and the scene.
        detection_blur: B2, between the scene and the detector. It matters only through the detector's finite size.
        detector_width: Side of the detector as a fraction of the field's.
    """

    downsample: int = 1
    illumination_blur: Blur | None = None
    detection_blur: Blur | None = None
    detector_width: Range = 1.0

    def __post_init__(self) -> None:
        check_ranges(self, "downsample", low=1)
        check_ranges(self, "detector_width", positive=True)

    def reduced(self, size: tuple[int, int]) -> tuple[int, int]:
        """The pattern grid that scenes of this size fall on."""
        if size[0] % self.downsample or size[1] % self.downsample:
            raise ValueError(f"downsample must divide the scene's size {size[0]}x{size[1]}; got {self.downsample}")
        return size[0] // self.downsample, size[1] // self.downsample

    def draw(self, draws: Draws, size: tuple[int, int], times: Tensor, rate_hz: float) -> tuple[Tensor, ...]:
        blurs = (self.illumination_blur, self.detection_blur)
        return *((blur or Blur()).kernels(draws) for blur in blurs), draws.value(self.detector_width)[:, None]

    def apply(self, x: Tensor, *parameters: Tensor) -> Tensor:
        illumination, detection, detector_width = (parameter.to(x.dtype) for parameter in parameters)
        size = self.reduced((x.shape[2], x.shape[3]))
        x = block_mean(x, self.downsample)
        if detection.shape[-1] > 1 or bounds(self.detector_width)[0] < 1:
            # The aperture is separable, so blurring it is two thin products.
            rows, columns = (_aperture_windows(side, detector_width, detection.shape[-1]) for side in size)
            x = x * (rows @ detection @ columns.mT)[:, None]
        return _blur(x, illumination) if illumination.shape[-1] > 1 else x


def _blur(x: Tensor, kernels: Tensor) -> Tensor:
    """Each scene with its own point-symmetric kernel, dark beyond the edges."""
    radius, size = kernels.shape[-1] // 2, (x.shape[2], x.shape[3])
    if radius <= WIDEST_DIRECT and len(x) >= FEWEST_DIRECT:
        return F.conv2d(x.transpose(0, 1), kernels[:, None], padding=radius, groups=len(x)).transpose(0, 1)
    return convolve(x, kernels, [side + radius for side in size], radius, size).relu()


def _aperture_windows(side: int, width: Tensor, taps: int) -> Tensor:
    """(n, side, taps): how much of the detector lies at each offset from each pixel."""
    distance = (torch.arange(side + taps - 1, dtype=width.dtype, device=width.device) - (side + taps - 2) / 2).abs()
    return (width[:, None] * (side / 2) + 0.5 - distance).clamp(0, 1).unfold(1, taps, 1)
