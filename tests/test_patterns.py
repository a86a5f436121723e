import numpy as np
import pytest
import scipy.fft
import scipy.linalg
import scipy.ndimage
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from spilab.physics import DCT, DST, Bayer, Custom, Dithered, Fourier, Hadamard, Learned, RandomBinary, quadrant_count
from spilab.physics.patterns.dithered import floyd_steinberg

from .families import FAMILIES, scenes, sums


@pytest.mark.parametrize("name", FAMILIES)
def test_contract(name):
    patterns = FAMILIES[name]()
    x, images = scenes(patterns, dtype=torch.float64), patterns.render()
    y = patterns(x)
    assert images.abs().max() <= 1
    assert_close(y, sums(images, x), atol=1e-4, rtol=0)
    assert_close(patterns.render([2, 0]), images[[2, 0]])
    other = torch.randn_like(y)
    assert_close((y * other).sum(), (x * patterns.adjoint(other)).sum())
    assert torch.autograd.gradcheck(patterns, x[:1].requires_grad_(), fast_mode=True)
    assert torch.autograd.gradcheck(patterns.adjoint, other[:1].requires_grad_(), fast_mode=True)
    assert_close(patterns.energy(), images.flatten(1).square().sum(1))
    grey = images.sum(1) if images.ndim == 4 else images
    edges = (grey.diff(dim=1).abs().sum((1, 2)) + grey.diff(dim=2).abs().sum((1, 2))) / 2
    assert_close(patterns.boundary_length(), edges / (7 * 16 + 8 * 15))
    if patterns.orthogonal:
        assert_close(images.flatten(1) @ images.flatten(1).T, patterns.energy().diag(), atol=1e-3, rtol=0)


@pytest.mark.parametrize("name", FAMILIES)
def test_autocast_does_not_touch_measurements(name):
    patterns = FAMILIES[name]()
    x = scenes(patterns)
    with torch.autocast("cpu", torch.bfloat16):
        mixed = patterns.adjoint(patterns(x))
    assert torch.equal(mixed, patterns.adjoint(patterns(x)))


@pytest.mark.parametrize("name", FAMILIES)
def test_training_can_follow_inference_mode(name):
    patterns = FAMILIES[name]()
    x = scenes(patterns)
    with torch.inference_mode():
        patterns.adjoint(patterns(x))
    (gradient,) = torch.autograd.grad(patterns(x.requires_grad_()).sum(), x)
    assert_close(gradient, patterns.adjoint(torch.ones_like(patterns(x))), atol=1e-4, rtol=0)


@given(
    st.integers(0, 7),
    st.integers(0, 7),
    st.floats(0.001, 1),
    st.sampled_from(["natural", "sequency", "zigzag", "cake_cutting"]),
)
def test_hadamard_equals_the_matrix_product(row_bits, column_bits, rate, order):
    height, width = 2**row_bits, 2**column_bits
    patterns = Hadamard((height, width), rate, order=order)
    rows, columns = (_walsh(side) for side in (height, width))
    x, y = torch.rand(2, 1, height, width).double(), torch.rand(2, 1, patterns.count).double()
    assert patterns.count == max(1, round(rate * height * width))
    assert_close(patterns(x), (rows @ x @ columns.T).flatten(2)[..., patterns.indices])
    spectrum = torch.zeros_like(x).flatten(2).index_copy(2, patterns.indices, y).view_as(x)
    assert_close(patterns.adjoint(y), rows.T @ spectrum @ columns)
    fast = patterns._transform(torch.float64)  # which small inputs do not take by themselves
    assert_close(fast(x.requires_grad_(), transposed=False), patterns(x))
    assert_close(torch.autograd.grad(fast(x, transposed=False), x, y)[0], patterns.adjoint(y))
    assert_close(torch.autograd.grad(fast(y.requires_grad_(), transposed=True), y, x)[0], patterns(x))


def _walsh(side):
    matrix = torch.tensor(scipy.linalg.hadamard(side)).double()
    return matrix[(matrix.diff() != 0).sum(1).argsort()]


