"""One rank of one trial, in a process of its own: train or resume, score, and log to W&B."""

import json
import os
import platform
import subprocess
import time
from contextlib import nullcontext
from importlib.metadata import version
from typing import Any

import numpy as np
import torch
import wandb
import yaml
from filelock import FileLock
from lightning.pytorch.loggers import CSVLogger, WandbLogger
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.utilities import rank_zero_only

from ..callbacks import LastCheckpoint
from ..files import atomic_write, write_text
from ..tasks.checkpoints import read_checkpoint
from ..tracking import flat_key, start_run
from ..training import Experiment, quieten
from .folder import write_json
from .job import Job
from .plan import Evaluation


def run_trial(job: Job) -> None:
    quieten()
    rank = int(os.environ["LOCAL_RANK"])
    first = rank == 0
    rank_zero_only.rank = rank  # type: ignore[attr-defined]  # it was read at import, before this process had one
    config = job.trial.columns | {flat_key(name): value for name, value in job.trial.columns.items()}
    config["recipe"] = yaml.safe_load(job.trial.config)
    # Two agents, or a cluster job and a later command, may be given one trial. The second waits, and finds it done.
    with (
        FileLock(job.folder / ".lock") if first else nullcontext(),
        start_run(job.project, job.sweep_folder, job.trial.label, "trial", config, enabled=first) as run,
    ):
        if first:
            for unfinished in job.folder.rglob(".*.partial"):
                unfinished.unlink()
            write_text(job.folder / "config.yaml", job.trial.config)
        experiment = _experiment(job, run)
        strategy = experiment.trainer.strategy
        strategy.setup_environment()
        trained, pending = strategy.broadcast(((job.folder / "training.json").is_file(), job.pending()))
        if not trained:
            _train(job, experiment)
        elif pending:
            experiment.model.load_state_dict(read_checkpoint(job.folder / "last.ckpt")["state_dict"])
        experiment.trainer.loggers = []
        for evaluation in job.trial.evaluations:
            if evaluation in pending:
                _score(job, experiment, evaluation)
            if first:
                _log(job, evaluation, run)


def _experiment(job: Job, run: wandb.Run) -> Experiment:
    experiment = Experiment(
        ["--config", job.trial.config],
        save_config=False,
        devices=job.devices,
        num_nodes=1,
        plugins=[LightningEnvironment()],  # the sweep has started the ranks, also inside a cluster's job
        logger=[CSVLogger(job.folder, name="curves"), WandbLogger(experiment=run)],
        enable_progress_bar=False,
        enable_model_summary=False,
        default_root_dir=job.folder,
    )
    callbacks = experiment.trainer.callbacks  # type: ignore[attr-defined]
    if not (savers := [callback for callback in callbacks if isinstance(callback, LastCheckpoint)]):
        callbacks.extend(savers := [LastCheckpoint()])
    savers[0].folder = str(job.folder)
    return experiment


def _train(job: Job, experiment: Experiment) -> None:
    checkpoint, start = job.folder / "last.ckpt", time.process_time()
    resumed = checkpoint.is_file()
    experiment.trainer.fit(
        experiment.model, datamodule=experiment.datamodule, ckpt_path=checkpoint if resumed else None, weights_only=True
    )
    if experiment.trainer.is_global_zero:
        seconds = None if resumed else round(job.devices * (time.process_time() - start), 1)
        cost = experiment.model.cost() | {"train_cpu_s": seconds}
        write_json(job.folder / "training.json", {"cost": cost, "environment": _environment()})


def _score(job: Job, experiment: Experiment, evaluation: Evaluation) -> None:
    model, trainer, data = experiment.model, experiment.trainer, experiment.data_with(evaluation.arguments)
    scores: dict[str, Any] = {}
    if data.val_fraction:
        scores |= trainer.validate(model, datamodule=data, verbose=False)[0]
    if job.test:
        scores |= trainer.test(model, datamodule=data, verbose=False)[0]
    if trainer.is_global_zero:
        summary, pictures = model.eval().summarise(data)
        with atomic_write(job.scores(evaluation).with_suffix(".npz")) as file:
            np.savez_compressed(file, **pictures)  # type: ignore[arg-type]
        write_json(job.scores(evaluation), dict(sorted(scores.items())) | summary)


def _log(job: Job, evaluation: Evaluation, run: wandb.Run) -> None:
    """From the disk, so that the run of a resumed trial is whole."""
    with np.load(job.scores(evaluation).with_suffix(".npz")) as pictures:
        images = {name: wandb.Image(pictures[name]) for name in ("patterns", "scenes")}
        if "panel" in pictures:
            images["panel"] = wandb.Image(pictures["panel"], caption=str(pictures["caption"]))
    run.log(evaluation.columns | json.loads(job.scores(evaluation).read_bytes()) | images)
    run.summary.update(json.loads((job.folder / "training.json").read_bytes())["cost"])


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
        "visible_gpus": os.environ.get("CUDA_VISIBLE_DEVICES"),
        "threads": torch.get_num_threads(),
    }
