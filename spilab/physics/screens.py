"""Von Karman phase screens with correct statistics at every separation.

An FFT cannot represent scales larger than the screen, where most of the power lies. So a smooth window splits the
spectrum: the fine part goes through the FFT, and the coarse part is a random polynomial with its covariance.
"""

import math

import torch
from torch import Tensor

from .numerics import chunk_length, constant, no_autocast
from .randomness import Draws

POLYNOMIALS = 16  # an axis; enough for the three cycles a screen that the coarse part holds
SPLIT_CYCLES = 2.0  # a screen


def phase_screens(
    count: int,
    size: int,
    pixel_m: float = 0.01,
    r0_m: float = 0.1,
    outer_scale_m: float = 10.0,
    inner_scale_m: float = 0.001,
    generator: torch.Generator | None = None,
) -> Tensor:
    """Independent screens (count, size, size) in radians, on the generator's device.

    The spectrum, with f in cycles/m, is 0.023 r0^(-5/3) exp(-(f / fm)^2) / (f^2 + 1 / L0^2)^(11/6), where
    fm = 5.92 / (2 pi l0). An infinite outer scale and a zero inner scale give Kolmogorov's.

    >>> phase_screens(3, 64).shape
    torch.Size([3, 64, 64])
    """
    if not (count >= 1 and size >= 2 and pixel_m > 0 and r0_m > 0 and outer_scale_m > 0 and inner_scale_m >= 0):
        raise ValueError(
            "phase screens need count >= 1, size >= 2, inner_scale_m >= 0 and positive pixel_m, r0_m and "
            "outer_scale_m; "
            f"got {count=}, {size=}, {inner_scale_m=}, {pixel_m=}, {r0_m=}, {outer_scale_m=}"
        )
    device = torch.get_default_device() if generator is None else generator.device
    screens = torch.empty((count + 1) // 2, 2, size, size, device=device)
    with no_autocast(device):
        for part in screens.split(chunk_length(4 * size * size, device)):
            noise = Draws(len(part), device, generator).normal(noise_length(size))
            pair = screen_pairs(noise, size, outer_scale_m / pixel_m, inner_scale_m / pixel_m)
            torch.mul(pair, (pixel_m / r0_m) ** (5 / 6), out=part)
    return screens.flatten(0, 1)[:count]


def noise_length(size: int) -> int:
    """How many standard normal draws make a pair of screens."""
    return 2 * (size**2 + min(size, POLYNOMIALS) ** 2)


def screen_pairs(noise: Tensor, size: int, outer_px: float, inner_px: float) -> Tensor:
    """(n, 2, size, size) for r0 = 1 pixel: the real and imaginary parts of one complex FFT are independent."""
    amplitude, factor, basis = _recipe(size, outer_px, inner_px, noise.device)
    fine, coarse = noise.split([2 * size**2, 2 * len(factor)], 1)
    fine = torch.fft.fft2(torch.view_as_complex((fine * amplitude).view(-1, size, size, 2)))
    coefficients = (coarse.reshape(-1, len(factor)) @ factor).view(-1, 2, basis.shape[1], basis.shape[1])
    return (basis @ coefficients @ basis.T).add_(torch.view_as_real(fine).permute(0, 3, 1, 2))


def spectrum(f2: Tensor, outer: float, inner: float) -> Tensor:
    """The phase spectrum for r0 = 1, at squared frequencies in cycles a unit of length."""
    return 0.0229 * (f2 + outer**-2).pow(-11 / 6) * (-f2 * (2 * math.pi * inner / 5.92) ** 2).exp()


def frequency_nodes(spacing: float, top: float) -> tuple[Tensor, Tensor]:
    """Nodes and weights for integrals over 0 < f < top: geometric near 0, where the spectrum diverges, then even."""
    step = 0.5
    u = torch.arange(-22, top * step / spacing + 1, step, dtype=torch.float64)
    return torch.nn.functional.softplus(u) * spacing / step, u.sigmoid() * spacing


def covariance_root(covariance: Tensor) -> Tensor:
    """The symmetric square root, which unlike eigenvectors is the same under every linear algebra library."""
    values, vectors = torch.linalg.eigh(covariance)
    return (vectors * values.clamp(min=0).sqrt()) @ vectors.T


@constant
def _recipe(size: int, outer_px: float, inner_px: float, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    def coarse_share(f2: Tensor) -> Tensor:
        return (-(f2 * (size / SPLIT_CYCLES) ** 2).square()).exp()

    # Frequencies past Nyquist alias onto the grid; without them neighbouring pixels would differ too little.
    f = torch.fft.fftfreq(size, dtype=torch.float64)
    power = torch.zeros(size, size, dtype=torch.float64)
    for row in range(-2, 3):
        for column in range(-2, 3):
            f2 = (f[:, None] + row).square() + (f + column).square()
            power += spectrum(f2.clamp(min=1e-30), outer_px, inner_px) * (1 - coarse_share(f2))
    amplitude = (power.sqrt() / size).flatten().repeat_interleave(2)

    terms = min(size, POLYNOMIALS)
    position = torch.linspace(-1, 1, size, dtype=torch.float64)
    basis = torch.linalg.qr((position.acos()[:, None] * torch.arange(terms)).cos()).Q
    f, weight = frequency_nodes(0.15 / size, 2 * SPLIT_CYCLES / size)
    f2 = f[:, None].square() + f.square()
    variance = 4 * spectrum(f2, outer_px, inner_px) * coarse_share(f2) * weight[:, None] * weight
    angle = 2 * math.pi * f[:, None] * position * (size - 1) / 2
    waves = torch.stack([angle.cos(), angle.sin()], 1) @ basis
    gram = (waves.mT @ waves).flatten(1)
    covariance = (gram.T @ variance @ gram).view([terms] * 4).permute(0, 2, 1, 3).reshape(terms**2, -1)
    covariance[0] = covariance[:, 0] = 0  # piston has no effect, and no finite variance without an outer scale
    factor = covariance_root(covariance)
    return amplitude.float().to(device), factor.float().to(device), basis.float().to(device)
