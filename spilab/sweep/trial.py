"""One trial, in a process of its own: train or resume, score, and log to W&B."""

import os
import platform
import subprocess
import time
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch
import wandb
import yaml
from lightning.pytorch.loggers import CSVLogger, WandbLogger

from ..callbacks import LastCheckpoint
from ..files import atomic_write, write_text
from ..training import Experiment, quieten
from .folder import write_json
from .plan import Evaluation, Trial


@dataclass(frozen=True)
class Job:
    trial: Trial
    sweep_folder: Path
    group: str
    project: str | None
    entity: str | None
    test: bool

    @property
    def folder(self) -> Path:
        return self.sweep_folder / self.trial.folder

    def pending(self) -> list[Evaluation]:
        return [e for e in self.trial.evaluations if not (self.folder / "scores" / f"{e.id}.json").is_file()]


def run_trial(job: Job) -> None:
    quieten()
    write_text(job.folder / "config.yaml", job.trial.config)
    run = _start_run(job)
    try:
        _train_and_score(job, run)
    except BaseException:
        run.finish(exit_code=1)
        raise
    run.finish()


def _start_run(job: Job) -> wandb.Run:
    options: dict[str, Any] = {
        "project": job.project or os.environ.get("WANDB_PROJECT", "spilab"),
        "entity": job.entity,
        "group": job.group,
        "name": job.trial.label,
        "dir": job.sweep_folder,
        "config": job.trial.columns | {"recipe": yaml.safe_load(job.trial.config)},
        "settings": wandb.Settings(console="off", silent=True, init_timeout=30, x_save_requirements=False),
    }
    try:
        return wandb.init(**options)
    except wandb.Error as error:
        print(f"W&B refused the run, which is kept offline instead: {error}")
        return wandb.init(**options, mode="offline")


def _train_and_score(job: Job, run: wandb.Run) -> None:
    def build(arguments: list[str], **trainer: Any) -> Experiment:
        quiet: dict[str, Any] = {
            "enable_progress_bar": False,
            "enable_model_summary": False,
            "default_root_dir": job.folder,
        }
        return Experiment(["--config", job.trial.config, *arguments], save_config=False, devices=1, **quiet, **trainer)

    experiment = build([], logger=[CSVLogger(job.folder, name="curves"), WandbLogger(experiment=run)])
    model, trainer, checkpoint = experiment.model, experiment.trainer, job.folder / "last.ckpt"
    trainer.callbacks = [c for c in trainer.callbacks if not isinstance(c, LastCheckpoint)]  # type: ignore[attr-defined]
    trainer.callbacks.append(LastCheckpoint(str(job.folder)))  # type: ignore[attr-defined]
    if (job.folder / "training.json").is_file():
        model.load_state_dict(torch.load(checkpoint, map_location="cpu", weights_only=True)["state_dict"])
    else:
        resumed, start = checkpoint.is_file(), time.process_time()
        trainer.fit(
            model, datamodule=experiment.datamodule, ckpt_path=checkpoint if resumed else None, weights_only=True
        )
        cost = model.cost() | {"train_cpu_s": None if resumed else round(time.process_time() - start, 1)}
        write_json(job.folder / "training.json", {"cost": cost, "environment": _environment()})
        run.summary.update(cost)

    for evaluation in job.pending():
        data = build(evaluation.arguments, logger=False).datamodule if evaluation.arguments else experiment.datamodule
        scores: dict[str, Any] = {}
        trainer.loggers = []
        if data.val_fraction:
            scores |= trainer.validate(model, datamodule=data, verbose=False)[0]
        if job.test:
            scores |= trainer.test(model, datamodule=data, verbose=False)[0]
        summary, pictures = model.summarise(data)
        scores = dict(sorted(scores.items())) | summary
        images = {name: wandb.Image(pictures[name]) for name in ("patterns", "scenes")}
        if "panel" in pictures:
            images["panel"] = wandb.Image(pictures["panel"], caption=str(pictures["caption"]))
        run.log(evaluation.columns | scores | images)
        with atomic_write(job.folder / "scores" / f"{evaluation.id}.npz") as file:
            np.savez_compressed(file, **pictures)  # type: ignore[arg-type]
        write_json(job.folder / "scores" / f"{evaluation.id}.json", scores)


def _environment() -> dict[str, Any]:
    try:
        commit = subprocess.run(
            ["git", "describe", "--always", "--dirty", "--abbrev=40"], capture_output=True, text=True
        ).stdout
    except OSError:
        commit = ""
    return {
        "versions": {"python": platform.python_version()} | {p: version(p) for p in ("spilab", "torch", "lightning")},
        "commit": commit.strip() or None,
        "device": torch.cuda.get_device_name() if torch.cuda.is_available() else platform.machine(),
        "threads": torch.get_num_threads(),
    }
