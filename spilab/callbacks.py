"""Lightning callbacks."""

import time
from pathlib import Path

from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint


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
