"""Training throughput of the recipes with fixed patterns, on generated data. Speed does not depend on the content."""

import contextlib
import itertools
import os
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from lightning.pytorch import Callback
from torch.nn import functional as F
from torch.utils.data import DataLoader, Dataset

from spilab.data import Batch, Scenes
from spilab.data.loading import Batches, Request
from spilab.physics import Measurement
from spilab.tasks import SuperResolver
from spilab.training import Experiment, quieten
from tests.layouts import write_everything, write_photos

from .timing import heading, row

LAYERS = "--data.camera.turbulence.layers=100"
RECIPES = (
    ("ucm-resnet", LAYERS),
    ("ucm-cnn", LAYERS),
    ("saliency-resnet", LAYERS),
    ("saliency-compact", LAYERS),
    ("sr-compact", "--model.adversarial_share=0"),
    ("moving-dst",),
)
WARM_UP, STEPS = 4, 24


def build(recipe: str, *options: str) -> Experiment:
    quiet = {"enable_progress_bar": False, "enable_model_summary": False, "enable_checkpointing": False}
    limits = {"max_epochs": 1, "limit_train_batches": WARM_UP + STEPS + 1, "limit_val_batches": 0}
    experiment = Experiment(["--config", recipe, *options], save_config=False, devices=1, **quiet, **limits)
    data = experiment.datamodule
    few = data.dataset("train")
    chosen = torch.arange((WARM_UP + STEPS + 1) * data.batch_size) % len(few)
    many = Scenes(*few[chosen]) if isinstance(few, Scenes) else replace(few, files=[few.files[i] for i in chosen])
    data._datasets["train"] = many
    return experiment


def step_ms(steps: Iterator[Any]) -> float:
    times = [time.perf_counter() for _ in itertools.islice(steps, WARM_UP + STEPS)]
    return 1e3 * float(torch.tensor(times[WARM_UP:], dtype=torch.float64).diff().median())


def fit_ms(experiment: Experiment) -> float:
    times = []

    class Clock(Callback):
        def on_train_batch_end(self, *_: Any) -> None:
            times.append(time.perf_counter())

    experiment.trainer.callbacks.append(Clock())
    experiment.trainer.fit(experiment.model, datamodule=experiment.datamodule)
    return 1e3 * float(torch.tensor(times[WARM_UP:], dtype=torch.float64).diff().median())


def batches(data: Any) -> Iterator[Batch]:
    return map(data.on_after_batch_transfer, data.train_dataloader())


def bare_loop(task: Any, source: Iterator[Any], fast: bool, bf16: bool) -> Iterator[None]:
    optimizer = torch.optim.AdamW([p for p in task.parameters() if p.requires_grad], fused=fast)
    for batch in source:
        with torch.autocast("cpu", enabled=bf16), mock.patch.object(task, "_log_losses"):
            if isinstance(task, SuperResolver):
                planes, truth = task.windows(task._planes(batch.measure(task.patterns)), batch.scenes)
                loss = F.l1_loss(task.generator(planes), truth)
            else:
                loss = task.training_step(batch)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        yield


class OneAtATime(Dataset[Any]):
    """The usual way: each image is augmented and measured in __getitem__."""

    def __init__(self, experiment: Experiment) -> None:
        self.data, self.patterns = experiment.datamodule, experiment.model.patterns
        self.samples = Batches(self.data.dataset("train"), self.data.augment, None)

    def __len__(self) -> int:
        return len(self.samples.dataset)

    def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
        batch = self.data.on_after_batch_transfer(self.samples[Request(torch.tensor([index]), index)])
        fields = vars(batch.measure(self.patterns)) | {"scenes": batch.scenes, "targets": batch.targets}
        return {name: value[0] for name, value in fields.items() if value is not None}


class Measured(Batch):
    def measure(self, patterns: Any) -> Measurement:
        return self.camera  # type: ignore[return-value]


def usual_batches(experiment: Experiment) -> Iterator[Batch]:
    for fields in DataLoader(OneAtATime(experiment), experiment.datamodule.batch_size):
        scenes, targets = fields.pop("scenes"), fields.pop("targets")
        yield Measured(scenes, targets, targets, Measurement(**fields), 0)  # type: ignore[arg-type]


def run() -> None:
    quieten()
    columns = (
        "recipe",
        "`spilab fit`, ms a step",
        "data and physics",
        "of a bare loop's throughput",
        "times the usual way",
    )
    heading("Training steps (100 turbulence layers in the first four)", *columns)
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        mock.patch.dict(os.environ, SPILAB_DATA=folder, SPILAB_CACHE=folder),
        mock.patch("spilab.models.pretrained.TimmNetwork.load_pretrained"),
    ):
        write_everything(Path(folder))
        write_photos(Path(folder, "BSDS500/data/images/train/large"), 100, (481, 321))
        for recipe in RECIPES:
            experiment = build(*recipe)
            task, data, bf16 = experiment.model, experiment.datamodule, experiment.trainer.precision == "bf16-mixed"
            fit = fit_ms(experiment)
            data.trainer = None
            feeding = step_ms(batch.measure(task.patterns) for batch in batches(data))
            bare = step_ms(bare_loop(task, batches(data), fast=True, bf16=bf16))
            task.to(memory_format=torch.contiguous_format)
            usual = step_ms(bare_loop(task, usual_batches(experiment), fast=False, bf16=False))
            row(recipe[0], fit, f"{feeding / fit:.0%}", f"{bare / fit:.0%}", usual / fit)
