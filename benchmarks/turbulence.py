"""Phase screens and a 100-layer draw, beside aotools and hcipy."""

import math
from collections.abc import Callable

import aotools
import hcipy
import numpy as np
import torch

from spilab.physics import Turbulence, phase_screens

from .timing import heading, milliseconds, row

PIXEL_M, R0_M, OUTER_M, INNER_M, WAVELENGTH_M = 0.01, 0.1, 10.0, 0.001, 550e-9


def screen_makers(size: int) -> dict[str, Callable[[], np.ndarray]]:
    grid = hcipy.make_pupil_grid(size, size * PIXEL_M)
    layer = hcipy.FiniteAtmosphericLayer(
        grid, hcipy.Cn_squared_from_fried_parameter(R0_M, WAVELENGTH_M), OUTER_M, seed=0
    )

    def from_hcipy() -> np.ndarray:
        layer.reset(make_independent_realization=True)
        return np.asarray(layer.phase_for(WAVELENGTH_M).shaped)

    return {
        "spilab": lambda: phase_screens(1, size, PIXEL_M, R0_M, OUTER_M, INNER_M)[0].numpy(),
        "aotools": lambda: aotools.ft_sh_phase_screen(R0_M, size, PIXEL_M, OUTER_M, INNER_M),
        "hcipy": from_hcipy,
    }


def screens() -> None:
    heading("Phase screens (ms a screen)", "px", "at once", "spilab", "aotools", "hcipy", "over aotools", "over hcipy")
    for size, count in ((128, 64), (128, 1), (48, 64), (500, 4)):
        _, *others = screen_makers(size).values()
        own, *times = milliseconds(
            lambda n=count, size=size: phase_screens(n, size, PIXEL_M, R0_M, OUTER_M, INNER_M), *others
        )
        row(size, count, own / count, *times, *(time * count / own for time in times))
    shares = {}
    for name, make in screen_makers(64).items():
        stack = np.stack([make() for _ in range(400)])
        shares[name] = np.mean((stack[..., 8:] - stack[..., :-8]) ** 2) / aotools.structure_function_vk(
            8 * PIXEL_M, R0_M, OUTER_M
        )
        assert 0.75 < shares[name] < 1.25, shares
    print(
        "\nStructure function at 8 px over theory, 400 screens: " + ", ".join(f"{n} {s:.2f}" for n, s in shares.items())
    )


def hcipy_psf(turbulence: Turbulence) -> Callable[[], np.ndarray]:
    """A fresh draw of every layer on a 128-point pupil, imaged at two samples to wavelength / D."""
    aperture_m, count = turbulence.aperture_m, int(turbulence.layers)
    grid = hcipy.make_pupil_grid(128, aperture_m)
    strength = hcipy.Cn_squared_from_fried_parameter(aperture_m / turbulence.d_over_r0, WAVELENGTH_M) / count
    layers = [hcipy.FiniteAtmosphericLayer(grid, strength, turbulence.outer_scale_m, seed=i) for i in range(count)]
    focus = hcipy.FraunhoferPropagator(grid, hcipy.make_focal_grid(2, 32, spatial_resolution=WAVELENGTH_M / aperture_m))
    pupil = hcipy.Wavefront(hcipy.make_circular_aperture(aperture_m)(grid), WAVELENGTH_M)

    def draw() -> np.ndarray:
        wavefront = pupil
        for layer in layers:
            layer.reset(make_independent_realization=True)
            wavefront = layer(wavefront)
        return np.asarray(focus(wavefront).intensity.shaped)

    return draw


def centred_mtf(psfs: np.ndarray, cycles: float) -> float:
    """The mean short-exposure MTF at `cycles` a sample, along both axes."""
    wave = np.exp(2j * math.pi * cycles * np.arange(psfs.shape[-1]))
    return float(np.mean([np.abs(psfs.sum(axis) @ wave) / psfs.sum((1, 2)) for axis in (1, 2)]))


def draws() -> None:
    turbulence = Turbulence(100)
    peer = hcipy_psf(turbulence)
    heading(
        "A fresh 100-layer draw (ms a scene)",
        "px",
        "batch",
        "spilab, blur and warp",
        "hcipy, the PSF alone",
        "speed-up",
    )
    (theirs,) = milliseconds(peer)
    for size, batch in ((128, 64), (128, 1), (28, 256), (300, 8)):
        x = torch.rand(batch, 1, size, size)
        (own,) = milliseconds(lambda x=x: turbulence(x))
        row(size, batch, own / batch, theirs, theirs * batch / own)
    x = torch.rand(64, 1, 128, 128)
    times = milliseconds(*(lambda n=n: Turbulence(n)(x) for n in (1, 10, 100, 1000)))
    print("\nAt 1, 10, 100 and 1,000 layers: " + ", ".join(f"{time / 64:.2f}" for time in times) + " ms a 128 px scene")
    star = torch.zeros(500, 1, 64, 64)
    star[..., 32, 32] = 1
    mtfs = centred_mtf(turbulence(star)[:, 0].numpy(), 0.05), centred_mtf(np.stack([peer() for _ in range(12)]), 0.025)
    assert math.isclose(*mtfs, rel_tol=0.2), mtfs
    print(f"Short-exposure MTF at 0.05 cycles a pixel: spilab {mtfs[0]:.2f}, hcipy {mtfs[1]:.2f} (12 draws)")


def run() -> None:
    screens()
    draws()
