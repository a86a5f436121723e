"""Standard image networks, adapted to a front end's output."""

import torch
from torch import Tensor, nn

from .layers import as_map


def image_channels(shape: tuple[int, ...], network: str) -> int:
    if len(shape) != 3:
        raise ValueError(f"{network} takes images: set model.front_end to Backprojection or GhostImage")
    return shape[0]


class ViT(nn.Module):
    """A vision transformer on torchvision's encoder. It takes coefficients as well as images.

    Args:
        tokens_across: The input becomes this many tokens squared.
        dim: Width of a token.
        depth: Number of encoder layers.
        heads: Attention heads in each.
    """

    def __init__(
        self,
        shape: tuple[int, ...],
        classes: int,
        tokens_across: int = 8,
        dim: int = 192,
        depth: int = 4,
        heads: int = 3,
    ) -> None:
        from torchvision.models.vision_transformer import Encoder

        super().__init__()
        patches, channels = as_map(shape, tokens_across)
        self.embed = nn.Sequential(patches, nn.Conv2d(channels, dim, 1), nn.Flatten(2))
        self.class_token = nn.Parameter(torch.zeros(1, 1, dim))
        self.encoder = Encoder(tokens_across**2 + 1, depth, heads, dim, 4 * dim, dropout=0.0, attention_dropout=0.0)
        self.head = nn.Linear(dim, classes)

    def forward(self, x: Tensor) -> Tensor:
        tokens = torch.cat([self.class_token.expand(x.shape[0], -1, -1), self.embed(x).mT], 1)
        return self.head(self.encoder(tokens)[:, 0])


class MobileNetV3(nn.Sequential):
    """torchvision's MobileNetV3-Large, from random weights."""

    def __init__(self, shape: tuple[int, ...], classes: int) -> None:
        from torchvision.models import mobilenet_v3_large

        # Its own batch norm momentum of 0.01 leaves the statistics stale after a short training.
        network = mobilenet_v3_large(num_classes=classes, norm_layer=nn.BatchNorm2d)
        network.features[0][0] = nn.Conv2d(image_channels(shape, "MobileNetV3"), 16, 3, stride=2, padding=1, bias=False)
        super().__init__(network)
