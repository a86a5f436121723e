"""A user's own classes, named by class_path in the tests."""

import json
import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

import torch
from lightning.pytorch import Callback
from torch import nn

from spilab.data import SceneDataModule, Scenes
from spilab.physics import Dense, ReadingEffect


class Linear(nn.Sequential):
    def __init__(self, shape: tuple[int, ...], classes: int, bias: bool = True):
        super().__init__(nn.Flatten(), nn.Linear(shape[0] * shape[1], classes, bias))


class Rows(Dense):
    def __init__(self, size: int):
        super().__init__(size, count=size)
        self.values.copy_(2 * torch.eye(size)[:, :, None] - 1)


class Bars(SceneDataModule):
    classes = ("top", "bottom")

    def load(self, split):
        noise = torch.rand(41, 1, 28, 28, generator=torch.Generator().manual_seed(len(split))) / 2
        return [(image + (torch.arange(28)[:, None] // 14 == i % 2) / 2, i % 2) for i, image in enumerate(noise)]


class Shapes(SceneDataModule):
    classes = ("upright", "lying", "square")

    def load(self, split):
        images, targets = torch.zeros(300, 1, 28, 28), torch.arange(300) % 3
        for label, (rows, columns) in enumerate([(9, 2), (2, 9), (5, 5)]):
            images[targets == label, :, 14 - rows : 14 + rows, 14 - columns : 14 + columns] = 1
        return Scenes(
            images * (1 - torch.rand(images.shape, generator=torch.Generator().manual_seed(len(split))) / 2), targets
        )


@dataclass(frozen=True)
class Clip(ReadingEffect):
    level: float = 100.0

    def draw(self, draws, channels, exposures):
        return ()

    def apply(self, readings, exposures):
        return readings.clamp(max=self.level)


class Interrupt(Callback):
    """Checkpoints every epoch, and kills its own process in the third one while the file `flag` exists."""

    def __init__(self, flag: str):
        self.flag = Path(flag)

    def on_train_start(self, trainer, pl_module):
        trainer.checkpoint_callback.interval_s = 0

    def on_train_batch_end(self, trainer, *_):
        if trainer.current_epoch == 2 and self.flag.exists():
            os.kill(os.getpid(), signal.SIGKILL)


class RankReport(Callback):
    def on_train_batch_start(self, trainer, pl_module, batch, batch_idx):
        batch = type(batch)(batch.scenes * 0, batch.targets, batch.indices, batch.camera, batch.seeds)
        self.noise = batch.measure(pl_module.patterns).readings.sum().item()

    def on_train_end(self, trainer, pl_module):
        report = {"noise": self.noise, "patterns": pl_module.patterns.render().tolist()}
        report["weights"] = [parameter.sum().item() for parameter in pl_module.parameters()]
        Path(f"rank{trainer.global_rank}.json").write_text(json.dumps(report))


class FullDisk(Callback):
    def on_train_start(self, trainer, pl_module):
        Path("/dev/full").write_text("weights")


class Hold(Callback):
    """Checkpoints every epoch, and waits in the third one while the file `flag` exists."""

    def __init__(self, flag: str):
        self.flag = Path(flag)

    def on_train_start(self, trainer, pl_module):
        trainer.checkpoint_callback.interval_s = 0

    def on_train_batch_end(self, trainer, *_):
        while trainer.current_epoch == 2 and self.flag.exists() and not os.environ.get("SLURM_RESTART_COUNT"):
            self.flag.write_text(os.environ["SLURM_JOB_ID"])
            time.sleep(0.5)
