"""The Lightning CLI, with recipes by name, self-contained checkpoints and one-line errors."""

import argparse
import importlib
import logging
import os
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, partial
from typing import Any

import torch
import yaml
from jsonargparse import ArgumentError, ArgumentParser, set_parsing_settings
from lightning.pytorch import Trainer
from lightning.pytorch.callbacks import Callback, Checkpoint
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI, SaveConfigCallback
from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.plugins.environments import ClusterEnvironment, LightningEnvironment
from lightning.pytorch.plugins.io import CheckpointIO
from lightning.pytorch.utilities.exceptions import MisconfigurationException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from .arguments import FROM_DATA, prepare
from .callbacks import LastCheckpoint
from .config_errors import explain
from .data import SceneDataModule
from .tasks import Task
from .tasks.checkpoints import AtomicCheckpoints, read_checkpoint


@cache
def fastest_precision() -> str:
    """What `${fastest_precision:}` stands for in a recipe: bf16 where the hardware has instructions for it."""
    if torch.cuda.is_available():
        return "bf16-mixed" if torch.cuda.is_bf16_supported(including_emulation=False) else "32-true"
    return "bf16-mixed" if torch.cpu._is_avx512_bf16_supported() else "32-true"


OmegaConf.register_resolver("fastest_precision", fastest_precision, replace=True)
importlib.import_module("spilab.datamodules")  # so that its classes are known by their short names
set_parsing_settings(omegaconf_absolute_to_relative_paths=True)


def quieten() -> None:
    """Hides Lightning's advertisements, and advice that does not apply to data in memory."""
    logging.getLogger("lightning.pytorch.utilities.rank_zero").setLevel(logging.WARNING)
    logging.getLogger("lightning.fabric.utilities.seed").setLevel(logging.WARNING)
    for message in (
        ".*does not have many workers",
        ".*smaller than the logging interval",
        ".*LeafSpec",
        ".*`srun` command is available",
        ".*not supported by the model summary",
        ".*sync_dist=True",
    ):
        warnings.filterwarnings("ignore", message)


@cache
def _data_parser() -> ArgumentParser:
    parser = ArgumentParser(exit_on_error=False, parser_mode="omegaconf+")
    parser.add_argument("--config", action="config")
    parser.add_subclass_arguments(SceneDataModule, "data")
    return parser


@contextmanager
def _explained(options: Collection[str] = ()) -> Iterator[None]:
    """Turns the parser's errors into one line."""
    try:
        yield
    except OmegaConfBaseException as error:
        raise ValueError(str(error).split("object_type")[0]) from error
    except (ArgumentError, argparse.ArgumentError, ValueError, MisconfigurationException) as error:
        raise ValueError(explain(str(error), options)) from error


