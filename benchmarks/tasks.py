"""Inference, saliency scores and raw traces, each at its usual size and at ten times that or more."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch

from spilab.lab.traces import average_exposures, clocked_edges, trigger_edges
from spilab.metrics import SaliencyScores
from spilab.physics import Fourier
from spilab.physics.numerics import resize
from spilab.reconstruct import inverse
from spilab.training import Experiment, quieten
from tests.instrument import oversample

from .timing import heading, milliseconds, row

PEER_PYTHON = Path(".venv/pysodmetrics/bin/python")
PEER = """
import sys, time, numpy as np, py_sod_metrics as sod
maps, masks = np.load(sys.argv[1])
times = []
for _ in range(3):
    metrics, start = (sod.Fmeasure(), sod.MAE(), sod.Smeasure(), sod.Emeasure()), time.perf_counter()
    for found, mask in zip(maps, masks):
        for metric in metrics:
            metric.step(found, mask)
    times.append(1e3 * (time.perf_counter() - start))
print(np.median(times))
"""


def score(maps: tuple[torch.Tensor, ...], masks: tuple[torch.Tensor, ...]) -> None:
    metric = SaliencyScores()
    for part in zip(maps, masks, strict=True):
        metric.update(*part)
    metric.compute()


def saliency_scores() -> None:
    heading("F, MAE, S and E (ms an image)", "size", "batch", "spilab", "PySODMetrics", "ratio")
    for side, batch in ((128, 32), (128, 1), (400, 32)):
        maps = resize(torch.rand(64, 1, 6, 6), (side, side))
        maps, masks = (255 * maps).byte(), 255 * (maps.roll(5, 3) > 0.6).byte()
        (ours,) = milliseconds(partial(score, maps.split(batch), masks.split(batch)))
        with tempfile.NamedTemporaryFile(suffix=".npy") as file:
            np.save(file.name, torch.stack([maps, masks])[:, :, 0])
            peer = float(subprocess.check_output([PEER_PYTHON, "-W", "ignore", "-c", PEER, file.name]))
        row(side, batch, ours / 64, peer / 64, peer / ours)


def traces(signal: np.ndarray, trigger: np.ndarray) -> list[float]:
    return milliseconds(
        lambda: average_exposures(signal, trigger_edges(trigger)),
        lambda: average_exposures(signal, clocked_edges(signal, 44.003)),
    )


@torch.no_grad()
def run() -> None:
    quieten()
    saliency_scores()
    heading("Inference in float32 (ms an image, measurement to result)", "work", "one image", "batch of 16")
    for recipe in ("sr-compact", "saliency-compact", "saliency-resnet"):
        experiment = Experiment(["--config", recipe], logger=False, accelerator="cpu")
        task, data = experiment.model.eval(), experiment.datamodule
        one, many = (data.camera(torch.rand(count, 1, *data.size), task.patterns) for count in (1, 16))
        times = milliseconds(partial(task, one), partial(task, many))
        row(recipe, times[0], times[1] / 16)
    for side in (128, 512):
        works = (partial(inverse, Fourier(side), torch.rand(count, 1, side**2)) for count in (1, 16))
        times = milliseconds(*works)
        row(f"Fourier reconstruction, {side} px at 100%", times[0], times[1] / 16)
    heading("A raw trace to readings (ms)", "samples", "by trigger", "by the two rates")
    for samples in (10**6, 10**7):
        rng = np.random.default_rng(0)
        row(f"{samples:,}", *traces(*oversample(rng.random(samples // 44), 44.003, rng, noise=0.01)))
