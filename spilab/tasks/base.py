"""What all tasks share: the patterns, the optimiser, reproducible epochs and self-contained checkpoints."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import torch
from jsonargparse import ArgumentParser, set_parsing_settings
from lightning.pytorch import LightningModule
from torch.nn import functional as F

from ..analysis import contact_sheet, pattern_picture, spectral_statistics
from ..config import Configurable
from ..data import SceneDataModule
from ..physics import Detector, Illumination, Motion, Optics, Patterns, Turbulence
from ..physics.randomness import derive_seed
from ..physics.schemes import SchemeName
from .checkpoints import FORMAT_VERSION, read_checkpoint

# A camera's parts are written as plain settings, with no class_path.
set_parsing_settings(subclasses_disabled=[Turbulence, Motion, Optics, Illumination, Detector])
SHAPES_TRAINING = ("max_epochs", "max_steps", "precision", "accumulate_grad_batches", "gradient_clip_val")
WARM_UP = 0.1  # share of the steps


class Task(LightningModule, Configurable):
    """Trains patterns and a network together.

    Args:
        patterns: What the modulator shows, fixed or learned.
        optimizer: AdamW, or SGD with Nesterov momentum 0.9.
        lr: Peak learning rate of the network.
        pattern_lr: Peak learning rate of learned patterns, whose values are of order 1.
        weight_decay: On the network's weight matrices and kernels.
        schedule: A linear warm-up over a tenth of the steps and a cosine decay, or a constant rate.
    """

    scores: tuple[str, ...] = ()  # logged as val/... and test/...
    scheme: SchemeName | None = None  # that it was trained with

    def __init__(
        self,
        patterns: Patterns,
        optimizer: Literal["adamw", "sgd"] = "adamw",
        lr: float = 3e-3,
        pattern_lr: float = 1e-2,
        weight_decay: float = 1e-4,
        schedule: Literal["cosine", "constant"] = "cosine",
    ) -> None:
        super().__init__()
        if not (lr > 0 and pattern_lr >= 0 and weight_decay >= 0):
            raise ValueError(
                f"lr must be above 0, and pattern_lr and weight_decay at least 0; got {lr}, {pattern_lr}, "
                f"{weight_decay}"
            )
        self.patterns, self.optimizer_name, self.schedule = patterns, optimizer, schedule
        self.lr, self.pattern_lr, self.weight_decay = lr, pattern_lr, weight_decay

    def check(self, data: SceneDataModule) -> None:
        """Refuses data that this task cannot work on."""
        data.camera.check(self.patterns, data.size)

    def cost(self) -> dict[str, int]:
        """Sizes for a sweep's table."""
        pattern_parameters = sum(p.numel() for p in self.patterns.parameters())
        network_parameters = sum(p.numel() for p in self.parameters()) - pattern_parameters
        return {"network_parameters": network_parameters, "pattern_parameters": pattern_parameters}

    @torch.no_grad()
    def summarise(self, data: SceneDataModule) -> tuple[dict[str, float], dict[str, np.ndarray]]:
        """Figures and pictures for a sweep's report, after an evaluation."""
        spectra = {f"spectrum/{name}": values for name, values in spectral_statistics(self.patterns).items()}
        batch = data.examples("train", 8)
        seen = F.interpolate(batch.view(), data.size)
        pictures = {
            "patterns": pattern_picture(self.patterns),
            "scenes": contact_sheet(torch.cat([batch.scenes, seen]), columns=len(seen)),
        }
        return {name: float(values.mean()) for name, values in spectra.items()}, pictures

    @property
    def _data(self) -> SceneDataModule:
        data = getattr(self.trainer, "datamodule", None)
        if not isinstance(data, SceneDataModule):
            raise ValueError("a spilab task needs a SceneDataModule, which holds the camera: pass datamodule=...")
        return data

    def setup(self, stage: str) -> None:
        if self.trainer.precision in ("16-true", "bf16-true"):
            raise ValueError(f"precision {self.trainer.precision} would round the patterns: use bf16-mixed or 32-true")
        self.check(self._data)
        if stage != "fit":
            return
        self.describe()  # what a checkpoint could not hold is refused before the training, not after it
        self.scheme = self._data.camera.scheme
        for module in self.modules():
            if hasattr(module, "load_pretrained"):
                module.load_pretrained()  # type: ignore[operator]

    def on_train_epoch_start(self) -> None:
        # Dropout and Mixup then differ between ranks, and a resumed run repeats an unbroken one.
        torch.manual_seed(derive_seed(self._data.seed, self.global_rank, self.current_epoch, "task"))

    def configure_optimizers(self) -> Any:
        patterns = list(self.patterns.parameters())
        network = [p for p in self.parameters() if all(p is not q for q in patterns)]
        groups = [
            {"params": [p for p in network if p.ndim > 1], "weight_decay": self.weight_decay},
            {"params": [p for p in network if p.ndim <= 1], "weight_decay": 0.0},
            {"params": patterns, "lr": self.pattern_lr, "weight_decay": 0.0},
        ]
        optimizer: torch.optim.Optimizer
        if self.optimizer_name == "sgd":
            optimizer = torch.optim.SGD(groups, self.lr, momentum=0.9, nesterov=True)
        else:
            # Lightning cannot clip the gradients of a fused optimiser under mixed precision.
            optimizer = torch.optim.AdamW(groups, self.lr, fused=not self.trainer.gradient_clip_val)
        if self.schedule == "constant":
            return optimizer
        steps = self.trainer.estimated_stepping_batches
        if not 0 <= steps < math.inf:
            raise ValueError("the cosine schedule needs an end: set trainer.max_epochs, or model.schedule to constant")
        warm_up = max(1, round(WARM_UP * steps))

        def share(step: int) -> float:
            if step < warm_up:
                return (step + 1) / warm_up
            return (1 + math.cos(math.pi * min(1, (step - warm_up) / max(1, steps - warm_up)))) / 2

        return [optimizer], [{"scheduler": torch.optim.lr_scheduler.LambdaLR(optimizer, share), "interval": "step"}]

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        trainer = {name: getattr(self.trainer, name) for name in SHAPES_TRAINING}
        config = {"seed_everything": self._data.seed, "model": self.describe(), "trainer": trainer}
        with suppress(ValueError):  # a DataModule that was handed its data as an object cannot be rebuilt
            config["data"] = self._data.describe()
        checkpoint["spilab"] = {"format_version": FORMAT_VERSION, "config": config, "scheme": self.scheme}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.scheme = checkpoint["spilab"]["scheme"]

    @classmethod
    def load_from_checkpoint(cls, checkpoint_path: str | Path, map_location: Any = "cpu") -> Self:  # type: ignore[override]
        """The trained task, in evaluation mode, whether it was built in Python or from a config."""
        checkpoint = read_checkpoint(checkpoint_path)
        parser = ArgumentParser(exit_on_error=False)
        parser.add_subclass_arguments(cls, "model")
        task = parser.instantiate(parser.parse_object({"model": checkpoint["spilab"]["config"]["model"]})).model
        task.load_state_dict(checkpoint["state_dict"])
        task.on_load_checkpoint(checkpoint)
        return task.to(map_location).eval()
