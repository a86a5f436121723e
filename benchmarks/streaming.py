"""Readings a second through the streaming classifier, on one core. Speed does not depend on the weights."""

from functools import partial

import numpy as np
import torch
from spilab.datamodules import FashionSample

from spilab.lab.streaming import StreamClassifier
from spilab.physics import Camera, Illumination, Motion, simulate_stream
from spilab.training import Experiment, quieten

from .timing import heading, milliseconds, row

DMD_RATE_HZ = 22727


def feed(classifier: StreamClassifier, readings: np.ndarray, length: int) -> None:
    for start in range(0, len(readings), length):
        classifier.feed(readings[start : start + length])


def run() -> None:
    quieten()
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    columns = "recipe", "scheme", "every window", "the same in bf16", "passes, chunks of 4,096", "chunks of 16"
    heading("Streaming classification on one core (times the DMD's 22,727 readings/s)", *columns)
    objects = FashionSample().examples("test", 150).scenes
    for recipe in ("moving-paper", "moving-learned"):
        model = Experiment(["--config", recipe], logger=False, accelerator="cpu").model
        for scheme in ("differential", "raw"):
            camera = Camera(
                motion=Motion(0.21, radius_px=112), illumination=Illumination(ambient=70, hum=30), scheme=scheme
            )
            with torch.no_grad():
                readings = simulate_stream(objects, model.patterns, camera).readings.numpy()
            classifier = StreamClassifier(model, scheme)

            whole = partial(classifier.classify, readings)
            works = (
                whole,
                torch.autocast("cpu")(whole),
                partial(feed, classifier, readings, 4096),
                partial(feed, classifier, readings, 16),
            )
            row(recipe, scheme, *(1e3 * len(readings) / time / DMD_RATE_HZ for time in milliseconds(*works)))
    torch.set_num_threads(threads)
