import math

import pytest
import scipy.integrate
import scipy.special
import torch
from torch.testing import assert_close

from spilab.physics import Camera, Draws, Hadamard, Turbulence, phase_screens
from spilab.physics.screens import noise_length, screen_pairs

from . import multiscreen

KOLMOGOROV = {"outer_scale_m": math.inf, "inner_scale_m": 0}


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


def von_karman(r, r0, outer):
    if outer == math.inf:
        return 6.88 * (r / r0) ** (5 / 3)
    x = 2 * math.pi * r / outer
    return (
        0.17253
        * (outer / r0) ** (5 / 3)
        * (1 - 2 ** (1 / 6) / math.gamma(5 / 6) * x ** (5 / 6) * scipy.special.kv(5 / 6, x))
    )


def differences(screens, down, across):
    size = screens.shape[-1]
    return screens[..., down:, across:] - screens[..., : size - down, : size - across]


@pytest.mark.parametrize("outer", [1.0, 10.0, math.inf])
def test_structure_function(outer):
    screens = phase_screens(8000, 64, 0.02, 0.1, outer, generator=seeded())
    for lag in (4, 8, 16, 32):
        for down, across in ((lag, 0), (0, lag), (lag, lag)):
            expected = von_karman(0.02 * math.hypot(down, across), 0.1, outer)
            assert differences(screens, down, across).square().mean() == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("size", [20, 33])
