"""Lightning callbacks."""

import time
from pathlib import Path
from typing import Any

from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import Callback, Checkpoint

from .images import save_image
from .tables import write_csv


class LastCheckpoint(Checkpoint):
    """Keeps the latest weights in last.ckpt: at the end of training, and at the end of an epoch now and then.

    Args:
        folder: Where to write. None is the logger's folder.
        interval_s: Least time between two checkpoints.
    """

    def __init__(self, folder: str | None = None, interval_s: float = 30.0) -> None:
        self.folder, self.interval_s = folder, interval_s

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        self.path = Path(self.folder or trainer.log_dir or trainer.default_root_dir) / "last.ckpt"
        self._saved_at = time.monotonic()

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.strategy.broadcast(time.monotonic() - self._saved_at >= self.interval_s):
            self.on_train_end(trainer, pl_module)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if not trainer.fast_dev_run:  # type: ignore[attr-defined]
            trainer.save_checkpoint(self.path, weights_only=False)
        self._saved_at = time.monotonic()


class PredictionWriter(Callback):
    """Writes predictions.csv in the logger's folder. Images go into predictions/ as they come."""

    def on_predict_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        suffix = f"-rank{trainer.global_rank}" if trainer.world_size > 1 else ""
        self.path = Path(trainer.log_dir or trainer.default_root_dir) / f"predictions{suffix}.csv"
        self._rows: list[dict[str, Any]] = []

    def on_predict_batch_end(self, trainer: Trainer, pl_module: LightningModule, outputs: Any, *_: Any) -> None:  # type: ignore[override]
        for values in zip(*outputs.values(), strict=True):
            row = dict(zip(outputs, values, strict=True))
            if "image" in row:
                image, row["image"] = row["image"], f"predictions/{row['index']:06}.png"
                save_image(self.path.parent / row["image"], image.float().cpu().numpy())
            self._rows.append(row)

    def on_predict_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        write_csv(self.path, self._rows)
