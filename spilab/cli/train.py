"""spilab fit | validate | test | predict."""

from lightning.pytorch.loggers import WandbLogger

from ..callbacks import LastCheckpoint, PredictionWriter
from ..recipes import allow_own_classes, shipped
from ..tracking import choose_mode
from ..training import Experiment, quieten


def run(command: str, args: list[str]) -> int:
    if not args:
        wanted = (
            f"--config FILE, or one of {', '.join(shipped(sweeps=False))}" if command == "fit" else "--ckpt_path FILE"
        )
        raise ValueError(f"give {wanted}")
    quieten()
    allow_own_classes()
    experiment = Experiment(args, prog=f"spilab {command}")
    trainer, checkpoint = experiment.trainer, experiment.config.ckpt_path
    if command != "fit" and checkpoint is None:
        raise ValueError("give --ckpt_path FILE: without it the model is untrained")
    if command == "validate" and not experiment.datamodule.val_fraction:
        raise ValueError("there is no validation set: data.val_fraction is 0")
    if any(isinstance(logger, WandbLogger) for logger in trainer.loggers):
        choose_mode()
    options = {"datamodule": experiment.datamodule, "ckpt_path": checkpoint, "weights_only": True}
    if command == "predict":
        trainer.callbacks.append(writer := PredictionWriter())  # type: ignore[attr-defined]
        options["return_predictions"] = False
    getattr(trainer, command)(experiment.model, **options)
    if command == "predict":
        print(f"Predictions: {writer.path}")
    elif command == "fit" and isinstance(saver := trainer.checkpoint_callback, LastCheckpoint) and saver.path.exists():
        trainer.print(f"Checkpoint: {saver.path}")
    return 0
