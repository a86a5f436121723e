"""The super-resolution discriminator."""

from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.parametrizations import spectral_norm

SLOPE = 0.2


class UNetDiscriminator(nn.Module):
    """A spectrally normalised U-Net that gives each pixel a logit for being real (Wang et al., 2021).

    Args:
        features: Channels at full resolution, doubled at each level below.
        depth: Number of halvings.
    """

    def __init__(self, channels: int, features: int = 64, depth: int = 3) -> None:
        super().__init__()
        if min(features, depth) < 1:
            raise ValueError(f"UNetDiscriminator needs features and depth of at least 1; got {features} and {depth}")

        def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
            layer = spectral_norm(nn.Conv2d(inputs, outputs, kernel, stride, 1, bias=False))
            return nn.Sequential(layer, nn.LeakyReLU(SLOPE, True))

        widths = [features << level for level in range(depth)]
        self.head = nn.Sequential(nn.Conv2d(channels, features, 3, padding=1), nn.LeakyReLU(SLOPE, True))
        self.down = nn.ModuleList(conv(width, 2 * width, 4, 2) for width in widths)
        self.up = nn.ModuleList(conv(2 * width, width) for width in reversed(widths))
        self.tail = nn.Sequential(conv(features, features), nn.Conv2d(features, 1, 3, padding=1))

    def forward(self, image: Tensor) -> Tensor:
        x, skips = self.head(4 * image - 2), []
        for down in self.down:
            skips.append(x)
            x = down(x)
        for up, skip in zip(self.up, reversed(skips), strict=True):
            x = skip + F.interpolate(up(x), skip.shape[2:], mode="bilinear")
        return self.tail(x)
