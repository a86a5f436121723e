"""Imaging through atmospheric turbulence: a spatially varying warp, then a short-exposure blur."""

import math
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor
from torch.nn import functional as F

from .effects import SceneEffect
from .numerics import chunk_length, constant, convolve, fft_length
from .randomness import Draws, Range, bounds, check_ranges
from .screens import noise_length, screen_pairs
from .tilt import node_counts, tilt_field

LEAST_GRID, MOST_GRID = 32, 512
Number = TypeVar("Number", float, Tensor)


@dataclass(frozen=True)
class Turbulence(SceneEffect):
    """Equal, independent layers spread along the path to a distant scene.

    Their phases add, so one screen with the path's r0 = layer's r0 x layers^(-3/5) stands for all of them. That
    screen, less its tilt, gives the point-spread function; a correlated field of tilts gives the warp.

    >>> round(Turbulence(layers=10).d_over_r0, 1), round(Turbulence(layers=100).d_over_r0, 1)
    (2.0, 8.0)

    Args:
        layers: Number of layers. 0 is clear air.
        r0_m: Fried parameter of one layer. By default 10 layers make aperture / r0 equal 2.
        cn2: Instead of `r0_m`: the structure constant in m^(-2/3) that each layer adds over the whole path.
        aperture_m: Diameter D of the receiving aperture.
        wavelength_m: Wavelength of the light.
        path_m: Length of the turbulent path. The longer it is, the faster the warp varies across the scene.
        outer_scale_m: Size of the largest eddies.
        inner_scale_m: Size of the smallest eddies.
        pixel_rad: Angle that one scene pixel spans; wavelength / D by default.
        wind_m_per_s: Speed at which the air changes during an acquisition. 0 freezes it.
    """

    layers: Range = 1
    r0_m: Range | None = None
    cn2: Range | None = None
    aperture_m: float = 0.1
    wavelength_m: float = 550e-9
    path_m: float = 1000.0
    outer_scale_m: float = 100.0
    inner_scale_m: float = 0.001
    pixel_rad: float | None = None
    wind_m_per_s: Range = 0.0

    def __post_init__(self) -> None:
        check_ranges(self, "layers", "inner_scale_m", "wind_m_per_s")
        check_ranges(self, "r0_m", "cn2", "aperture_m", "wavelength_m", "path_m", "pixel_rad", positive=True)
        if not self.outer_scale_m > 0:
            raise ValueError(f"Turbulence outer_scale_m must be above 0; got {self.outer_scale_m}")
        if self.r0_m is not None and self.cn2 is not None:
            raise ValueError("Turbulence takes r0_m or cn2, not both")
        if self._grid > MOST_GRID:
            raise ValueError(
                f"Turbulence must have D/r0 of at most {MOST_GRID // 4} (about 10,000 default layers); "
                f"{self.layers} layers give {self.d_over_r0:.0f}"
            )
        if self._grid / self._pixel > 2048:
            raise ValueError(f"Turbulence pixel_rad must keep the blur within 2048 pixels; got {self.pixel_rad}")

    @property
    def d_over_r0(self) -> float:
        """Aperture over the whole path's Fried parameter; with ranges, its largest value."""
        r0_m = None if self.r0_m is None else bounds(self.r0_m)[0]
        cn2 = None if self.cn2 is None else bounds(self.cn2)[1]
        return self._strength(bounds(self.layers)[1], r0_m, cn2)

    def _strength(self, layers: Number, r0_m: Number | None, cn2: Number | None) -> Number:
        if cn2 is not None:
            r0_m = (0.423 * (2 * math.pi / self.wavelength_m) ** 2 * self.path_m * cn2) ** -0.6
        return 2 * (layers / 10) ** 0.6 if r0_m is None else self.aperture_m / r0_m * layers**0.6

    @property
    def _pixel(self) -> float:
        """One pixel's angle in wavelength / D."""
        return 1.0 if self.pixel_rad is None else self.pixel_rad * self.aperture_m / self.wavelength_m

    @property
    def _grid(self) -> int:
        """Points across the aperture: four to an r0, which makes the kernel four blur widths wide."""
        return fft_length(max(LEAST_GRID, math.ceil(4 * self.d_over_r0)))

    def _tilt_settings(self) -> tuple[float, float, float]:
        pixel_shift = self._pixel * self.wavelength_m * self.path_m / self.aperture_m**2
        return pixel_shift, self.outer_scale_m / self.aperture_m, self.inner_scale_m / self.aperture_m

    def keyframes(self, exposures: int, rate_hz: float) -> int:
        r0_crossings = (
            bounds(self.wind_m_per_s)[1] * (exposures - 1) / rate_hz * max(1, self.d_over_r0) / self.aperture_m
        )
        return 1 + math.ceil(4 * r0_crossings) if self.d_over_r0 else 1

    def draw(self, draws: Draws, size: tuple[int, int], times: Tensor, rate_hz: float) -> tuple[Tensor, ...]:
        if not self.d_over_r0:
            return ()
        r0_m, cn2 = (None if setting is None else draws.value(setting) for setting in (self.r0_m, self.cn2))
        strength = self._strength(draws.value(self.layers), r0_m, cn2)[:, None]
        moments = len(times) if bounds(self.wind_m_per_s)[1] else 1
        pupil = draws.normal(moments, noise_length(self._grid))
        tilt = draws.normal(moments, 2 * math.prod(node_counts(size, self._tilt_settings()[0])))
        if moments > 1:
            # The warp forgets its past once the wind has crossed the aperture, and the blur once it has crossed r0.
            step_s = float(times[1] - times[0]) / rate_hz
            crossings = draws.value(self.wind_m_per_s)[:, None] * (step_s / self.aperture_m)
            pupil, tilt = _gauss_markov(pupil, crossings * strength.clamp(min=1)), _gauss_markov(tilt, crossings)
        return strength, pupil, tilt

    def apply(self, x: Tensor, *parameters: Tensor) -> Tensor:
        if not parameters:
            return x
        length = chunk_length(2 * (x.shape[2] + self._grid) * (x.shape[3] + self._grid) * x.shape[1], x.device)
        parts = zip(*(tensor.split(length) for tensor in (x, *parameters)), strict=True)
        return torch.cat([self._degrade(*part) for part in parts])

    def _degrade(self, x: Tensor, strength: Tensor, pupil: Tensor, tilt: Tensor) -> Tensor:
        size = x.shape[2], x.shape[3]
        amplitude = strength.pow(5 / 6)[:, None]
        root, rows, columns = tilt_field(size, *self._tilt_settings(), x.device)
        nodes = ((tilt * (amplitude / self._pixel)) @ root).view(-1, 2, rows.shape[1], columns.shape[1])
        centres, per_pixel = _sampling_grid(size, x.device)
        grid = (rows @ (nodes * per_pixel) @ columns.T).add_(centres).permute(0, 2, 3, 1).to(x.dtype)
        # Bilinear sampling would add a blur of its own, as wide as that of weak turbulence.
        warped = F.grid_sample(x, grid, mode="bicubic", padding_mode="reflection", align_corners=False)

        kernels = self._point_spread(amplitude, pupil).to(x.dtype)
        # The scene goes on past the field, or its edges would darken.
        margin = kernels.shape[-1] // 2
        padded = F.pad(warped, [margin] * 4, mode="reflect" if margin < min(size) else "replicate")
        blurred = convolve(padded, kernels, list(padded.shape[2:]), 2 * margin, size).relu()

        before, after = x.sum((2, 3), keepdim=True), blurred.sum((2, 3), keepdim=True)
        return blurred * (before / after.clamp(min=1e-12))

    def _point_spread(self, amplitude: Tensor, noise: Tensor) -> Tensor:
        """Kernels (n, side, side) that sum to 1, with their centroid at the centre."""
        grid = self._grid
        _, outer, inner = self._tilt_settings()
        phase = screen_pairs(noise, grid, outer * grid, inner * grid)[:, 0].flatten(1)
        pupil, slopes, ramps, to_pixels = _aperture(grid, self._pixel, noise.device)
        phase = (phase - phase @ slopes @ ramps) * (amplitude * grid ** (-5 / 6))
        field = torch.complex(pupil * phase.cos(), pupil * phase.sin()).view(-1, grid, grid)
        field = torch.fft.fft2(field, (2 * grid, 2 * grid))
        kernels = to_pixels @ field.real.square().addcmul_(field.imag, field.imag) @ to_pixels.T
        return kernels / kernels.sum((1, 2), keepdim=True)


