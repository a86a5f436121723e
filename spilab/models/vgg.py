"""VGG-16's ImageNet features, which the perceptual loss and LPIPS compare."""

from functools import cache

import torch
from torch import Tensor, nn

from .layers import channels_last
from .pretrained import loading

NAME = "vgg16.tv_in1k"
STAGE_ENDS = (4, 9, 16, 23, 30)  # after the last ReLU at each resolution
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@cache
def load_vgg(weights: str | None, device: torch.device) -> nn.Sequential:
    """The frozen convolutions. No task holds them, so they stay out of checkpoints."""
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open
    from torchvision.models.vgg import cfgs, make_layers

    with torch.device("meta"):  # no random weights exist at any time
        layers = make_layers(cfgs["D"])
    with (
        torch.inference_mode(False),
        loading(NAME, weights, "model.vgg_weights") as file,
        safe_open(file or hf_hub_download(f"timm/{NAME}", "model.safetensors"), "pt") as stored,
    ):
        layers.load_state_dict(
            {name: stored.get_tensor(f"features.{name}") for name in layers.state_dict()}, assign=True
        )
        channels_last(layers.to(device).requires_grad_(False))
    return layers


def vgg_features(images: Tensor, stages: int, weights: str | None) -> list[Tensor]:
    """The first stages' activations for grey or RGB images (batch, channel, H, W) in [0, 1]."""
    x = (images - images.new_tensor(MEAN)[:, None, None]) / images.new_tensor(STD)[:, None, None]
    x, features = x.contiguous(memory_format=torch.channels_last), []
    for number, layer in enumerate(load_vgg(weights, images.device)[: STAGE_ENDS[stages - 1]], start=1):
        x = layer(x)
        if number in STAGE_ENDS:
            features.append(x)
    return features
