"""A small convolutional network that trains quickly on a CPU."""

from collections.abc import Sequence

from torch import nn

from .layers import as_map, conv_norm


class ConvNet(nn.Sequential):
    """Stages of 3x3 convolutions, each at half the resolution of the last, then a global mean.

    Args:
        channels: Width of each stage.
        convolutions: Layers in each stage.
        map_side: Resolution of the first stage. None keeps a map's own, and is 8 for full-field coefficients.
        dropout: Share of the last features dropped in training.
    """

    def __init__(
        self,
        shape: tuple[int, ...],
        classes: int,
        channels: Sequence[int] = (32, 64, 128),
        convolutions: int = 2,
        map_side: int | None = None,
        dropout: float = 0.0,
    ) -> None:
        stem, inputs = as_map(shape, map_side or (max(shape[1:]) if len(shape) == 3 else 8))
        layers = [stem]
        for stage, outputs in enumerate(channels):
            if stage:
                layers.append(nn.MaxPool2d(2, ceil_mode=True))
            for _ in range(convolutions):
                layers += [conv_norm(inputs, outputs, 3), nn.ReLU(inplace=True)]
                inputs = outputs
        super().__init__(
            *layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(dropout), nn.Linear(inputs, classes)
        )
