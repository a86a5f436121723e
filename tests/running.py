"""Running the command line, and reading what it leaves."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import torch

from spilab.cli import main

ROOT = Path(__file__).parents[1]
QUIET = ["--trainer.enable_progress_bar=false", "--trainer.enable_model_summary=false", "--trainer.accelerator=cpu"]


def fit(*args, recipe="fashion-sample"):
    assert main(["fit", "--config", recipe, "--trainer.max_epochs=1", *QUIET, *args]) == 0
    return str(latest("last.ckpt"))


def latest(name):
    return max(Path("runs").glob(f"*/{name}"), key=lambda path: int(path.parent.name.split("_")[1]))


def scores(checkpoint, *args, command="test"):
    assert main([command, "--ckpt_path", checkpoint, *QUIET, *args]) == 0
    return latest_scores()


def latest_scores():
    with latest("metrics.csv").open() as file:
        return {name: float(value) for name, value in next(csv.DictReader(file)).items()}


def weights(checkpoint):
    return torch.load(checkpoint, weights_only=True)["state_dict"]


def two_processes(*args):
    environment = os.environ | {"PYTHONPATH": str(ROOT), "GLOO_SOCKET_IFNAME": "lo"}
    command = [sys.executable, "-m", "spilab", *args, *QUIET, "--trainer.devices=2", "--trainer.strategy=ddp"]
    subprocess.run(command, check=True, env=environment, timeout=240)


TINY_SR = [
    *("--data.size=64", "--model.patterns.size=16", "--model.crop=8", "--data.val_fraction=0.2"),
    *("--model.generator.width=8", "--model.generator.growth=4", "--model.generator.blocks=1"),
    "--model.discriminator.features=2",
]
TINY_SALIENCY = ["--data.size=32", "--data.batch_size=4", "--data.val_fraction=0.2", "--model.front_end.side=16"]


def shrunk(name):
    """Options with which a shipped recipe or sweep takes seconds."""
    options = ["--trainer.max_epochs=1", "--trainer.limit_train_batches=2", "--trainer.limit_test_batches=2"]
    if name.startswith("sr-"):
        patterns = "--model.patterns.patterns" if name in ("sr-colour", "sr-bayer") else "--model.patterns"
        small = ["--data.size=64", f"{patterns}.size=16", "--model.crop=8", "--data.val_fraction=0.2"]
        return [*options, *small, "--data.batch_size=1", "--data.workers=0"]
    if name.startswith("saliency-"):
        return [*options, "--data.batch_size=2", *["--data.size=32"] * (name == "saliency-paper")]
    return [*options, "--data.batch_size=8"]
