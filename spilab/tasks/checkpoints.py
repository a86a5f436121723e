"""spilab's entry in a Lightning checkpoint: a format version, and the config that rebuilds the task and its data."""

import io
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch.plugins.io import TorchCheckpointIO

from ..files import atomic_write, check_format

FORMAT_VERSION = 1


def read_checkpoint(path: str | Path) -> dict[str, Any]:
    """Opens a checkpoint without running any code in it."""
    if not Path(path).is_file():
        raise FileNotFoundError(f"there is no checkpoint {path}")
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # a damaged archive raises many kinds
        raise ValueError(f"{path} is damaged, or is not a spilab checkpoint") from error
    if not isinstance(checkpoint, dict) or "spilab" not in checkpoint:
        raise ValueError(f"{path} is not a spilab checkpoint")
    check_format(path, checkpoint["spilab"]["format_version"], FORMAT_VERSION)
    return checkpoint


class AtomicCheckpoints(TorchCheckpointIO):
    """Never leaves half a checkpoint. Lightning's own writer moves a file across file systems, which can."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        if "://" in str(path):
            return super().save_checkpoint(checkpoint, path, storage_options)
        content = io.BytesIO()  # torch would report a full disk as a position mismatch
        torch.save(checkpoint, content)
        with atomic_write(Path(path)) as file:
            file.write(content.getbuffer())
