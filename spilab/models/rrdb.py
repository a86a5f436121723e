"""The super-resolution generator: residual-in-residual dense blocks (Wang et al., 2018) and progressive upsampling."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

SLOPE = 0.2


def _conv(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1)


class DenseBlock(nn.Module):
    """Each convolution sees the outputs of all before it."""

    def __init__(self, width: int, growth: int, layers: int, residual_scale: float) -> None:
        super().__init__()
        self.grow = nn.ModuleList(_conv(width + layer * growth, growth) for layer in range(layers - 1))
        self.fuse, self.residual_scale = _conv(width + (layers - 1) * growth, width), residual_scale

    def forward(self, x: Tensor) -> Tensor:
        features = x
        for conv in self.grow:
            features = torch.cat([features, F.leaky_relu(conv(features), SLOPE, inplace=True)], 1)
        return x.add(self.fuse(features), alpha=self.residual_scale)


class RRDB(nn.Sequential):
    """Three dense blocks inside one more residual."""

    def __init__(self, width: int, growth: int, layers: int, residual_scale: float) -> None:
        super().__init__(*(DenseBlock(width, growth, layers, residual_scale) for _ in range(3)))
        self.residual_scale = residual_scale

    def forward(self, x: Tensor) -> Tensor:
        return x.lerp(super().forward(x), self.residual_scale)


class RRDBNet(nn.Module):
    """Gives the detail to add to an enlarged image, doubling its size in stages. The defaults are ESRGAN's sizes.

    Args:
        blocks: Residual-in-residual blocks, each of three dense blocks.
        width: Channels between the blocks.
        growth: Channels that each convolution adds inside a dense block.
        layers: Convolutions in a dense block.
        residual_scale: Weight of each residual branch. Deep networks need a small one; shallow ones learn faster at 1.
        upsampling_width: Channels after each doubling but the last.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        scale: int,
        blocks: int = 23,
        width: int = 64,
        growth: int = 32,
        layers: int = 5,
        residual_scale: float = 0.2,
        upsampling_width: int = 64,
    ) -> None:
        super().__init__()
        if min(blocks, width, growth, layers - 1, upsampling_width) < 1:
            raise ValueError("RRDBNet needs blocks, width, growth and upsampling_width of at least 1, and 2 layers")
        self.head = _conv(inputs, width)
        self.body = nn.Sequential(*(RRDB(width, growth, layers, residual_scale) for _ in range(blocks)))
        self.upsample = nn.Sequential()
        while scale > 2 and scale % 2 == 0:
            self.upsample.extend([_conv(width, 4 * upsampling_width), nn.LeakyReLU(SLOPE, True), nn.PixelShuffle(2)])
            width, scale = upsampling_width, scale // 2
        last = _conv(width, outputs * scale**2)
        for parameter in last.parameters():
            nn.init.zeros_(parameter)  # so that training starts from the enlarged image
        self.upsample.extend([last, nn.PixelShuffle(scale)])

    def forward(self, x: Tensor) -> Tensor:
        return self.upsample(self.body(self.head(x)))
