"""What trained patterns and networks look like: spectra, sizes and pictures."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from .physics import Learned, Patterns
from .physics.numerics import chunk_length

MOST_ANALYSED = 1024  # patterns, evenly spread over the sequence


def spectral_statistics(patterns: Patterns) -> dict[str, Tensor]:
    """Statistics of the DFT magnitude of each pattern, scaled to unit norm: otherwise scale alone would decide them.

    - mean: the mean magnitude, 1 for a white spectrum and near 0 for a single frequency.
    - energy: the mean squared magnitude, which Parseval's theorem makes 1.
    - coverage: the share of the frequencies that holds 90% of the energy.
    - high_frequency_share: the energy outside a centred window a quarter as wide (32 x 32 at 128 px).
    """
    indices = (
        torch.linspace(0, patterns.count - 1, min(patterns.count, MOST_ANALYSED), device=patterns.device).round().long()
    )
    down, across = (torch.fft.fftfreq(side, device=patterns.device) for side in patterns.size)
    low = ((down >= -1 / 8) & (down < 1 / 8))[:, None] & (across >= -1 / 8) & (across < 1 / 8)
    parts = []
    for part in indices.split(chunk_length(patterns.pixels, patterns.device)):
        images = patterns.render(part).detach().view(len(part), -1, *patterns.size).sum(1)
        magnitude = F.normalize(torch.fft.fft2(images).abs().flatten(1)) * patterns.pixels**0.5
        share = magnitude.square() / patterns.pixels
        needed = (share.sort(descending=True).values.cumsum(1) < 0.9).sum(1) + 1
        parts.append(
            torch.stack([magnitude.mean(1), share.sum(1), needed / patterns.pixels, share[:, ~low.flatten()].sum(1)])
        )
    return dict(zip(("mean", "energy", "coverage", "high_frequency_share"), torch.cat(parts, 1).cpu(), strict=True))


def multiply_adds(network: nn.Module, example: Tensor) -> int:
    """The multiply-adds of one forward pass, which vision papers report as FLOPs."""
    was_training = network.training
    # Fused attention kernels, which run when gradients are off, are invisible to the counter.
    with FlopCounterMode(display=False) as counter, sdpa_kernel(SDPBackend.MATH), torch.enable_grad():
        network.eval()(example)
    network.train(was_training)
    return counter.get_total_flops() // 2


def pattern_picture(patterns: Patterns, count: int = 16) -> np.ndarray:
    """The first patterns as the modulator shows them; for block patterns, the shared tiles."""
    if isinstance(patterns, Learned) and patterns.regions > 1:
        images = patterns.tiles()[:count]
    else:
        images = patterns.render(slice(count))
    return contact_sheet((1 + images.view(len(images), -1, *images.shape[-2:])) / 2, columns=8)


def contact_sheet(images: Tensor, columns: int) -> np.ndarray:
    """Images (n, channel, H, W) in [0, 1] as one RGB picture in uint8; W&B would draw such floats black."""
    images = F.pad(images.detach().cpu().float().clamp(0, 1), [max(1, images.shape[-1] // 32)] * 4, value=1.0)
    columns = min(columns, len(images))
    images = F.pad(images, [0] * 7 + [-len(images) % columns], value=1.0).expand(-1, 3, -1, -1)
    sheet = images.unflatten(0, (-1, columns)).permute(0, 3, 1, 4, 2).flatten(2, 3).flatten(0, 1)
    return (255 * sheet).round().byte().numpy()
