"""The field of image displacements across the scene (tilt anisoplanatism).

Two scene points look through parts of each layer that lie further apart the further the layer is from the aperture, so
their tilts decorrelate. Lengths here are in apertures, and tilts in wavelength / aperture for r0 = aperture.
"""

import math

import torch
from torch import Tensor

from .numerics import constant
from .screens import covariance_root, spectrum

NODE_SPACING = 0.4  # apertures, at the farthest layer
MOST_NODES = 25  # an axis


def node_counts(size: tuple[int, int], pixel_shift: float) -> tuple[int, int]:
    rows, columns = (min(side, MOST_NODES, 2 + math.ceil(side * pixel_shift / NODE_SPACING)) for side in size)
    return rows, columns


@constant
def tilt_field(
    size: tuple[int, int], pixel_shift: float, outer: float, inner: float, device: torch.device
) -> tuple[Tensor, Tensor, Tensor]:
    """(root, rows, columns): rows @ (noise @ root).view(2, nodes, nodes) @ columns.T is the x and y tilt of each pixel.

    `pixel_shift` is how far one pixel's step moves the line of sight at the farthest layer.
    """
    counts = node_counts(size, pixel_shift)
    axes = [
        torch.linspace(0, (side - 1) * pixel_shift, count, dtype=torch.float64)
        for side, count in zip(size, counts, strict=True)
    ]
    nodes = torch.cartesian_prod(*axes).flip(1)
    offset = nodes[:, None] - nodes
    distance = offset.norm(dim=-1)
    distinct, which = distance.round(decimals=9).unique(return_inverse=True)
    isotropic, directional = (part[which] for part in _correlations(distinct, outer, inner))
    unit = offset / distance[..., None].clamp(min=1e-12)
    identity = torch.eye(2, dtype=torch.float64)
    covariance = (
        isotropic[..., None, None] * identity
        - directional[..., None, None] * (2 * unit[..., None] * unit[..., None, :] - identity)
    ).permute(2, 0, 3, 1)
    root = covariance_root(covariance.reshape(2 * len(nodes), -1))
    rows, columns = (_interpolation(count, side) for side, count in zip(size, counts, strict=True))
    return root.float().to(device), rows.to(device), columns.to(device)


def _correlations(distance: Tensor, outer: float, inner: float) -> tuple[Tensor, Tensor]:
    """The J0 and J2 transforms of the centroid tilt's spectrum, averaged over layers spread evenly along the path."""
    step = 0.02
    f = torch.arange(math.log(1e-9), math.log(20), step, dtype=torch.float64).exp()
    aperture = (2 * torch.special.bessel_j1(math.pi * f) / (math.pi * f)).square()
    weight = math.pi * spectrum(f.square(), outer, inner) * aperture * f**4 * step
    isotropic, directional = torch.zeros_like(distance), torch.zeros_like(distance)
    layers = 16
    for layer in range(layers):
        argument = (2 * math.pi * (layer + 0.5) / layers * distance[:, None] * f).clamp(min=1e-9)
        j0 = torch.special.bessel_j0(argument)
        isotropic += j0 @ weight / layers
        directional += (2 * torch.special.bessel_j1(argument) / argument - j0) @ weight / layers
    return isotropic, directional


def _interpolation(nodes: int, side: int) -> Tensor:
    """(side, nodes): cubic interpolation from nodes that include both ends."""
    identity = torch.eye(nodes)[None, None]
    return torch.nn.functional.interpolate(identity, (side, nodes), mode="bicubic", align_corners=True)[0, 0]
