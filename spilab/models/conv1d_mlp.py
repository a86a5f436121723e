"""The network of Yao et al. (Photonics 9, 202, 2022)."""

import itertools
import math

from torch import nn


class Conv1dMLP(nn.Sequential):
    """15 filters as long as the input, then 400, 200 and 100 units with ReLU, from truncated normal weights.

    The convolution is not padded, so each filter gives one value and the layer is a linear one.

    Args:
        filters: Number of filters.
    """

    def __init__(self, shape: tuple[int, ...], classes: int, filters: int = 15) -> None:
        layers: list[nn.Module] = [nn.Flatten(), nn.Linear(math.prod(shape), filters)]
        for inputs, outputs in itertools.pairwise((filters, 400, 200, 100)):
            layers += [nn.Linear(inputs, outputs), nn.ReLU(inplace=True)]
        super().__init__(*layers, nn.Linear(100, classes))
        for layer in self:
            if isinstance(layer, nn.Linear):
                std = layer.in_features**-0.5
                nn.init.trunc_normal_(layer.weight, std=std, a=-2 * std, b=2 * std)
                nn.init.zeros_(layer.bias)
