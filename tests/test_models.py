import pytest
import safetensors.torch
import timm
import torch
from sklearn.svm import SVC
from torch import nn
from torch.testing import assert_close

from spilab.analysis import multiply_adds, spectral_statistics
from spilab.models import (
    MLP,
    Backprojection,
    Coefficients,
    Conv1dMLP,
    ConvNet,
    GhostImage,
    HybridCTNet,
    MobileNetV3,
    Pretrained,
    SupportVectorMachine,
    TimedCoefficients,
    ViT,
)
from spilab.models.hybrid_ctnet import ConvolutionBlock, FrequencyAttention, TransformerBlock
from spilab.physics import Bayer, Camera, Fourier, Hadamard, Learned, RandomBinary

from .families import FAMILIES, scenes

ANY_INPUT = [
    (network, shape)
    for network in (MLP, Conv1dMLP, ConvNet, HybridCTNet, ViT)
    for shape in ((1, 1), (3, 24), (8, 8, 8), (1, 20, 36))
]


@pytest.mark.parametrize(("network", "shape"), [*ANY_INPUT, (MobileNetV3, (1, 64, 64)), (Pretrained, (1, 64, 64))])
def test_network_contract(network, shape):
    model, x = network(shape, 5), torch.randn(3, *shape)
    model(x).square().sum().backward()
    assert all(p.grad is not None and p.grad.isfinite().all() for p in model.parameters())
    logits = model.eval()(x)
    assert logits.shape == (3, 5)
    assert_close(model(x[1:2]), logits[1:2], atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("front_end", [Coefficients, TimedCoefficients, Backprojection, GhostImage])
@pytest.mark.parametrize("name", FAMILIES)
def test_front_end_contract(name, front_end):
    patterns = FAMILIES[name]()
    x = scenes(patterns)
    x[0] = 0
    module = front_end(patterns, x.shape[1])
    features = module(Camera(sampling_rate=(0.01, 0.03), random_start=True)(x, patterns), patterns)
    assert features.shape == (3, *module.shape)
    assert features.isfinite().all()


def test_block_coefficients_keep_their_place():
    patterns, x = Learned(16, count=32, block=4), torch.zeros(1, 1, 16, 16)
    x[..., 4:8, 8:12] = torch.rand(4, 4)
    features = Coefficients(patterns, 1).eval()(Camera()(x, patterns), patterns)
    assert features.abs().sum((0, 1)).nonzero().tolist() == [[1, 2]]


def test_hybrid_ctnet_has_the_papers_size_and_structure():
    model = HybridCTNet((8, 8, 8), 21)
    assert sum(p.numel() for p in model.parameters()) == pytest.approx(1.8e6, rel=0.2)
    assert multiply_adds(model, torch.zeros(1, 8, 8, 8)) == pytest.approx(76e6, rel=0.2)

    def blocks(**settings):
        return "".join(
            {ConvolutionBlock: "C", TransformerBlock: "T"}.get(type(m), "") for m in HybridCTNet((1, 8), 2, **settings)
        )

    assert blocks() == "CCT" * 3
    assert blocks(widths=[32], convolution_blocks=3, repeats=2) == "CCCTCCCT"
    assert (blocks(blocks="convolution"), blocks(blocks="transformer")) == ("C" * 9, "T" * 9)


@pytest.mark.parametrize("side", [1, 2, 4, 7, 16])
def test_frequency_attention_is_a_filter_in_the_real_fft(side):
    module, x = FrequencyAttention(3, side, freqdim=3), torch.randn(2, 3, side, side)
    nn.init.normal_(module.gain)
    impulse = torch.zeros(1, 3, side, side)
    impulse[..., 0, 0] = 1
    gain = torch.fft.rfft2(module(impulse))
    kept = (torch.fft.fftfreq(side, 1 / side).abs() < 2.5)[:, None] & (torch.arange(side // 2 + 1) < 3)
    assert torch.equal(gain.abs().amax((0, 1)) > 1e-4, kept)
    assert_close(module(x), torch.fft.irfft2(torch.fft.rfft2(x) * gain.real, (side, side)), atol=1e-4, rtol=0)


@pytest.mark.parametrize("labels", [[0, 1], [0, 1, 2, 3], [0, 3, 4]])
def test_svm_answers_like_scikit_learn_after_reloading(labels):
    y = torch.tensor(labels).repeat(40)
    x, unseen = torch.randn(len(y), 1, 4) + y[:, None, None] / 2, torch.randn(200, 1, 4) + 1
    machine, reloaded = SupportVectorMachine((1, 4), 5), SupportVectorMachine((1, 4), 5)
    machine.fit(x, y)
    reloaded.load_state_dict(machine.state_dict())
    expected = SVC(C=10, gamma=float(machine.gamma)).fit(x[:, 0], y).predict(unseen[:, 0])
    assert reloaded(unseen).argmax(1).tolist() == expected.tolist()


def test_pretrained_weights_are_loaded_or_it_is_an_error():
    published = timm.create_model("resnet18")
    safetensors.torch.save_file(published.state_dict(), "weights.safetensors")
    network = Pretrained((1, 32, 32), 5, weights="weights.safetensors")
    network.load_pretrained()
    assert_close(network.network.conv1.weight, published.conv1.weight.sum(1, keepdim=True))
    trained = Pretrained((1, 32, 32), 5, weights="weights.safetensors")
    nn.init.zeros_(network.network.conv1.weight)
    trained.load_state_dict(network.state_dict())
    trained.load_pretrained()
    assert not trained.network.conv1.weight.any()
    with pytest.raises(OSError, match=r"model\.network\.weights"):
        Pretrained((1, 32, 32), 5, weights="missing.safetensors").load_pretrained()


def test_flop_count():
    assert multiply_adds(MLP((1, 10), 3, hidden=[20]), torch.zeros(1, 1, 10)) == 10 * 20 + 20 * 3
    tokens, dim = 5, 12
    layer = 12 * tokens * dim**2 + 2 * tokens**2 * dim
    assert multiply_adds(ViT((1, 2, 2), 3, 2, dim, depth=1), torch.zeros(1, 1, 2, 2)) == 4 * dim + layer + 3 * dim


def test_spectral_statistics_follow_theory():
    noise = {name: value.mean() for name, value in spectral_statistics(RandomBinary(64, count=50)).items()}
    # White noise has Rayleigh magnitudes; the strongest 58.8% of exponential powers hold 90% of their sum.
    assert list(noise.values()) == pytest.approx([torch.pi**0.5 / 2, 1, 0.588, 15 / 16], abs=0.01)
    waves = spectral_statistics(Fourier(32, count=5))
    assert (waves["coverage"] * 1024).tolist() == [1, 2, 2, 2, 2]
    assert waves["high_frequency_share"].max() < 1e-6
    assert spectral_statistics(Bayer(Hadamard(8, count=1)))["mean"] == pytest.approx(1 / 8)
