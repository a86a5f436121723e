"""timm networks with their published weights."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from .vision import image_channels


@contextmanager
def loading(name: str, weights: str | None, option: str) -> Iterator[str | None]:
    """Gives the safetensors file that the user named, itself or by its folder, and explains a failure to load."""
    path = Path(weights or "").expanduser()
    try:
        yield str(path / "model.safetensors" if path.is_dir() else path) if weights else None
    except Exception as error:  # the hub's client raises many kinds
        raise OSError(
            f"cannot load the weights of {name}: {error}. Without a network, download model.safetensors from "
            f"huggingface.co/timm/{name} and set {option} to it"
        ) from error


class TimmNetwork(nn.Module):
    """Fetches its published weights when training starts, so that its checkpoints need no download."""

    has_weights: Tensor

    def __init__(self, name: str, weights: str | None, **options: Any) -> None:
        import timm

        super().__init__()
        if not timm.is_model(name):
            raise ValueError(f"name must be a model that timm.list_models() shows; got {name!r}")
        self.name, self.weights, self.options = name, weights, options
        self.network = timm.create_model(name, **options)
        self.register_buffer("has_weights", torch.tensor(False))

    def forward(self, x: Tensor) -> Any:
        return self.network(x)

    def load_pretrained(self) -> None:
        """Does nothing once there are weights, so that training on from a checkpoint keeps them."""
        if self.has_weights:
            return
        import timm

        with loading(self.name, self.weights, "model.network.weights") as file:
            source = {"file": file} if file else None
            published = timm.create_model(self.name, pretrained=True, pretrained_cfg_overlay=source, **self.options)
        self.network.load_state_dict(published.state_dict())
        self.has_weights.fill_(True)


class Pretrained(TimmNetwork):
    """A classifier from timm, starting from its published weights.

    Args:
        name: The model's name in timm.
        weights: A local safetensors file to use instead of the model hub's.
    """

    def __init__(
        self, shape: tuple[int, ...], classes: int, name: str = "resnet18.a1_in1k", weights: str | None = None
    ) -> None:
        super().__init__(name, weights, in_chans=image_channels(shape, "Pretrained"), num_classes=classes)
