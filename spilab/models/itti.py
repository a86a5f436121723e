"""The saliency model of Itti, Koch and Niebur (1998), which needs no training."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from ..physics.numerics import constant, resize

FINEST_PX = 64  # the finest centre scale, 2, of an image taken as 256 px wide
CENTRES, SURROUND_STEPS = (0, 1, 2), (3, 4)  # levels below the finest
GABOR_RADIUS = 4


def itti_saliency(images: Tensor) -> Tensor:
    """Maps (batch, 1, H, W) that peak at 1, or are 0 for a blank image, from grey or RGB images in [0, 1]."""
    pyramid = [resize(images.clamp(min=0), (FINEST_PX, FINEST_PX))]
    for _ in range(CENTRES[-1] + SURROUND_STEPS[-1]):
        pyramid.append(resize(pyramid[-1], [pyramid[-1].shape[2] // 2] * 2))
    intensity = [level.mean(1, keepdim=True) for level in pyramid]
    conspicuity = [_contrasts(intensity), _promote(_contrasts([_orientations(level) for level in intensity]))]
    if images.shape[1] == 3:
        conspicuity.append(_contrasts([_opponents(level) for level in pyramid]))
    combined = torch.stack([_promote(maps.sum(1, keepdim=True)) for maps in conspicuity]).sum(0)
    return resize(combined / combined.amax((2, 3), keepdim=True).clamp(min=1e-12), images.shape[2:])


def _contrasts(pyramid: list[Tensor]) -> Tensor:
    """Each channel's six centre-surround differences, promoted and added at the coarsest centre's scale."""
    pairs = ((pyramid[centre], pyramid[centre + step]) for centre in CENTRES for step in SURROUND_STEPS)
    maps = (_promote((centre - resize(surround, centre.shape[2:])).abs()) for centre, surround in pairs)
    return torch.stack([F.adaptive_avg_pool2d(contrast, FINEST_PX >> CENTRES[-1]) for contrast in maps]).sum(0)


def _promote(maps: Tensor) -> Tensor:
    """The operator N: a map with one strong peak is kept, and one with many like peaks fades."""
    highest = maps.amax((2, 3), keepdim=True)
    maps = torch.where(highest > 1e-5, maps / highest.clamp(min=1e-5), 0)  # less is rounding error
    others = (maps == F.max_pool2d(maps, 3, 1, 1)) & (maps > 0.1) & (maps < 1)
    return maps * (1 - (maps * others).sum((2, 3), keepdim=True) / others.sum((2, 3), keepdim=True).clamp(min=1)) ** 2


def _orientations(intensity: Tensor) -> Tensor:
    responses = F.conv2d(F.pad(intensity, [GABOR_RADIUS] * 4, "replicate"), _gabors(intensity.device))
    return responses[:, :4].hypot(responses[:, 4:])


@constant
def _gabors(device: torch.device) -> Tensor:
    """Even, then odd, filters at 0, 45, 90 and 135 degrees."""
    x, angle = torch.arange(-GABOR_RADIUS, GABOR_RADIUS + 1.0), torch.arange(4)[:, None, None] * math.pi / 4
    phase = 2 * math.pi / 5 * (x * angle.cos() + x[:, None] * angle.sin())
    filters = torch.cat([phase.cos(), phase.sin()]) * (-(x**2 + x[:, None] ** 2) / 8).exp()
    return (filters - filters.mean((1, 2), keepdim=True))[:, None].to(device) / (4 * math.pi)


def _opponents(image: Tensor) -> Tensor:
    """Red against green and blue against yellow, where there is enough light to see hue."""
    intensity = image.mean(1, keepdim=True)
    lit = intensity > intensity.amax((2, 3), keepdim=True) / 10
    r, g, b = torch.where(lit, image / intensity.clamp(min=1e-12), 0).unbind(1)
    red, green, blue = ((3 * own - r - g - b).relu() / 2 for own in (r, g, b))
    return torch.stack([red - green, blue - (r.minimum(g) - b).relu()], 1)
