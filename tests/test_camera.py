import math
import subprocess
import sys

import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
import scipy.stats
import torch
from torch.testing import assert_close

from spilab.physics import (
    Blur,
    Camera,
    Detector,
    Draws,
    Fourier,
    Hadamard,
    Illumination,
    Motion,
    Optics,
    RandomBinary,
    Turbulence,
)
from spilab.physics.detector import photon_counts
from spilab.physics.schemes import SCHEMES

from .families import FAMILIES, scenes, sums

EVERYTHING = {
    "turbulence": Turbulence((1, 20), wind_m_per_s=(0, 5)),
    "motion": Motion((0, 0.02), (-1, 1), (0, 360), radius_px=(50, 100)),
    "optics": Optics(1, Blur((0, 1), (0, 1), (0, 180)), Blur((0, 1)), (0.8, 1.2)),
    "illumination": Illumination((0, 0.01), (0, 0.01), (2, 3), (0, 2), (50, 60)),
    "detector": Detector((10, 100), (0, 0.1), (0, 0.1)),
    "sampling_rate": (0.01, 0.03),
    "random_start": True,
}


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("name", FAMILIES)
def test_readings_are_sums_with_showable_frames(name, scheme):
    patterns = FAMILIES[name]()
    x, frames = scenes(patterns), SCHEMES[scheme].frames(patterns)
    measurement = Camera(scheme=scheme)(x, patterns)
    assert 0 <= frames.min() <= frames.max() <= 1
    assert len(frames) == SCHEMES[scheme].count(patterns)
    assert_close(measurement.readings, sums(frames, x), atol=1e-3, rtol=0)
    offset = patterns.per_pattern(patterns.flux(x)) if scheme == "raw" else 0
    assert_close(measurement.coefficients, patterns(x) + offset, atol=1e-3, rtol=0)
    if "binary" in name or "hadamard" in name:
        assert set(frames.unique().tolist()) <= {0, 1}


def test_four_step_shows_each_frequency_at_four_phases():
    frames = SCHEMES["four_step"].frames(Fourier(8, count=5))
    angle = 2 * math.pi * torch.arange(8.0) / 8
    assert_close(frames[2:6, 0], torch.stack([(1 + (angle + step * math.pi / 2).cos()) / 2 for step in range(4)]))
    assert_close(frames[6:10, :, 0], frames[2:6, 0])


@pytest.mark.parametrize("scheme", ["differential", "direct", "four_step"])
@pytest.mark.parametrize("name", FAMILIES)
def test_black_scene_gives_finite_values_and_gradients(name, scheme):
    patterns = FAMILIES[name]()
    x = torch.zeros_like(scenes(patterns)).requires_grad_()
    y = Camera(**EVERYTHING | {"illumination": Illumination(0.1, 0.1)}, scheme=scheme)(x, patterns).coefficients
    assert all(t.isfinite().all() for t in (y, *torch.autograd.grad(y.square().sum(), [x, *patterns.parameters()])))


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("name", FAMILIES)
def test_no_value_is_read_back_from_the_device(name, scheme):
    """Meta tensors hold no values, so anything that would wait for a GPU fails on them."""
    patterns = FAMILIES[name]().to("meta")
    y = Camera(**EVERYTHING, scheme=scheme)(scenes(patterns).to("meta"), patterns).coefficients
    assert patterns.adjoint(y).shape[2:] == patterns.size


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("name", FAMILIES)
def test_gpu_matches_cpu(name):
    patterns, camera = FAMILIES[name](), Camera(**EVERYTHING | {"detector": Detector(read_noise=0.1)})
    x = scenes(patterns)
    expected = camera(x, patterns, seeded()).readings
    assert_close(camera(x.cuda(), patterns.cuda(), seeded()).readings.cpu(), expected, atol=0.02, rtol=1e-3)


def test_a_sample_with_its_own_generator_does_not_depend_on_its_batch():
    patterns, x, camera = Hadamard(16, count=20), torch.rand(4, 1, 16, 16), Camera(**EVERYTHING)
    together = camera(x, patterns, [seeded(i) for i in range(4)]).readings
    assert_close(together[2:3], camera(x[2:3], patterns, [seeded(2)]).readings, atol=0.02, rtol=0)