def test_structure_function_without_sampling_error(size):
    """A screen is linear in its noise, so the responses to unit noise give its exact statistics."""
    responses = screen_pairs(torch.eye(noise_length(size)), size, 200.0, 0.0)
    for down, across in ((1, 0), (0, 4), (7, 7), (size // 2, 0), (0, size - 2)):
        steps = differences(responses, down, across)
        tolerance = 0.02 if across <= size // 2 else 0.05  # the FFT's part wraps around
        assert steps.square().sum(0).mean() == pytest.approx(
            von_karman(math.hypot(down, across), 1, 200), rel=tolerance
        )
        assert (steps[:, 0] * steps[:, 1]).sum(0).abs().max() < 1e-3 * steps.square().sum(0).mean()


def star_images(turbulence, count=3000, size=64):
    star = torch.zeros(count, 1, size, size)
    star[..., size // 2, size // 2] = 1
    return turbulence(star, seeded())[:, 0]


def mean_mtf(images):
    otf = torch.fft.fft2(images.mean(0)).abs()
    return (otf[0] + otf[:, 0])[: len(otf) // 2] / 2


@pytest.mark.parametrize(
    ("settings", "pixel"), [({"layers": 10}, 1), ({"layers": 100}, 1), ({"r0_m": 0.025}, 0.6), ({"r0_m": 0.008}, 2.5)]
)
def test_tilt_and_long_exposure_mtf_follow_kolmogorov(settings, pixel):
    turbulence = Turbulence(**settings, **KOLMOGOROV, pixel_rad=pixel * 5.5e-6)
    images, strength = star_images(turbulence), turbulence.d_over_r0
    position = (torch.arange(64.0) - 32) * pixel
    for axis in (1, 2):
        centroids = images.sum(axis) @ position
        assert centroids.var() == pytest.approx(0.170 * strength ** (5 / 3), rel=0.1)
        assert centroids.mean().abs() < 0.07 * centroids.std()
    f = torch.arange(32) / 64 / pixel
    expected = 2 / math.pi * (f.acos() - f * (1 - f**2).sqrt()) * (-3.44 * (f * strength) ** (5 / 3)).exp()
    assert_close(mean_mtf(images)[expected > 0.1], expected[expected > 0.1], rtol=0.1, atol=0)


@pytest.mark.parametrize(("layers", "draws"), [(10, 500), (100, 200)])
def test_mean_mtf_matches_multiscreen_propagation(layers, draws):
    turbulence = Turbulence(layers)
    reference = multiscreen.mean_mtf(turbulence, draws, seeded())
    assert_close(
        mean_mtf(star_images(turbulence))[::2][reference > 0.15], reference[reference > 0.15], rtol=0.1, atol=0
    )


def test_warp_decorrelates_across_the_scene_as_theory_says():
    stars = torch.zeros(2000, 1, 32, 96)
    stars[..., 16, [24, 72]] = 1
    turbulence = Turbulence(10, **KOLMOGOROV)
    left, right = turbulence(stars, seeded())[:, 0].chunk(2, -1)
    tilts = [
        torch.stack([s.sum(1) @ torch.arange(48.0), s.sum(2) @ torch.arange(32.0)]) / s.sum((1, 2))
        for s in (left, right)
    ]

    def integrand(f, z):  # a layer at z parts the two beams by 48 px x wavelength / D x z, here in apertures
        return f ** (-8 / 3) * scipy.special.j1(math.pi * f) ** 2 * (1 - scipy.special.j0(2 * math.pi * f * 2.64 * z))

    integral = scipy.integrate.dblquad(integrand, 0, 1, 0, 5, epsabs=1e-3)[0]
    expected = 0.0229 * 16 / math.pi * integral * turbulence.d_over_r0 ** (5 / 3)
    assert (tilts[0] - tilts[1]).var(1).sum() == pytest.approx(expected, rel=0.1)


def test_zero_layers_is_the_identity():
    x = torch.rand(2, 3, 9, 14)
    assert torch.equal(Turbulence(layers=0)(x), x)


@pytest.mark.parametrize("size", [(1, 1), (5, 40), (28, 28), (130, 67)])
@pytest.mark.parametrize("layers", [1, 100, 1000, (0, 50)])
def test_flux_is_conserved_and_light_stays_positive(size, layers):
    x = torch.rand(3, 2, *size) ** 8
    degraded = Turbulence(layers)(x)
    assert degraded.shape == x.shape
    assert degraded.min() >= 0
    assert_close(degraded.sum((2, 3)), x.sum((2, 3)))


def test_flat_scene_stays_flat():
    x = torch.full((2, 1, 40, 40), 0.7)
    assert_close(Turbulence(100)(x), x)


def test_each_sample_gets_its_own_seeded_draw():
    x = torch.rand(1, 1, 32, 32).expand(2, -1, -1, -1)
    first = Turbulence(10)(x, seeded())
    assert torch.equal(first, Turbulence(10)(x, seeded()))
    assert (first[0] - first[1]).abs().mean() > 0.01


def test_gradient():
    x = (0.5 + torch.rand(1, 1, 8, 10)).double().requires_grad_()
    assert torch.autograd.gradcheck(lambda x: Turbulence(10)(x, seeded()), x, fast_mode=True)


def test_cn2_gives_frieds_parameter():
    # Plane wave, 1 km at 500 nm through Cn2 = 1e-14: r0 is 2.02 cm.
    assert 0.1 / Turbulence(cn2=1e-14, wavelength_m=500e-9).d_over_r0 == pytest.approx(0.0202, rel=0.005)
    assert Turbulence(4, cn2=1e-14).d_over_r0 == pytest.approx(Turbulence(cn2=4e-14).d_over_r0)


def test_wind_changes_the_air_at_its_own_pace():
    turbulence = Turbulence(10, wind_m_per_s=5)
    _, pupil, tilt = turbulence.draw(Draws(50, torch.device("cpu"), seeded()), (32, 32), torch.arange(3.0), rate_hz=100)
    assert (tilt[:, 0] * tilt[:, 2]).mean() == pytest.approx(math.exp(-0.02 * 5 / 0.1), abs=0.05)
    assert (pupil[:, 0] * pupil[:, 2]).mean() == pytest.approx(math.exp(-0.02 * 5 / 0.05), abs=0.02)
    assert pupil[:, 2].var() == pytest.approx(1, abs=0.02)


def test_wind_parts_a_frame_from_its_complement():
    """The two readings of a pair add up to the flux only if both saw the same scene."""
    x, patterns = torch.rand(2, 1, 16, 16), Hadamard(16, count=30)
    frozen, windy = (Camera(Turbulence(50, wind_m_per_s=wind), rate_hz=100)(x, patterns) for wind in (0, 10))
    assert frozen.flux.std(2).max() < 1e-4 < 0.1 < windy.flux.std(2).min()


@pytest.mark.parametrize(
    "settings", [{"layers": -1}, {"layers": 1e9}, {"r0_m": 0}, {"r0_m": 0.1, "cn2": 1e-14}, {"layers": (5, 1)}]
)
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        Turbulence(**settings)
