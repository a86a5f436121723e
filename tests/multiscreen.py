"""The plain, slow reference for turbulence: a plane wave propagated through every screen in turn."""

import math

import torch

from spilab.physics import phase_screens


def mean_mtf(turbulence, draws, generator, across=32, grid=96):
    """The long-exposure MTF at k / `across` cycles a default pixel, averaged over both axes."""
    pixel_m, layers = turbulence.aperture_m / across, int(turbulence.layers)
    r0_m = turbulence.aperture_m / turbulence.d_over_r0 * layers**0.6
    f = torch.fft.fftfreq(grid, pixel_m)
    half_step = torch.exp(
        -1j * math.pi * turbulence.wavelength_m * turbulence.path_m / (2 * layers) * (f[:, None] ** 2 + f**2)
    )
    field = torch.ones(draws, grid, grid, dtype=torch.complex64)
    for layer in range(layers):
        screens = phase_screens(
            draws, grid, pixel_m, r0_m, turbulence.outer_scale_m, turbulence.inner_scale_m, generator
        )
        step = half_step if layer == layers - 1 else half_step**2
        field = torch.fft.ifft2(torch.fft.fft2(field * torch.complex(screens.cos(), screens.sin())) * step)
    axis = torch.arange(grid) - (grid - 1) / 2
    pupil = axis[:, None] ** 2 + axis**2 <= (across / 2) ** 2
    otf = torch.fft.ifft2(torch.fft.fft2(field * pupil).abs().square().mean(0)).real
    return (otf[0] + otf[:, 0])[: across // 2] / (2 * otf[0, 0])