def test_hadamard_batches_larger_than_one_chunk():
    patterns, x = Hadamard(256, 0.05), torch.rand(19, 1, 256, 256)
    assert_close(patterns.adjoint(patterns(x))[-1:], patterns.adjoint(patterns(x[-1:])), rtol=1e-4, atol=0.1)


@given(
    st.sampled_from([DCT, DST, Fourier, RandomBinary, Learned]),
    st.integers(1, 13),
    st.integers(1, 13),
    st.floats(0.01, 1),
)
def test_any_size_and_count(family, height, width, rate):
    patterns = family((height, width), rate)
    x = scenes(patterns)
    y = patterns(x)
    assert y.shape[2] == max(1, round(rate * height * width))
    assert_close(y, sums(patterns.render(), x), atol=2e-4, rtol=1e-4)
    assert_close(patterns.adjoint(y), torch.einsum("bcm,mhw->bchw", y, patterns.render()), atol=2e-3, rtol=1e-4)


@given(st.sampled_from([DCT, DST, Fourier]), st.integers(1, 10), st.integers(1, 10))
def test_full_sets_are_bases(family, height, width):
    assert torch.linalg.matrix_rank(family((height, width)).render().flatten(1)) == height * width


def test_hadamard_orders():
    flat = {order: Hadamard((4, 8), order=order).render() for order in ("natural", "sequency", "cake_cutting")}
    assert np.array_equal(flat["natural"].flatten(1), scipy.linalg.hadamard(32))
    assert (flat["sequency"].flatten(1).diff() != 0).sum(1).tolist() == list(range(32))
    pieces = [scipy.ndimage.label(p > 0)[1] + scipy.ndimage.label(p < 0)[1] for p in flat["cake_cutting"].numpy()]
    assert pieces == sorted(pieces)
    assert Hadamard(8, count=10, order="zigzag").indices.tolist() == [0, 1, 8, 16, 9, 2, 3, 10, 17, 24]


def test_zigzag_reconstructs_a_real_capture(real_data):
    folder = real_data.parent / "captures" / "walsh64"
    capture = sorted(folder.glob("*.txt"))[0]
    readings = torch.tensor([float(value.replace(",", ".")) for value in capture.read_text().split()])
    image = Hadamard(64, order="zigzag").adjoint((readings[0::2] - readings[1::2]).view(1, 1, -1))
    with np.load(folder / "expected.npz") as expected:
        matches = [np.corrcoef(image.flatten(), e.ravel())[0, 1] for e in expected.values() if e.size == 4096]
    assert max(matches) > 0.999


@pytest.mark.parametrize(("family", "transform", "kind"), [(DCT, scipy.fft.dctn, 2), (DST, scipy.fft.dstn, 1)])
def test_sinusoids_match_scipy(family, transform, kind):
    patterns, x = family((7, 12)), torch.rand(1, 1, 7, 12)
    expected = torch.tensor(transform(x[0, 0].numpy(), kind, norm="ortho")).flatten()[patterns.indices]
    assert_close(patterns(x)[0, 0] / patterns.energy().sqrt(), expected)


@pytest.mark.parametrize("radius", range(2, 10))
def test_quadrant_masks(radius):
    indices = DST(28, count=quadrant_count(radius)).indices.tolist()
    assert set(indices) == {28 * u + v for u in range(28) for v in range(28) if u * u + v * v < radius**2}


def test_fourier_starts_with_the_lowest_frequencies():
    x = torch.rand(1, 1, 9, 9)
    spectrum = np.fft.fft2(x[0, 0])
    expected = [spectrum[0, 0].real, *(part for f in (spectrum[0, 1], spectrum[1, 0]) for part in (f.real, f.imag))]
    assert np.allclose(Fourier(9, count=5)(x)[0, 0], expected, atol=1e-4)


