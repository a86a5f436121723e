"""A multilayer perceptron."""

import math
from collections.abc import Sequence

from torch import nn


class MLP(nn.Sequential):
    """Linear, batch norm and GELU layers on the flattened input.

    Args:
        hidden: Units in each hidden layer.
        dropout: Share of the hidden units dropped in training.
    """

    def __init__(self, shape: tuple[int, ...], classes: int, hidden: Sequence[int] = (256, 256), dropout: float = 0.0):
        if any(units < 1 for units in hidden):
            raise ValueError(f"every hidden layer needs at least 1 unit; got {list(hidden)}")
        layers: list[nn.Module] = [nn.Flatten()]
        inputs = math.prod(shape)
        for units in hidden:
            layers += [nn.Linear(inputs, units, bias=False), nn.BatchNorm1d(units), nn.GELU(), nn.Dropout(dropout)]
            inputs = units
        super().__init__(*layers, nn.Linear(inputs, classes))
