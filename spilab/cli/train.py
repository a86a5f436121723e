"""spilab fit | validate | test | predict."""

import os
import sys
from pathlib import Path

from lightning.pytorch.loggers import WandbLogger

from ..callbacks import LastCheckpoint
from ..recipes import shipped
from ..tables import write_csv
from ..tracking import choose_mode
from ..training import Experiment, quieten


def run(command: str, args: list[str]) -> int:
    if not args:
        wanted = (
            f"--config FILE, or one of {', '.join(shipped(sweeps=False))}" if command == "fit" else "--ckpt_path FILE"
        )
        raise ValueError(f"give {wanted}")
    quieten()
    if os.getcwd() not in sys.path:  # noqa: PTH109
        sys.path.append(os.getcwd())  # noqa: PTH109  (for a class_path into the user's own files)
    experiment = Experiment(args, prog=f"spilab {command}")
    trainer, checkpoint = experiment.trainer, experiment.config.ckpt_path
    if command != "fit" and checkpoint is None:
        raise ValueError("give --ckpt_path FILE: without it the model is untrained")
    if command == "validate" and not experiment.datamodule.val_fraction:
        raise ValueError("there is no validation set: data.val_fraction is 0")
    if any(isinstance(logger, WandbLogger) for logger in trainer.loggers):
        choose_mode()
    result = getattr(trainer, command)(
        experiment.model, datamodule=experiment.datamodule, ckpt_path=checkpoint, weights_only=True
    )
    if command == "predict":
        suffix = f"-rank{trainer.global_rank}" if trainer.world_size > 1 else ""
        path = Path(trainer.log_dir or trainer.default_root_dir) / f"predictions{suffix}.csv"
        write_csv(
            path, [dict(zip(batch, row, strict=True)) for batch in result for row in zip(*batch.values(), strict=True)]
        )
        print(f"Predictions: {path}")
    elif command == "fit" and isinstance(saver := trainer.checkpoint_callback, LastCheckpoint) and saver.path.exists():
        trainer.print(f"Checkpoint: {saver.path}")
    return 0