class Experiment(LightningCLI):
    """A task, its data and a trainer, built from command-line arguments and checked against each other.

    Later arguments win over earlier ones, and all of them over the config inside `--ckpt_path`.
    """

    model: Task
    datamodule: SceneDataModule

    def __init__(self, args: Sequence[str], prog: str = "spilab", save_config: bool = True, **trainer: Any) -> None:
        self._trainer_overrides = trainer
        super().__init__(
            Task,
            SceneDataModule,
            subclass_mode_model=True,
            subclass_mode_data=True,
            args=list(args),
            run=False,
            seed_everything_default=0,
            trainer_defaults={"default_root_dir": "runs", "num_sanity_val_steps": 0},
            parser_kwargs={"parser_mode": "omegaconf+", "prog": prog, "exit_on_error": False},
            save_config_kwargs={"overwrite": True},
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
            save_config_callback=SaveConfigCallback if save_config else None,
        )

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_argument("--ckpt_path", type=str | None, help="A checkpoint. It supplies the whole config.")
        parser.add_argument("--start_from", type=str | None, help="The same, but for a new training from its weights.")
        for name in FROM_DATA:
            parser.link_arguments(f"data.{name}", f"model.init_args.{name}", apply_on="instantiate")

    def parse_arguments(self, parser: LightningArgumentParser, args: Any) -> None:
        expanded, self.checkpoint = prepare(args)
        with _explained(parser._option_string_actions):
            self.config = parser.parse_args(expanded)

    def instantiate_classes(self) -> None:
        with _explained():
            super().instantiate_classes()

    def _instantiate_trainer(self, config: dict[str, Any], callbacks: list[Callback]) -> Trainer:
        plugins = _as_list(config["plugins"]) + self._trainer_overrides.get("plugins", [])
        config = config | self._trainer_overrides
        if config["logger"] in (None, True):
            config["logger"] = CSVLogger(config["default_root_dir"], name="")
        own = _as_list(config["callbacks"])
        if config["enable_checkpointing"] is not False and not any(isinstance(c, Checkpoint) for c in own + callbacks):
            callbacks = [*callbacks, LastCheckpoint()]
        if not any(isinstance(plugin, CheckpointIO) for plugin in plugins):
            plugins.append(AtomicCheckpoints())
        if _alone_in_a_slurm_job(config["devices"]) and not any(isinstance(p, ClusterEnvironment) for p in plugins):
            plugins.append(LightningEnvironment())
        config["plugins"] = plugins
        return super()._instantiate_trainer(config, callbacks)

    def after_instantiate_classes(self) -> None:
        # The parser wraps classes in its own functions, so a checkpoint needs their description from the config.
        for name, value in self.model.arguments.items():
            if isinstance(value, partial):
                self.model.arguments[name] = self.config.model.init_args[name].as_dict()
        self.model.check(self.datamodule)
        if path := self.config.ckpt_path or self.config.start_from:
            self._load(self.checkpoint or read_checkpoint(path), anew=not self.config.ckpt_path)

    def _load(self, checkpoint: dict[str, Any], anew: bool) -> None:
        stored, asked = checkpoint["spilab"]["config"]["model"]["init_args"], self.model.describe()["init_args"]
        if stored.get("classes") != asked.get("classes"):
            raise ValueError(f"the checkpoint's classes are {stored['classes']}, but the data's are {asked['classes']}")
        if not (anew and self.model.reads_any_patterns) and not _agrees(stored["patterns"], asked["patterns"]):
            raise ValueError(
                f"model.patterns cannot change: the checkpoint was trained with {stored['patterns']}. "
                "To show only the first patterns, set data.camera.sampling_rate"
            )
        try:
            (self.model.start_from if anew else partial(Task.start_from, self.model))(checkpoint)
        except RuntimeError as error:
            raise ValueError(
                "the checkpoint's weights do not fit the network asked for: leave model.network as it was"
            ) from error

    def data_with(self, args: Sequence[str]) -> SceneDataModule:
        """The data with some --data.* options changed, checked against the model."""
        if not args:
            return self.datamodule
        with _explained():
            config = yaml.safe_dump({"data": self.resolved_config["data"]})
            changed = _data_parser().parse_args([f"--config={config}", *prepare(args)[0]])
            data = _data_parser().instantiate(changed).data
        self.model.check(data)
        return data

    @cached_property
    def resolved_config(self) -> dict[str, Any]:
        return yaml.safe_load(self.parser.dump(self.config, skip_none=False))


def _agrees(stored: Any, asked: Any) -> bool:
    """Equal in every setting that the checkpoint has; a class may have gained others since."""
    if isinstance(stored, dict) and isinstance(asked, dict):
        return all(_agrees(value, asked.get(key)) for key, value in stored.items())
    return stored == asked


def _alone_in_a_slurm_job(devices: Any) -> bool:
    """Lightning would then wait for Slurm to start the other devices' processes, and train on one."""
    several = torch.cuda.device_count() > 1 if devices == "auto" else str(devices) != "1"
    return several and os.environ.get("SLURM_NTASKS") == "1"


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
