"""A sweep beside a shell loop, and what one more trial costs beyond its own work."""

import contextlib
import os
import tempfile
from pathlib import Path

from spilab.sweep.spec import Spec

from .commands import timed
from .timing import heading, row

IDLE = "--trainer.max_epochs=1 --trainer.limit_train_batches=1 --trainer.limit_test_batches=1 --data.val_fraction=0"


def idle_sweep(trials: int) -> float:
    Path("idle.yaml").write_text(f"base: fashion-sample\nparameters: {{seed: {{min: 1, max: {trials}}}}}")
    return timed(f"sweep idle.yaml --out idle{trials} {IDLE}")[0]


def run() -> None:
    os.environ |= {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"}
    heading("Sweeps", "work", "seconds")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        row("`spilab sweep quickstart`, with its report and W&B runs", timed("sweep quickstart")[0])
        spec, loop = Spec.load("quickstart"), 0.0
        for number, point in enumerate(spec.points()):
            options = f"--config {spec.base} {' '.join(spec.arguments(point, [])[2:])}"
            loop += timed(f"fit {options} --trainer.default_root_dir=loop{number}")[0]
            loop += timed(f"test --ckpt_path loop{number}/version_0/last.ckpt")[0]
        row("the same trials as a loop of `spilab fit` and `spilab test`", loop)
        row("one more trial of one step, with its check, W&B run and report", (idle_sweep(22) - idle_sweep(2)) / 20)
