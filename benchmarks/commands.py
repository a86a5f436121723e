"""Each command as a user runs it, from a cold interpreter: wall time and peak memory."""

import contextlib
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from spilab.datamodules import FashionSample

from spilab.lab.predictor import default_sequence
from spilab.lab.sequence import Sequence
from spilab.physics import Hadamard
from spilab.tasks import Task

from .timing import heading, row

CHECKPOINT = "runs/version_0/last.ckpt"
DMD = "--resolution 1024x768 --out frames"
COMMANDS = (
    "--help",
    "reconstruct 64.csv --patterns hadamard --size 64",
    "reconstruct 512.csv --patterns hadamard --size 512",
    "check 64.csv --patterns hadamard --size 64",
    "check 512.csv --patterns hadamard --size 512",
    "simulate scene.png",
    f"export patterns --patterns hadamard --size 32 {DMD}",
    f"export patterns --patterns fourier --size 32 --format bmp {DMD}",
    f"export patterns --patterns hadamard --size 128 --format packed {DMD}",
    f"test --ckpt_path {CHECKPOINT}",
    f"infer {CHECKPOINT} 1.npy",
    f"infer {CHECKPOINT} 10000.npy",
    f"export onnx {CHECKPOINT}",
)


def timed(command: str) -> tuple[float, float]:
    """Seconds and MB."""
    # A small go-between, since a child's peak memory starts from its parent's.
    measure = (
        "import os, sys; pid = os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]); _, status, used = os.wait4(pid, 0)"
    )
    measure += "; print('\\n', os.waitstatus_to_exitcode(status), used.ru_maxrss)"
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-S", "-c", measure, sys.executable, "-m", "spilab", *shlex.split(command)],
        capture_output=True,
        text=True,
    )
    status, kilobytes = map(int, done.stdout.split()[-2:])
    if status:
        raise RuntimeError(f"spilab {command}: {done.stdout[-500:]} {done.stderr[-500:]}")
    return time.perf_counter() - start, kilobytes / 1024


@torch.no_grad()
def write_inputs() -> None:
    for side in (64, 512):
        scene = FashionSample(size=side).examples("test", 1).scenes
        readings = Sequence(Hadamard(side)).expose(scene)[0].numpy()
        np.savetxt(f"{side}.csv", np.c_[np.arange(len(readings)), readings], "%.7g", ",", header="n,volts")
    Image.fromarray((255 * scene[0, 0]).byte().numpy()).save("scene.png")
    timed("fit --config fashion-sample --trainer.max_epochs=1")
    readings = default_sequence(Task.load_from_checkpoint(CHECKPOINT)).expose(
        FashionSample().examples("test", 1000).scenes
    )
    np.save("1.npy", readings[0])
    np.save("10000.npy", readings.repeat(10, 1))


def run() -> None:
    os.environ |= {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"}
    heading("Commands", "`spilab`", "seconds", "MB")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_inputs()
        for command in COMMANDS:
            runs = []
            while len(runs) < 3 and sum(seconds for seconds, _ in runs) < 5:
                runs.append(timed(command))
                shutil.rmtree(Path("frames"), ignore_errors=True)
            shown = command.replace(CHECKPOINT, "CKPT").replace(" --out frames", "")
            row(f"`{shown}`", statistics.median(seconds for seconds, _ in runs), runs[0][1])