def test_error_diffusion_matches_the_plain_loop():
    image = torch.rand(6, 9, dtype=torch.float64) * 2 - 1
    work = np.pad(image.numpy(), 1)
    for y in range(1, 7):
        for x in range(1, 10):
            error = work[y, x] - np.sign(work[y, x])
            work[y, x] -= error
            work[y, x + 1] += error * 7 / 16
            work[y + 1, x - 1 : x + 2] += error * np.array([3, 5, 1]) / 16
    assert np.allclose(floyd_steinberg(image[None])[0], work[1:-1, 1:-1])


def test_dithered_mirrors_are_binary_and_measure_like_the_grey_patterns():
    grey, x = DST(16, count=15), torch.rand(1, 1, 16, 16)
    dithered = Dithered(grey, 8)
    assert dithered.mirrors().abs().eq(1).all()
    assert_close(
        dithered(x), sums(dithered.mirrors(), x.repeat_interleave(8, 2).repeat_interleave(8, 3)) / 64, atol=1e-3, rtol=0
    )
    assert (dithered(x) - grey(x)).norm() < 0.02 * grey(x).norm()


def test_binary_patterns_stay_binary_while_they_learn():
    patterns, target = Learned(6, count=1, binary=True, init="random"), torch.randn(1, 1, 6, 6)
    optimizer = torch.optim.Adam(patterns.parameters(), 0.1)
    for _ in range(100):
        optimizer.zero_grad()
        (-patterns(target).sum()).backward()
        optimizer.step()
        assert patterns.render().abs().eq(1).all()
    assert (patterns.render() == target[0].sign()).float().mean() > 0.9


def test_gradient_of_learned_patterns():
    patterns, x = Learned(8, count=6, block=4, init="random").double(), torch.rand(2, 1, 8, 8).double()
    assert torch.autograd.gradcheck(lambda w: torch.func.functional_call(patterns, {"weight": w}, x), patterns.weight)


def test_loading_replaces_the_patterns_whatever_their_name_or_seed():
    x = torch.rand(1, 1, 64, 64)
    pairs = [
        (Hadamard(64, count=9, order=range(3, 12)), Hadamard(64, count=9)),
        (RandomBinary(64, count=9, seed=1), RandomBinary(64, count=9)),
    ]
    for saved, loaded in pairs:
        loaded(x)
        loaded.load_state_dict(saved.state_dict())
        assert torch.equal(loaded(x), saved(x))
        assert loaded.flat_index is None


def test_custom_frames_in_any_number_format(tmp_path):
    frames = np.random.default_rng(0).integers(0, 2, (5, 4, 6))
    np.save(tmp_path / "frames.npy", (255 * frames).astype(np.uint8))
    for values in (
        frames,
        frames.astype(bool),
        2 * frames - 1,
        tmp_path / "frames.npy",
        frames.astype(">f8"),
        frames[::-1][::-1],
    ):
        assert np.array_equal(Custom(values).render(), 2 * frames - 1)


def test_bayer_separates_colours():
    patterns, colour = Bayer(Hadamard(8)), torch.tensor([0.9, 0.5, 0.1]).view(1, 3, 1, 1).expand(1, 3, 8, 8)
    assert_close(patterns.demosaic(patterns.adjoint(patterns(colour)) / 64), colour)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Hadamard(28), "power of two"),
        (lambda: Hadamard(32, rate=3), "at most 1"),
        (lambda: Hadamard(32, rate=float("nan")), "at most 1"),
        (lambda: Hadamard(32, rate=0.1, count=3), "not both"),
        (lambda: Hadamard(4, count=17), "at most 16"),
        (lambda: Hadamard(4, order="spiral"), "cake_cutting"),
        (lambda: Hadamard(4, order=[1, 1]), "distinct"),
        (lambda: DCT(0), "size"),
        (lambda: RandomBinary(1024, 0.5), "allowed"),
        (lambda: Learned(28, 0.1, block=5), "must divide"),
        (lambda: Custom(np.zeros((3, 4))), "count, height, width"),
        (lambda: Hadamard(4)(torch.rand(1, 1, 8, 8)), r"\(batch, channel, 4, 4\)"),
    ],
)
def test_bad_settings_are_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()
