import numpy as np
import pytest
import scipy.optimize
import torch
from PIL import Image
from torch.testing import assert_close

from spilab.cli import main
from spilab.physics import DCT, DST, Bayer, Camera, Fourier, Hadamard, Learned, RandomBinary
from spilab.physics.schemes import SCHEMES
from spilab.reconstruct import cgi, dgi, inverse, least_squares, total_variation

from .families import FAMILIES, scenes

METHODS = [inverse, cgi, dgi, least_squares, total_variation]


def blocks(size=32):
    x = torch.full((1, 1, size, size), 0.2)
    x[..., 5:19, 7:22], x[..., 14:27, 3:12] = 0.9, 0.5
    return x


@pytest.mark.parametrize("method", [inverse, cgi, dgi, least_squares])
@pytest.mark.parametrize("family", [Hadamard, DCT, DST, Fourier])
def test_full_bases_return_the_scene(family, method):
    patterns, x = family((8, 16)), torch.rand(2, 3, 8, 16)
    assert_close(method(patterns, patterns(x)), x, atol=1e-4, rtol=0)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", FAMILIES)
def test_every_method_takes_every_family_and_a_black_scene(name, method):
    patterns = FAMILIES[name]()
    x = scenes(patterns, batch=2)
    x[0] = 0
    y = patterns(x).detach().requires_grad_()
    image = method(patterns, y)
    assert image.shape == x.shape
    assert image[0].abs().max() < 1e-6 < image[1].abs().max()
    assert torch.autograd.grad(image.sum(), y)[0].isfinite().all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("family", [Hadamard, RandomBinary])
def test_a_mask_equals_fewer_patterns(family, method):
    many, few, x = family(32, count=300), family(32, count=200), blocks()
    mask = (torch.arange(300) < 200).view(1, 1, -1)
    assert_close(method(many, many(x) * mask, mask=mask), method(few, few(x)), atol=2e-3, rtol=0)


@pytest.mark.parametrize("count", [30, 64, 150])
def test_least_squares_matches_the_pseudoinverse(count):
    patterns, y = RandomBinary(8, count=count), torch.randn(1, 1, count).double()
    expected = torch.linalg.pinv(patterns.render().flatten(1).double()) @ y[0, 0]
    assert_close(least_squares(patterns, y, iterations=300).flatten(), expected, atol=1e-5, rtol=0)


def test_ghost_imaging_matches_the_textbook_correlations():
    patterns, x = RandomBinary(8, count=50), torch.rand(1, 1, 8, 8)
    measurement, frames = Camera()(x, patterns), SCHEMES["differential"].frames(patterns).flatten(1)
    bucket, reference = measurement.readings[0, 0], frames.sum(1)
    level, scale = bucket.mean() / reference.mean(), 4 * 50 / 64

    def correlation(signal):
        return (signal[:, None] * frames).mean(0) - signal.mean() * frames.mean(0)

    assert_close(cgi(patterns, measurement.coefficients).flatten(), scale * correlation(bucket), atol=1e-4, rtol=0)
    expected = scale * correlation(bucket - level * reference) + level
    assert_close(dgi(patterns, measurement.coefficients, measurement.flux).flatten(), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "build", [lambda: Hadamard(8, count=24), lambda: RandomBinary(8, count=24), lambda: Learned(8, count=24, block=4)]
)
def test_total_variation_reaches_the_minimum_that_a_general_solver_finds(build):
    patterns, x = build(), blocks()[..., ::4, ::4].double()
    y = patterns(x).detach()

    def objective(image):
        down, across = image.diff(dim=2, append=image[:, :, -1:]), image.diff(dim=3, append=image[..., -1:])
        return ((patterns(image) - y) ** 2 / patterns.energy()).sum() / 2 + 0.02 * (
            down**2 + across**2 + 1e-10
        ).sqrt().sum()

    def with_gradient(values):
        image = torch.tensor(values).view_as(x).requires_grad_()
        value = objective(image)
        return value.item(), torch.autograd.grad(value, image)[0].flatten().numpy()

    best = scipy.optimize.minimize(with_gradient, np.full(64, 0.5), jac=True, method="BFGS").fun
    assert objective(total_variation(patterns, y, weight=0.02, iterations=500)).item() == pytest.approx(best, rel=0.003)


@pytest.mark.parametrize("family", [Hadamard, Fourier, RandomBinary])
def test_total_variation_recovers_blocks_from_a_quarter_of_the_patterns(family):
    patterns, x = family(32, 0.25), blocks()
    errors = [(method(patterns, patterns(x)) - x).square().mean() for method in (total_variation, least_squares)]
    assert errors[0] < errors[1] / 4


def test_bayer_reconstruction_has_the_scenes_colours():
    patterns, x = Bayer(Hadamard(16)), torch.tensor([0.8, 0.4, 0.1]).view(1, 3, 1, 1).expand(1, 3, 16, 16)
    assert_close(inverse(patterns, patterns(x)), x)


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--patterns=fourier", "--scheme=four_step", "--size", "20", "30"],
        ["--patterns=random", "--size=8", "--method=tv"],
    ],
)
def test_simulate_draws_a_figure(options, capsys, tmp_path):
    Image.fromarray((255 * blocks(64)[0, 0]).byte().numpy()).save("scene.png")
    assert main(["simulate", "scene.png", "--rate=1", *options]) == 0
    assert float(capsys.readouterr().out.split("PSNR ")[1].split()[0]) > 25
    assert Image.open(tmp_path / "scene-simulated.png").size == (1320, 768)


def test_simulate_keeps_the_image(capsys):
    Image.new("L", (8, 8)).save("scene.png")
    assert main(["simulate", "scene.png", "--out=scene.png"]) == 2
    assert "overwrite" in capsys.readouterr().err
