"""Small pieces that several networks share."""

import math

from torch import nn


def conv_norm(inputs: int, outputs: int, kernel: int, groups: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


def as_map(shape: tuple[int, ...], side: int) -> tuple[nn.Module, int]:
    """A layer that turns any input into a side x side map, and that map's channels.

    Full-field coefficients have no layout, so a linear layer learns one. Maps keep theirs and lose no value.
    """
    if len(shape) < 3:
        channels = max(1, 512 // side**2)
        linear = nn.Linear(math.prod(shape), channels * side**2)
        return nn.Sequential(nn.Flatten(), linear, nn.Unflatten(1, (channels, side, side))), channels
    fold = -(-max(shape[1:]) // side)
    resize = nn.Identity() if shape[1:] == (fold * side, fold * side) else nn.Upsample(fold * side, mode="bilinear")
    return nn.Sequential(resize, nn.PixelUnshuffle(fold)), shape[0] * fold**2