def test_gradient_through_the_whole_camera():
    camera, patterns = Camera(**EVERYTHING | {"detector": Detector(read_noise=0.1)}), Hadamard(16, count=10)
    x = (0.5 + torch.rand(2, 1, 16, 16)).double().requires_grad_()
    assert torch.autograd.gradcheck(lambda x: camera(x, patterns, seeded()).coefficients, x, fast_mode=True)


def test_autocast_changes_nothing():
    patterns, x, camera = RandomBinary(16, count=20), torch.rand(2, 1, 16, 16), Camera(**EVERYTHING)
    with torch.autocast("cpu", torch.bfloat16):
        mixed = camera(x, patterns, seeded()).coefficients
    assert torch.equal(mixed, camera(x, patterns, seeded()).coefficients)


@pytest.mark.parametrize("detector_width", [1.0, 0.5, 1.25])
@pytest.mark.parametrize("sigma_px", [1.5, 4.0])
def test_optics_equal_blurring_every_pattern(detector_width, sigma_px):
    """Eq. 1 as written: blur the frame, multiply by the downsampled scene, blur again, and sum over the detector."""
    blurs = Blur(sigma_px, 0.6, 30), Blur(0.7, 1.2, 110)
    patterns, x = Hadamard((8, 16), count=20), torch.rand(1, 1, 24, 48)
    first, second = (blur.kernels(Draws(1, x.device))[0, 0].numpy() for blur in blurs)
    small = x[0, 0].numpy().reshape(8, 3, 16, 3).mean((1, 3))
    top, left = (round(10 + side * (1 - detector_width) / 2) for side in (8, 16))
    expected = []
    for frame in SCHEMES["differential"].frames(patterns).numpy():
        lit = np.pad(scipy.signal.convolve2d(frame, first, "same") * small, 10)
        expected.append(scipy.signal.convolve2d(lit, second, "same")[top:-top, left:-left].sum())
    readings = Camera(optics=Optics(3, *blurs, detector_width))(x.expand(8, -1, -1, -1), patterns).readings
    assert np.allclose(readings[:, 0], expected, atol=1e-3)


def test_blur_kernel_has_the_covariance_asked_for():
    kernel = Blur(3.0, 1.0, 30).kernels(Draws(1, torch.device("cpu")))[0, 0].numpy()
    rows, columns = np.indices(kernel.shape)
    values, vectors = np.linalg.eigh(np.cov([columns.ravel(), rows.ravel()], aweights=kernel.ravel(), bias=True))
    assert np.sqrt(values) == pytest.approx([1, 3], rel=0.01)
    assert math.degrees(math.atan(vectors[1, 1] / vectors[0, 1])) == pytest.approx(30, abs=0.2)


def test_noise_variance_of_each_exposure():
    patterns, x = Hadamard(8, order=[0, 1, 9, 27, 63]), torch.rand(1, 1, 8, 8)
    clean = Camera()(x, patterns).readings[0, 0]
    boundary = torch.tensor([8 * (u + v) / 112 for u, v in ((0, 0), (0, 1), (1, 1), (3, 3), (7, 7))]).repeat_interleave(
        2
    )
    camera = Camera(
        illumination=Illumination(flicker=0.02, jitter=0.05, ambient=4), detector=Detector(50, read_noise=0.3)
    )
    noisy = camera(x.expand(40000, -1, -1, -1), patterns, seeded())
    variance = clean**2 * (0.02**2 + 0.05**2 * boundary) + (clean + 4) / 50 + 0.3**2
    assert_close(noisy.readings.mean(0)[0], clean + 4, atol=0.03, rtol=0)
    assert_close(noisy.readings.var(0)[0], variance, rtol=0.03, atol=0)
    # Noise comes before differencing, so the pair's variances add.
    assert_close(noisy.coefficients.var(0)[0], variance[0::2] + variance[1::2], rtol=0.03, atol=0)


@pytest.mark.parametrize("mean", [0.0, 0.01, 1.0, 9.9, 10.0, 40.0, 1e4])
def test_photon_counts_are_poisson(mean):
    quantiles = (np.arange(20000) + 0.5) / 20000
    counts = photon_counts(torch.full((20000,), mean), torch.tensor(scipy.stats.norm.ppf(quantiles)).float())
    wrong = counts.numpy() - scipy.stats.poisson.ppf(quantiles, mean)
    assert np.abs(wrong).max() <= 1
    assert np.mean(wrong != 0) < 0.005