def _gauss_markov(noise: Tensor, step: Tensor) -> Tensor:
    """Makes white noise (batch, moments, n) correlate as exp(-step x lag), keeping unit variance."""
    memory, novelty = (-step).exp(), (-(-2 * step).expm1()).sqrt()
    moments = [noise[:, 0]]
    for fresh in noise[:, 1:].unbind(1):
        moments.append(memory * moments[-1] + novelty * fresh)
    return torch.stack(moments, 1)


@constant
def _aperture(grid: int, pixel: float, device: torch.device) -> tuple[Tensor, ...]:
    """The flattened pupil; weights that give its mean slopes; unit ramps; and the resampling of its image to pixels."""
    axis = torch.arange(grid) - (grid - 1) / 2
    ramps = torch.stack(torch.meshgrid(axis, axis, indexing="ij"))
    pupil = (ramps.norm(dim=0) <= grid / 2).float()
    # Summed along a chord, the slope is the difference between its ends.
    slopes = -F.pad(pupil[1:] * pupil[:-1], [0, 0, 1, 1]).diff(dim=0)
    slopes = torch.stack([slopes, slopes.T])
    slopes = slopes / (slopes * ramps).sum((1, 2), keepdim=True)
    # Frequencies that pixels cannot hold are dropped; aliased, they would sharpen the scene.
    margin = max(2, math.ceil(grid / 2 / pixel))
    angles = torch.fft.fftfreq(2 * grid, 1 / grid)
    to_pixels = ((torch.arange(-margin, margin + 1)[:, None] * pixel - angles) / max(pixel, 0.5)).sinc()
    return tuple(t.to(device) for t in (pupil.flatten(), slopes.flatten(1).T, ramps.flatten(1), to_pixels))


@constant
def _sampling_grid(size: tuple[int, int], device: torch.device) -> tuple[Tensor, Tensor]:
    """The pixels' centres (2, H, W) and one pixel's step, in `grid_sample`'s coordinates."""
    centres = F.affine_grid(torch.eye(2, 3)[None], [1, 1, *size], align_corners=False)[0].permute(2, 0, 1)
    return centres.contiguous().to(device), torch.tensor([2 / size[1], 2 / size[0]]).view(2, 1, 1).to(device)
