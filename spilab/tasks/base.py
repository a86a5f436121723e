"""What all tasks share: the patterns, the optimiser, reproducible epochs and self-contained checkpoints."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import torch
from jsonargparse import ArgumentParser, set_parsing_settings
from lightning.pytorch import LightningModule
from torch import Tensor, nn

from ..analysis import contact_sheet, pattern_picture, spectral_statistics
from ..config import Configurable
from ..data import Batch, SceneDataModule, Split
from ..physics import Detector, Illumination, Measurement, Motion, Optics, Patterns, Turbulence
from ..physics.randomness import derive_seed
from ..physics.schemes import SchemeName
from .checkpoints import FORMAT_VERSION, read_checkpoint

# A camera's parts are written as plain settings, with no class_path.
set_parsing_settings(subclasses_disabled=[Turbulence, Motion, Optics, Illumination, Detector])
SHAPES_TRAINING = ("max_epochs", "max_steps", "precision", "accumulate_grad_batches", "gradient_clip_val")
WARM_UP = 0.1  # share of the steps
FrontEnd = Callable[[Patterns, int], nn.Module]


def cosine_share(step: int, steps: int) -> float:
    """The share of the peak learning rate: a linear rise, then half a cosine."""
    rise = max(1, round(WARM_UP * steps))
    if step < rise:
        return (step + 1) / rise
    return (1 + math.cos(math.pi * min(1, (step - rise) / max(1, steps - rise)))) / 2


class Task(LightningModule, Configurable):
    """Trains patterns and a network together.

    Args:
        patterns: What the modulator shows, fixed or learned.
        optimizer: AdamW, or SGD with Nesterov momentum 0.9.
        lr: Peak learning rate of the network.
        pattern_lr: Peak learning rate of learned patterns, whose values are of order 1.
        weight_decay: On the network's weight matrices and kernels.
        schedule: A linear warm-up over a tenth of the steps and a cosine decay, or a constant rate.
        normalise: Divide each measurement by its own size, so that the detector's gain cannot matter. The scene's
            overall brightness is then lost too.
    """

    scores: tuple[str, ...] = ()  # logged as val/... and test/...
    scheme: SchemeName | None = None  # that it was trained with
    channels = 1
    scale = 1  # scene pixels along a pattern pixel
    reads_any_patterns = False  # so that training may go on with others

    def __init__(
        self,
        patterns: Patterns,
        optimizer: Literal["adamw", "sgd"] = "adamw",
        lr: float = 3e-3,
        pattern_lr: float = 1e-2,
        weight_decay: float = 1e-4,
        schedule: Literal["cosine", "constant"] = "cosine",
        normalise: bool | None = None,
    ) -> None:
        super().__init__()
        if not (lr > 0 and pattern_lr >= 0 and weight_decay >= 0):
            raise ValueError(
                f"lr must be above 0, and pattern_lr and weight_decay at least 0; got {lr}, {pattern_lr}, "
                f"{weight_decay}"
            )
        self.patterns, self.optimizer_name, self.schedule = patterns, optimizer, schedule
        self.lr, self.pattern_lr, self.weight_decay, self.normalise = lr, pattern_lr, weight_decay, normalise
        self.trained_camera: dict[str, Any] = {}  # its settings, as in a config

    def prepared(self, measurement: Measurement) -> Measurement:
        """The measurement as a front end receives it."""
        return measurement.scaled(1 / measurement.size(self.patterns)) if self.normalise else measurement

    def check(self, data: SceneDataModule) -> None:
        """Refuses data that this task cannot work on."""
        data.camera.check(self.patterns, data.size)
        if data.channels != self.channels:
            raise ValueError(f"the model takes {self.channels} channels, but the data has {data.channels}")

    def cost(self) -> dict[str, int]:
        """Sizes for a sweep's table."""
        pattern_parameters = sum(p.numel() for p in self.patterns.parameters())
        network_parameters = sum(p.numel() for p in self.parameters()) - pattern_parameters
        return {"network_parameters": network_parameters, "pattern_parameters": pattern_parameters}

    @torch.no_grad()
    def summarise(self, data: SceneDataModule) -> tuple[dict[str, float], dict[str, np.ndarray]]:
        """Figures and pictures for a sweep's report, after an evaluation."""
        spectra = {f"spectrum/{name}": values for name, values in spectral_statistics(self.patterns).items()}
        batch = data.examples("train", 8).to(self.device)
        scenes, seen = batch.pictures(self.patterns)
        pictures = {
            "patterns": pattern_picture(self.patterns),
            "scenes": contact_sheet(torch.cat([scenes, seen]), columns=len(seen)),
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
        self._data.meet(self)
        if stage != "fit":
            return
        self.describe()  # what a checkpoint could not hold is refused before the training, not after it
        self.scheme, self.trained_camera = self._data.camera.scheme, self._data.trained_camera(self)
        for module in self.modules():
            if hasattr(module, "load_pretrained"):
                module.load_pretrained()  # type: ignore[operator]

    def on_train_epoch_start(self) -> None:
        # Dropout and Mixup then differ between ranks, and a resumed run repeats an unbroken one.
        torch.manual_seed(derive_seed(self._data.seed, self.global_rank, self.current_epoch, "task"))

    def configure_optimizers(self) -> Any:
        optimizer = self._optimizer(self.parameters(), self.patterns.parameters())
        if self.schedule == "constant":
            return optimizer
        steps = self._steps()
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: cosine_share(step, steps))
        return [optimizer], [{"scheduler": schedule, "interval": "step"}]

    def _optimizer(self, weights: Iterable[nn.Parameter], patterns: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        patterns = list(patterns)
        network = [p for p in weights if all(p is not q for q in patterns)]
        groups = [
            {"params": [p for p in network if p.ndim > 1], "weight_decay": self.weight_decay},
            {"params": [p for p in network if p.ndim <= 1], "weight_decay": 0.0},
            {"params": patterns, "lr": self.pattern_lr, "weight_decay": 0.0},
        ]
        if self.optimizer_name == "sgd":
            return torch.optim.SGD(groups, self.lr, momentum=0.9, nesterov=True)
        # Lightning cannot clip the gradients of a fused optimiser under mixed precision.
        return torch.optim.AdamW(groups, self.lr, fused=not self.trainer.gradient_clip_val)

    def _steps(self) -> int:
        steps = self.trainer.estimated_stepping_batches
        if not 0 <= steps < math.inf:
            raise ValueError("the cosine schedule needs an end: set trainer.max_epochs, or model.schedule to constant")
        return int(steps)

    def _log_losses(self, **losses: Tensor) -> None:
        # Logging costs as much as a small network's step, so it is skipped where no logger would write it.
        if (self.global_step + 1) % self.trainer.log_every_n_steps == 0:  # type: ignore[attr-defined]
            if losses["loss"].isnan() and self.trainer.precision != "16-mixed":  # which skips such steps
                raise FloatingPointError("the training loss is nan: training has diverged; try a lower model.lr")
            for name, loss in losses.items():
                self.log(f"train/{name}", loss, prog_bar=name == "loss")

    def collect_scores(self, split: Split) -> dict[str, Any]:
        """The scores of the evaluation that has just ended, `loss` among them. It resets the metrics."""
        raise NotImplementedError

    def test_step(self, batch: Batch) -> None:
        self.validation_step(batch)

    def on_validation_epoch_end(self) -> None:
        self._log_scores("val")

    def on_test_epoch_end(self) -> None:
        self._log_scores("test")

    def _log_scores(self, split: Split) -> None:
        scores = {name: float(score) for name, score in self.collect_scores(split).items()}
        if not math.isfinite(loss := scores["loss"]):
            raise FloatingPointError(f"the {split} loss is {loss}: training has diverged; try a lower model.lr")
        for name, score in scores.items():
            self.log(f"{split}/{name}", score, prog_bar=name == self.scores[0])

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        trainer = {name: getattr(self.trainer, name) for name in SHAPES_TRAINING}
        config = {"seed_everything": self._data.seed, "model": self.describe(), "trainer": trainer}
        with suppress(ValueError):  # a DataModule that was handed its data as an object cannot be rebuilt
            config["data"] = self._data.describe()
        checkpoint["spilab"] = {
            "format_version": FORMAT_VERSION,
            "config": config,
            "scheme": self.scheme,
            "camera": self.trained_camera,
        }

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        entry = checkpoint["spilab"]
        asked = entry["config"].get("data", {}).get("init_args", {}).get("camera")
        self.scheme, self.trained_camera = entry["scheme"], entry.get("camera") or asked or {}

    def start_from(self, checkpoint: dict[str, Any]) -> None:
        """Takes a checkpoint's weights as the start of a new training."""
        self.load_state_dict(checkpoint["state_dict"])
        self.on_load_checkpoint(checkpoint)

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