def test_shot_noise_has_the_gradient_of_its_mean_and_variance():
    mean = torch.tensor(3.0, requires_grad=True)
    counts = photon_counts(mean.expand(100000), torch.randn(100000))
    for statistic in (counts.mean(), counts.var()):
        assert torch.autograd.grad(statistic, mean, retain_graph=True)[0] == pytest.approx(1, abs=0.03)


def test_hum_has_its_frequency_and_differencing_cancels_it():
    camera = Camera(illumination=Illumination(ambient=70, hum=30, hum_hz=100), rate_hz=10000)
    measurement = camera(torch.zeros(1, 1, 32, 32), Hadamard(32, count=500))
    spectrum = torch.fft.rfft(measurement.readings[0, 0]).abs() / 1000
    assert (spectrum[0], 2 * spectrum[10]) == pytest.approx((70, 30), rel=1e-3)
    assert measurement.coefficients.abs().max() == pytest.approx(30 * 2 * math.pi / 100, rel=0.01)


def test_salt_and_pepper():
    readings = Camera(detector=Detector(salt_and_pepper=0.2))(torch.ones(500, 1, 8, 8), Hadamard(8)).readings[..., 2:]
    shares = [(readings == value).float().mean() for value in (0, 32, 64)]
    assert shares == pytest.approx([0.1, 0.8, 0.1], abs=0.01)


def test_ranges_are_drawn_for_each_sample():
    readings = Camera(illumination=Illumination(ambient=(10, 20)))(torch.zeros(2000, 1, 4, 4), Hadamard(4)).readings
    assert readings.std(2).max() < 1e-4
    assert scipy.stats.kstest(readings[:, 0, 0], scipy.stats.uniform(10, 10).cdf).pvalue > 0.01


def test_sampling_rate_hides_the_later_patterns():
    patterns, x = Hadamard(16, 0.5), torch.rand(300, 1, 16, 16)
    measurement = Camera(sampling_rate=(0.25, 0.5))(x, patterns)
    shown = measurement.mask.sum((1, 2))
    assert 64 <= shown.min() < 68 < 124 < shown.max() <= 128
    assert_close(measurement.coefficients, patterns(x) * (torch.arange(128) < shown[:, None, None]), atol=1e-3, rtol=0)
    assert not measurement.readings[0, 0, 2 * shown[0] :].any()


@pytest.mark.parametrize(("step_px", "tolerance"), [(0, 1e-4), (0.5, 0.02)])
@pytest.mark.parametrize("radius_px", [None, 30])
def test_motion_matches_moving_the_scene_for_each_exposure(radius_px, step_px, tolerance):
    patterns, motion = RandomBinary((16, 24), count=20), Motion(0.2, 1.0, 0, radius_px, step_px=step_px)
    scene = scipy.ndimage.gaussian_filter(np.pad(np.random.default_rng(0).random((8, 8)), ((4, 4), (8, 8))), 1)
    rows, columns = np.indices(scene.shape) - np.array([7.5, 11.5])[:, None, None]
    expected = []
    for exposure, frame in enumerate(SCHEMES["differential"].frames(patterns).numpy()):
        travel, point = 1.0 + 0.2 * (exposure - 19.5), columns + 1j * rows
        source = point - travel if radius_px is None else 30j + (point - 30j) * np.exp(-1j * travel / 30)
        moved = scipy.ndimage.map_coordinates(
            scene, [source.imag + 7.5, source.real + 11.5], order=1, mode="grid-constant"
        )
        expected.append((frame * moved).sum())
    readings = Camera(motion=motion)(torch.tensor(scene).float()[None, None], patterns).readings
    assert np.allclose(readings[0, 0], expected, rtol=tolerance)


def test_scheme_and_size_mistakes_are_named():
    with pytest.raises(ValueError, match="differential"):
        Camera(scheme="both")
    with pytest.raises(ValueError, match="must be 32x32"):
        Camera(optics=Optics(downsample=4))(torch.rand(1, 1, 128, 128), Hadamard(128))
    with pytest.raises(ValueError, match=r"at most 0\.25"):
        Camera(sampling_rate=0.5)(torch.rand(1, 1, 8, 8), Hadamard(8, 0.25))


def test_physics_needs_torch_alone():
    code = (
        "import sys, spilab.reconstruct; print([m for m in ('lightning', 'scipy', 'wandb', 'PIL') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
